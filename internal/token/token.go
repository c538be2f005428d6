// Package token decides who may search over HTTP, and in which groups.
//
// There are three kinds of token, all bound to the cluster key, so that replacing
// the key ends every one of them: the default token, named tokens that can be
// revoked, and the expiring sessions that sign-in codes are traded for.
package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"strings"
	"sync"
	"time"

	"peersearch/search"
)

// prefix lets people and secret scanners recognise a token.
const prefix = "peer_"

// Keeper issues and checks one cluster's tokens. It is safe for concurrent use.
type Keeper struct {
	secret       []byte
	defaultToken []byte
	notes        Notes
	notePrefix   string // differs with the secret, so that tokens of an earlier key are not listed

	naming sync.Mutex // makes "is the name free?" and taking it one step

	codesMu sync.Mutex
	codes   map[string]time.Time // a code's signature, and when the code expires
}

// New returns a Keeper for the secret, which is derived from the cluster key.
func New(secret []byte, notes Notes) *Keeper {
	return &Keeper{
		secret:       secret,
		defaultToken: []byte(Default(secret)),
		notes:        notes,
		notePrefix:   "token/" + sign(secret, "notes", "")[:8] + "/",
		codes:        map[string]time.Time{},
	}
}

// Default returns the token that sees every group. It is the same on every peer.
func Default(secret []byte) string { return prefix + sign(secret, "default", "") }

// Check returns the groups that the token may see, or false if it is unknown, revoked or expired.
func (k *Keeper) Check(token string) (search.Scope, bool) {
	switch {
	case subtle.ConstantTimeCompare([]byte(token), k.defaultToken) == 1:
		return nil, true
	case strings.HasPrefix(token, sessionPrefix):
		return nil, k.validSession(token)
	default:
		return k.checkNamed(token)
	}
}

// sign ties text to the secret for one purpose, so that no signature serves another.
func sign(secret []byte, purpose, text string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(purpose + "\x00" + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
