//go:build unix

package e2e

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each peer has its own home folder and default paths, as on three machines.
func TestTheFirstFiveMinutes(t *testing.T) {
	c := newCluster(t)
	office, laptop, spare := c.Stopped("office"), c.Stopped("laptop"), c.Stopped("spare")
	for _, p := range []*peer{office, laptop, spare} {
		p.KeyFile, p.DataDir = "", ""
	}
	contracts := c.Folder(files{
		"lease.txt": "Signed in 2024.\nIn case of force majeure, rent stops.",
		"old.txt":   "A draft of 2024: force majeure.",
		"other.txt": "In 2024 the majeure force.",
	})
	notes := c.Folder(files{"call.md": "Force majeure since 2024?"})

	c.Must(office.Start("--dir", contracts, "--group", "legal"))
	c.logs(office, 0, "--join "+office.Addr)
	key := c.exits(office.Run("key"), 0, filepath.Join("peer", "key")).Stdout
	c.exits(laptop.RunWithInput(key, "key", "set"), 0, filepath.Join("peer", "key"))
	c.Must(laptop.Start("--dir", notes, "--join", strings.Replace(office.Addr, "127.0.0.1", "localhost", 1)))
	c.exits(spare.RunWithInput(key, "key", "set"), 0)
	c.Must(spare.Start("--group", "legal", "--join", office.Addr))
	c.Ready(office, laptop, spare)

	c.prints(laptop.Run("members"), "office", "laptop", "spare", "legal", spare.Addr, "alive")
	c.Finds(laptop, "majeure", "call.md", "lease.txt", "old.txt", "other.txt")
	c.prints(laptop.Run("search", "force majeure", "2024", "-draft"),
		`2 hits for "force majeure" 2024 -draft`, "office:"+contracts+"/lease.txt:", "laptop:"+notes+"/call.md:1", "rent stops")
	c.logs(spare, 0, "office") // whose documents it copies

	link := strings.TrimSpace(c.prints(laptop.Run("open", "--print"), laptop.URL))
	if code, _ := c.get(link, ""); code != http.StatusOK {
		t.Errorf("the page answered %d", code)
	}
	for _, p := range []*peer{spare, laptop, office} {
		c.Must(p.Stop())
		if strings.Contains(p.Log(), strings.TrimSpace(key)) {
			t.Errorf("%s logged the key", p.Name)
		}
	}
}

func TestKeyIsPrivateAndReplacedOnlyByForce(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(nil)
	for path, want := range map[string]os.FileMode{office.KeyFile: 0o600, office.DataDir: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %o", path, info, err, want)
		}
	}
	key := c.prints(office.Run("key"))
	other := c.Stopped("other")
	other.KeyFile = filepath.Join(c.Root, "other-key")
	c.exits(other.Run("key"), 2, other.KeyFile)
	c.Must(other.Start())
	otherKey := c.prints(other.Run("key"))

	c.exits(other.RunWithInput("not a key\n", "key", "set", "--force"), 2, "peer key")
	c.exits(other.RunWithInput(key, "key", "set"), 2, "--force")
	c.prints(other.Run("key"), otherKey)
	c.exits(other.RunWithInput(otherKey, "key", "set"), 0)

	other.Env = []string{"PEER_KEY=" + key}
	c.prints(other.Run("status", "--peer", office.Addr), "office")
	c.prints(other.Run("status", "--key-file", c.Root+"/./other-key"), "other")
	other.Env = nil
	c.exits(other.RunWithInput("\ufeff"+strings.TrimSpace(key)+"\r\n", "key", "--force", "set"), 0)
	c.prints(other.Run("key"), key)
}

func TestWrongKeyIsRefused(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(files{"a.txt": "secret terms"})
	stranger := c.Stopped("stranger")
	stranger.KeyFile = filepath.Join(c.Root, "other-key")
	c.refuses(stranger, stranger.Start("--join", office.Addr), "key", "differ", "peer key set")

	for _, command := range [][]string{{"search", "secret"}, {"members"}, {"status", "--wait"}, {"token"}} {
		if result := c.exits(stranger.Run(append(command, "--peer", office.Addr)...), 2, "key"); result.Stdout != "" {
			t.Errorf("data went out: %v", result)
		}
	}
	c.sees(office, "stranger", "")
	c.Finds(office, "secret", "a.txt")
}

