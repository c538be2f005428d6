package token

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type mapNotes map[string][]byte

func (m mapNotes) Get(key string) ([]byte, bool)      { value, ok := m[key]; return value, ok }
func (m mapNotes) Put(key string, value []byte) error { m[key] = value; return nil }
func (m mapNotes) Delete(key string) error            { delete(m, key); return nil }

func (m mapNotes) List(prefix string) map[string][]byte {
	list := maps.Clone(m)
	maps.DeleteFunc(list, func(key string, _ []byte) bool { return !strings.HasPrefix(key, prefix) })
	return list
}

var secret, otherSecret = []byte("one secret"), []byte("another secret")

func accepts(k *Keeper, token string) bool {
	_, ok := k.Check(token)
	return ok
}

func create(t *testing.T, k *Keeper, name string, groups ...string) string {
	t.Helper()
	token, err := k.Create(name, groups)
	if err != nil {
		t.Fatal(err)
	}
	return token.Secret
}

func TestNamedTokenWorksOnEveryPeerUntilRevoked(t *testing.T) {
	notes := mapNotes{}
	here, there := New(secret, notes), New(secret, notes)
	limited, unlimited := create(t, here, "auditor", "legal", "hr", "legal"), create(t, here, "Łukasz")

	if scope, ok := there.Check(limited); !ok || !slices.Equal(scope, []string{"hr", "legal"}) {
		t.Errorf("the limited token sees %q (accepted: %v)", scope, ok)
	}
	if scope, ok := there.Check(unlimited); !ok || !scope.Allows("anything") {
		t.Errorf("the unlimited token sees %q (accepted: %v)", scope, ok)
	}
	if list := there.List(); len(list) != 2 || list[0].Name != "auditor" || list[0].Secret != "" || list[1].Groups == nil {
		t.Errorf("List() = %+v", list)
	}
	for key, note := range notes {
		if strings.Contains(key+string(note), strings.TrimPrefix(limited, prefix)) {
			t.Errorf("note %q holds the token itself", key)
		}
	}

	if err := there.Revoke("auditor"); err != nil {
		t.Fatal(err)
	}
	if again := create(t, here, "auditor"); accepts(here, limited) || !accepts(here, again) || !accepts(here, unlimited) {
		t.Error("revoking must end that token alone, even once its name is used again")
	}
	if there.Revoke("nobody") == nil {
		t.Error("revoked a token that does not exist")
	}
}

func TestRevokeEndsNamesakesMadeDuringAPartition(t *testing.T) {
	left, right := mapNotes{}, mapNotes{}
	a, b := create(t, New(secret, left), "ci"), create(t, New(secret, right), "ci")
	maps.Copy(left, right)
	k := New(secret, left)
	if err := k.Revoke("ci"); err != nil || accepts(k, a) || accepts(k, b) {
		t.Errorf("a namesake survived (error: %v)", err)
	}
}

func TestCreateRefusesBadInput(t *testing.T) {
	k := New(secret, mapNotes{})
	create(t, k, "taken")
	for _, name := range []string{"taken", "", "-flag", "a\x1b[2J", "line\n", "\xff", strings.Repeat("a", 65)} {
		if _, err := k.Create(name, nil); err == nil {
			t.Errorf("made a token named %q", name)
		}
	}
	for _, group := range []string{"", "caf\xe9"} {
		if _, err := k.Create("fine", []string{group}); err == nil {
			t.Errorf("made a token for the group %q", group)
		}
	}
}

func TestOnlyExactTokensOfThisKeyAreAccepted(t *testing.T) {
	notes := mapNotes{}
	k, rekeyed := New(secret, notes), New(otherSecret, notes)
	session, _ := k.Redeem(k.NewCode())
	for _, token := range []string{Default(secret), create(t, k, "ci"), session} {
		if !accepts(k, token) || !accepts(New(secret, notes), token) {
			t.Errorf("%q is refused before or after a restart", token)
		}
		if accepts(rekeyed, token) {
			t.Errorf("%q outlives the key", token)
		}
		for i := range token {
			if changed := token[:i] + string(token[i]^1) + token[i+1:]; accepts(k, token[:i]) || accepts(k, changed) {
				t.Errorf("%q is accepted when cut or changed at %d", token, i)
			}
		}
	}
	if accepts(k, k.NewCode()) {
		t.Error("a sign-in code passes for a token")
	}
	if list := rekeyed.List(); len(list) != 0 {
		t.Errorf("tokens of the old key are listed: %+v", list)
	}
}

func TestCodeIsRedeemedOnce(t *testing.T) {
	k := New(secret, mapNotes{})
	code := k.NewCode()
	var redeemed atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if _, ok := k.Redeem(code); ok {
				redeemed.Add(1)
			}
		})
	}
	wg.Wait()
	if _, ok := k.Redeem(""); ok || redeemed.Load() != 1 {
		t.Errorf("redeemed %d times; empty code accepted: %v", redeemed.Load(), ok)
	}
}

func TestCodesAndSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(secret, mapNotes{})
		prompt, late := k.NewCode(), k.NewCode()
		time.Sleep(CodeLifetime - time.Second)
		session, ok := k.Redeem(prompt)
		if !ok {
			t.Fatal("a code expired early")
		}
		time.Sleep(time.Second)
		if _, ok := k.Redeem(late); ok {
			t.Error("a code outlived its time")
		}
		time.Sleep(SessionLifetime - 2*time.Second)
		if !accepts(k, session) {
			t.Error("a session expired early")
		}
		time.Sleep(time.Second)
		if accepts(k, session) {
			t.Error("a session outlived its time")
		}
	})
}
