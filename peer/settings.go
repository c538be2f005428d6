package peer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"peersearch/internal/folder"
)

const maxNameBytes = 100

// settings are what a data directory remembers of the flags. The roster remembers whom to join.
type settings struct {
	Name, Group, Shard string
	// GroupChosen is false if Group only came from the peer's name.
	GroupChosen                            bool
	Dirs, Replicate, Exclude, DisplayPaths []string
	Hidden                                 bool
	MaxFileSize                            int64
	Bind, Advertise                        string
	HTTP, TLSCert, TLSKey, KeyFile         string
	Timeout                                time.Duration
}

func (s *settings) ownSlice() sliceKey { return sliceKey{s.Group, s.Shard} }

// holds reports whether these settings have the peer hold the slice.
func (s *settings) holds(key sliceKey) bool {
	return key == s.ownSlice() || slices.Contains(s.Replicate, key.group)
}

// with returns the settings with the given flags in place of the remembered ones.
func (s settings) with(c *Config) (settings, error) {
	old := s
	replaceList(&s.Dirs, c.Dirs)
	replaceList(&s.Replicate, c.Replicate)
	replaceList(&s.Exclude, c.Exclude)
	replaceList(&s.DisplayPaths, c.DisplayPaths)
	replace(&s.Group, c.Group)
	replace(&s.Shard, c.Shard)
	replace(&s.Hidden, c.Hidden)
	replace(&s.Advertise, c.Advertise)
	replace(&s.TLSCert, c.TLSCert)
	replace(&s.TLSKey, c.TLSKey)
	s.Name, s.Bind, s.HTTP = cmp.Or(c.Name, s.Name), cmp.Or(c.Bind, s.Bind), cmp.Or(c.HTTP, s.HTTP)
	s.KeyFile = cmp.Or(c.KeyFile, s.KeyFile)
	s.Timeout = cmp.Or(c.Timeout, s.Timeout, DefaultTimeout)
	s.MaxFileSize = cmp.Or(c.MaxFileSize, s.MaxFileSize, DefaultMaxFileSize)
	if c.Group != nil {
		s.GroupChosen = *c.Group != ""
		if !s.GroupChosen && c.Shard == nil {
			s.Shard = ""
		}
	}
	if err := s.resolve(); err != nil {
		return s, err
	}
	for _, dir := range s.Dirs {
		// A remembered folder may be away for now: it keeps its documents.
		if !slices.Contains(old.Dirs, dir) {
			if err := checkFolder(dir); err != nil {
				return s, err
			}
		}
	}
	return s, s.check()
}

func replace[T any](remembered, given *T) {
	if given != nil {
		*remembered = *given
	}
}

func replaceList(remembered *[]string, given []string) {
	if len(given) == 0 {
		return
	}
	*remembered = nil
	for _, value := range given {
		if value != "" && !slices.Contains(*remembered, value) {
			*remembered = append(*remembered, value)
		}
	}
}

// resolve fills in defaults, and makes paths absolute so that a restart may be from anywhere.
func (s *settings) resolve() (err error) {
	if s.Dirs, err = folder.Distinct(s.Dirs); err != nil {
		return err
	}
	for _, path := range []*string{&s.KeyFile, &s.TLSCert, &s.TLSKey} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	if s.Name == "" {
		if s.Name, err = defaultName(s.Bind); err != nil {
			return err
		}
	}
	if s.Shard != "" && !s.GroupChosen {
		return errors.New("--shard needs --group: the peers that split a share must all name the same group")
	}
	shard, err := parseShard(s.Shard)
	if err != nil {
		return err
	}
	s.Shard = shardName(shard)
	if !s.GroupChosen {
		if s.Group = cmp.Or(s.Group, s.Name); len(s.Dirs) == 0 {
			s.Group = ""
		}
	}
	return nil
}

