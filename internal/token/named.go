package token

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"peersearch/internal/api"
	"peersearch/search"
)

// Notes is a small map that every peer holds. A key is written once, and its deletion is final.
type Notes interface {
	Get(key string) ([]byte, bool)
	List(prefix string) map[string][]byte
	Put(key string, value []byte) error
	Delete(key string) error
}

// Create makes a token that sees only the groups, or all groups if none is given.
// Its secret is returned this once: the notes hold only a signature of it.
func (k *Keeper) Create(name string, groups []string) (api.Token, error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._@-]{0,63}$`).MatchString(name) {
		return api.Token{}, fmt.Errorf("%q cannot name a token: use up to 64 letters, digits, spaces and . _ @ -, starting with a letter or digit", name)
	}
	for _, group := range groups {
		if group == "" || !utf8.ValidString(group) {
			return api.Token{}, fmt.Errorf("%q cannot name a group: see peer members", group)
		}
	}
	groups = append([]string{}, groups...)
	slices.Sort(groups)
	token := api.Token{Name: name, Groups: slices.Compact(groups), Created: time.Now().UTC().Truncate(time.Second)}
	note, err := json.Marshal(token)
	if err != nil {
		return api.Token{}, err
	}

	k.naming.Lock()
	defer k.naming.Unlock()
	if slices.ContainsFunc(k.List(), func(other api.Token) bool { return other.Name == name }) {
		return api.Token{}, fmt.Errorf("a token named %q exists: choose another name, or revoke that one first", name)
	}
	token.Secret = prefix + rand.Text()
	if err := k.notes.Put(k.noteKey(token.Secret), note); err != nil {
		return api.Token{}, fmt.Errorf("storing the token: %w", err)
	}
	return token, nil
}

// List returns the named tokens, by name.
func (k *Keeper) List() []api.Token {
	list := []api.Token{}
	for _, info := range k.named() {
		list = append(list, info)
	}
	slices.SortFunc(list, func(a, b api.Token) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Created.Compare(b.Created)) })
	return list
}

// Revoke ends every token of that name. There can be two if the name was taken on both sides of a partition.
func (k *Keeper) Revoke(name string) error {
	found := false
	for key, info := range k.named() {
		if info.Name != name {
			continue
		}
		found = true
		if err := k.notes.Delete(key); err != nil {
			return fmt.Errorf("revoking the token: %w", err)
		}
	}
	if !found {
		return fmt.Errorf("no token is named %q: see peer token list", name)
	}
	return nil
}

func (k *Keeper) checkNamed(token string) (search.Scope, bool) {
	note, ok := k.notes.Get(k.noteKey(token))
	var info api.Token
	if !ok || json.Unmarshal(note, &info) != nil {
		return nil, false
	}
	return info.Groups, true
}

func (k *Keeper) named() map[string]api.Token {
	byKey := map[string]api.Token{}
	for key, note := range k.notes.List(k.notePrefix) {
		var info api.Token
		if json.Unmarshal(note, &info) == nil {
			byKey[key] = info
		}
	}
	return byKey
}

func (k *Keeper) noteKey(token string) string { return k.notePrefix + sign(k.secret, "named", token) }
