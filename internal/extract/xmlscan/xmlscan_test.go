package xmlscan

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func scanned(r io.Reader) (string, error) {
	var trace strings.Builder
	var s Scanner
	for s.Reset(r); s.Next(); {
		switch s.Kind {
		case Start:
			fmt.Fprintf(&trace, "<%s %q %q>", s.Name, s.Attr("id"), s.Attr(":id"))
		case End:
			fmt.Fprintf(&trace, "</%s>", s.Name)
		case Text:
			trace.Write(s.Text())
		}
	}
	return trace.String(), s.Err()
}

func decoded(t *testing.T, doc string) string {
	var trace strings.Builder
	for d := xml.NewDecoder(strings.NewReader(doc)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return trace.String()
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			ids := map[bool]string{}
			for _, a := range token.Attr {
				if a.Name.Local == "id" {
					ids[a.Name.Space != ""] = a.Value
				}
			}
			fmt.Fprintf(&trace, "<%s %q %q>", token.Name.Local, ids[false], ids[true])
		case xml.EndElement:
			fmt.Fprintf(&trace, "</%s>", token.Name.Local)
		case xml.CharData:
			trace.Write(token)
		}
	}
}

func randomElement(rng *rand.Rand, depth int) string {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	name := pick("a", "w:t", "long-name")
	doc := "<" + name + pick("", ` grid="x id='no'"`) + pick("", ` id="1>2"`, "\nid = 'a&quot;/'") + pick("", ` r:id="é"`, " ")
	if depth == 0 || rng.IntN(4) == 0 {
		return doc + "/>"
	}
	doc += ">"
	for range rng.IntN(5) {
		doc += pick("", "x", "a &amp;lt; b&#x416;", "<!-- <b> -->", "<![CDATA[<&amp;>]]>", "<?pi > ?>", strings.Repeat("word ", rng.IntN(5000)))
		doc += randomElement(rng, depth-1)
	}
	return doc + "</" + name + pick(">", " >")
}

func TestAgreesWithEncodingXML(t *testing.T) {
	for seed := range uint64(100) {
		doc := `<?xml version="1.0"?><!DOCTYPE a>` + randomElement(rand.New(rand.NewPCG(seed, 0)), 3)
		want := decoded(t, doc)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(doc)
		for _, form := range []string{doc, wide} {
			if got, err := scanned(iotest.HalfReader(strings.NewReader(form))); err != nil || got != want {
				t.Fatalf("seed %d: error %v\ngot  %.300s\nwant %.300s", seed, err, got, want)
			}
		}
		if _, err := scanned(strings.NewReader(doc[:len(doc)-1])); err == nil {
			t.Fatalf("seed %d: a cut document passed", seed)
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add(`<!DOCTYPE a [<!ENTITY e "x">]><a id='1' r:id="2">t&e;<![CDATA[x]]><b/><!-- c --></a>`)
	f.Fuzz(func(t *testing.T, doc string) {
		whole, err := scanned(strings.NewReader(doc))
		// Padding moves the end of the first buffer into the document.
		padded, paddedErr := scanned(strings.NewReader("<!--" + strings.Repeat("x", 16<<10-7-min(len(doc)/2, 1000)) + "-->" + doc))
		if strings.HasPrefix(doc, "<") && (whole != padded || (err == nil) != (paddedErr == nil)) {
			t.Errorf("got %q, %v, but across a refill %q, %v", whole, err, padded, paddedErr)
		}
	})
}
