package pith

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// turn records the input, and gets one reply to it and the results of that reply's calls.
func (r *Run) turn(ctx context.Context, input []*llm.Message) (*llm.Message, error) {
	r.emit(llm.Event{Type: llm.TurnStart})
	if err := r.add(input...); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(input, isFromUser) {
		r.breaker = agent.Breaker{}
		r.extensions = 0
	}
	first := r.opening
	r.opening = opening{replaces: first.replaces, continues: first.continues}

	reply := first.calls
	err := r.prepare(ctx)
	if err == nil && reply == nil {
		reply, err = r.nextReply(ctx, first.prefill)
	}
	if r.hurry == hurrySent {
		r.hurry = hurryNone
	}
	var results []*llm.Message
	if err == nil {
		results, err = r.runCalls(ctx, reply, first.decisions)
	}
	if reply != nil {
		r.emit(llm.Event{Type: llm.TurnEnd, Message: reply, Messages: results})
	}
	return reply, err
}

func isFromUser(m *llm.Message) bool { return m.Role == llm.RoleUser }

// prepare brings the history and the sandbox up to date with the toolset, which an extension may change at any time.
func (r *Run) prepare(ctx context.Context) error {
	s := r.session
	if err := s.callHooks(func(h *Hooks) error { return callIfSet(ctx, h.BeforeTurn, s.Model()) }); err != nil {
		return err
	}
	if patch := r.declare(); patch != nil {
		if err := s.record(patch); err != nil {
			return err
		}
	}
	if r.placed == r.declared {
		return nil
	}
	r.placed = r.declared
	return s.placeSkills(ctx, r.declared.Skills)
}

// declare adopts the toolset in force, and returns the system message that the history needs for it, or nil.
func (r *Run) declare() *llm.Message {
	config := r.session.config.Load()
	if config.toolset == r.declared {
		return nil
	}
	r.declared = config.toolset
	return r.session.systemPatch(config)
}

// nextReply compacts the conversation if that is due, and then asks the model.
func (r *Run) nextReply(ctx context.Context, prefill *llm.Message) (*llm.Message, error) {
	s := r.session
	r.route(ctx, nil) // The window that counts is that of the model which gets the request.
	plan, due := s.planAutoCompaction(reasonThreshold, r.opening.replaces.EntryID)
	if due && r.routeErr == nil && !r.isStopping(ctx) {
		r.compact(ctx, plan) // After a failure, the request may fit all the same.
		if !r.isReplacing() {
			if err := r.add(s.takeNotes()...); err != nil {
				return nil, err
			}
		}
	}
	return r.askUntilAnswered(ctx, prefill)
}

// compact reports whether an automatic compaction has worked. A failure has been announced.
func (r *Run) compact(ctx context.Context, plan autoCompaction) bool {
	err := r.session.compactAutomatically(ctx, plan)
	if errors.Is(err, context.DeadlineExceeded) {
		r.retried = err
	}
	return err == nil
}

// runCalls runs a reply's calls, and records their results in call order.
func (r *Run) runCalls(ctx context.Context, reply *llm.Message, decisions map[string]agent.Decision) ([]*llm.Message, error) {
	s := r.session
	blocks := reply.Content.ToolCalls()
	calls, held := s.pipeline.Plan(ctx, r.declared.Tools, blocks, decisions)
	if held != nil {
		return nil, cmp.Or(s.recordPause(held), ErrPaused)
	}
	if !r.allowLoops {
		calls.SkipRepeats()
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make([]*llm.Message, 0, len(blocks))
	var saveErr, hookErr error
	for result := range calls.Run(ctx) {
		results = append(results, result)
		if len(results) == len(blocks) {
			hookErr = r.annotateLast(ctx, reply, results)
		}
		if saveErr == nil {
			saveErr = r.add(results[len(results)-1])
		}
		if saveErr != nil {
			cancel() // Nothing may run that cannot be recorded.
		}
	}
	return results, cmp.Or(saveErr, calls.Err(), hookErr)
}

// annotateLast adds the loop breaker's warning and the extensions' notes to a reply's last
// result. They are no user message, because that makes many templates drop the earlier
// thinking, and with it the cache. The error is that of a [Hooks.AfterCalls].
func (r *Run) annotateLast(ctx context.Context, reply *llm.Message, results []*llm.Message) error {
	s := r.session
	last := *results[len(results)-1] // Listeners have the original.
	results[len(results)-1] = &last
	if warning := r.checkForLoop(reply, results); warning != "" {
		last.Content = append(slices.Clip(last.Content), llm.Text(warning))
		r.emit(llm.Event{Type: llm.Notice, Text: "The model is repeating itself, and has been told so."})
	}
	err := s.callHooks(func(h *Hooks) error { return callIfSet(ctx, h.AfterCalls, results) })
	last.Content = append(slices.Clip(last.Content), s.takeNotesAsContent()...)
	return err
}

// checkForLoop shows a finished turn to the loop breaker, and returns its warning for the model, if any.
func (r *Run) checkForLoop(reply *llm.Message, results []*llm.Message) (warning string) {
	if r.allowLoops {
		return ""
	}
	warning, r.looping = r.breaker.Observe(reply, results)
	if warning == "" && r.loop == agent.LoopOfCalls {
		return agent.CallsCutWarning
	}
	return warning
}

// pipelineSession implements [agent.Session], whose methods a [Session] must not export.
type pipelineSession struct{ *Session }

func (s pipelineSession) Emit(e llm.Event) { s.events.send(e) }

func (s pipelineSession) Park(result *llm.Message) error { return s.log.Park(result) }

func (s pipelineSession) Steered() <-chan struct{} { return s.steered() }

func (s pipelineSession) NewCall() tool.Call {
	config := s.config.Load()
	return tool.Call{
		Sandbox:  s.Sandbox(),
		MaxBytes: s.physical().maxOutputBytes(),
		Env: []string{
			"PI_SESSION_ID=" + s.ID(),
			"PI_SESSION_FILE=" + s.log.Path(),
			"PI_PROVIDER=" + config.model.Provider,
			"PI_MODEL=" + config.model.ID,
			"PI_REASONING_LEVEL=" + string(config.thinking),
		},
	}
}

func (c *turnConfig) maxOutputBytes() int { return output.WindowCap(c.model.Window(c.provider)) }
