package pith

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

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
		if ifBusy == FollowUpIfBusy {
			s.followUps = append(s.followUps, message)
		} else {
			s.steering = append(s.steering, message)
		}
		s.queueChanged()
		go s.events.flush() // Like Start, Submit never calls a listener itself.
		return nil, nil
	}
	if err := s.prepareTurn(turn); err != nil {
		return nil, err
	}
	return s.launch(ctx, opening{input: []*llm.Message{message}})
}

func userMessage(content llm.Content) (*llm.Message, error) {
	isEmptyText := func(b llm.Block) bool { return b.Type == llm.BlockText && b.Text == "" }
	content = slices.DeleteFunc(slices.Clone(content), isEmptyText)
	if len(content) == 0 {
		return nil, errors.New("the prompt is empty")
	}
	for _, b := range content {
		isImage := b.Type == llm.BlockImage && b.Data != "" && b.MimeType != ""
		if b.Type != llm.BlockText && !isImage {
			return nil, errors.New("a prompt can hold only text, and images with data and a mimeType")
		}
	}
	return &llm.Message{Role: llm.RoleUser, Content: content, Timestamp: time.Now().UnixMilli()}, nil
}

// prepareTurn readies an idle session for new input. The caller holds s.mu.
func (s *Session) prepareTurn(turn Turn) error {
	if err := s.checkCanStart(); err != nil {
		return err
	}
	if err := s.answerInterrupted(); err != nil {
		return err
	}
	return s.beginTurn(turn)
}

// launch starts a run in the background. The caller holds s.mu.
func (s *Session) launch(ctx context.Context, first opening) (*Run, error) {
	ctx, run, err := s.becomeBusy(ctx)
	if err != nil {
		return nil, err
	}
	run.opening = first
	go run.work(ctx)
	return run, nil
}

// exclusively keeps the session busy while f runs. [Session.Abort] ends its context.
func (s *Session) exclusively(ctx context.Context, f func(context.Context) error) error {
	s.mu.Lock()
	ctx, run, err := s.becomeBusy(ctx)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	defer close(run.done)
	defer run.cancel()
	err = agent.Contain(func() error { return f(ctx) })
	s.mu.Lock()
	defer s.mu.Unlock()
	run.err = errors.Join(err, s.becomeIdle())
	s.startForNotes()
	return run.err
}

// checkIdle returns the reason why the conversation cannot be changed now, or nil. The caller holds s.mu.
func (s *Session) checkIdle() error {
	switch {
	case s.closed:
		return ErrClosed
	case s.listenerErr.Load() != nil:
		return *s.listenerErr.Load()
	case s.run != nil:
		return ErrBusy
	case len(s.Pending()) > 0:
		return ErrPaused
	}
	return nil
}

// checkCanStart returns the reason why no run can start, or nil. The caller holds s.mu.
func (s *Session) checkCanStart() error {
	if err := s.checkReady(); err != nil {
		return err
	}
	return s.checkIdle()
}

// becomeBusy gives an idle session a run, and readies it for a request. The caller holds s.mu.
func (s *Session) becomeBusy(ctx context.Context) (context.Context, *Run, error) {
	if err := s.checkCanStart(); err != nil {
		return nil, nil, err
	}
	if err := s.recordSelection(s.config.Load()); err != nil {
		s.restoreDefaults()
		return nil, nil, err
	}
	s.stopWarming()
	ctx, cancel := context.WithCancel(ctx)
	s.run = &Run{session: s, cancel: cancel, done: make(chan struct{})}
	return ctx, s.run, nil
}

// becomeIdle ends a run and its turn's settings. The caller holds s.mu.
func (s *Session) becomeIdle() (err error) {
	for _, m := range s.heldShellResults {
		err = cmp.Or(err, s.record(m))
	}
	s.heldShellResults = nil
	s.run = nil
	hadRunModel := s.config.Load().hasRunModel
	s.restoreDefaults()
	if hadRunModel {
		// A resumed session would otherwise take the run's model for its own.
		err = cmp.Or(err, s.recordSelection(s.defaults))
	}
	return err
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
