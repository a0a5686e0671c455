package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// parkAfter is how long a finished result waits in memory for the calls before it.
const parkAfter = 50 * time.Millisecond

var errAfterUnfinished = errors.New("this call did not run, because an earlier call of the same reply is still at work")

// job is one call on its way.
type job struct {
	// call is as the model wrote it.
	call     llm.Block
	admitted admission
	result   *llm.Message
	// unfinished is as [tool.Result.Unfinished].
	unfinished bool
	// finished closes once result is set; due closes once all earlier results are recorded.
	finished, due chan struct{}
	// released closes once the job has no more use for result.
	released chan struct{}
}

// runCalls runs a reply's calls as if one by one, and records their results in call order.
// A call is admitted when its turn has come, so that guards see what the calls before it did.
// Only a turn that could pause admits all calls first, since a paused turn must have run none.
func (r *run) runCalls(ctx context.Context, reply *llm.Message, decisions map[string]Decision) ([]*llm.Message, error) {
	calls := reply.Content.ToolCalls()
	admissions := make([]admission, len(calls))
	for i, call := range calls {
		admissions[i] = r.Road.resolve(ctx, call)
	}
	admitFirst := r.CanPause || decisions != nil || slices.ContainsFunc(admissions, needsResult)
	if admitFirst {
		r.Road.admit(ctx, admissions)
		if held := hold(admissions, decisions); held != nil {
			return nil, cmp.Or(r.Pause(held), ErrPaused)
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make([]*llm.Message, 0, len(calls))
	var saveErr, halt error
	for len(results) < len(calls) {
		next := len(results)
		batch := nextBatch(admissions[next:])
		if !admitFirst {
			r.Road.admit(ctx, batch)
		}
		for _, j := range r.startBatch(ctx, calls[next:], batch) {
			close(j.due)
			<-j.released
			results = append(results, j.result)
			if j.unfinished {
				skip(ctx, admissions[next+len(batch):])
			}
			if len(results) == len(calls) {
				halt = r.annotateLast(ctx, reply, results)
			}
			if saveErr == nil {
				saveErr = r.add(results[len(results)-1])
			}
			if saveErr != nil {
				cancel() // nothing may run that cannot be recorded
			}
		}
	}
	return results, cmp.Or(saveErr, halt)
}

func needsResult(a admission) bool { return a.refusal == nil && a.tool.Run == nil }

// skip keeps the calls after an unfinished one from running.
func skip(ctx context.Context, admissions []admission) {
	for i := range admissions {
		a := &admissions[i]
		if a.refusal != nil || a.given != nil {
			continue
		}
		if a.tool.Draft != "" {
			_ = Contain(func() error { return repair(ctx, a) }) // this names its draft, and the call fails either way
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

// startBatch announces the calls of a batch, and then sets them going.
func (r *run) startBatch(ctx context.Context, calls []llm.Block, batch []admission) []*job {
	jobs := make([]*job, len(batch))
	for i, admitted := range batch {
		admitted.call.Steered = r.Steered()
		jobs[i] = &job{
			call:     calls[i],
			admitted: admitted,
			finished: make(chan struct{}),
			due:      make(chan struct{}),
			released: make(chan struct{}),
		}
		r.Emit(llm.Event{Type: llm.ToolStart, Call: &jobs[i].admitted.shown})
	}
	lastInQueue := map[string]*job{}
	for _, j := range jobs {
		queue := j.admitted.tool.Queue
		go r.work(ctx, j, lastInQueue[queue])
		if queue != "" {
			lastInQueue[queue] = j
		}
	}
	return jobs
}

// work runs a job once the one before it in its queue, if any, is done.
func (r *run) work(ctx context.Context, j, before *job) {
	defer close(j.released)
	if before != nil {
		<-before.finished
	}
	shown := &j.admitted.shown
	var over atomic.Bool
	j.admitted.call.Progress = func(partial tool.Result) {
		if over.Load() {
			return
		}
		if r.Road.Mask != nil {
			r.Road.Mask(&partial)
		}
		r.Emit(llm.Event{Type: llm.ToolUpdate, Call: shown, Message: resultMessage(*shown, partial)})
	}
	started := time.Now()
	result := r.Road.run(ctx, j.admitted)
	over.Store(true)
	j.unfinished = result.Unfinished
	j.result = resultMessage(j.call, result)
	j.result.DurationMs = time.Since(started).Milliseconds()
	close(j.finished)
	r.Emit(llm.Event{Type: llm.ToolEnd, Call: shown, Message: j.result})
	select {
	case <-j.due:
	case <-time.After(parkAfter):
		_ = r.Park(j.result) // if the disk fails, recording the result will say so
	}
}

// annotateLast adds what the loop breaker and the extensions have to say to a reply's last
// result. An error ends the run once that result is recorded.
func (r *run) annotateLast(ctx context.Context, reply *llm.Message, results []*llm.Message) error {
	last := r.checkForLoop(reply, reply.Content.ToolCalls(), results)
	results[len(results)-1] = last
	remark, err := r.Remark(ctx, results)
	if remark != "" {
		last.Content = append(slices.Clip(last.Content), llm.Text(remark))
	}
	return err
}

// checkForLoop returns the turn's last result, with the loop breaker's note if
// it has one. The note is not a user message, because that makes many templates
// drop the earlier thinking, and with it the cache.
func (r *run) checkForLoop(reply *llm.Message, calls []llm.Block, results []*llm.Message) *llm.Message {
	last := *results[len(results)-1]
	if r.AllowLoops {
		return &last
	}
	note, err := r.breaker.observe(reply, calls, results)
	if err != nil {
		r.stop(err)
	} else if note != "" {
		last.Content = append(slices.Clip(last.Content), llm.Text(note))
		r.Emit(llm.Event{Type: llm.Notice, Text: "The model is repeating itself, and has been told so."})
	}
	return &last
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
