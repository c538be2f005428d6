package index

import (
	"fmt"
	"math"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
)

// MaxExpanded is the most pairs of a word and a document that one query's
// prefix, fuzzy and stemmed words may cover. Unlike a count of distinct words,
// it adds up across indexes, so a refusal does not depend on how they are split.
const MaxExpanded = 20_000_000

// Stats are what scores depend on beyond the document itself. They cover live
// documents only, and those of several indexes add up.
type Stats struct {
	Documents int64
	Words     int64
	// Holding counts the documents that hold each of the query's words or, for
	// a prefix, fuzzy or stemmed word, any word that it stands for.
	Holding  []int64
	Expanded int64
}

// Add includes another index's statistics for the same query.
func (s *Stats) Add(other Stats) {
	s.Documents += other.Documents
	s.Words += other.Words
	s.Expanded += other.Expanded
	if missing := len(other.Holding) - len(s.Holding); missing > 0 {
		s.Holding = append(s.Holding, make([]int64, missing)...)
	}
	for i, count := range other.Holding {
		s.Holding[i] += count
	}
}

// Check returns a *query.Error if the query expands past MaxExpanded.
func (s *Stats) Check() error {
	if s.Expanded > MaxExpanded {
		return &query.Error{Message: fmt.Sprintf("the query's * and ~ cover more than %d million words, counted once a document; type more letters", MaxExpanded/1_000_000)}
	}
	return nil
}

// Absent returns the query's plain words that no document holds.
func (s *Stats) Absent(q *query.Query) []string {
	var absent []string
	for _, word := range q.PlainWords() {
		if word < len(s.Holding) && s.Holding[word] == 0 {
			absent = append(absent, q.Words[word])
		}
	}
	return absent
}

// BM25's parameters.
const (
	saturation    = 1.2  // k1
	lengthPenalty = 0.75 // b
)

// weight is the score that a leaf approaches as its frequency grows. A phrase
// weighs as much as its words together.
func (s *Stats) weight(n *query.Node) float32 {
	var idf float64
	for _, holding := range s.Holding[n.First : n.Last+1] {
		idf += math.Log((float64(s.Documents) + 1) / (float64(holding) + 0.5))
	}
	return float32(idf * (saturation + 1))
}

// A scorer is BM25 for one average length. Every product is rounded on its own,
// so that processors that could fuse operations give the same scores.
type scorer struct{ base, perWord float32 }

func (s *Stats) scorer() scorer {
	average := float64(max(s.Words, 1)) / float64(max(s.Documents, 1))
	return scorer{saturation * (1 - lengthPenalty), float32(saturation * lengthPenalty / average)}
}

func (s scorer) norm(length uint32) float32 { return s.base + float32(s.perWord*float32(length)) }

// cost is at most norm/frequency for the documents under a bound. A leaf's
// score is weight / (1 + norm/frequency).
func (s scorer) cost(frequency, ratio uint8) float32 {
	cost := s.perWord * kernel.DecodeRatio(ratio)
	if frequency == math.MaxUint8 { // It may be any higher.
		return cost
	}
	return cost + s.base/float32(frequency)
}
