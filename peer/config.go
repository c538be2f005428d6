// Package peer wires folders, indexes, gossip and search into one running node, and calls one.
//
// Start runs a Node in this process. Dial makes a Client of a node in any process.
package peer

import (
	"log/slog"
	"time"

	"peersearch/internal/api"
	"peersearch/internal/wire"
)

// Defaults of a Config.
const (
	DefaultPort        = wire.DefaultPort
	DefaultAddr        = "127.0.0.1:2552"
	DefaultTimeout     = 5 * time.Second
	DefaultMaxFileSize = 256 << 20
	// HTTPOff is the Config.HTTP that disables the web page and the JSON API.
	HTTPOff = "off"
)

// Config is the flags of `peer serve`. A zero field (nil, for a list or pointer) was not given, and
// keeps what the data directory remembers. A list of one empty string clears what was remembered.
type Config struct {
	// Dirs are the folders to index.
	Dirs []string
	// Join lists members to contact, as HOST[:PORT].
	Join  []string
	Group *string
	// Shard is "I/N", or "" for all of the folders.
	Shard *string
	// Replicate lists more groups to hold, each with all its shards.
	Replicate []string
	Name      string
	// Bind is HOST[:PORT]. Port 0 picks a free one, for the web page too.
	Bind      string
	Advertise *string
	// HTTP is HOST:PORT or HTTPOff.
	HTTP            string
	TLSCert, TLSKey *string

	DataDir string
	// Temp uses a throwaway data directory, and the cluster forgets the peer when it closes.
	Temp bool
	// KeyFile holds the cluster key, and is made if it is absent. Without it, Key is the key's text.
	KeyFile, Key string

	// Timeout is the longest that one member is waited for.
	Timeout time.Duration
	Exclude []string
	Hidden  *bool
	// DisplayPaths are FROM=TO rules for showing this peer's files.
	DisplayPaths []string
	MaxFileSize  int64

	// Logger may be nil.
	Logger *slog.Logger
	// Notify, if set, receives sentences for the person who started the peer: what a flag dropped,
	// whose documents will be copied. It may be called from any goroutine, also after Start.
	Notify func(message string)
}

// The values that a Node or Client returns.
type (
	Member     = api.Member
	Holding    = api.Holding
	Cluster    = api.Cluster
	Group      = api.Group
	Status     = api.Status
	Progress   = api.Progress
	Folder     = api.Folder
	Skipped    = api.Skipped
	Forgetting = api.Forgetting
	Loss       = api.Loss
	Token      = api.Token
)
