package peer

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"peersearch/internal/await"
	"peersearch/internal/key"
	"peersearch/search"
)

func TestMain(m *testing.M) {
	RunWorkerIfAsked()
	os.Exit(m.Run())
}

// A cluster starts nodes in this process, on loopback, with one key.
type cluster struct {
	t   *testing.T
	key string
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	return &cluster{t: t, key: key.Generate().Text()}
}

type testNode struct {
	*Node
	cluster *cluster
	mu      sync.Mutex
	told    []string
}

func (c *cluster) try(config Config) (*testNode, error) {
	n := &testNode{cluster: c}
	if config.Key == "" {
		config.Key = c.key
	}
	if config.DataDir == "" && !config.Temp {
		config.DataDir = c.t.TempDir()
	}
	config.Bind = "127.0.0.1:0"
	config.Notify = func(sentence string) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.told = append(n.told, sentence)
	}
	var err error
	if n.Node, err = Start(c.t.Context(), config); err == nil {
		c.t.Cleanup(func() { must(c.t, n.Close()) })
	}
	return n, err
}

// start returns once the node is idle.
func (c *cluster) start(config Config) *testNode {
	c.t.Helper()
	n, err := c.try(config)
	must(c.t, err)
	await.Until(c.t, n.Name()+" is idle", func() bool { return n.Status().Idle })
	return n
}

func (c *cluster) refuses(config Config, mentioning string) {
	c.t.Helper()
	if _, err := c.try(config); err == nil || !strings.Contains(err.Error(), mentioning) {
		c.t.Errorf("want an error with %q, got %v", mentioning, err)
	}
}

// folder returns a Dirs of one new folder, given paths and texts in turn.
func (c *cluster) folder(pathsAndTexts ...string) []string {
	dir := c.t.TempDir()
	for file := range slices.Chunk(pathsAndTexts, 2) {
		must(c.t, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600))
	}
	return []string{dir}
}

func (n *testNode) join() []string { return []string{n.Addr()} }

// stop closes the node, and returns the Config with which it restarts.
func (n *testNode) stop() Config {
	must(n.cluster.t, n.Close())
	return Config{DataDir: n.dir.path}
}

func (n *testNode) client() *Client {
	client, err := Dial(ClientConfig{Addr: n.Addr(), Key: n.cluster.key})
	must(n.cluster.t, err)
	n.cluster.t.Cleanup(client.Close)
	return client
}

func (n *testNode) find(text string) *search.Result {
	n.cluster.t.Helper()
	result, err := n.Search(context.Background(), search.Request{Query: text})
	must(n.cluster.t, err)
	return result
}

// finds waits for a complete answer with exactly these paths.
func (n *testNode) finds(text string, paths ...string) (result *search.Result) {
	n.cluster.t.Helper()
	await.Until(n.cluster.t, n.Name()+" finds "+strings.Join(paths, ", "), func() bool {
		result = n.find(text)
		var got []string
		for _, hit := range result.Hits {
			got = append(got, hit.Path)
		}
		slices.Sort(got)
		return result.Complete && slices.Equal(got, paths)
	})
	return result
}

func (n *testNode) misses(want ...search.Missing) {
	n.cluster.t.Helper()
	await.Until(n.cluster.t, n.Name()+" names what is missing", func() bool {
		return reflect.DeepEqual(n.find("anything").Missing, want) && reflect.DeepEqual(n.Cluster().Missing, want)
	})
}

func (n *testNode) sees(name, status string) {
	n.cluster.t.Helper()
	await.Until(n.cluster.t, n.Name()+" sees "+name+" "+status, func() bool {
		return slices.ContainsFunc(n.Cluster().Members, func(m Member) bool { return m.Name == name && m.Status == status })
	})
}

func (n *testNode) says(words string) {
	n.cluster.t.Helper()
	await.Until(n.cluster.t, n.Name()+" says "+words, func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return strings.Contains(strings.Join(n.told, "\n"), words)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
