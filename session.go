package pith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/refused"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/core/workspace"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Session is a conversation with a model. Its methods may be called
// concurrently; one run is in progress at a time.
type Session struct {
	// These fields do not change once the session is set up.

	opts    Options
	log     *history.Log
	sandbox *workspace.View
	// parent is nil unless the session comes from [Session.NewChild].
	parent *Session
	// keys implement [Options.Secrets].
	keys *secret.Keys
	// hooks has an element for each of [Options.Extensions].
	hooks          []Hooks
	extensionTools []tool.Tool
	pipeline       agent.Pipeline
	present        agent.Presenter

	// These fields are safe for concurrent use.

	events bus
	// config is that of the turn in progress or on pause, and otherwise the defaults. Only a holder of mu replaces it.
	config atomic.Pointer[turnConfig]
	// destination is where the latest request went, if the model is virtual and that is known.
	destination atomic.Pointer[destination]
	// toolNames has every tool that the session has had.
	toolNames nameSet
	// refused puts placeholders in the place of content that a server will not take.
	refused refused.Filter
	// listenerErr is set once [Options.OnEvent] has panicked. Every run then fails, since nobody would see it.
	listenerErr atomic.Pointer[error]

	// These fields belong to the run in progress.

	// placedSkills has the files of the skills that were written, by name.
	placedSkills map[string]skillFiles
	// compactionFailedAt is the size of the context when an automatic compaction last failed.
	compactionFailedAt int
	// carried has what the summaries so far have replaced.
	carried carriedRecord

	// mu guards the fields below it.
	mu sync.Mutex
	// defaults is the config for a turn that overrides nothing.
	defaults *turnConfig
	// lastTurn is the latest turn that this session began.
	lastTurn *Turn
	behavior Behavior
	// run is nil while the session is idle or paused.
	run *Run
	// steering and followUps are the user's queued messages, and notes are what extensions have queued.
	steering, followUps []*llm.Message
	notes               []Note
	// heldShellResults are the messages of [Session.Shell] that wait for the end of the turn.
	heldShellResults []*llm.Message
	// stopWarming ends the warm-up in progress, if any.
	stopWarming context.CancelFunc
	// A session is ready once its extensions are set up, closed from the start of
	// [Session.Close], and released once its extensions are closed.
	ready, closed, released bool
}

// New starts a session. It contacts neither the model nor the sandbox.
func New(ctx context.Context, opts Options) (*Session, error) { return newSession(ctx, opts, nil) }

func newSession(ctx context.Context, opts Options, parent *Session) (*Session, error) {
	if opts.Model.ID == "" || opts.Provider == nil || opts.Sandbox == nil {
		return nil, errors.New("a session needs Options.Model with an ID, Options.Provider and Options.Sandbox")
	}
	s := &Session{
		opts:        opts,
		parent:      parent,
		keys:        secret.NewKeys(opts.Secrets),
		behavior:    opts.Behavior,
		stopWarming: func() {},
		present:     agent.PresenterFrom(ctx),
	}
	s.events.mask = s.maskEvent
	s.sandbox = workspace.New(opts.Sandbox, workspace.Options{
		Dir:     opts.WorkDir,
		Prepare: opts.Prepare,
		Roots:   (*workspace.Roots)(opts.Paths),
		Changed: func(path string) { s.events.post(llm.Event{Type: llm.FileChanged, Text: path}) },
	})
	s.opts.Sandbox = s.sandbox
	if err := s.openHistory(); err != nil {
		return nil, err
	}
	if err := s.initDefaults(); err != nil {
		return nil, err
	}
	s.recallRoute()
	if opts.OnEvent != nil {
		s.events.listen(containListener(opts.OnEvent, s.loseListener))
	}
	if err := s.setUpExtensions(ctx); err != nil {
		return nil, errors.Join(s.keys.MaskError(err), s.close())
	}
	for _, warning := range s.log.TakeWarnings() {
		s.Notify(warning)
	}
	return s, nil
}

// openHistory takes the conversation from the options, or begins one in memory.
func (s *Session) openHistory() error {
	s.log = history.Unwrap(s.opts.History)
	switch {
	case s.opts.State != nil && s.log != nil:
		return errors.New("a session takes Options.History or Options.State, not both")
	case s.opts.State != nil:
		if err := s.loadState(s.opts.State); err != nil {
			return fmt.Errorf("cannot use Options.State: %w", err)
		}
		s.opts.State = nil // It may be large.
	case s.log == nil:
		s.log = history.New("", history.NewHeader("", s.sandbox.Dir()))
	}
	s.log.SetIncomingPrefix(s.opts.IncomingPrefix)
	return nil
}

