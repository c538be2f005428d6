package main

import (
	"strings"
	"testing"

	"peersearch/internal/testcluster"
)

func TestDemoFindsTheSameHitsAfterTheKill(t *testing.T) {
	binary, err := testcluster.Binary()
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(binary, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	if strings.Count(out.String(), `3 hits for "late fee"`) != 2 || strings.Count(out.String(), " alive ") != 3 {
		t.Errorf("the demo printed:\n%s", &out)
	}
}
