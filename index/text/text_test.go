package text

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func words(s string) (found []string) {
	raw := []byte(s)
	for start, end := Next(raw, 0); start < end; start, end = Next(raw, end) {
		found = append(found, string(Word(nil, raw[start:end])))
	}
	return found
}

func TestWords(t *testing.T) {
	for typed, want := range map[string]string{
		"Late-fee, K_7: 3.8.14":             "late fee k 7 3 8 14",
		"l'équipe l’Équipe мʼята Hawaiʻi":   "l equipe l equipe м ята hawai i",
		"entre\u0301e entrée Tiếng Việt":    "entree entree tieng viet",
		"Ver\u00adtrag a\u200bb \ufeffbom":  "vertrag ab bom",
		"oﬃce ＡＢＣ１ m² Ⓐ 𝐁𝐨𝐥𝐝":               "office abc1 m2 a bold",
		"Acme™ 1½ ℃":                        "acme 1 1⁄2",
		"TESLİM ılık Fußweg FUẞWEG":         "teslim ilik fussweg fussweg",
		"Łódź Søren Œuvre":                  "lodz soren oeuvre",
		"ΟΔΌΣ οδός":                         "οδοσ οδοσ",
		"Счёт бой бои\u0306 за\u0301мок":    "счет бой бой замок",
		"її ўсё ѓ":                          "її ўсе ѓ",
		"كِتَاب كتـاب أحمد שָׁלוֹם":         "كتاب كتاب احمد שלום",
		"किताब काम कम":                      "किताब काम कम",
		"租赁pdf合同 ⼈":                         "租 赁 pdf 合 同 人",
		"ガス カ\u3099ス ｶﾞｽ カス":                "ガ ス ガ ス ガ ス カ ス",
		"계약 \u1100\u1168\u110b\u1163\u11a8": "계 약 계 약",
		"เช่า ๑๒":                           "เ ช่ า ๑๒",
		"📌deadline❤\ufe0f 1\ufe0f\u20e3":    "deadline 1",
		"bad\xffbyte\x00nul":                "bad byte nul",
	} {
		if got := strings.Join(words(typed), " "); got != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}

func TestOverlongWordsStayDistinct(t *testing.T) {
	long := strings.Repeat("x", 5000)
	got := words(long + "a " + long + "b " + long + "A")
	if got[0] == got[1] || got[0] != got[2] || len(got[0]) != MaxWord || !strings.HasPrefix(got[0], long[:KeptPrefix]) {
		t.Fatal(got)
	}
}

func checkSplit(t *testing.T, raw []byte, room int) {
	var want, got []Span
	for start, end := Next(raw, 0); start < end; start, end = Next(raw, end) {
		want = append(want, Span{Start: uint32(start), End: uint32(end)})
	}
	buf := make([]Span, room)
	for spans := Split(raw, 0, buf); len(spans) > 0; spans = Split(raw, int(spans[len(spans)-1].End), buf) {
		got = append(got, spans...)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q splits into %v, want %v", raw, got, want)
	}
}

func TestSplitEqualsNext(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	pieces := []string{"é", "я", "租", "\u0301", "\u00ad", "—", "\xe4", strings.Repeat("w", 70), strings.Repeat(" ", 70), strings.Repeat("a ", 40)}
	for range 3000 {
		var raw []byte
		for range r.IntN(600) {
			if raw = append(raw, byte(r.IntN(128))); r.IntN(80) == 0 {
				raw = append(raw, pieces[r.IntN(len(pieces))]...)
			}
		}
		checkSplit(t, raw, 1+r.IntN(200))
	}
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte(strings.Repeat("plain words, é and 租 ", 9)))
	f.Fuzz(func(t *testing.T, raw []byte) { checkSplit(t, raw, 64) })
}

func TestFormsShareAStemAndStartWithItsRoot(t *testing.T) {
	for _, forms := range []string{
		"run runs running", "happy happiness", "hope hoping hoped", "die dying died", "sky skies", "cry cried crying",
		"possible possibly possibility", "relate relational", "terminate terminated termination", "be being",
		"книга книги книгой книгами", "оплата оплату", "договор договора договоров",
	} {
		stem := Stem(strings.Fields(forms)[0])
		for form := range strings.FieldsSeq(forms) {
			if Stem(form) != stem || !strings.HasPrefix(form, Root(stem)) {
				t.Errorf("%s has the stem %s, want %s with the root %s", form, Stem(form), stem, Root(stem))
			}
		}
	}
}
