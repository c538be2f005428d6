package key

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestParseTakesKeysAsPeoplePasteThem(t *testing.T) {
	k := Generate()
	text := k.Text()
	for _, pasted := range []string{
		text, " " + text + "\r\n", `"` + text + `"`, "“" + text + "”", "\ufeff" + text, strings.ToUpper(text),
		text[:30] + "\n" + text[30:], "export PEER_KEY=" + text,
		"$ peer key\nfrom /home/u/.config/peer/key\n" + text + "\n$ exit",
		"\xff\xfe" + strings.Join(strings.Split(text+"\r\n", ""), "\x00") + "\x00",
	} {
		if got, err := Parse(pasted); err != nil || !got.Equal(k) {
			t.Errorf("%q: %v", pasted, err)
		}
		if !LooksLikeFile([]byte(pasted)) {
			t.Errorf("%q would be indexed", pasted)
		}
	}
}

func TestParseRefusesSlips(t *testing.T) {
	text := Generate().Text()
	slips := []string{"", "hunter2", text[:len(text)-2]}
	for i := len(prefix) + 1; i < len(text)-1; i++ {
		other := "a"
		if text[i] == 'a' {
			other = "b"
		}
		slips = append(slips, text[:i]+other+text[i+1:])
	}
	for _, slip := range slips {
		if _, err := Parse(slip); err == nil || !strings.Contains(err.Error(), "peer key") {
			t.Errorf("%q: %v", slip, err)
		}
		if LooksLikeFile([]byte(slip)) {
			t.Errorf("%q passes for a key file", slip)
		}
	}
}

func TestKeyFilesAreKnownHoweverTheKeyIsWritten(t *testing.T) {
	rest := strings.TrimPrefix(Generate().Text(), prefix)
	for _, start := range []string{"peerkey", "PEERKEY", "PeerKey", "PEERkEY"} {
		for _, around := range [][2]string{{"", ""}, {"k", ""}, {"", " K"}, {"kKkK peerk peerKe ", ""}, {"peerkey: ", "\npeerk"}} {
			text := around[0] + start + rest + around[1]
			wide := strings.Join(strings.Split(text, ""), "\x00")
			for _, data := range []string{text, wide + "\x00", "\xfe\xff\x00" + wide} {
				if !LooksLikeFile([]byte(data)) {
					t.Errorf("%q would be indexed", data)
				}
			}
		}
	}
	tooLong := prefix + rest + strings.Repeat(" ", maxFileSize)
	for _, data := range []string{"k", "\x00", "peerkey", "kkkkkkkk", "a long walk", "a long peerKe", "eerkey" + rest, tooLong} {
		if LooksLikeFile([]byte(data)) {
			t.Errorf("%.80q passes for a key file", data)
		}
	}
}

func TestSecretsAreSeparateAndHidden(t *testing.T) {
	k, other := Generate(), Generate()
	identity, _ := k.Identity().Bytes()
	seen := map[string]bool{}
	for _, secret := range [][]byte{k.secret[:], k.Gossip(), k.TokenSecret(), identity[1:], other.Gossip(), other.TokenSecret()} {
		seen[string(secret[len(secret)-16:])] = true
	}
	if len(seen) != 6 {
		t.Error("two secrets are the same")
	}
	var out bytes.Buffer
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "key", k)
	fmt.Fprintf(&out, "%v %#v %x", k, k, k)
	if strings.Count(out.String(), "[cluster key]") != 4 {
		t.Errorf("printed: %s", &out)
	}
}

func TestPeersStartingTogetherGetOneKey(t *testing.T) {
	file := filepath.Join(t.TempDir(), "peer", "key")
	keys := make([]Key, 16)
	var all sync.WaitGroup
	for i := range keys {
		all.Go(func() {
			var err error
			if keys[i], _, err = LoadOrCreate(file); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	for _, k := range keys {
		if !k.Equal(keys[0]) {
			t.Fatal("the keys differ")
		}
	}
	if info, _ := os.Stat(file); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	if data, _ := os.ReadFile(file); !LooksLikeFile(data) {
		t.Error("the key file is not recognised")
	}
}

func TestStoreAndLoad(t *testing.T) {
	file, first, second := filepath.Join(t.TempDir(), "key"), Generate(), Generate()
	t.Setenv(Env, Generate().Text()) // A named file comes before the variable.
	if _, _, err := Load(file); !errors.Is(err, ErrMissing) {
		t.Errorf("no file: %v", err)
	}
	for i, step := range []struct {
		store Key
		force bool
		err   error
		holds Key
	}{{first, false, nil, first}, {first, false, nil, first}, {second, false, ErrDiffers, first}, {second, true, nil, second}} {
		_, err := Store(file, step.store, step.force)
		if got, _, _ := Load(file); !errors.Is(err, step.err) || !got.Equal(step.holds) {
			t.Errorf("step %d: %v", i, err)
		}
	}
	t.Setenv(Env, first.Text())
	if got, source, err := Load(""); err != nil || source != Env || !got.Equal(first) {
		t.Errorf("from %s: %v", source, err)
	}
}
