package pith

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/tool/conversation"
	"github.com/pith/pith/internal/tool/manual"
	"github.com/pith/pith/llm"
)

var (
	// ErrBusy is the error for starting a run while another is in progress.
	ErrBusy = errors.New("the agent is already working")
	// ErrClosed is the error for using a session after [Session.Close].
	ErrClosed = errors.New("the session is closed")

	// ErrDone is for [Hooks.AfterCalls], to end a run as if the model had.
	ErrDone = errors.New("the run is done")

	errEmptyPrompt = errors.New("the prompt is empty")
)

// Run is the agent's work on a prompt, and on all that is queued meanwhile.
type Run struct {
	cancel context.CancelFunc
	done   chan struct{}
	reply  *llm.Message
	err    error
	usage  llm.Usage
	// steered, unless nil, is to be closed when a steering message is queued. The session's mutex guards it.
	steered chan struct{}
}

// Wait returns the last reply once the run has settled and its events are
// delivered. With an error, the reply is the partial one, or nil. The error
// for an aborted run matches [context.Canceled].
func (r *Run) Wait() (*llm.Message, error) {
	<-r.done
	return r.reply, r.err
}

// Done is closed once [Run.Wait] would return.
func (r *Run) Done() <-chan struct{} { return r.done }

// Prompt is [Session.Start] with a text, and then [Run.Wait].
func (s *Session) Prompt(ctx context.Context, text string) (*llm.Message, error) {
	run, err := s.Start(ctx, llm.Text(text))
	if err != nil {
		return nil, err
	}
	return run.Wait()
}

// Start sends a user message, and has the agent work on it in the background
// until it is done, ctx ends or [Session.Abort] is called.
func (s *Session) Start(ctx context.Context, content ...llm.Block) (*Run, error) {
	return s.Submit(ctx, RefuseIfBusy, content...)
}

// IfBusy says what [Session.Submit] does while a run is in progress.
type IfBusy int

// The choices for a busy session.
const (
	RefuseIfBusy IfBusy = iota
	SteerIfBusy
	FollowUpIfBusy
)

// Submit is [Session.Start] if the session is idle. Otherwise it may queue the
// message, and then returns no run. It decides in one step, so that a message
// is not left in the queue of a run that has just ended.
func (s *Session) Submit(ctx context.Context, ifBusy IfBusy, content ...llm.Block) (*Run, error) {
	return s.submit(ctx, ifBusy, Turn{}, content)
}

func (s *Session) submit(ctx context.Context, ifBusy IfBusy, turn Turn, content llm.Content) (*Run, error) {
	message, err := userMessage(content)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil && ifBusy != RefuseIfBusy && !s.closed {
		queue := &s.steering
		if ifBusy == FollowUpIfBusy {
			queue = &s.followUps
		}
		*queue = append(*queue, message)
		s.queueChanged()
		go s.events.flush() // like Start, Submit never calls a listener itself
		return nil, nil
	}
	if err := s.refusal(); err != nil {
		return nil, err
	}
	if err := s.answerInterrupted(); err != nil {
		return nil, err
	}
	if err := s.begin(turn); err != nil {
		return nil, err
	}
	return s.launch(ctx, agent.Start{Input: []*llm.Message{message}}, history.Item{})
}

// launch starts [Session.work]. The caller holds s.mu.
func (s *Session) launch(ctx context.Context, start agent.Start, replaced history.Item) (*Run, error) {
	ctx, run, err := s.occupy(ctx)
	if err == nil {
		go s.work(ctx, run, start, replaced)
	}
	return run, err
}

// refusal says why no run can start. The caller holds s.mu.
func (s *Session) refusal() error {
	switch {
	case s.closed:
		return ErrClosed
	case s.deaf.Load() != nil:
		return *s.deaf.Load()
	case s.run != nil:
		return ErrBusy
	case len(s.Pending()) > 0:
		return ErrPaused
	}
	return nil
}

// occupy makes an idle session busy, and ready for a request. The caller holds s.mu.
func (s *Session) occupy(ctx context.Context) (context.Context, *Run, error) {
	if err := s.refusal(); err != nil {
		return nil, nil, err
	}
	if err := s.choose(s.model, s.thinking); err != nil {
		s.unequip()
		return nil, nil, err
	}
	s.stopWarming()
	ctx, cancel := context.WithCancel(ctx)
	s.run = &Run{cancel: cancel, done: make(chan struct{})}
	return ctx, s.run, nil
}

// Running returns the run in progress, or nil.
func (s *Session) Running() *Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.run
}

// Abort ends the run in progress, if any, without waiting for it. The partial
// reply is stored, and queued messages stay for the next run.
func (s *Session) Abort() {
	if run := s.Running(); run != nil {
		run.cancel()
	}
}

func userMessage(content llm.Content) (*llm.Message, error) {
	content = slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return b.Type == llm.BlockText && b.Text == "" })
	if len(content) == 0 {
		return nil, errEmptyPrompt
	}
	for _, b := range content {
		if b.Type != llm.BlockText && (b.Type != llm.BlockImage || b.Data == "" || b.MimeType == "") {
			return nil, errors.New("a prompt can hold only text, and images with data and a mimeType")
		}
	}
	return &llm.Message{Role: llm.RoleUser, Content: content, Timestamp: time.Now().UnixMilli()}, nil
}

