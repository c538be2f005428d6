// Package key holds the cluster key, the one secret that all peers share, and
// derives a separate secret from it for each use.
package key

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"unicode"
)

// As text, a key is the prefix and then, in base 32, the secret and its CRC-32.
// The checksum tells a slip in copying from another cluster's key.
const (
	prefix     = "peerkey"
	secretSize = 32
	textSize   = ((secretSize+crc32.Size)*8 + 4) / 5
)

// Key is a cluster key. Printing or logging one does not reveal it; Text does.
type Key struct{ secret [secretSize]byte }

// Generate returns a new random key.
func Generate() Key {
	var k Key
	rand.Read(k.secret[:])
	return k
}

// Text returns the key in the form that people copy and Parse reads.
func (k Key) Text() string {
	raw := binary.BigEndian.AppendUint32(k.secret[:], crc32.ChecksumIEEE(k.secret[:]))
	return prefix + "-" + strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(raw))
}

// Format keeps the key out of logs and error messages.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[cluster key]") }

// Equal reports whether two keys are the same.
func (k Key) Equal(other Key) bool {
	return subtle.ConstantTimeCompare(k.secret[:], other.secret[:]) == 1
}

// Parse finds a key in pasted text. Letter case, quotes, line breaks and words
// around the key do not matter.
func Parse(text string) (Key, error) {
	// Dropping all but letters and digits also reads the UTF-16 that PowerShell's > writes.
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, text)
	err := errors.New("this is not a cluster key, which starts with " + prefix + "-; `peer key` on a member prints it")
	for {
		var found bool
		if _, plain, found = strings.Cut(plain, strings.ToUpper(prefix)); !found {
			return Key{}, err
		}
		if k, ok := decode(plain); ok {
			return k, nil
		}
		err = errors.New("the cluster key is cut short or mistyped; copy the whole line that `peer key` prints")
	}
}

func decode(text string) (k Key, ok bool) {
	raw, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(text[:min(len(text), textSize)])
	if err != nil || len(raw) != secretSize+crc32.Size {
		return Key{}, false
	}
	copy(k.secret[:], raw)
	return k, binary.BigEndian.Uint32(raw[secretSize:]) == crc32.ChecksumIEEE(k.secret[:])
}

// LooksLikeFile reports whether data is a key file's contents, for any cluster.
func LooksLikeFile(data []byte) bool {
	if len(data) > maxFileSize || !hasPrefixAnywhere(data) {
		return false
	}
	_, err := Parse(string(data))
	return err == nil
}

// hasPrefixAnywhere ignores case and NULs. Every small file that is indexed
// comes through here, so it looks only around the prefix's rarest letter.
func hasPrefixAnywhere(data []byte) bool {
	if bytes.IndexByte(data, 0) >= 0 {
		data = bytes.ReplaceAll(data, []byte{0}, nil)
	}
	offset := strings.IndexByte(prefix, 'k')
	for _, k := range []byte("kK") {
		for from := 0; from+len(prefix) <= len(data); from++ {
			skipped := bytes.IndexByte(data[from+offset:], k)
			if from += skipped; skipped < 0 {
				break
			}
			if bytes.EqualFold(data[from:min(from+len(prefix), len(data))], []byte(prefix)) {
				return true
			}
		}
	}
	return false
}

// Gossip returns the AES-256 key for gossip packets.
func (k Key) Gossip() []byte { return k.derive("gossip") }

// TokenSecret returns the secret behind search tokens.
func (k Key) TokenSecret() []byte { return k.derive("token") }

// Identity returns the key pair with which both ends of a TLS connection prove
// that they hold the cluster key. It is P-256 because Ed25519 first builds
// tables, which every run of a client command would pay for.
func (k Key) Identity() *ecdsa.PrivateKey {
	scalar := k.derive("tls identity")
	scalar[0] = scalar[0]&0x7f | 0x40 // above zero and below the curve's order
	return must(ecdsa.ParseRawPrivateKey(elliptic.P256(), scalar))
}

func (k Key) derive(use string) []byte {
	return must(hkdf.Key(sha256.New, k.secret[:], nil, "peersearch "+use, 32))
}

// must is for calls that fail only on arguments that this package never passes.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
