//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	unicodes "golang.org/x/text/encoding/unicode"

	"peersearch/internal/testcluster"
)

// savedText is a file in cases.json: its text, or its text and an encoding.
type savedText string

func (s *savedText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	var file struct{ Encoding, Text string }
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	saved, err := map[string]encoding.Encoding{
		"utf-16":    unicodes.UTF16(unicodes.LittleEndian, unicodes.UseBOM),
		"utf-8-sig": unicodes.UTF8BOM,
		"cp1251":    charmap.Windows1251,
	}[file.Encoding].NewEncoder().String(file.Text)
	*s = savedText(saved)
	return err
}

// The cases, which are model-written, are inputs of kinds that search tools get wrong.
func TestCases(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name    string
		Files   map[string]savedText
		Queries []struct {
			Query string
			Paths []string
		}
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, test := range cases {
		t.Run(test.Name, func(t *testing.T) {
			c := newCluster(t)
			contents := files{}
			for name, text := range test.Files {
				contents[name] = string(text)
			}
			p, _ := c.alone(contents)
			for _, want := range test.Queries {
				got := c.Search(p, want.Query)
				if !got.Complete || got.Total != len(want.Paths) || !slices.Equal(got.Paths(), want.Paths) {
					t.Errorf("%s: got %+v, want %q", want.Query, got, want.Paths)
				}
			}
		})
	}
}

func TestSearchArguments(t *testing.T) {
	c := newCluster(t)
	p, dir := c.alone(files{
		"a.txt":        "You SHALL NOT COMPETE. Help with the json limit.",
		"b.txt":        "A draft: you shall not compete. h",
		"my docs/c.md": "Compete you shall not; agreements are binding.",
	})
	for _, test := range []struct{ args, want []string }{
		{[]string{"SHALL NOT COMPETE"}, []string{"a.txt", "b.txt"}},
		{[]string{"SHALL NOT COMPETE", "-draft"}, []string{"a.txt"}},
		{[]string{"-json", "compete"}, []string{"b.txt", "my docs/c.md"}},
		{[]string{"compete", "-not compete"}, []string{"my docs/c.md"}},
		{[]string{"compete", "path:my docs"}, []string{"my docs/c.md"}},
		{[]string{`"not compete" draft`}, []string{"b.txt"}},
		{[]string{"draft", "OR", "binding"}, []string{"b.txt", "my docs/c.md"}},
		{[]string{"help"}, []string{"a.txt"}},
		{[]string{"h"}, []string{"b.txt"}},
		{[]string{"draft", "-", "compete"}, []string{"b.txt"}},
		{[]string{"--", "compete", "-h", "ext:txt"}, []string{"a.txt"}},
		{[]string{"agreement", "--stem"}, []string{"my docs/c.md"}},
		{[]string{"--query", "-draft (json OR binding)"}, []string{"a.txt", "my docs/c.md"}},
	} {
		out := c.prints(p.Run(append([]string{"search", "--files"}, test.args...)...))
		got := strings.Split(strings.TrimSpace(strings.ReplaceAll(out, dir+"/", "")), "\n")
		if slices.Sort(got); !slices.Equal(got, test.want) {
			t.Errorf("search %q found %q, want %q", test.args, got, test.want)
		}
	}
	c.exits(p.Run("search", "draft OR binding"), 1, "--query")
	c.exits(p.Run("search", "bindng"), 1, "did you mean: binding")
	c.exits(p.Run("search", "--query", "draft (shall OR"), 2, "malformed", "  draft (shall OR\n", "^")
	c.prints(p.Run("--count", "search", "compete"), "3")
	p.Env = []string{"PEER_COUNT=true", "PEER_QUERY=draft", "PEER_LIMIT="}
	if got := c.prints(p.Run("search")); got != "1\n" {
		t.Errorf("with variables for flags, got %q", got)
	}
}

func TestPagingAndFileLists(t *testing.T) {
	c := newCluster(t)
	office, dir := c.alone(prose(2, 25, 20), "--display-path", c.Root+"=/shared")
	laptop := c.Serve("laptop", "--join", office.Addr)
	c.Ready(office, laptop)

	all := c.SearchUntil(laptop, "all", "25 hits", func(a answer) bool { return a.Complete && len(a.Hits) == 25 })
	if first := c.Search(laptop, "all"); first.Total != 25 || len(first.Hits) != 10 {
		t.Errorf("by default: %d of %d hits", len(first.Hits), first.Total)
	}
	page := c.Search(laptop, "all", "--offset", "20", "--limit=7")
	if !slices.EqualFunc(page.Hits, all.Hits[20:], func(a, b testcluster.Hit) bool { return a.ID == b.ID }) {
		t.Errorf("the last page is %+v", page.Hits)
	}
	var want strings.Builder
	for _, hit := range all.Hits {
		fmt.Fprintf(&want, "office:/shared/%s/%s\x00", filepath.Base(dir), hit.Path)
	}
	if got := c.prints(laptop.Run("search", "all", "--files", "--null")); got != want.String() {
		t.Errorf("got %q, want %q", got, &want)
	}
	for _, command := range [][]string{{"search", "absent"}, {"search", "all", "--count"}, {"members"}, {"status"}, {"token", "list"}} {
		if out := laptop.Run(append(command, "--json")...).Stdout; !json.Valid([]byte(out)) || strings.Contains(out, "null") {
			t.Errorf("%s --json printed %s", command, out)
		}
	}
}

