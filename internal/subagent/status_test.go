package subagent

import (
	"testing"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestTheRowTellsEachStep(t *testing.T) {
	delta := func(kind llm.DeltaType) llm.Event {
		return llm.Event{Type: llm.MessageUpdate, Delta: llm.Delta{Type: kind, Block: &llm.Block{Name: "bash"}}}
	}
	build := &llm.Block{ID: "a", Name: "bash", Arguments: []byte(`{"command":"make\nall"}`)}
	read := &llm.Block{ID: "b", Name: "read", Arguments: []byte(`{"path":"a.go"}`)}
	reading := llm.Delta{Progress: llm.Progress{Total: 500, Cached: 100, Processed: 200}}
	var row string
	w := &Watcher{Progress: func(p Progress) { row = p.String() }}
	for _, step := range []struct {
		event llm.Event
		want  string
	}{
		{llm.Event{Type: llm.TurnStart}, "waiting for the model"},
		{llm.Event{Type: llm.ModelWaiting, Delta: reading}, "500 tokens · reading, 25%"},
		{delta(llm.ThinkingStart), "500 tokens · thinking"},
		{delta(llm.TextStart), "500 tokens · writing"},
		{delta(llm.ToolCallStart), "500 tokens · writing a call to bash"},
		{llm.Event{Type: llm.WaitStart, Text: "Taking a checkpoint"}, "500 tokens · taking a checkpoint"},
		{llm.Event{Type: llm.WaitEnd, Text: "Taking a checkpoint"}, "500 tokens · writing a call to bash"},
		{llm.Event{Type: llm.ToolStart, Call: build}, "1 call, 500 tokens · bash make all"},
		{llm.Event{Type: llm.ToolStart, Call: read}, "2 calls, 500 tokens · read a.go"},
		{llm.Event{Type: llm.ToolEnd, Call: read}, "2 calls, 500 tokens · bash make all"},
		{llm.Event{Type: llm.ToolEnd, Call: build}, "2 calls, 500 tokens · bash make all"},
		{llm.Event{Type: llm.CompactionStart}, "2 calls, 500 tokens · compacting"},
		{llm.Event{Type: llm.CompactionEnd}, "2 calls, 500 tokens · waiting for the model"},
	} {
		w.observe(step.event)
		testkit.Equal(t, row, step.want)
	}
}
