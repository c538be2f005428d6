package peer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"peersearch/peer"
	"peersearch/search"
)

// One peer indexes a folder, and a client searches it.
func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "contracts")
	check(err)
	defer os.RemoveAll(dir)
	check(os.WriteFile(filepath.Join(dir, "lease.txt"), []byte("Rent is due monthly.\nA late fee applies."), 0o600))
	keyFile := filepath.Join(dir, "key")

	ctx := context.Background()
	node, err := peer.Start(ctx, peer.Config{Name: "office", Dirs: []string{dir}, Bind: "127.0.0.1:0", Temp: true, KeyFile: keyFile})
	check(err)
	defer node.Close()
	for !node.Ready() {
		time.Sleep(10 * time.Millisecond)
	}

	client, err := peer.Dial(peer.ClientConfig{Addr: node.Addr(), KeyFile: keyFile})
	check(err)
	defer client.Close()
	result, err := client.Search(ctx, search.Request{Query: `"late fee"`, Limit: 10})
	check(err)
	for _, hit := range result.Hits {
		fmt.Printf("%s:%s:%d\n", hit.Locations[0].Node, hit.Path, hit.Snippets[0].Line)
	}
	fmt.Println("complete:", result.Complete)
	// Output:
	// office:lease.txt:2
	// complete: true
}
