// Package refused keeps a session alive whose history holds something that the server
// will always refuse, such as an image for a model without vision, or a tool's schema.
//
// Servers word such refusals in too many ways to know them all, so the test is an
// experiment: the request is made again with a placeholder in place of the suspect. If the
// server takes that, the placeholder stays for that model. The history itself never changes.
package refused

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

// crashesToSuspect is how often in a row a server must crash before a new image is blamed.
const crashesToSuspect = 4

// Filter remembers what servers have refused of one conversation. The zero value is
// ready. Its methods take the conversation's log, or nil if it has none.
type Filter struct {
	mu sync.Mutex
	// records are found by the timestamp of their message.
	records map[int64][]record
	// textOnlyModel is the model whose server has said that it takes no images, and textOnlyReason
	// is what it said. They are not stored, since the server may be started anew with a projector.
	textOnlyModel, textOnlyReason string
	// crashes counts the requests in a row on which the server has crashed.
	crashes int
	// tools has the declarations that a server has taken.
	tools remedies
	// memo stands in for the caller's, which is sourceMemo, and is renewed when a placeholder is added.
	memo, sourceMemo *llm.Memo
}

// Apply returns a request with the placeholders and schemas that earlier refusals call for.
func (f *Filter) Apply(log *history.Log, req *llm.Request) *llm.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.load(log)
	req = without(req, f.recorded(req))
	req.Tools = f.tools.apply(req)
	if req.Memo != nil {
		if req.Memo != f.sourceMemo {
			f.sourceMemo = req.Memo
			f.memo = new(llm.Memo)
		}
		req.Memo = f.memo
	}
	return req
}

// Reset has the next new image tried, whatever the server has said of images.
func (f *Filter) Reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.textOnlyModel = ""
}

// Stream is [llm.Provider.Stream], but goes on without content and schemas that the server refuses.
// It tells of that in a warning. If leaving something out does not help, nothing is left out.
func (f *Filter) Stream(ctx context.Context, log *history.Log, provider llm.Provider, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	f.skipUnseenImages(log, req, emit)
	var trial remedies
	var cause error
	for {
		known := f.knownTools()
		attempt := f.Apply(log, req)
		if len(trial) > 0 {
			attempt.Tools = known.with(trial).apply(req)
			attempt.Memo = nil
		}
		reply, accepted, err := f.tryContent(ctx, log, provider, attempt, emit, func() {
			f.acceptTools(req, trial)
			if len(trial) > 0 {
				emit(trial.warning(cause))
			}
		})
		if accepted || ctx.Err() != nil {
			return reply, err
		}
		cause = cmp.Or(cause, err)
		trial = known.next(req, trial, err)
		if trial == nil {
			return reply, err
		}
	}
}

// tryContent is [send], repeated with placeholders in the place of the content that the server may have refused.
func (f *Filter) tryContent(
	ctx context.Context, log *history.Log, provider llm.Provider, req *llm.Request, emit func(llm.Delta), onAccept func(),
) (*llm.Message, bool, error) {
	var (
		// cause is the failure that the waiting trials are for.
		cause   evidence
		waiting [][]omission
		// settled has cured earlier failures, and trial is all that the next request lacks.
		settled, trial []omission
	)
	for {
		reply, accepted, err := send(ctx, provider, req, trial, emit, func() {
			f.accept(log, cause, trial, emit)
			onAccept()
		})
		if accepted || ctx.Err() != nil {
			return reply, accepted, err
		}
		suspect := f.suspectOf(err)
		if suspect == fault.NotContent {
			return reply, accepted, err
		}
		if suspect != cause.suspect {
			settled = trial
			failure, _ := errors.AsType[*llm.Error](err) // No other type of error has a suspect.
			cause = evidence{req: without(req, settled), suspect: suspect, err: failure, failedAt: failedAt(log)}
			waiting = cause.trials()
		}
		if len(waiting) == 0 {
			return reply, accepted, err
		}
		trial = slices.Concat(settled, waiting[0])
		waiting = waiting[1:]
	}
}

// send makes one request. It calls onAccept at the first sign that the server has
// taken it, which is before any of the reply is emitted.
func send(
	ctx context.Context, provider llm.Provider, req *llm.Request, trial []omission, emit func(llm.Delta), onAccept func(),
) (reply *llm.Message, accepted bool, err error) {
	if len(trial) > 0 {
		req = without(req, trial)
		req.Memo = nil
	}
	reply, err = provider.Stream(ctx, req, func(d llm.Delta) {
		if !accepted && d.Type != llm.Waiting && d.Type != llm.Warning {
			accepted = true
			onAccept()
		}
		emit(d)
	})
	if !accepted && err == nil {
		accepted = true
		onAccept()
	}
	return reply, accepted, err
}

// suspectOf takes a crash for chance until it has come several times in a row.
func (f *Filter) suspectOf(err error) fault.Suspect {
	suspect := fault.SuspectOf(err)
	f.mu.Lock()
	defer f.mu.Unlock()
	if suspect != fault.Crash {
		f.crashes = 0
		return suspect
	}
	f.crashes++
	if f.crashes%crashesToSuspect != 0 {
		return fault.NotContent
	}
	return suspect
}

// accept remembers that the server has taken a request, with the trial's omissions if there are any.
func (f *Filter) accept(log *history.Log, cause evidence, trial []omission, emit func(llm.Delta)) {
	f.mu.Lock()
	f.crashes = 0
	if cause.suspect == fault.AnyImage {
		f.textOnlyModel = cause.req.Model.String()
		f.textOnlyReason = cause.err.Message
	}
	f.mu.Unlock()
	if len(trial) > 0 {
		f.keep(log, cause.req.Model, trial)
		emit(warning(trial, cause.err.Message))
	}
}

// skipUnseenImages spares a request to a server that has said that it takes no images.
func (f *Filter) skipUnseenImages(log *history.Log, req *llm.Request, emit func(llm.Delta)) {
	f.mu.Lock()
	isTextOnly := f.textOnlyModel != "" && f.textOnlyModel == req.Model.String()
	reason := f.textOnlyReason
	f.mu.Unlock()
	if !isTextOnly {
		return
	}
	known := evidence{req: f.Apply(log, req), suspect: fault.AnyImage}
	for _, trial := range known.trials() {
		f.keep(log, req.Model, trial)
		emit(warning(trial, reason))
	}
}

func warning(omissions []omission, reason string) llm.Delta {
	noun := "image"
	if slices.ContainsFunc(omissions, func(o omission) bool { return !o.isImage() }) {
		noun = "text"
	}
	what := plain.Count(len(omissions), noun)
	text := fmt.Sprintf("The server refused the request (%s), so this model gets a note in place of %s. The session keeps the original.", reason, what)
	return llm.Delta{Type: llm.Warning, Text: text}
}
