package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// Unlike the time that they take, the bytes that packages allocate at init are the same in each run.
func TestInitStaysWithinItsBudget(t *testing.T) {
	t.Parallel()
	const budget, ownBudget = 1100 << 10, 16 << 10
	w := emptyWorld(t)
	w.env = append(w.env, "GODEBUG=inittrace=1")
	trace := w.pith("--version").stderr
	var total, own int
	for line := range strings.Lines(trace) {
		var name, unused string
		var bytes int
		_, err := fmt.Sscanf(line, "init %s %s ms, %s ms clock, %d bytes", &name, &unused, &unused, &bytes)
		NoError(t, err)
		total += bytes
		if strings.Contains(name, "/pith") {
			own += bytes
		}
	}
	if total == 0 || total > budget || own > ownBudget {
		t.Errorf("init allocates %d bytes of %d, and pith's own %d of %d; put tables behind sync.OnceValue:\n%s", total, budget, own, ownBudget, trace)
	}
}