func TestBadFilesAreListedAndTheRestIndexed(t *testing.T) {
	c := newCluster(t)
	dir := c.Folder(files{
		"good.txt":    "lease",
		"program.bin": strings.Repeat("\x00\x01\x02\xfe\x7f\x00\x00\x03", 50) + " lease",
		"broken.docx": "PK\x03\x04 lease",
		"large.txt":   strings.Repeat("lease ", 400),
	})
	want := []string{"broken.docx", "large.txt", "program.bin"}
	if os.Geteuid() != 0 { // root reads everything
		c.Must(os.WriteFile(filepath.Join(dir, "unreadable.txt"), []byte("lease"), 0))
		want = append(want, "unreadable.txt")
	}
	p := c.Serve("office", "--dir", dir, "--max-file-size", "2KB")
	c.Ready(p)
	c.Finds(p, "lease", "good.txt")
	c.Finds(p, "broken", "broken.docx")

	var got []string
	for _, skipped := range c.status(p).Skipped {
		if skipped.Reason != "" {
			got = append(got, strings.TrimPrefix(skipped.File, dir+"/"))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("skipped %q, want %q", got, want)
	}
	c.prints(p.Run("status"), want...)
	c.exits(p.Run("search", "absent"), 1, "peer status")
}

func TestOddNamesWorkAndControlCharactersStayText(t *testing.T) {
	c := newCluster(t)
	const trap = "\x1b]0;title\x07\x1b[2J\u009b31m\r\u202e"
	const latin1, trapped = "caf\xe9.txt", "memo" + trap + "\n.txt"
	if os.WriteFile(filepath.Join(c.Root, latin1), nil, 0o600) != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	text := strings.Repeat("Ordinary words come first. ", 40) + "lease " + trap + " terms\n"
	office, spare, dir := c.withReplica(files{latin1: "espresso", trapped: text, trap + ".docx": "PK\x03\x04"})

	if got := c.prints(office.Run("search", "espresso", "--files")); got != dir+"/"+latin1+"\n" {
		t.Errorf("a script would be given %q", got)
	}
	if got := c.prints(spare.Run("search", "lease", "--null")); got != "office:"+dir+"/"+trapped+"\x00" {
		t.Errorf("with --null, a script would be given %q", got)
	}
	id := c.Finds(spare, "lease", trapped).Hits[0].ID
	for _, command := range [][]string{
		{"search", "lease", "OR", "espresso"}, {"search", "lease", "--files"}, {"search", "lease", "--json"},
		{"show", id}, {"show", id, "--json"}, {"status"}, {"status", "--json"},
		{"search", "--query", "(" + trap}, {"search", "path:" + trap, "lease"}, {"forget", trap, "--yes"}, {"show", trap},
	} {
		result := office.Run(command...)
		out := result.Stdout + result.Stderr + office.Log()
		raw := func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }
		if strings.ContainsFunc(out, raw) || !utf8.ValidString(out) {
			t.Errorf("%q printed %q", command, out)
		}
	}
	c.prints(office.Run("show", id), `\x1b]0;title\x07`, "terms")
}

// The binary reads a PDF by running a copy of itself.
func TestPDFHitNamesItsPage(t *testing.T) {
	c := newCluster(t)
	page := func(number int, text string) string {
		stream := "BT /F1 12 Tf 72 700 Td (" + text + ") Tj ET"
		return fmt.Sprintf("%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R"+
			"/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"+
			"%[2]d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", number, number+1, len(stream), stream)
	}
	dir := c.Folder(files{"lease.PDF": "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n" +
		"2 0 obj<</Type/Pages/Kids[3 0 R 5 0 R]/Count 2>>endobj\n" +
		page(3, "Rent is due monthly.") + page(5, "Then a late fee applies.") + "trailer<</Root 1 0 R>>\n%%EOF\n"})
	c.WithoutRaceDetector()
	p := c.Serve("office", "--dir", dir)
	c.Must(p.WaitIdle())
	c.prints(p.Run("search", "late fee"), "office:"+dir+"/lease.PDF, page 2", "Then a late fee applies")
}