// work runs the loop. Its first reply takes the place of replaced, if that is set.
func (s *Session) work(ctx context.Context, run *Run, start agent.Start, replaced history.Item) {
	defer close(run.done)
	defer run.cancel()
	ctx = manual.With(ctx, manualPages)
	ctx = conversation.With(ctx, conversation.View{Messages: s.log.Messages, Mask: s.mask})
	var loop agent.Loop
	var declared, placed *kit
	declare := func() *llm.Message { // an extension may change the kit at any time
		if k := s.kit.Load(); k != declared {
			declared = k
			loop.Road.Tools = k.tools
			return s.log.System().Patch(k.sections, k.specs)
		}
		return nil
	}
	prefilled, remark := false, "" // of the reply that takes that place
	steering := func() []*llm.Message { return s.dequeue(&s.steering, s.Behavior().SteerAll) }
	loop = agent.Loop{
		NewReply: s.newReply,
		Park:     s.log.Park,
		Road:     s.road,
		Pause:    s.pauseOn,
		Emit: func(e llm.Event) {
			s.events.send(e)
			if e.Type == llm.MessageEnd && remark != "" { // any sooner would split the reply on the screen
				s.Notify(remark)
				remark = ""
			}
		},
		Prepare: func() (err error) {
			if err = s.consult(func(h *Hooks) error { return callIfSet(ctx, h.BeforeTurn, s.Model()) }); err != nil {
				return err
			}
			if patch := declare(); patch != nil {
				err = s.record(patch)
			}
			if err == nil && placed != declared {
				placed = declared
				err = s.placeSkills(ctx, declared.skills)
			}
			return err
		},
		Compaction: func(overflowed bool) func(context.Context) error {
			return s.autoCompaction(overflowed, replaced.EntryID)
		},
		Ask: func(ctx context.Context, reply, prefill *llm.Message, emit func(llm.Delta)) error {
			prefilled = prefill != nil
			return s.ask(ctx, reply, prefill, replaced.EntryID, emit)
		},
		Record: func(m *llm.Message) (err error) {
			run.usage = run.usage.Add(m.Usage)
			if old := replaced; old.EntryID != "" && m.Role == llm.RoleAssistant {
				replaced = history.Item{}
				remark, err = s.replace(old, m, start.Prefill != nil, prefilled)
				return err
			}
			return s.record(m)
		},
		Window:   func() int { return s.Model().ContextWindow },
		Steering: func(ctx context.Context) []*llm.Message { return s.admitQueued(ctx, steering()) },
		Admit: func(ctx context.Context, input []*llm.Message) ([]*llm.Message, error) {
			input, err := s.admit(ctx, input)
			if patch := declare(); patch != nil && err == nil {
				input = slices.Insert(input, 0, patch)
			}
			return input, err
		},
		FollowUps: s.afterReply,
		Remark:    s.afterCalls,
		News: func() []*llm.Message {
			if replaced.EntryID != "" {
				return nil
			}
			return s.takeNotes(false)
		},
		Retry:      func() agent.Retry { return agent.Retry(s.Behavior().Retry) },
		AllowLoops: s.Behavior().AllowLoops,
		Steered:    s.steered,
		CanPause:   s.guardsCanPause(),
	}
	if len(start.Input) > 0 {
		start.Input = append(start.Input, steering()...)
	}
	for first := true; ; first = false {
		if first || len(start.Input) > 0 {
			run.err = agent.Contain(func() (err error) {
				run.reply, err = loop.Run(ctx, start)
				if errors.Is(err, ErrDone) {
					return nil
				}
				return err
			})
		}
		if s.settle(ctx, run) {
			s.events.drain()
			if s.deaf.Load() != nil {
				run.err = *s.deaf.Load()
			}
			return
		}
		start = (agent.Start{Input: steering()})
		if len(start.Input) == 0 {
			start.Input = s.dequeue(&s.followUps, s.Behavior().FollowUpAll)
		}
		if len(start.Input) == 0 {
			start.Input = s.takeNotes(true)
		}
	}
}

// settle makes the session idle, unless a message was queued after the loop's
// last look.
func (s *Session) settle(ctx context.Context, run *Run) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run.err == nil && ctx.Err() == nil && (len(s.steering)+len(s.followUps) > 0 || s.wakes()) {
		return false
	}
	if errors.Is(run.err, ErrPaused) {
		s.run = nil // the turn keeps its settings, and nothing may come between its calls and their results
	} else {
		run.err = cmp.Or(run.err, s.vacate())
	}
	settled := llm.Event{Type: llm.AgentSettled, Aborted: ctx.Err() != nil, Usage: &run.usage}
	if !errors.Is(run.err, ctx.Err()) {
		settled.Err = run.err
	}
	s.events.push(settled)
	return true
}

// vacate makes the session idle. The caller holds s.mu.
func (s *Session) vacate() (err error) {
	for _, aside := range s.asides {
		err = cmp.Or(err, s.record(aside))
	}
	s.run = nil
	s.asides = nil
	forRun := s.lent != nil && s.lent.forRun
	s.unequip()
	if forRun { // or a resumed session would take the other model for its own
		err = cmp.Or(err, s.choose(s.model, s.thinking))
	}
	return err
}

func (s *Session) record(m *llm.Message) error { return s.log.Append(history.MessageEntry(m)) }

// answerInterrupted gives results to the calls that a dead process left open.
func (s *Session) answerInterrupted() error {
	for _, result := range s.log.MissingResults() {
		if err := s.record(result); err != nil {
			return err
		}
	}
	return nil
}
