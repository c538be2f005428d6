package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	openSearchNodes         = 4
	openSearchHTTPPort      = 19200
	openSearchTransportPort = 19300
	bulkDocuments           = 10_000
)

// openSearchNode is one process of a loopback cluster with default settings.
type openSearchNode struct {
	name, url string
	cmd       *exec.Cmd
	exited    chan struct{}
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// withOpenSearch runs work with a healthy cluster whose data is in dir, and then kills its nodes.
func withOpenSearch(ctx context.Context, prefix, dir string, work func([]*openSearchNode) error) error {
	var nodes []*openSearchNode
	defer func() {
		for _, node := range nodes {
			_ = node.cmd.Process.Kill() // fails only if it has gone already
			<-node.exited
		}
	}()
	for i := range openSearchNodes {
		node, err := startOpenSearch(prefix, dir, i)
		if err != nil {
			return err
		}
		nodes = append(nodes, node)
	}
	err := until(ctx, patience, 500*time.Millisecond, func() error {
		for _, node := range nodes {
			select {
			case <-node.exited:
				log, _ := os.ReadFile(filepath.Join(dir, node.name, "output"))
				return fmt.Errorf("%w: %s", errExited, log[max(len(log)-2000, 0):])
			default:
			}
		}
		return nodes[0].healthy(ctx)
	})
	if err != nil {
		return err
	}
	return work(nodes)
}

func startOpenSearch(prefix, dir string, i int) (*openSearchNode, error) {
	// A port in use would send the load to some other program.
	for _, port := range []int{openSearchHTTPPort + i, openSearchTransportPort + i} {
		listener, err := net.Listen("tcp", loopback(port))
		if err != nil {
			return nil, err
		}
		listener.Close()
	}
	node := &openSearchNode{name: fmt.Sprint("n", i), url: "http://" + loopback(openSearchHTTPPort+i), exited: make(chan struct{})}
	home, own := filepath.Join(prefix, "libexec", "opensearch"), filepath.Join(dir, node.name)
	config := filepath.Join(own, "config")
	if err := errors.Join(os.MkdirAll(filepath.Join(home, "plugins"), 0o755), copyOpenSearchConfig(home, config)); err != nil {
		return nil, err
	}
	var seeds []string
	for j := range openSearchNodes {
		seeds = append(seeds, loopback(openSearchTransportPort+j))
	}
	node.cmd = exec.Command(filepath.Join(home, "bin", "opensearch"),
		"-Ecluster.name=peer-bench", "-Enode.name="+node.name, "-Enetwork.host=127.0.0.1",
		fmt.Sprint("-Ehttp.port=", openSearchHTTPPort+i), fmt.Sprint("-Etransport.port=", openSearchTransportPort+i),
		"-Epath.data="+filepath.Join(own, "data"), "-Epath.logs="+filepath.Join(own, "logs"),
		"-Ediscovery.seed_hosts="+strings.Join(seeds, ","), "-Ecluster.initial_cluster_manager_nodes=n0,n1,n2",
		// A restart waits for every node, so that each keeps the copy that it had.
		fmt.Sprint("-Egateway.recover_after_data_nodes=", openSearchNodes),
		"-Ecluster.routing.allocation.disk.threshold_enabled=false")
	node.cmd.Dir = own
	node.cmd.Env = append(os.Environ(), "OPENSEARCH_PATH_CONF="+config, "OPENSEARCH_TMPDIR="+own,
		"OPENSEARCH_JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"))
	log, err := os.Create(filepath.Join(own, "output"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	node.cmd.Stdout, node.cmd.Stderr = log, log
	if err := startUnprivileged(node.cmd, own); err != nil {
		return nil, err
	}
	go func() {
		_ = node.cmd.Wait() // it ends by being killed
		close(node.exited)
	}()
	return node, nil
}

// copyOpenSearchConfig leaves out the JVM's own logs, which would go into the installation.
func copyOpenSearchConfig(home, config string) error {
	if err := os.RemoveAll(config); err != nil {
		return err
	}
	if err := os.CopyFS(config, os.DirFS(filepath.Join(home, "config"))); err != nil {
		return err
	}
	path := filepath.Join(config, "jvm.options")
	options, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(options)), func(line []byte) bool { return bytes.Contains(line, []byte("logs/")) })
	return os.WriteFile(path, bytes.Join(lines, nil), 0o644)
}

