package group

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"peersearch/internal/extract"
	"peersearch/internal/replica"
	"peersearch/internal/store"
)

// Config describes one slice on this peer.
type Config struct {
	Dir   string // holds this slice's store and index, and nothing else
	Self  string // the id of the data directory
	Node  string // this peer's name
	Shard Shard

	// Folders are absolute and distinct. With none, the peer is only a replica.
	Folders      []string
	Exclude      []string
	Hidden       bool
	Private      []string // files and folders that are never indexed
	MaxFileSize  int64
	DisplayPaths []string // FROM=TO
	Extractor    Extractor

	Network replica.Network
	Logger  *slog.Logger
	// OnChange is called after State has changed. It must not block.
	OnChange func()
}

// Extractor turns a file's bytes into text, as *extract.Extractor does.
type Extractor interface {
	Extract(ctx context.Context, name string, data []byte) (extract.Document, error)
}

// Shard is slice Index (from 1) of Count. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// Holds reports whether the file at a relative path belongs to the shard. Peers
// of every release must agree on it.
func (s Shard) Holds(path string) bool {
	return s.Count <= 1 || xxh3.HashString(path)%uint64(s.Count) == uint64(s.Index-1)
}

// folderID comes from the path, so that it outlasts the loss of the store and
// is the same for a namesake.
func folderID(path string) uint32 { return uint32(xxh3.HashString(path)) }

// header returns what the configuration says of this peer's manifest.
func (c Config) header() (store.Header, error) {
	h := store.Header{Owner: c.Self, Name: store.Bytes(c.Node)}
	for _, path := range c.Folders {
		if other, taken := h.Folder(folderID(path)); taken {
			return h, fmt.Errorf("the folders %q and %q cannot be told apart: give each once, or rename one", other.Path, path)
		}
		h = h.WithFolder(store.Folder{ID: folderID(path), Path: store.Bytes(path)})
	}
	for _, rule := range c.DisplayPaths {
		from, to, _ := strings.Cut(rule, "=")
		if from == "" || to == "" {
			return h, fmt.Errorf("--display-path %q is not of the form FROM=TO", rule)
		}
		from, err := filepath.Abs(from)
		if err != nil {
			return h, err
		}
		h.Display = append(h.Display, store.PathValue{Path: store.Bytes(from), Value: store.Bytes(to)})
	}
	return h, nil
}