// initDefaults puts the settings of the options in force, before any extension can ask for them.
func (s *Session) initDefaults() error {
	set, err := s.newToolset(Loadout{Tools: s.opts.Tools, Skills: s.opts.Skills}, s.opts.Instructions)
	if err != nil {
		return err
	}
	s.defaults = &turnConfig{
		model:    s.opts.Model,
		provider: s.opts.Provider,
		thinking: s.opts.Model.ClampThinking(cmp.Or(s.opts.Thinking, llm.ThinkingMedium)),
		toolset:  set,
		memo:     new(promptMemo),
	}
	s.config.Store(s.defaults)
	return nil
}

// loseListener aborts the run and fails all later ones, after [Options.OnEvent] has panicked.
func (s *Session) loseListener(cause error) {
	err := fmt.Errorf("the listener gets no more events: %w", cause)
	s.listenerErr.Store(&err)
	s.Abort()
}

// checkReady returns an error unless the session is set up and open. The caller holds s.mu.
func (s *Session) checkReady() error {
	switch {
	case s.closed:
		return ErrClosed
	case !s.ready:
		return errSettingUp
	}
	return nil
}

// checkOpen returns [ErrClosed] once [Session.Close] has finished. Until then, the run
// that it aborts and each [Hooks.Close] may store what they have done.
func (s *Session) checkOpen() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released {
		return ErrClosed
	}
	return nil
}

// checkHooksUsable is [Session.checkOpen] for a request, which must also wait until all hooks are in place.
func (s *Session) checkHooksUsable() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.released:
		return ErrClosed
	case !s.ready:
		return errSettingUp
	}
	return nil
}

// Close aborts the run in progress, waits until its partial reply is stored, and
// releases the extensions. Afterwards, a method that would run, send, ask or store
// anything returns [ErrClosed]. [Session.State] and [Session.Messages] still work.
func (s *Session) Close() error {
	s.mu.Lock()
	settingUp := !s.ready && !s.closed
	s.mu.Unlock()
	if settingUp {
		return errSettingUp
	}
	return s.close()
}

// close is [Session.Close] for a session whose setup may have failed.
func (s *Session) close() error {
	s.mu.Lock()
	run := s.run
	wasClosed := s.closed
	s.closed = true
	s.stopWarming()
	s.mu.Unlock()
	if run != nil {
		run.cancel()
		<-run.done
	}
	if wasClosed {
		return nil
	}
	s.events.drain()
	var errs []error
	for _, hooks := range slices.Backward(s.hooks) {
		if hooks.Close != nil {
			errs = append(errs, agent.Contain(hooks.Close))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.released = true
	return s.keys.MaskError(errors.Join(errs...))
}

// ID returns the session's id.
func (s *Session) ID() string { return s.log.Header().ID }

// Sandbox returns the sandbox as tools get it: in the work directory, under
// [Options.Paths], and without a way to close it. It masks [Options.Secrets] in
// the output of a command whose Stdout and Stderr are one writer, and in
// temporary files whose names end in ".log".
func (s *Session) Sandbox() sandbox.Sandbox { return s.keys.Sandbox(s.sandbox) }

// Messages returns the active branch since the last compaction, edits applied.
func (s *Session) Messages() []*llm.Message { return s.log.Messages() }

// Name returns the session's display name, if it has one.
func (s *Session) Name() string { return s.log.Name() }

// SetName stores a display name.
func (s *Session) SetName(name string) error {
	if err := s.checkOpen(); err != nil {
		return err
	}
	name = strings.Join(strings.Fields(name), " ")
	if err := s.log.Append(history.Entry{Kind: history.KindSessionInfo, Name: name}); err != nil {
		return err
	}
	s.events.post(llm.Event{Type: llm.NameChanged, Text: name})
	return nil
}

// Behavior returns the behavior in force.
func (s *Session) Behavior() Behavior {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.behavior
}

// SetBehavior replaces the behavior, for the run in progress too.
func (s *Session) SetBehavior(b Behavior) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behavior = b
}
