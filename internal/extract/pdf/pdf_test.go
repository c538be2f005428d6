package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"

	"peersearch/internal/await"
	"peersearch/internal/extract/output"
	"peersearch/internal/extract/sample"
)

func TestMain(m *testing.M) {
	RunWorkerIfAsked()
	os.Exit(m.Run())
}

func newPool(t *testing.T) *Pool {
	p := NewPool(sample.CacheDir())
	p.idleTime, p.pageTime = time.Hour, time.Hour
	t.Cleanup(p.Close)
	return p
}

func read(ctx context.Context, p *Pool, data []byte) (output.Document, error) {
	return p.Read(output.NewBudget(ctx, output.DefaultLimits, nil), data)
}

func expect(t *testing.T, p *Pool, want string, pages ...sample.PDFPage) output.Document {
	t.Helper()
	doc, err := read(t.Context(), p, sample.PDF("", pages...))
	if got := strings.Join(strings.Fields(string(doc.Text)), " "); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	return doc
}

func expectVerdict(t *testing.T, p *Pool, data []byte, reason string) {
	t.Helper()
	_, err := read(t.Context(), p, data)
	if verdict, ok := errors.AsType[*output.Unreadable](err); !ok || !strings.Contains(verdict.Reason, reason) {
		t.Errorf("got %v; want a verdict with %q", err, reason)
	}
}

var scan = sample.PDFPage{Content: "500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"}

func TestText(t *testing.T) {
	p := newPool(t)
	expect(t, p, "an indemnity for a third-party claim or third-party loss",
		sample.TextPage("an indem-", "nity for a third-", "party claim or third-party loss"))
	expect(t, p, "Mu\u0308ller don´t", sample.TextPage("M¨uller don´t"))
	expect(t, p, "late fee 1", sample.PDFPage{Content: "BT /F1 12 Tf 50 700 Td (late fee) Tj /F1 7 Tf 4 Ts (1) Tj ET"})

	form := sample.TextPage("Name")
	form.Entries = "/Annots[<</Subtype/Widget/FT/Tx/V(filled in)/Rect[0 0 9 9]>> <</Subtype/Text/Contents(remark)/Rect[0 0 9 9]>>]"
	expect(t, p, "Name filled in remark", form)

	doc := expect(t, p, "one four", sample.TextPage("one"), sample.PDFPage{}, scan, sample.TextPage("four"))
	if len(doc.Pages) != 4 || doc.Pages[3].Offset != 4 || !strings.Contains(doc.Warning, "1 of 4 pages") {
		t.Errorf("pages %v, warning %q", doc.Pages, doc.Warning)
	}
}

func TestGhostscriptWordGaps(t *testing.T) {
	page := sample.PDFPage{Content: "BT /F1 10 Tf 50 700 Td (i) Tj 3 Tc (ft) Tj 0 Tc [300 (he an)] TJ -2.9 Tw ( y) Tj ET"}
	page.Entries = "/Producer(GPL Ghostscript)" // the page, object 4, doubles as the file's description
	doc, err := read(t.Context(), newPool(t), sample.PDF("/Info 4 0 R", page))
	if err != nil || string(doc.Text) != "if the any\n" {
		t.Errorf("got %q, %v", doc.Text, err)
	}
}

func TestBadFiles(t *testing.T) {
	p := newPool(t)
	key := strings.Repeat("ab", 32)
	expectVerdict(t, p, sample.PDF(fmt.Sprintf("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%[1]s>>>", key), sample.TextPage("secret")), "needs a password")
	expectVerdict(t, p, []byte("%PDF-1.7\nrubbish"), "damaged")
	expectVerdict(t, p, sample.PDF("", scan), "only images")
	expect(t, p, "still works", sample.TextPage("still works"))
}

// slowFile keeps PDFium busy for far longer than the tests wait.
func slowFile() []byte {
	return sample.PDF("", sample.PDFPage{Content: "BT /F1 1 Tf " + strings.Repeat("(slow)' ", 1_000_000) + "ET"})
}

func onlyWorker(t *testing.T, p *Pool) *worker {
	t.Helper()
	expect(t, p, "text", sample.TextPage("text"))
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) != 1 {
		t.Fatalf("%d idle workers", len(p.idle))
	}
	return p.idle[0]
}

func TestSlowFileIsStopped(t *testing.T) {
	p := newPool(t)
	w := onlyWorker(t, p)
	p.pageTime = time.Millisecond
	expectVerdict(t, p, slowFile(), "too slow")
	if w.alive() {
		t.Error("the worker still runs")
	}
	p.pageTime = time.Hour
	w = onlyWorker(t, p)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := read(ctx, p, slowFile()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("after the caller gave up: %v", err)
	}
	w.kill()
}

func TestWorkersEnd(t *testing.T) {
	p := newPool(t)
	onlyWorker(t, p).kill() // and is replaced

	orphan := onlyWorker(t, p)
	orphan.files.(io.Closer).Close() // what the parent's death does
	await.Until(t, "the orphan exits", func() bool { return !orphan.alive() })

	idle := onlyWorker(t, p)
	p.idleTime = time.Millisecond
	expect(t, p, "text", sample.TextPage("text"))
	await.Until(t, "the idle worker exits", func() bool { return !idle.alive() })

	p.idleTime = time.Hour
	last := onlyWorker(t, p)
	if p.Close(); last.alive() {
		t.Error("a worker outlived Close")
	}
}

func TestConcurrentReads(t *testing.T) {
	p := newPool(t)
	var readers sync.WaitGroup
	for i := range 12 {
		readers.Go(func() { expect(t, p, fmt.Sprint("file ", i), sample.TextPage(fmt.Sprint("file ", i))) })
	}
	readers.Wait()
}

func TestDamagedCacheIsDropped(t *testing.T) {
	dir := t.TempDir()
	emptyModule := []byte("\x00asm\x01\x00\x00\x00")
	load := func(config wazero.RuntimeConfig) (wazero.CompiledModule, error) {
		return wazero.NewRuntimeWithConfig(t.Context(), config).CompileModule(t.Context(), emptyModule)
	}
	if _, err := withCache(dir, load); err != nil {
		t.Fatal(err)
	}
	cached, _ := filepath.Glob(filepath.Join(dir, "pdfium", "*", "*"))
	if len(cached) != 1 {
		t.Fatalf("cached: %v", cached)
	}
	if err := os.Truncate(cached[0], 3); err != nil {
		t.Fatal(err)
	}
	if _, err := withCache(dir, load); err != nil {
		t.Error(err)
	}
	if info, err := os.Stat(cached[0]); err == nil && info.Size() == 3 {
		t.Error("the damaged file is still there")
	}
}
