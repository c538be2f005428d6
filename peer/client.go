package peer

import (
	"cmp"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"peersearch/internal/key"
	"peersearch/internal/wire"
	"peersearch/search"
)

// ErrNoPeer says that nothing listens at a Client's address, or that the peer has not started yet.
var ErrNoPeer = errors.New("no peer answers")

// ClientConfig says which peer to call, and with which key.
type ClientConfig struct {
	// Addr is what --join takes. Empty is DefaultAddr.
	Addr string
	// KeyFile and Key are as in Config, except that a missing file is an error.
	KeyFile, Key string
}

// Client calls a running peer. Its methods are those of Node, and safe for concurrent use.
type Client struct {
	wire   *wire.Client
	target wire.Target
}

// Dial reads the key. It connects at the first call.
func Dial(config ClientConfig) (*Client, error) {
	clusterKey, _, err := loadKey(config.KeyFile, config.Key, key.Load)
	if err != nil {
		return nil, err
	}
	addr := wire.WithPort(cmp.Or(config.Addr, DefaultAddr))
	return &Client{wire: wire.NewClient(clusterKey), target: wire.Target{Addr: addr}}, nil
}

func loadKey(file, text string, load func(string) (key.Key, string, error)) (k key.Key, path string, err error) {
	if file == "" && text != "" {
		k, err = key.Parse(text)
		return k, "", err
	}
	if k, path, err = load(file); path == key.Env {
		path = ""
	}
	return k, path, err
}

// Close closes the connections.
func (c *Client) Close() { c.wire.Close() }

func call[Req, Resp any](ctx context.Context, c *Client, method wire.Method[Req, Resp], req Req) (Resp, error) {
	resp, err := wire.Call(ctx, c.wire, c.target, method, req)
	return resp, fromWire(c.target.Addr, err)
}

// Search searches the whole cluster.
func (c *Client) Search(ctx context.Context, req search.Request) (*search.Result, error) {
	if err := checkQuery(req.Query, req.Stem); err != nil {
		return nil, err
	}
	return call(ctx, c, callSearch, req)
}

// Show returns a window of a document's text.
func (c *Client) Show(ctx context.Context, req search.DocumentRequest) (*search.Document, error) {
	if req.Query != "" {
		if err := checkQuery(req.Query, req.Stem); err != nil {
			return nil, err
		}
	}
	return call(ctx, c, callShow, req)
}

// EachWindow passes a document's whole text to use, in order. The next window is fetched meanwhile.
func (c *Client) EachWindow(ctx context.Context, id string, use func(*search.Document) error) error {
	var using errgroup.Group
	for req := (search.DocumentRequest{ID: id, Length: search.MaxWindow}); ; {
		window, err := c.Show(ctx, req)
		if err := cmp.Or(using.Wait(), err); err != nil {
			return err
		}
		if req.Offset = window.End; window.End >= window.Size {
			return use(window)
		}
		using.Go(func() error { return use(window) })
	}
}

// WriteText writes a document's whole text.
func (c *Client) WriteText(ctx context.Context, id string, w io.Writer) error {
	return c.EachWindow(ctx, id, func(window *search.Document) error {
		_, err := io.WriteString(w, window.Text)
		return err
	})
}

// Cluster returns the members and groups.
func (c *Client) Cluster(ctx context.Context) (Cluster, error) {
	return call(ctx, c, callCluster, none{})
}

// Status describes the peer.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call(ctx, c, callStatus, statusRequest{MaxSkipped: -1})
}

// Forget retires a stopped peer if confirmed, and else only says what would go.
func (c *Client) Forget(ctx context.Context, name string, confirmed bool) (Forgetting, error) {
	return call(ctx, c, callForget, forgetRequest{Name: name, Confirmed: confirmed})
}

// Token returns the search-only token that sees every group.
func (c *Client) Token(ctx context.Context) (string, error) {
	return call(ctx, c, callToken, none{})
}

// NewToken makes a named token that sees only the groups, or all if there are none.
func (c *Client) NewToken(ctx context.Context, name string, groups []string) (Token, error) {
	return call(ctx, c, callNewToken, Token{Name: name, Groups: groups})
}

// Tokens lists the named tokens.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	return call(ctx, c, callTokens, none{})
}

// RevokeToken ends a named token on every peer.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	_, err := call(ctx, c, callRevokeToken, name)
	return err
}

// SignInURL returns a link that signs one browser in to the peer's page.
func (c *Client) SignInURL(ctx context.Context) (string, error) {
	return call(ctx, c, callSignIn, none{})
}
