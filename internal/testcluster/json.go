package testcluster

import "slices"

// These types spell out the JSON that scripts rely on. They are not the
// product's own, so that renaming a field there fails a test.

// Answer is the output of "peer search --json" and of GET /api/search.
type Answer struct {
	Query    string  `json:"query"`
	Total    int     `json:"total"`
	Complete bool    `json:"complete"`
	TookMS   float64 `json:"took_ms"`
	Answered []struct {
		Group string `json:"group"`
		Node  string `json:"node"`
	} `json:"answered"`
	Missing []struct {
		Group  string `json:"group"`
		Shard  string `json:"shard"`
		Reason string `json:"reason"`
	} `json:"missing"`
	Warnings []string `json:"warnings"`
	Hits     []Hit    `json:"hits"`
}

// Paths returns the hits' paths, sorted.
func (a Answer) Paths() []string {
	paths := make([]string, len(a.Hits))
	for i, hit := range a.Hits {
		paths[i] = hit.Path
	}
	slices.Sort(paths)
	return paths
}

// Hit is one document in an Answer.
type Hit struct {
	ID        string  `json:"id"`
	Path      string  `json:"path"`
	Group     string  `json:"group"`
	Score     float64 `json:"score"`
	Locations []struct {
		Node   string `json:"node"`
		File   string `json:"file"`
		Online bool   `json:"online"`
	} `json:"locations"`
	Snippets []struct {
		Page  int `json:"page"`
		Line  int `json:"line"`
		Parts []struct {
			Text  string `json:"text"`
			Match bool   `json:"match"`
		} `json:"parts"`
	} `json:"snippets"`
}

// Member is one row of "peer members --json".
type Member struct {
	Name      string `json:"name"`
	Addr      string `json:"addr"`
	Status    string `json:"status"`
	Group     string `json:"group"`
	Shard     string `json:"shard"`
	Ready     bool   `json:"ready"`
	Documents int    `json:"documents"`
}

// Status is the output of "peer status --json".
type Status struct {
	Name      string `json:"name"`
	Group     string `json:"group"`
	Ready     bool   `json:"ready"`
	Documents int    `json:"documents"`
	Folders   []struct {
		Path   string `json:"path"`
		Online bool   `json:"online"`
	} `json:"folders"`
	Skipped []struct {
		File   string `json:"file"`
		Reason string `json:"reason"`
	} `json:"skipped"`
}
