// Package extract turns a file's bytes into the text that its reader sees.
// docs/formats.md lists the formats and limits.
package extract

import (
	"context"
	"log/slog"
	"runtime/debug"

	"peersearch/internal/extract/output"
	"peersearch/internal/extract/pdf"
)

// Version changes whenever the same bytes may give other text, so that files are read again.
const Version = 1

type (
	// Document is a file's text: Text (valid UTF-8, may alias the input), Unit, Pages and Warning.
	Document = output.Document
	// Page says where a page, slide or sheet starts: Offset, Line (from 1) and Name.
	Page = output.Page
	// Unreadable is a lasting verdict on a file's bytes, with a Reason for the user.
	Unreadable = output.Unreadable
)

// Options configure an Extractor.
type Options struct {
	// CacheDir keeps the compiled PDF reader, which saves seconds at its next start. May be empty.
	CacheDir string
	Logger   *slog.Logger
}

// Extractor reads files. It is safe for concurrent use.
type Extractor struct {
	limits output.Limits
	turn   chan struct{} // held by the one file that may use much memory
	pdfs   *pdf.Pool
	log    *slog.Logger
}

// New returns an Extractor. It starts nothing until it meets a PDF.
func New(opts Options) *Extractor {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	return &Extractor{
		limits: output.DefaultLimits,
		turn:   make(chan struct{}, 1),
		pdfs:   pdf.NewPool(opts.CacheDir),
		log:    opts.Logger,
	}
}

// Extract returns the text of a file and leaves data unchanged. Of the name,
// only its Kind counts. An error that is not an *Unreadable is worth a retry.
func (e *Extractor) Extract(ctx context.Context, name string, data []byte) (doc Document, err error) {
	budget := output.NewBudget(ctx, e.limits, e.turn)
	defer budget.Release()
	defer func() {
		if fault := recover(); fault != nil {
			e.log.Error("a format's reader failed", "file", name, "stack", string(debug.Stack()))
			doc, err = Document{}, output.Refuse("damaged: its reader failed")
		}
	}()
	return budget.Part(func() (Document, error) { return e.read(budget, name, data, 0) })
}

// Close ends the child processes.
func (e *Extractor) Close() { e.pdfs.Close() }

// RunWorkerIfAsked must be the first call in main and TestMain. PDFs are read
// by a copy of the running program, in which this call never returns.
func RunWorkerIfAsked() { pdf.RunWorkerIfAsked() }
