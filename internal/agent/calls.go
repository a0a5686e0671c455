package agent

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// parkAfter is how long a finished result waits in memory for the calls before it.
const parkAfter = 50 * time.Millisecond

// job is one call on its way.
type job struct {
	// call is as the model wrote it, and shown as events have it.
	call, shown llm.Block
	result      *llm.Message
	// finished closes once result is set; due closes once all earlier results are recorded.
	finished, due chan struct{}
	// released closes once the job has no more use for result.
	released chan struct{}
}

// runCalls admits a reply's calls one by one, runs them side by side, and
// records their results in call order.
func (r *run) runCalls(ctx context.Context, reply *llm.Message, decisions map[string]Decision) ([]*llm.Message, error) {
	calls := reply.Content.ToolCalls()
	admissions := make([]admission, len(calls))
	for i, call := range calls {
		admissions[i] = r.Road.admit(ctx, call)
	}
	if held := hold(admissions, decisions); held != nil {
		return nil, cmp.Or(r.Pause(held), ErrPaused)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	jobs := make([]*job, len(calls))
	starts := make([]func(), len(calls))
	lastInQueue := map[string]*job{}
	for i, call := range calls {
		j := &job{call: call, shown: admissions[i].shown, finished: make(chan struct{}), due: make(chan struct{}), released: make(chan struct{})}
		r.Emit(llm.Event{Type: llm.ToolStart, Call: &j.shown})
		admitted := admissions[i]
		before := lastInQueue[admitted.tool.Queue]
		if admitted.tool.Queue != "" {
			lastInQueue[admitted.tool.Queue] = j
		}
		jobs[i], starts[i] = j, func() { r.work(ctx, j, admitted, before) }
	}
	for _, start := range starts {
		go start()
	}

	results := make([]*llm.Message, len(calls))
	var saveErr, halt error
	for i, j := range jobs {
		close(j.due)
		<-j.released
		if results[i] = j.result; i == len(jobs)-1 {
			results[i] = r.checkForLoop(reply, calls, results)
			var remark string
			if remark, halt = r.Remark(ctx, results); remark != "" {
				results[i].Content = append(slices.Clip(results[i].Content), llm.Text(remark))
			}
		}
		if saveErr == nil {
			if saveErr = r.add(results[i]); saveErr != nil {
				cancel() // nothing may run that cannot be recorded
			}
		}
	}
	return results, cmp.Or(saveErr, halt)
}

// work runs a job once the one before it in its queue, if any, is done.
func (r *run) work(ctx context.Context, j *job, admitted admission, before *job) {
	defer close(j.released)
	if before != nil {
		<-before.finished
	}
	var over atomic.Bool
	admitted.call.Progress = func(partial tool.Result) {
		if !over.Load() {
			r.Emit(llm.Event{Type: llm.ToolUpdate, Call: &j.shown, Message: resultMessage(j.shown, partial)})
		}
	}
	started := time.Now()
	result := r.Road.run(ctx, admitted)
	over.Store(true)
	j.result = resultMessage(j.call, result)
	j.result.DurationMs = time.Since(started).Milliseconds()
	close(j.finished)
	r.Emit(llm.Event{Type: llm.ToolEnd, Call: &j.shown, Message: j.result})
	select {
	case <-j.due:
	case <-time.After(parkAfter):
		_ = r.Park(j.result) // if the disk fails, recording the result will say so
	}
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
		Role: llm.RoleToolResult, ToolCallID: call.ID, ToolName: call.Name,
		Content: result.Content, Details: result.Details, IsError: result.IsError, Timestamp: time.Now().UnixMilli(),
	}
}
