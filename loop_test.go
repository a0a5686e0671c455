package pith_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/tool"
)

func TestLoopBreaker(t *testing.T) {
	call := func(n int) string { return Call(0, "echo", fmt.Sprintf(`{"n":%d}`, n)) }
	const turns = 12
	for name, c := range map[string]struct {
		reply func(turn int) Reply
		// told is the first request that carries a warning, and requests how many there are.
		told, requests int
	}{
		"the same call": {func(int) Reply { return Stream(call(0)) }, 4, 5},
		"in other words": {func(turn int) Reply {
			if turn%2 == 0 {
				return Use("same", `{"a":1,"b":2}`)
			}
			return Use("same", `{"b":2, "a":1.0}`)
		}, 4, 5},
		"two calls by turns":     {func(turn int) Reply { return Stream(call(turn % 2)) }, 7, 10},
		"the same thought":       {func(turn int) Reply { return Stream(Thought("I should look at it again."), call(turn)) }, 4, 5},
		"a habit":                {func(turn int) Reply { return Stream(Thought("Next file."), call(turn)) }, 0, turns + 1},
		"a change of course":     {func(turn int) Reply { return Stream(call(max(turn-3, 0))) }, 4, turns + 1},
		"another result":         {func(int) Reply { return Use("counts", "") }, 0, turns + 1},
		"a test after each edit": {func(turn int) Reply { return Stream(call(turn % 2 * turn)) }, 0, turns + 1},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t)
			for turn := range turns {
				script.Then(c.reply(turn))
			}
			script.Then(Say("Done."))
			same, counts := echo("same"), echo("counts")
			same.Parameters = []byte(`{"type":"object"}`)
			same.Run = func(context.Context, tool.Call) (tool.Result, error) { return tool.Text("x"), nil }
			counts.Run = func(context.Context, tool.Call) (tool.Result, error) {
				return tool.Text(fmt.Sprint(len(script.Requests()))), nil
			}
			reply, err := start(t, script, pith.Options{Tools: []tool.Tool{echo("echo"), same, counts}}).Prompt(t.Context(), "go")
			requests := script.Requests()
			Equal(t, len(requests), c.requests)
			Equal(t, 1+slices.IndexFunc(requests, func(r *Request) bool { return strings.Contains(r.Latest(), "in a loop") }), c.told)
			Equal(t, errors.Is(err, pith.ErrLooping), c.requests <= turns)
			Equal(t, reply.StopReason == llm.StopError, c.requests <= turns)
		})
	}
}

func TestThoughtThatCirclesIsCutOff(t *testing.T) {
	circling := Hang(slices.Repeat([]string{Thought("But wait, maybe I should check again. "), Thought("No, it is fine.\n")}, 400)...)
	var long []string
	for i := range 2000 {
		long = append(long, Thought(fmt.Sprintf("Step %d is fine. ", i)))
	}
	script := StartScript(t, circling, Stream(append(long, Text("Done."))...), circling, circling)
	s := start(t, script, pith.Options{})
	Equal(t, prompt(t, s).Content.Text(), "Done.")
	Contains(t, script.Last().Latest(), "repeated itself")
	Lacks(t, script.Last().Chat(), "But wait")
	_, err := s.Prompt(t.Context(), "again")
	Equal(t, errors.Is(err, pith.ErrLooping), true)
}

// busyModel calls a tool in every reply, and takes requests without sending them anywhere.
type busyModel struct {
	turn int
	// next runs before each reply, and says whether to call the tool again.
	next func(turn int) bool
}

func (m *busyModel) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodPost {
		return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody, Request: req}, nil
	}
	delta := Text("Done.")
	m.turn++
	if m.next(m.turn) {
		delta = Call(0, "big", fmt.Sprintf(`{"n":%d}`, m.turn))
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(Deltas(delta) + Finish("stop")))}, nil
}

func runBusy(t testing.TB, next func(turn int) bool) {
	big, text := echo("big"), strings.Repeat("0123456789abcde\n", 256)
	big.Run = func(context.Context, tool.Call) (tool.Result, error) { return tool.Text(text), nil }
	client := &http.Client{Transport: &busyModel{next: next}}
	prompt(t, start(t, nil, pith.Options{
		Tools: []tool.Tool{big}, Provider: provider.ChatCompletions(provider.Endpoint{BaseURL: "http://model.test/v1", Client: client}),
	}))
}

func TestTurnAllocatesNoMoreAsTheHistoryGrows(t *testing.T) {
	var allocated []uint64
	runBusy(t, func(turn int) bool {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		allocated = append(allocated, stats.TotalAlloc)
		return turn < 600
	})
	// The median leaves out the turns in which a buffer doubles.
	median := func(from int) uint64 {
		var turns []uint64
		for i := from; i < from+50; i++ {
			turns = append(turns, allocated[i+1]-allocated[i])
		}
		slices.Sort(turns)
		return turns[len(turns)/2]
	}
	early, late := median(10), median(540)
	if late > early*3/2 {
		t.Errorf("a turn allocates %d bytes at first, and %d after 500 more", early, late)
	}
}

// BenchmarkTurn is all of a turn but for sending the request and the disk.
func BenchmarkTurn(b *testing.B) {
	for _, history := range []int{10, 1000, 10000} {
		b.Run(fmt.Sprint("after=", history), func(b *testing.B) {
			runBusy(b, func(turn int) bool {
				if turn == history {
					runtime.GC()
					b.ResetTimer()
				}
				return turn < history+b.N
			})
		})
	}
}
