//go:build unix

package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"peersearch/internal/testcluster"
)

const (
	markup     = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`
	markupName = `<script>window.ran = true<script><img src=x onerror="window.ran = true">.txt`
	// nothingRan also proves that the markup made no elements.
	nothingRan = `window.ran === undefined && document.querySelectorAll("body script, [onerror]").length === 0`
)

func TestPageAgainstRealPeers(t *testing.T) {
	b := newBrowser(t)
	c := testcluster.ForTest(t)
	contracts := map[string]string{
		"2024/lease.md": "Café lease 😀\n\nAfter five days a late fee is due.\nNo other fee applies.\nThe late fee is 5%.\n",
		markupName:      "A payload " + markup,
		"scan.bin":      "\x00\x01\x02\x00\xff\xfe\x00\x00",
	}
	for i := range 12 {
		contracts[fmt.Sprintf("invoice-%02d.txt", i)] = "Payments are monthly."
	}
	office := c.Serve("office", "--group", "legal", "--dir", c.Folder(contracts))
	laptop := c.Serve("laptop", "--group", "notes", "--join", office.Addr, "--dir", c.Folder(map[string]string{"todo.txt": "Ask about the late fee and the merger."}))
	c.Ready(office, laptop)

	b.open(office.URL)
	b.shows("#sign-in", "Sign in")
	link := b.signIn(office)
	b.until(`location.href + "$"`, office.URL+"/$")

	t.Log("search as you type, and open a hit by keyboard")
	b.press(`"late fee"`)
	b.shows("#summary strong", "2 documents")
	b.shows(".hit mark", "late fee")
	b.shows(".hit .locations", "laptop")
	b.until(`new URLSearchParams(location.search).get("q")`, `"late fee"`)
	b.click(`[id="facet-ext:md"]`)
	b.shows("#summary strong", "1 document")
	b.press(kb.ArrowDown + kb.Enter)
	b.shows("#viewer-place", "Match 1 of 2 · line 3")
	b.until(`[...document.querySelectorAll("#viewer-text mark")].map(e => "[" + e.textContent + "]")`, "[late fee],[late fee]")
	b.press("n")
	b.shows("#viewer-place", "Match 2 of 2 · line 5")
	b.press(kb.Escape)
	b.until(`location.search.includes("doc=")`, "false")
	b.eval(`history.back()`)
	b.shows("#summary strong", "2 documents")

	t.Log("word forms, paging, suggestions and malformed queries")
	b.search("payment")
	b.shows("#results", "No document matches")
	b.shows(".suggestion", "payments")
	b.click("#stem")
	b.shows(".pager", "1–10 of 12")
	b.click("#next-page")
	b.shows(".pager", "11–12 of 12")
	b.search(`café "late`)
	b.shows(".malformed mark", `"`)

	t.Log("markup stays text")
	b.search("payload")
	b.shows(".hit h3", markupName)
	b.shows(".hit .snippet", "<script>window.ran")
	b.click(".hit .open")
	b.shows("#viewer-text", markup)
	b.shows("#viewer-title", markupName)
	b.until(nothingRan, "true")
	b.click("#viewer-close")
	b.until(`location.search.includes("doc=")`, "false")

	t.Log("the cluster, and the banner once a group is gone")
	b.click("#tab-cluster")
	b.shows(".health", "Every group can answer")
	b.shows(".group .tag", "no spare")
	b.click(".skipped summary")
	b.shows(".skipped li", "scan.bin")
	laptop.Kill()
	b.shows(".member .state", "failed")
	b.click("#tab-search")
	b.search(`"late fee"`)
	b.shows("#summary", "1 document (incomplete)")
	b.shows("#incomplete li strong", "notes")

	t.Log("a used link signs nobody in; a limited token sees one group, until it is revoked")
	b.click("#sign-out")
	b.shows("#sign-in", "Sign in")
	b.open(link)
	b.shows("#sign-in-problem", "has been used")
	made := office.Run("token", "new", "auditor", "--group", "legal")
	c.Must(made.Err())
	b.press(strings.TrimSpace(made.Stdout) + kb.Enter)
	b.until(`document.activeElement.id`, "q")
	b.search(`"late fee"`)
	b.shows("#summary", "1 document in")
	b.click("#tab-cluster")
	b.shows(".health", "Every group can answer")
	b.until(`/notes|laptop/.test(document.body.textContent)`, "false")
	c.Must(office.Run("token", "revoke", "auditor").Err())
	b.shows("#sign-in-problem", "revoked")
}

func TestViewerHoldsLittleOfALongDocumentAndSkipsNothing(t *testing.T) {
	b := newBrowser(t)
	c := testcluster.ForTest(t)
	const lines = 60_000
	var text strings.Builder
	for line := 1; line <= lines; line++ {
		word := "сено" // two bytes a letter, so that windows end inside characters
		if line%(lines/3) == 0 {
			word = "needle"
		}
		fmt.Fprintf(&text, "%d 干草堆 %s\n", line, word)
	}
	office := c.Serve("office", "--dir", c.Folder(map[string]string{"long.txt": text.String()}))
	c.Ready(office)
	b.signIn(office)
	b.search("needle")
	b.click(".hit .open")
	b.shows("#viewer-place", "Match 1 of 3 · line 20,000")
	b.press("p")
	b.shows("#viewer-place", "Match 3 of 3 · line 60,000")
	b.press("p")
	b.shows("#viewer-place", "Match 2 of 3 · line 40,000")

	// Scrolls to an end, and reports whether whole, consecutive lines are held, and few of them.
	const scroll = `(() => {
		document.getElementById("viewer-scroll").scrollTop = %d;
		const lines = document.getElementById("viewer-text").textContent.split("\n").slice(1, -1);
		const first = parseInt(lines[0]);
		window.broken ||= lines.length > 6000 || lines.some((line, i) => line.replace("needle", "сено") !== (first + i) + " 干草堆 сено");
		return window.broken ? "done: broken" : first %s ? "done: whole" : first;
	})()`
	b.until(fmt.Sprintf(scroll, 0, "< 33000"), "done")
	b.until(fmt.Sprintf(scroll, 1<<24, "> 41000"), "done")
	if b.eval(`window.broken`) != "false" {
		t.Error("scrolling lost, repeated or piled up text")
	}

	t.Log("after a jump, the next match is the next from there")
	b.open(office.URL + "/?q=сено")
	b.click(".hit .open")
	b.shows("#viewer-place", "of 59,997")
	b.eval(`(s => (s.value = s.max / 2, s.dispatchEvent(new Event("change"))))(document.getElementById("viewer-position"))`)
	b.press("n")
	b.shows("#viewer-place", "Match 30,")
}
