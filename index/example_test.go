package index_test

import (
	"fmt"
	"log"
	"strings"

	"peersearch/index"
	"peersearch/index/query"
)

func Example() {
	texts := map[index.ID]string{
		{1}: "Rent is due monthly.\nA late fee applies.",
		{2}: "The fee was paid late.",
	}
	x, err := index.Open("", index.Options{}) // in memory only
	exitOn(err)
	defer x.Close()

	batch := x.Begin()
	exitOn(batch.Add(index.Entry{ID: index.ID{1}, Path: "lease.txt"}, []byte(texts[index.ID{1}])))
	exitOn(batch.Add(index.Entry{ID: index.ID{2}, Path: "note.txt"}, []byte(texts[index.ID{2}])))
	exitOn(batch.Commit())

	q, err := query.Parse(`"late fee"`, query.Options{})
	exitOn(err)
	snapshot := x.Snapshot()
	defer snapshot.Release()
	search, err := snapshot.Find(q, "")
	exitOn(err)
	defer search.Close()

	// With several indexes, add up their Stats and give each the sum.
	top, err := search.Top(search.Stats(), 10)
	exitOn(err)
	for _, hit := range top.Hits {
		snippets, err := search.Snippets(hit.ID, strings.NewReader(texts[hit.ID]), 1)
		exitOn(err)
		fmt.Printf("%s:%d %v\n", hit.Path, snippets[0].Line, snippets[0].Parts)
	}
	// Output: lease.txt:2 [{Rent is due monthly. A  false} {late fee true} { applies. false}]
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
