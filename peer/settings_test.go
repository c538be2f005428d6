package peer

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestARestartRemembersAndAFlagReplaces(t *testing.T) {
	c := newCluster(t)
	first, second := c.folder("a.txt", "rent", ".b.txt", "rent", "c.log", "rent"), c.folder("d.txt", "rent")
	n := c.start(Config{Name: "office", Group: new("legal"), Dirs: first, Hidden: new(true), Exclude: []string{"*.log"}, HTTP: HTTPOff})
	before := n.settings

	n = c.start(n.stop())
	equal(t, n.settings, before)
	equal(t, n.told, nil)
	n.finds("rent", ".b.txt", "a.txt")

	config := n.stop()
	config.Dirs, config.Group = second, new("sales")
	n = c.start(config)
	n.says("Dropped the folder " + first[0])
	n.says("Dropped --group legal")
	equal(t, n.finds("rent", "d.txt").Hits[0].Group, "sales")
	stored, err := n.dir.slices()
	must(t, err)
	equal(t, stored, []sliceKey{{group: "sales"}})
}

func TestARememberedFolderMayBeAway(t *testing.T) {
	c := newCluster(t)
	dirs := c.folder("a.txt", "rent")
	config := c.start(Config{Name: "office", Dirs: dirs}).stop()
	must(t, os.Rename(dirs[0], dirs[0]+"-away"))
	n := c.start(config)
	equal(t, n.Status().Folders, []Folder{{Path: dirs[0]}})
	if result := n.finds("rent", "a.txt"); result.Hits[0].Locations[0].Online || len(result.Warnings) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestOtherMembersDocumentsAreNeitherMovedNorDropped(t *testing.T) {
	c := newCluster(t)
	office := c.start(Config{Name: "office", Group: new("legal"), Dirs: c.folder("a.txt", "rent")})
	config := c.start(Config{Name: "spare", Group: new("legal"), Join: office.join()}).stop()
	office.stop()

	config.Group, config.Dirs = new("sales"), c.folder("b.txt", "rent")
	c.refuses(config, "documents of office")
	config.Replicate = []string{"legal"}
	spare := c.start(config)
	spare.finds("rent group:legal", "a.txt")
	spare.finds("rent group:sales", "b.txt")

	config = spare.stop()
	config.Replicate = []string{""}
	c.refuses(config, "--replicate legal")
}

func TestDamagedSettings(t *testing.T) {
	c := newCluster(t)
	dirs := c.folder("a.txt", "rent")
	config := c.start(Config{Name: "office", Dirs: dirs}).stop()
	damage := func(name string) {
		path := filepath.Join(config.DataDir, name)
		data, err := os.ReadFile(path)
		must(t, err)
		data[len(data)/2] ^= 1
		must(t, os.WriteFile(path, data, 0o600))
	}
	damage(settingsFiles[0])
	n := c.start(config)
	n.finds("rent", "a.txt")
	n.stop()

	damage(settingsFiles[0])
	damage(settingsFiles[1])
	c.refuses(config, "all its flags")
	config.Name, config.Dirs = "office", dirs
	c.start(config).finds("rent", "a.txt")
}

func TestBadFlagsNameTheirRemedy(t *testing.T) {
	c := newCluster(t)
	dirs := c.folder("a.txt", "rent")
	for mention, config := range map[string]Config{
		"does not exist":     {Dirs: []string{filepath.Join(dirs[0], "nowhere")}},
		"is not a folder":    {Dirs: []string{filepath.Join(dirs[0], "a.txt")}},
		"never written to":   {Dirs: dirs, DataDir: dirs[0]},
		"needs --group":      {Dirs: dirs, Shard: new("1/2")},
		"write I/N":          {Group: new("g"), Shard: new("3/2")},
		"printable":          {Name: "a\x1b[2J"},
		"both or neither":    {TLSCert: new("cert.pem")},
		"not both":           {Temp: true, DataDir: t.TempDir()},
		"FROM=TO":            {DisplayPaths: []string{"/mnt"}},
		"by a running peer;": {DataDir: c.start(Config{}).dir.path},
	} {
		c.refuses(config, mention)
	}
}

func TestSecretsAreNeverIndexed(t *testing.T) {
	c := newCluster(t)
	dirs := c.folder("a.txt", "rent")
	data := filepath.Join(dirs[0], "data")
	must(t, os.Mkdir(data, 0o755))
	n := c.start(Config{Dirs: dirs, Hidden: new(true), DataDir: data, KeyFile: filepath.Join(dirs[0], "key")})
	equal(t, n.Status().Documents, 1)
	equal(t, n.Status().Skipped, []Skipped{})
	info, err := os.Stat(data)
	must(t, err)
	if runtime.GOOS != "windows" {
		equal(t, info.Mode().Perm(), 0o700)
	}
}

func TestDefaultsFollowThePort(t *testing.T) {
	host, err := os.Hostname()
	must(t, err)
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	for bind, want := range map[string][3]string{
		"":               {host, "127.0.0.1:3552", "2552"},
		"0.0.0.0":        {host, "127.0.0.1:3552", "2552"},
		"127.0.0.1:2553": {host + "-2553", "127.0.0.1:3553", "2553"},
	} {
		config := &Config{Bind: bind}
		s, err := settings{}.with(config)
		must(t, err)
		httpAddr, err := s.httpAddr()
		must(t, err)
		dir, err := dataDirPath(config)
		must(t, err)
		equal(t, [3]string{s.Name, httpAddr, dir}, [3]string{want[0], want[1], filepath.Join(state, "peer", want[2])})
	}
}

func TestAnyGroupNameMakesOneDirectory(t *testing.T) {
	for _, key := range []sliceKey{{"legal", ""}, {"../a@b%2F", "2/10"}, {`юристы: "все"`, ""}} {
		got, ok := parseDirName(key.dirName())
		if !ok || got != key || filepath.Base(key.dirName()) != key.dirName() {
			t.Errorf("%q became %q, then %q", key, key.dirName(), got)
		}
	}
}
