package agent

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// parkAfter is how long a finished result waits in memory for the calls before it.
const parkAfter = 50 * time.Millisecond

var errAfterUnfinished = errors.New("this call did not run, because an earlier call of the same reply is still at work")

// Calls are the tool calls of one reply on their way through a [Pipeline].
type Calls struct {
	pipeline   *Pipeline
	admissions []admission
	// admitted says that the guards have seen all of the calls already.
	admitted bool
}

// Plan finds the tools for a reply's calls, and runs nothing. If any call needs a
// decision that it does not have, Plan returns the held calls, and none may run.
//
// A call is usually admitted when its turn has come, so that guards see what the calls
// before it did. Only a turn that could pause admits all calls here.
func (p *Pipeline) Plan(ctx context.Context, tools []tool.Tool, blocks []llm.Block, decisions map[string]Decision) (*Calls, []Held) {
	calls := &Calls{pipeline: p}
	for _, block := range blocks {
		a := p.resolve(ctx, tools, block)
		a.offered = tools
		a.record = new(nestedRecord)
		calls.admissions = append(calls.admissions, a)
	}
	calls.admitted = p.CanPause || decisions != nil || slices.ContainsFunc(calls.admissions, needsResult)
	if !calls.admitted {
		return calls, nil
	}
	p.admit(ctx, calls.admissions)
	if held := hold(calls.admissions, decisions); held != nil {
		return nil, held
	}
	return calls, nil
}

func needsResult(a admission) bool { return a.refusal == nil && a.tool.Run == nil }

// Run runs the calls as if one by one, and yields a result for each in call order.
// Once ctx has ended, the remaining calls get an error as their result.
func (c *Calls) Run(ctx context.Context) iter.Seq[*llm.Message] {
	return func(yield func(*llm.Message) bool) {
		waiting := c.admissions
		for len(waiting) > 0 {
			batch := nextBatch(waiting)
			waiting = waiting[len(batch):]
			if !c.admitted {
				c.pipeline.admit(ctx, batch)
			}
			for _, j := range c.pipeline.startBatch(ctx, batch) {
				close(j.due)
				<-j.released
				if j.unfinished {
					skip(ctx, waiting)
				}
				if !yield(j.result) {
					return
				}
			}
		}
	}
}

// Err returns the first refusal that matches [ErrBrokenGuard], or nil.
func (c *Calls) Err() error {
	for _, a := range c.admissions {
		if errors.Is(a.refusal, ErrBrokenGuard) {
			return a.refusal
		}
	}
	return nil
}

// skip keeps the calls after an unfinished one from running.
func skip(ctx context.Context, admissions []admission) {
	for i := range admissions {
		a := &admissions[i]
		if a.refusal != nil || a.given != nil {
			continue
		}
		if a.tool.Draft != "" {
			// The repair names the call's draft. The call fails either way.
			_ = Contain(func() error { return repair(ctx, a) })
		}
		a.refusal = errAfterUnfinished
	}
}

// nextBatch returns the first call, with those after it that may run beside it.
func nextBatch(admissions []admission) []admission {
	first := admissions[0].tool
	size := 1
	for size < len(admissions) && sideBySide(first, admissions[size].tool) {
		size++
	}
	return admissions[:size]
}

func sideBySide(a, b tool.Tool) bool {
	if a.ReadOnly || b.ReadOnly {
		return a.ReadOnly && b.ReadOnly
	}
	return a.Group != "" && a.Group == b.Group
}

// job is a call that has been started.
type job struct {
	admission
	result *llm.Message
	// unfinished is as [tool.Result.Unfinished].
	unfinished bool
	// finished is closed once result is set.
	finished chan struct{}
	// due is closed once all earlier results are recorded.
	due chan struct{}
	// released is closed once the job's goroutine has no more use for result.
	released chan struct{}
}

// startBatch announces the calls of a batch, and then sets them going.
func (p *Pipeline) startBatch(ctx context.Context, batch []admission) []*job {
	jobs := make([]*job, len(batch))
	for i, a := range batch {
		a.call.Steered = p.Session.Steered()
		jobs[i] = &job{
			admission: a,
			finished:  make(chan struct{}),
			due:       make(chan struct{}),
			released:  make(chan struct{}),
		}
		p.Session.Emit(llm.Event{Type: llm.ToolStart, Call: &jobs[i].shown})
	}
	lastInQueue := map[string]*job{}
	for _, j := range jobs {
		queue := j.tool.Queue
		go p.runJob(ctx, j, lastInQueue[queue])
		if queue != "" {
			lastInQueue[queue] = j
		}
	}
	return jobs
}

// runJob runs a job once the one before it in its queue, if any, is done.
func (p *Pipeline) runJob(ctx context.Context, j, before *job) {
	defer close(j.released)
	if before != nil {
		<-before.finished
	}
	var returned atomic.Bool
	j.call.Progress = func(partial tool.Result) {
		if returned.Load() {
			return
		}
		p.mask(&partial)
		p.Session.Emit(llm.Event{Type: llm.ToolUpdate, Call: &j.shown, Message: resultMessage(j.shown, partial)})
	}
	started := time.Now()
	result, err := p.run(ctx, j.admission)
	returned.Store(true)
	j.unfinished = result.Unfinished
	j.result = resultMessage(j.written, result)
	j.result.DurationMs = time.Since(started).Milliseconds()
	j.result.NestedCalls = j.record.encode()
	close(j.finished)

	end := llm.Event{Type: llm.ToolEnd, Call: &j.shown, Message: j.result}
	if panicked, ok := errors.AsType[*PanicError](err); ok {
		end.Err = panicked
	}
	p.Session.Emit(end)
	select {
	case <-j.due:
	case <-time.After(parkAfter):
		_ = p.Session.Park(j.result) // If the disk fails, recording the result will say so.
	}
}

func resultMessage(call llm.Block, result tool.Result) *llm.Message {
	return &llm.Message{
		Role:       llm.RoleToolResult,
		ToolCallID: call.ID,
		ToolName:   call.Name,
		Content:    result.Content,
		Details:    result.Details,
		IsError:    result.IsError,
		Timestamp:  time.Now().UnixMilli(),
	}
}
