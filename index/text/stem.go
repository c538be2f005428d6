package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

// Stem returns what the forms of a folded word have in common, by Russian
// rules for Cyrillic words and English rules for all others.
func Stem(word string) string {
	env := snowballstem.NewEnv(word)
	if first, _ := utf8.DecodeRuneInString(word); unicode.Is(unicode.Cyrillic, first) {
		russian.Stem(env)
	} else {
		english.Stem(env)
	}
	return env.Current()
}

// Root returns a prefix of every word that has the given stem, so that its
// forms lie side by side in a sorted dictionary. The English rules rewrite
// these endings: happy to happi, hoping to hope, possibility to possibl.
func Root(stem string) string {
	switch stem {
	case "die", "lie", "tie": // dying, lying, tying
		return stem[:1]
	}
	if len(stem) > 2 {
		for _, ending := range [...]string{"ble", "bl"} {
			if strings.HasSuffix(stem, ending) {
				return stem[:len(stem)-len(ending)+1]
			}
		}
		if strings.IndexByte("eiy", stem[len(stem)-1]) >= 0 {
			return stem[:len(stem)-1]
		}
	}
	if len(stem) == 2 && stem[1] == 'i' { // by, bying
		return stem[:1]
	}
	return stem
}
