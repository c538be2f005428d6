package token

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Notes is a small map that every peer holds. A key is written once, and its deletion is final.
type Notes interface {
	Get(key string) ([]byte, bool)
	List(prefix string) map[string][]byte
	Put(key string, value []byte) error
	Delete(key string) error
}

// Info describes a named token. The token itself is stored nowhere.
type Info struct {
	Name    string    `json:"name"`
	Groups  []string  `json:"groups"` // empty means all
	Created time.Time `json:"created"`
}

// Create makes a token that sees only the groups, or all groups if none is given.
func (k *Keeper) Create(name string, groups []string) (string, error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._@-]{0,63}$`).MatchString(name) {
		return "", fmt.Errorf("%q cannot name a token: use up to 64 letters, digits, spaces and . _ @ -, starting with a letter or digit", name)
	}
	if slices.Contains(groups, "") {
		return "", errors.New("a group's name cannot be empty")
	}
	groups = append([]string{}, groups...)
	slices.Sort(groups)
	note, err := json.Marshal(Info{Name: name, Groups: slices.Compact(groups), Created: time.Now().UTC().Truncate(time.Second)})
	if err != nil {
		return "", err
	}

	k.naming.Lock()
	defer k.naming.Unlock()
	if slices.ContainsFunc(k.List(), func(other Info) bool { return other.Name == name }) {
		return "", fmt.Errorf("a token named %q exists: choose another name, or revoke that one first", name)
	}
	token := prefix + rand.Text()
	if err := k.notes.Put(k.noteKey(token), note); err != nil {
		return "", fmt.Errorf("storing the token: %w", err)
	}
	return token, nil
}

// List returns the named tokens, by name.
func (k *Keeper) List() []Info {
	list := []Info{}
	for _, info := range k.named() {
		list = append(list, info)
	}
	slices.SortFunc(list, func(a, b Info) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Created.Compare(b.Created)) })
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

func (k *Keeper) checkNamed(token string) (Scope, bool) {
	note, ok := k.notes.Get(k.noteKey(token))
	var info Info
	if !ok || json.Unmarshal(note, &info) != nil {
		return Scope{}, false
	}
	if len(info.Groups) == 0 {
		return Scope{}, true
	}
	return Scope{Groups: info.Groups}, true
}

func (k *Keeper) named() map[string]Info {
	byKey := map[string]Info{}
	for key, note := range k.notes.List(k.notePrefix) {
		var info Info
		if json.Unmarshal(note, &info) == nil {
			byKey[key] = info
		}
	}
	return byKey
}

func (k *Keeper) noteKey(token string) string { return k.notePrefix + sign(k.secret, "named", token) }
