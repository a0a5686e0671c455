package replace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pith/pith/internal/base/linediff"
)

func TestAnEditCountsItsLinesAsAnApprovalDoes(t *testing.T) {
	var long strings.Builder
	for i := range 300 {
		fmt.Fprintf(&long, "old %d\nsame\nsame\n", i)
	}
	for name, c := range map[string]struct {
		original string
		changes  []udiff.Edit
		want     int
	}{
		"many changes in one block": {
			long.String(), []udiff.Edit{{End: long.Len(), New: strings.ReplaceAll(long.String(), "old", "new")}}, 300,
		},
		"changes that make up for each other": {
			"a\nx\nx\nx\nx\nb\n", []udiff.Edit{{Start: 0, End: 4, New: "c\n"}, {Start: 10, End: 10, New: "x\n"}}, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			content, err := udiff.Apply(c.original, c.changes)
			if err != nil {
				t.Fatal(err)
			}
			diff, err := Result{Content: content, Changes: c.changes}.Diff("f", c.original)
			if err != nil {
				t.Fatal(err)
			}
			_, hunks, _ := strings.Cut(diff.Patch, "@@")
			for _, patch := range []string{hunks, linediff.Hunks(c.original, content)} {
				if added, removed := linediff.Count(patch); added != c.want || removed != c.want {
					t.Errorf("got +%d -%d, want %d of each", added, removed, c.want)
				}
			}
		})
	}
}
