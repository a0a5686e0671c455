package terminal

import (
	"slices"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

// activity is what pith is doing, for the status line.
type activity struct {
	// task is what a command is busy with.
	task step
	// running lasts from a run's start until it has settled.
	running bool
	// since is when pith was last idle.
	since time.Time
	// phase is the step that the run or a summary is at.
	phase step
	// waits are what the run is waiting for beside the model and the tools.
	waits []step
	// calls are those that have started and not ended.
	calls []*llm.Block
	// nested are the calls that those are making. They come and go too fast to be named.
	nested []*llm.Block
	// compacting can be a part of a task or of a run, and so can summarizing.
	compacting, summarizing bool

	progress   llm.Progress
	progressAt time.Time
	// readRate is the last known speed of reading a prompt, in tokens a second.
	readRate float64

	// Local servers send one token in each delta.
	deltas     int
	firstDelta time.Time
	// answering says that the reply in hand has gone beyond its first thought.
	answering bool

	retry   llm.Event
	retryAt time.Time
}

// step is something that takes time, and when it began.
type step struct {
	title string
	since time.Time
}

const (
	waitingPhase  = "Waiting for the model"
	thinkingPhase = "Thinking"
	// workingPhase is the time between the other phases, which guards, hooks and checks take.
	workingPhase = "Working"
)

func (a *activity) busy() bool { return a.running || a.task.title != "" }

// thinking reports whether the model is in a thought that the user can end.
func (a *activity) thinking() bool {
	return a.running && !a.summarizing && !a.answering && a.phase.title == thinkingPhase
}

// runsCommand reports whether the model has a command running in the foreground.
func (a *activity) runsCommand() bool {
	return slices.ContainsFunc(slices.Concat(a.calls, a.nested), func(call *llm.Block) bool { return call.Name == "bash" })
}

// begin shows what a command is busy with; "" when it is done.
func (a *activity) begin(task string) {
	now := time.Now()
	if !a.busy() {
		a.since = now
		a.progress = llm.Progress{}
	}
	if task != a.task.title {
		a.task = step{task, now}
	}
}

// enter starts a phase, unless that is the one in hand.
func (a *activity) enter(title string, now time.Time) {
	if title != a.phase.title {
		a.phase = step{title, now}
	}
}

// enterSilent starts a phase in which the model writes nothing.
func (a *activity) enterSilent(title string, now time.Time) {
	a.phase = step{title, now}
	a.progress = llm.Progress{}
	a.deltas = 0
	a.answering = false
}

func (a *activity) observe(e llm.Event, now time.Time) {
	switch e.Type {
	case llm.AgentStart:
		if !a.running {
			a.running = true
			a.since = now
		}
		a.retryAt = time.Time{}
		a.enterSilent(workingPhase, now)
	case llm.AgentSettled:
		a.running = false
		a.calls = nil
	case llm.TurnStart:
		a.enterSilent(waitingPhase, now)
	case llm.ModelWaiting:
		a.advance(e.Delta.Progress, now)
	case llm.MessageUpdate:
		a.count(e.Delta, now)
	case llm.MessageEnd:
		a.endMessage(e.Message, now)
	case llm.ToolStart, llm.ToolEnd:
		a.observeCall(e, now)
	case llm.WaitStart:
		a.waits = append(a.waits, step{plain.Text(e.Text), now})
	case llm.WaitEnd:
		if i := slices.IndexFunc(a.waits, func(wait step) bool { return wait.title == plain.Text(e.Text) }); i >= 0 {
			a.waits = slices.Delete(a.waits, i, i+1)
		}
	case llm.RetryStart, llm.SummaryRetry:
		a.retry = e
		a.retryAt = now.Add(e.Delay)
	default:
		a.observeSummary(e, now)
	}
}

func (a *activity) observeSummary(e llm.Event, now time.Time) {
	switch e.Type {
	case llm.SummaryAttempt, llm.SummaryRetryEnd:
		a.retryAt = time.Time{}
		a.enterSilent(waitingPhase, now)
	case llm.CompactionStart, llm.CompactionEnd:
		a.compacting = e.Type == llm.CompactionStart
		a.enterSilent(waitingPhase, now)
	case llm.SummaryUpdate:
		a.summarizing = true
		a.count(e.Delta, now)
	case llm.SummaryEnd:
		a.summarizing = false
		a.enterSilent(waitingPhase, now)
	}
}

func (a *activity) endMessage(m *llm.Message, now time.Time) {
	const fairSample = 100
	if t := m.Timings; t != nil && t.Processed >= fairSample {
		a.readRate = t.PromptPerSecond
	}
	if m.Role == llm.RoleAssistant {
		a.enterSilent(workingPhase, now)
	}
}

func (a *activity) observeCall(e llm.Event, now time.Time) {
	calls := &a.calls
	if e.ParentCallID != "" {
		calls = &a.nested
	}
	if e.Type == llm.ToolStart {
		*calls = append(*calls, e.Call)
	} else {
		*calls = slices.DeleteFunc(*calls, func(call *llm.Block) bool { return call.ID == e.Call.ID })
	}
	if e.ParentCallID == "" {
		a.enterCalls(now)
	}
}

func (a *activity) enterCalls(now time.Time) {
	switch {
	case len(a.calls) == 0:
		a.enter(workingPhase, now)
	case len(a.calls) > 1:
		a.enter("Running "+plain.Count(len(a.calls), "call"), now)
	case a.runsCommand():
		a.enter("Running", now)
	default:
		a.enter("Running "+plain.Text(a.calls[0].Name), now)
	}
}

func (a *activity) advance(p llm.Progress, now time.Time) {
	if p.Total == a.progress.Total && p.Processed == a.progress.Processed {
		return
	}
	read := p.Processed - a.progress.Processed
	took := now.Sub(a.progressAt)
	if a.progress.Total > 0 && read > 0 && took > 0 {
		a.readRate = float64(read) / took.Seconds()
	}
	a.progress = p
	a.progressAt = now
}

func (a *activity) count(d llm.Delta, now time.Time) {
	switch d.Type {
	case llm.ThinkingStart:
		a.enter(thinkingPhase, now)
	case llm.TextStart:
		a.enter("Writing", now)
		a.answering = true
	case llm.ToolCallStart:
		a.phase = step{"Writing a call to " + plain.Text(d.Block.Name), now}
		a.answering = true
	case llm.ThinkingDelta, llm.TextDelta, llm.ToolCallDelta:
		if d.Replayed {
			break
		}
		a.deltas++
		if a.deltas == 1 {
			a.firstDelta = now
		}
	}
	a.progress = llm.Progress{}
}
