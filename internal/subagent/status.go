package subagent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

// These are what an agent is doing before its session reports anything.
const (
	WaitingForSlot = "waiting for a free slot"
	SettingUp      = "setting up"
)

// One of these ends the last report of an agent.
const (
	Done   = "done"
	Failed = "failed"
)

const waitingForModel = "waiting for the model"

// countGap is the least time between two reports that differ only in the number of tokens.
const countGap = time.Second

// status turns the events of an agent's session into a few words on what it is doing.
type status struct {
	doing         string
	calls, tokens int
	// running are the calls that have not ended, and waits what else the run waits for.
	running []*llm.Block
	waits   []string
	// compacting lasts through the request for the summary.
	compacting bool
}

func (s *status) observe(e llm.Event) {
	switch e.Type {
	case llm.TurnStart:
		s.doing = waitingForModel
	case llm.ModelWaiting:
		s.read(e.Delta.Progress)
	case llm.MessageUpdate:
		s.write(e.Delta)
	case llm.SummaryUpdate:
		s.doing = "writing a summary"
	case llm.MessageEnd:
		if usage := e.Message.Usage; e.Message.Role == llm.RoleAssistant && usage.Prompt() > 0 {
			s.tokens = usage.Prompt() + usage.Output
		}
	case llm.ToolStart:
		s.calls++
		s.running = append(s.running, e.Call)
	case llm.ToolEnd:
		s.doing = describeCall(e.Call) // It stays until the next step, which is better than a flicker.
		s.running = slices.DeleteFunc(s.running, func(call *llm.Block) bool { return call.ID == e.Call.ID })
	case llm.WaitStart:
		s.waits = append(s.waits, e.Text)
	case llm.WaitEnd:
		if i := slices.Index(s.waits, e.Text); i >= 0 {
			s.waits = slices.Delete(s.waits, i, i+1)
		}
	case llm.RetryStart, llm.SummaryRetry:
		s.doing = plain.Retry(e.Err, e.Attempt, e.MaxAttempts, e.Delay)
	case llm.CompactionStart:
		s.compacting = true
		s.doing = "compacting"
	case llm.CompactionEnd:
		s.compacting = false
		s.doing = waitingForModel
	}
}

func (s *status) read(p llm.Progress) {
	if p.Processed >= p.Total {
		return
	}
	if !s.compacting {
		s.tokens = p.Total
	}
	s.doing = fmt.Sprintf("reading, %d%%", 100*(p.Processed-p.Cached)/max(p.Total-p.Cached, 1))
}

// write takes a delta for a token, as local servers send them, until the reply's usage is known.
func (s *status) write(d llm.Delta) {
	switch d.Type {
	case llm.ThinkingStart:
		s.doing = "thinking"
	case llm.TextStart:
		s.doing = "writing"
	case llm.ToolCallStart:
		s.doing = strings.TrimSuffix("writing a call to "+d.Block.Name, " to ")
	case llm.ThinkingDelta, llm.TextDelta, llm.ToolCallDelta:
		if !d.Replayed {
			s.tokens++
		}
	}
}

// step returns what the agent is doing, on one line.
func (s *status) step() string {
	step := cmp.Or(s.doing, SettingUp)
	switch {
	case len(s.waits) > 0 && s.waits[0] != "":
		step = strings.ToLower(s.waits[0][:1]) + s.waits[0][1:]
	case len(s.running) > 0:
		step = describeCall(s.running[len(s.running)-1])
	}
	return strings.Join(strings.Fields(step), " ")
}

// describeCall names a call and what it is about.
func describeCall(call *llm.Block) string {
	var args struct {
		Command string `json:"command"`
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
		URL     string `json:"url"`
	}
	_ = jsonio.Unmarshal(call.Arguments, &args) // Without these, the tool's name is shown alone.
	return call.Name + " " + shorten(cmp.Or(args.Command, args.Pattern, args.Path, args.URL), 80)
}