func (n *openSearchNode) request(ctx context.Context, method, path, body string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, n.url+path, strings.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

// openSearchReply has the fields that are read from any of the administrative calls.
type openSearchReply struct {
	Errors  bool                             `json:"errors"`
	Manager string                           `json:"cluster_manager_node"`
	Nodes   map[string]struct{ Name string } `json:"nodes"`
}

func (n *openSearchNode) call(ctx context.Context, method, path, body string) (openSearchReply, error) {
	request, err := n.request(ctx, method, path, body)
	if err != nil {
		return openSearchReply{}, err
	}
	reply, err := fetchJSON[openSearchReply](request)
	if err == nil && reply.Errors {
		err = errors.New("some documents were refused")
	}
	if err != nil {
		err = fmt.Errorf("OpenSearch %s %s: %w", method, path, err)
	}
	return reply, err
}

func (n *openSearchNode) healthy(ctx context.Context) error {
	path := fmt.Sprintf("/_cluster/health?wait_for_nodes=%d&wait_for_status=green&wait_for_no_relocating_shards=true&timeout=5s", openSearchNodes)
	_, err := n.call(ctx, http.MethodGet, path, "")
	return err
}

// fill indexes a JSON lines corpus as 2 shards with 2 copies, merged to one segment each.
func (n *openSearchNode) fill(ctx context.Context, corpus string) error {
	data, err := os.ReadFile(corpus)
	if err != nil {
		return err
	}
	const index = `{"settings": {"number_of_shards": 2, "number_of_replicas": 1},
		"mappings": {"properties": {"text": {"type": "text"}, "id": {"type": "keyword"}}}}`
	if _, err := n.call(ctx, http.MethodPut, "/d?wait_for_active_shards=all", index); err != nil {
		return err
	}
	const action = `{"index":{}}` + "\n"
	for lines := range slices.Chunk(slices.Collect(strings.Lines(string(data))), bulkDocuments) {
		if _, err := n.call(ctx, http.MethodPost, "/d/_bulk?filter_path=errors", action+strings.Join(lines, action)); err != nil {
			return err
		}
	}
	for _, step := range []string{"_refresh", "_forcemerge?max_num_segments=1", "_refresh", "_flush"} {
		if _, err := n.call(ctx, http.MethodPost, "/d/"+step, ""); err != nil {
			return err
		}
	}
	return nil
}

// searchRequest leaves scores to each shard's own statistics, which is the default and saves a round.
func (n *openSearchNode) searchRequest(ctx context.Context, query string) (*http.Request, error) {
	quoted, err := json.Marshal(query)
	if err != nil {
		return nil, err
	}
	return n.request(ctx, http.MethodPost, "/d/_search?request_cache=false",
		`{"query": {"query_string": {"query": `+string(quoted)+`, "default_field": "text"}}, "track_total_hits": true,
		"_source": ["id"], "highlight": {"fields": {"text": {"number_of_fragments": 1}}}}`)
}

func (*openSearchNode) whole(body []byte) bool {
	return bytes.Contains(body, []byte(`"timed_out":false`)) && bytes.Contains(body, []byte(`"failed":0`))
}

func (*openSearchNode) total(body []byte) (int, error) {
	var answer struct {
		Hits struct{ Total struct{ Value int } }
	}
	err := json.Unmarshal(body, &answer)
	return answer.Hits.Total.Value, err
}
