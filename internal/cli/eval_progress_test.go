package cli

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/eval/results"
	. "github.com/pith/pith/internal/testkit"
)

func TestTheBarOfAnEvalCountsStoredRunsAndGuessesFromNewOnes(t *testing.T) {
	var bar string
	var said []string
	p := &evalProgress{folder: "out"}
	p.line.draw = func(text string) { bar = text }
	p.line.write = func(text string) { said = append(said, text) }

	p.Planned(4, 1)
	p.Began(results.Key{Task: "first", Arm: "pith"})
	Contains(t, bar, "━━━━──────────── 1/4: first, pith")

	p.Ended(results.Run{Key: results.Key{Task: "first", Arm: "pith"}, Solved: true})
	Equal(t, bar, "")
	p.Began(results.Key{Task: "second", Arm: "pith"})
	Contains(t, bar, "━━━━━━━━──────── 2/4, about ", " left: second, pith")
	Contains(t, strings.Join(said, "\n"), "3 runs to make", "1 of 4 were made before", "[2/4] first, pith: solved")
}