func (s *settings) check() error {
	if s.Timeout < 0 || s.MaxFileSize < 0 {
		return errors.New("--timeout and --max-file-size must be above zero")
	}
	if (s.TLSCert == "") != (s.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key go together; give both or neither")
	}
	for _, rule := range s.DisplayPaths {
		if from, to, _ := strings.Cut(rule, "="); from == "" || to == "" {
			return fmt.Errorf(`--display-path %q: write FROM=TO, such as /mnt/nas=\\nas\clients`, rule)
		}
	}
	errs := []error{checkName("--name", s.Name), checkName("--group", s.Group), folder.CheckGlobs(s.Exclude)}
	for _, name := range s.Replicate {
		errs = append(errs, checkName("--replicate", name))
	}
	return cmp.Or(errs...)
}

func checkName(flag, name string) error {
	if len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || name != strings.TrimSpace(name) {
		return fmt.Errorf("%s %q: use at most %d bytes of printable text, with no space at either end", flag, name, maxNameBytes)
	}
	return nil
}

func checkFolder(dir string) error {
	info, err := os.Stat(dir)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("the folder %s does not exist; check --dir, or mount its share first", dir)
	}
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder; give --dir the folder that holds it", dir)
	}
	var listing *os.File
	if err == nil {
		listing, err = os.Open(dir)
	}
	if err != nil {
		return fmt.Errorf("the folder cannot be read: %w; check --dir and its permissions", err)
	}
	return listing.Close()
}

// dropped says what the flags took away from the old settings.
func (s *settings) dropped(old *settings) (sentences []string) {
	lists := []struct {
		was, is []string
		format  string
	}{
		{old.Dirs, s.Dirs, "Dropped the folder %s and its documents: --dir replaces the remembered folders."},
		{old.Replicate, s.Replicate, "Dropped --replicate %s."},
		{old.Exclude, s.Exclude, "Dropped --exclude %s."},
		{old.DisplayPaths, s.DisplayPaths, "Dropped --display-path %s."},
	}
	for _, list := range lists {
		for _, value := range list.was {
			if !slices.Contains(list.is, value) {
				sentences = append(sentences, fmt.Sprintf(list.format, value))
			}
		}
	}
	values := []struct{ flag, was, is string }{
		{"name", old.Name, s.Name}, {"group", old.Group, s.Group}, {"shard", old.Shard, s.Shard},
		{"bind", old.Bind, s.Bind}, {"advertise", old.Advertise, s.Advertise}, {"http", old.HTTP, s.HTTP},
		{"tls-cert", old.TLSCert, s.TLSCert}, {"key-file", old.KeyFile, s.KeyFile},
	}
	for _, v := range values {
		if v.was != "" && v.was != v.is {
			sentences = append(sentences, fmt.Sprintf("Dropped --%s %s; it is now %s.", v.flag, v.was, cmp.Or(v.is, "unset")))
		}
	}
	if old.Hidden && !s.Hidden {
		sentences = append(sentences, "Dropped --hidden, and with it the documents in dot files and folders.")
	}
	if s.MaxFileSize < old.MaxFileSize {
		sentences = append(sentences, fmt.Sprintf("Dropped the text of files above %d bytes; the limit was %d.", s.MaxFileSize, old.MaxFileSize))
	}
	return sentences
}

func defaultName(bind string) (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("find this machine's name: %w; give --name", err)
	}
	port, err := portOf(bind)
	switch port {
	case DefaultPort:
		return host, err
	case 0:
		return host + "-" + strings.ToLower(rand.Text()[:5]), err
	}
	return host + "-" + strconv.Itoa(port), err
}

func portOf(bind string) (int, error) {
	_, text, noPort := net.SplitHostPort(bind)
	if noPort != nil {
		text = strconv.Itoa(DefaultPort)
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("--bind %s: the port must be a number up to 65535", bind)
	}
	return int(port), nil
}

// httpAddr returns where the web page listens, or "" if it is off.
func (s *settings) httpAddr() (string, error) {
	const above = 1000
	port, err := portOf(s.Bind)
	switch {
	case s.HTTP == HTTPOff:
		return "", nil
	case s.HTTP != "":
		return s.HTTP, nil
	case port+above > 65535:
		return "", fmt.Errorf("there is no port %d above %d for the web page; give --http HOST:PORT or --http off", above, port)
	case port != 0:
		port += above
	}
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)), err
}
