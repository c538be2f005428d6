package peer

import (
	"context"
	"errors"
	"fmt"

	"peersearch/index/query"
	"peersearch/internal/replica"
	"peersearch/internal/wire"
	"peersearch/search"
)

// Calls between peers.
const (
	// The number rises when Ask or Reply changes. A member of another release then counts as missing, with the reason.
	callAsk       wire.Method[*search.Ask, *search.Reply]         = "ask.2"
	callReplicate wire.Method[replicateRequest, replica.Response] = "replicate"
	callOnlyAt    wire.Method[onlyAtRequest, int]                 = "only-at"
)

// Calls of a Client. Each is one method of Node.
const (
	callSearch      wire.Method[search.Request, *search.Result]           = "search"
	callShow        wire.Method[search.DocumentRequest, *search.Document] = "show"
	callCluster     wire.Method[none, Cluster]                            = "cluster"
	callStatus      wire.Method[statusRequest, Status]                    = "status"
	callForget      wire.Method[forgetRequest, Forgetting]                = "forget"
	callToken       wire.Method[none, string]                             = "token"
	callNewToken    wire.Method[Token, Token]                             = "token.new"
	callTokens      wire.Method[none, []Token]                            = "token.list"
	callRevokeToken wire.Method[string, none]                             = "token.revoke"
	callSignIn      wire.Method[none, string]                             = "sign-in"
)

type (
	none             struct{}
	statusRequest    struct{ MaxSkipped int }
	onlyAtRequest    struct{ Group, Shard, Owner string }
	replicateRequest struct {
		Group, Shard string
		Request      replica.Request
	}
	forgetRequest struct {
		Name      string
		Confirmed bool
	}
)

// servePeers answers the other peers.
func (n *Node) servePeers() {
	server := n.members.Server()
	wire.Handle(server, callAsk, func(ctx context.Context, ask *search.Ask) (*search.Reply, error) {
		if ask == nil {
			return nil, wire.Errorf(wire.BadRequest, "an empty question")
		}
		h, err := n.holding(sliceKey{ask.Group, ask.Shard})
		if err != nil {
			return nil, err
		}
		return h.holder.Answer(ctx, ask)
	})
	wire.Handle(server, callReplicate, func(ctx context.Context, req replicateRequest) (replica.Response, error) {
		h, err := n.holding(sliceKey{req.Group, req.Shard})
		if err != nil {
			return replica.Response{}, err
		}
		return h.group.Serve(ctx, req.Request)
	})
	wire.Handle(server, callOnlyAt, n.onlyAt)
}

// serveClients answers client commands, once the node has started.
func (n *Node) serveClients() {
	server := n.members.Server()
	wire.Handle(server, callSearch, func(ctx context.Context, req search.Request) (*search.Result, error) {
		result, err := n.Search(ctx, req)
		return result, toWire(err)
	})
	wire.Handle(server, callShow, func(ctx context.Context, req search.DocumentRequest) (*search.Document, error) {
		doc, err := n.Show(ctx, req)
		return doc, toWire(err)
	})
	wire.Handle(server, callCluster, func(context.Context, none) (Cluster, error) { return n.Cluster(), nil })
	wire.Handle(server, callStatus, func(_ context.Context, req statusRequest) (Status, error) { return n.status(req.MaxSkipped), nil })
	wire.Handle(server, callForget, func(ctx context.Context, req forgetRequest) (Forgetting, error) {
		return n.Forget(ctx, req.Name, req.Confirmed)
	})
	wire.Handle(server, callToken, func(context.Context, none) (string, error) { return n.Token(), nil })
	wire.Handle(server, callNewToken, func(_ context.Context, t Token) (Token, error) { return n.NewToken(t.Name, t.Groups) })
	wire.Handle(server, callTokens, func(context.Context, none) ([]Token, error) { return n.Tokens(), nil })
	wire.Handle(server, callRevokeToken, func(_ context.Context, name string) (none, error) { return none{}, n.RevokeToken(name) })
	wire.Handle(server, callSignIn, func(context.Context, none) (string, error) { return n.SignInURL() })
}

// errorCodes carries the errors that callers tell apart across the wire.
var errorCodes = []struct {
	kind error
	code wire.Code
}{
	{search.ErrOverloaded, wire.Busy},
	{search.ErrNotFound, wire.NotFound},
	{search.ErrUnavailable, wire.Gone},
}

func toWire(err error) error {
	if err == nil {
		return nil
	}
	for _, e := range errorCodes {
		if errors.Is(err, e.kind) {
			return wire.Errorf(e.code, "%v", err)
		}
	}
	if _, ok := errors.AsType[*search.InvalidError](err); ok {
		return wire.Errorf(wire.BadRequest, "%v", err)
	}
	return err
}

func fromWire(addr string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, wire.Unreachable):
		return &kindError{ErrNoPeer, fmt.Sprintf("no peer answers at %s; start one with `peer serve`, or name another with --peer HOST:PORT (%v)", addr, err)}
	case errors.Is(err, wire.Unavailable):
		return &kindError{ErrNoPeer, fmt.Sprintf("the peer at %s is starting or stopping; wait for it with `peer status --wait`", addr)}
	case errors.Is(err, wire.BadRequest):
		return &search.InvalidError{Message: err.Error()}
	}
	for _, e := range errorCodes {
		if errors.Is(err, e.code) {
			return &kindError{e.kind, err.Error()}
		}
	}
	return err
}

// A kindError is one of the exported errors, in fuller words.
type kindError struct {
	kind    error
	message string
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

// checkQuery finds a malformed query before it is sent, so that its *query.Error need not travel.
func checkQuery(text string, stem bool) error {
	_, err := query.Parse(text, query.Options{Stem: stem})
	return err
}
