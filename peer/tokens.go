package peer

import (
	"context"
	"errors"
	"strings"

	"peersearch/internal/token"
)

// Token returns the search-only token that sees every group.
func (n *Node) Token() string { return token.Default(n.key.TokenSecret()) }

// NewToken makes a named token that sees only the groups, or all if there are none.
func (n *Node) NewToken(name string, groups []string) (Token, error) {
	return n.tokens.Create(name, groups)
}

// Tokens lists the named tokens.
func (n *Node) Tokens() []Token { return n.tokens.List() }

// RevokeToken ends a named token on every peer.
func (n *Node) RevokeToken(name string) error { return n.tokens.Revoke(name) }

// SignInURL returns a link that signs one browser in to the page.
func (n *Node) SignInURL() (string, error) {
	server := n.web.Load()
	if server == nil {
		return "", errors.New("this peer's web page is off; restart it with --http 127.0.0.1:PORT, or use another with --peer")
	}
	return server.SignInURL(), nil
}

// notes keeps tokens in the roster's notes.
type notes struct{ node *Node }

func (s notes) Get(key string) ([]byte, bool) { return s.node.members.View().Note(key) }

func (s notes) List(prefix string) map[string][]byte {
	found := map[string][]byte{}
	for key, value := range s.node.members.View().Notes() {
		if strings.HasPrefix(key, prefix) {
			found[key] = value
		}
	}
	return found
}

func (s notes) Put(key string, value []byte) error {
	ctx, cancel := context.WithTimeout(s.node.running, s.node.settings.Timeout)
	defer cancel()
	return s.node.members.PutNote(ctx, key, value)
}

func (s notes) Delete(key string) error {
	ctx, cancel := context.WithTimeout(s.node.running, s.node.settings.Timeout)
	defer cancel()
	return s.node.members.DeleteNote(ctx, key)
}
