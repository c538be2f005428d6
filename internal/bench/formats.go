package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"peersearch/internal/extract"
	"peersearch/internal/extract/sample"
)

// sampleParagraphs of about 60 words make 1 MB of text.
const sampleParagraphs = 3000

func (r *run) formats(ctx context.Context) error {
	c, err := r.corpus(ctx, prose)
	if err != nil {
		return err
	}
	documents, err := r.documents(ctx, c, passages)
	if err != nil {
		return err
	}
	paragraphs, err := firstTexts(documents, scaled(r, sampleParagraphs))
	if err != nil {
		return err
	}
	extractor := extract.New(extract.Options{CacheDir: filepath.Join(r.Dir, "pdf-reader")})
	defer extractor.Close()
	if err := r.generatedFormats(ctx, extractor, paragraphs); err != nil {
		return err
	}
	return r.realPDFs(ctx, extractor)
}

func firstTexts(corpus string, count int) ([]string, error) {
	file, err := os.Open(corpus)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := json.NewDecoder(file)
	texts := make([]string, count)
	for i := range texts {
		var document struct{ Text string }
		if err := lines.Decode(&document); err != nil {
			return nil, fmt.Errorf("%s: %w", corpus, err)
		}
		texts[i] = document.Text
	}
	return texts, nil
}

func (r *run) generatedFormats(ctx context.Context, extractor *extract.Extractor, paragraphs []string) error {
	text := strings.Join(paragraphs, "\n")
	t := newTable(fmt.Sprintf("Reading %s of text from each format, one file at a time", megabytes(float64(len(text)))),
		"Format", "File", "Time", "Text a second")
	defer t.print(r.Out)
	measure := func(format, name string, data []byte) error {
		best := time.Duration(math.MaxInt64)
		var document extract.Document
		for range 3 {
			start := time.Now()
			var err error
			if document, err = extractor.Extract(ctx, name, data); err != nil {
				return fmt.Errorf("%s: %w", format, err)
			}
			best = min(best, time.Since(start))
		}
		if found, total := wordsFound(text, string(document.Text)); found != total {
			return fmt.Errorf("%s: only %d of %d words were read", format, found, total)
		}
		t.add(format, megabytes(float64(len(data))), duration(best), megabytes(float64(len(text))/best.Seconds()))
		return nil
	}
	for _, ext := range sample.Extensions() {
		data, err := sample.Make(ext, paragraphs)
		if err != nil {
			return err
		}
		if err := measure(ext, "sample."+strings.TrimPrefix(ext, "."), data); err != nil {
			return err
		}
	}
	for _, e := range []struct {
		name string
		encoding.Encoding
	}{{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}, {"Windows-1252", charmap.Windows1252}} {
		data, err := e.NewEncoder().Bytes([]byte("a naïve café’s menu\n" + text))
		if err != nil {
			return err
		}
		if err := measure("txt in "+e.name, "sample.txt", data); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) realPDFs(ctx context.Context, extractor *extract.Extractor) error {
	folder, err := r.generated(ctx, "wide/pdf", "pdf")
	if err != nil {
		return err
	}
	paths, _, err := listFiles(folder)
	if err != nil {
		return err
	}
	var ours, theirs time.Duration
	var pages, found, words int
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		start := time.Now()
		document, err := extractor.Extract(ctx, path, data)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		ours += time.Since(start)
		pages += len(document.Pages)
		if r.Alone {
			continue
		}
		start = time.Now()
		want, err := output(exec.CommandContext(ctx, "pdftotext", path, "-"))
		if err != nil {
			return err
		}
		theirs += time.Since(start)
		f, w := wordsFound(want, string(document.Text))
		found, words = found+f, words+w
	}
	card := newScorecard(fmt.Sprintf("Reading %d pages of Debian's PDF manuals", pages))
	defer card.print(r.Out)
	rate := func(d time.Duration) string { return figure(float64(pages) / d.Seconds()) }
	if r.Alone {
		card.note("Pages a second", rate(ours), "")
		return nil
	}
	card.add("Pages a second", rate(ours), "pdftotext "+rate(theirs), times(over(theirs, ours)), "", "")
	percent := 100 * float64(found) / float64(words)
	card.add("Share of pdftotext's words found", fmt.Sprintf("%.2f%%", percent), fmt.Sprint(words, " words"), "", "≥ 99%", met(percent >= 99))
	return nil
}

// wordsFound counts the words of want, and those that got has too. Each word of got counts once.
func wordsFound(want, got string) (found, total int) {
	word := regexp.MustCompile(`[\pL\pN]+`)
	words := func(text string) []string { return word.FindAllString(strings.ToLower(norm.NFKC.String(text)), -1) }
	left := map[string]int{}
	for _, w := range words(got) {
		left[w]++
	}
	for _, w := range words(want) {
		total++
		if left[w] > 0 {
			left[w]--
			found++
		}
	}
	return found, total
}