func TestServeRefusesBadInput(t *testing.T) {
	c := newCluster(t)
	dir := c.Folder(files{"a.txt": "text"})
	missing := filepath.Join(dir, "no, such folder")
	for _, bad := range []struct{ flags, says []string }{
		{[]string{"--dir", missing}, []string{missing}},
		{[]string{"--dir", filepath.Join(dir, "a.txt")}, []string{"a.txt", "folder"}},
		{[]string{"--dir", dir, "--shard", "1/2"}, []string{"--group"}},
		{[]string{"--dir", dir, "--group", "g", "--shard", "3/2"}, []string{"3/2"}},
		{[]string{"--dir", dir, "--exclude", "[a"}, []string{"[a"}},
		{[]string{"--max-file-size", "big"}, []string{"--max-file-size", "256MB"}},
		{[]string{"--dir", dir, "--display-path", "nothing"}, []string{"FROM=TO"}},
		{[]string{"--timeout", "5"}, []string{"--timeout", "5s"}},
		{[]string{"--join", "127.0.0.1:port"}, []string{"127.0.0.1:port"}},
		{[]string{dir}, []string{dir, "--help"}},
	} {
		p := c.Stopped("p")
		c.refuses(p, p.Start(bad.flags...), bad.says...)
	}
}

func TestPortOrDataDirectoryInUse(t *testing.T) {
	c := newCluster(t)
	for flag, address := range map[string]func(*peer) string{
		"--bind": func(p *peer) string { return p.Addr },
		"--http": func(p *peer) string { return strings.TrimPrefix(p.URL, "http://") },
	} {
		p := c.Stopped("p")
		taken, err := net.Listen("tcp", address(p))
		c.Must(err)
		c.refuses(p, p.Start(), address(p), "in use", flag)
		c.Must(taken.Close())
	}

	first, _ := c.alone(files{"a.txt": "lease"})
	second := c.Stopped("second")
	second.DataDir = first.DataDir
	c.refuses(second, second.Start(), first.DataDir, "--data-dir")
	c.Finds(first, "lease", "a.txt")
}

func TestNoPeerAtTheAddress(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(nil)
	absent := c.Stopped("absent")
	for _, command := range [][]string{{"search", "a"}, {"members"}, {"status"}, {"token"}, {"open", "--print"}, {"forget", "a", "--yes"}} {
		c.exits(absent.Run(command...), 2, absent.Addr, "peer serve")
	}
	c.exits(absent.Run("status", "--wait", "--timeout", "200ms"), 2, absent.Addr, "200ms")
	c.exits(office.Run("members", "--wait", "2", "--timeout", "200ms"), 2, "gave up")

	c.Must(office.Freeze())
	c.exits(office.Run("search", "a", "--timeout", "100ms"), 2, office.Addr)
}

func TestWaitOutlastsAFirstStart(t *testing.T) {
	c := newCluster(t)
	office := c.Stopped("office")
	waited := make(chan error)
	go func() { waited <- office.WaitIdle() }()
	c.Must(office.Start("--dir", c.Folder(prose(1, 200, 100))))
	c.Must(<-waited)
	if got := c.prints(office.Run("search", "all", "--count")); got != "200\n" {
		t.Errorf("after status --wait, the count is %q", got)
	}
}

func TestReplacingTheKeyKeepsDocumentsAndEndsTokens(t *testing.T) {
	c := newCluster(t)
	office, spare, _ := c.withReplica(files{"a.txt": "lease"})
	full, err := office.Token()
	c.Must(err)
	named := strings.TrimSpace(c.prints(office.Run("token", "new", "guests")))
	c.Must(office.Stop())
	c.Must(spare.Stop())

	c.Must(os.Remove(c.KeyFile))
	c.Must(office.Restart())
	c.Must(spare.Restart())
	c.Ready(office, spare)
	c.Finds(spare, "lease", "a.txt")
	for _, token := range []string{full, named} {
		c.getUntil(office.URL+"/api/status", token, http.StatusUnauthorized)
	}
	renewed := strings.TrimSpace(c.prints(office.Run("token", "new", "guests")))
	c.getUntil(spare.URL+"/api/status", renewed, http.StatusOK)
}
