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
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Session is a conversation with a model. Its methods may be called
// concurrently; one run is in progress at a time.
type Session struct {
	log     *history.Log
	sandbox *workspace.View
	opts    Options
	// keys implement [Options.Secrets].
	keys *secret.Keys
	road agent.Road
	// kit is that of the turn in progress or on pause, and otherwise the standard one.
	kit            atomic.Pointer[kit]
	standard       *kit
	extensionTools []tool.Tool
	// placed are the files of the skills that were written. Only a run uses it.
	placed map[string]map[string]string
	hooks  []Hooks
	events bus
	// refused puts notes in the place of content that a server will not take.
	refused refused.Filter
	// deaf is set once [Options.OnEvent] has panicked. Every run then fails, since nobody would see it.
	deaf atomic.Pointer[error]

	mu       sync.Mutex
	model    llm.Model
	provider llm.Provider
	thinking llm.ThinkingLevel
	lent     *choice
	// turn is the latest that this session began.
	turn     *Turn
	behavior Behavior
	// memo is the provider's encoding of the history, as of memoEpoch.
	memo                *llm.Memo
	memoEpoch           int
	run                 *Run
	steering, followUps []*llm.Message
	notes               []Note
	// asides are the user's shell commands that ended during the run.
	asides []*llm.Message
	// failedAt is the size of the context when an automatic compaction last failed.
	failedAt int
	// stopWarming ends the warm-up in progress, if any.
	stopWarming context.CancelFunc
	closed      bool
}

// New starts a session. It contacts neither the model nor the sandbox.
func New(ctx context.Context, opts Options) (*Session, error) {
	s := &Session{
		log:         history.Unwrap(opts.History),
		model:       opts.Model,
		provider:    opts.Provider,
		behavior:    opts.Behavior,
		stopWarming: func() {},
		thinking:    opts.Model.ClampThinking(cmp.Or(opts.Thinking, llm.ThinkingMedium)),
	}
	if err := s.setUp(ctx, &opts); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.reportDamage()
	return s, nil
}

func (s *Session) setUp(ctx context.Context, opts *Options) (err error) {
	if opts.Model.ID == "" || opts.Provider == nil || opts.Sandbox == nil {
		return errors.New("a session needs Options.Model with an ID, Options.Provider and Options.Sandbox")
	}
	s.keys = secret.NewKeys(opts.Secrets)
	s.events.mask = s.maskEvent
	s.sandbox = workspace.New(opts.Sandbox, workspace.Options{
		Dir:     opts.WorkDir,
		Prepare: opts.Prepare,
		Roots:   (*workspace.Roots)(opts.Paths),
		Changed: func(path string) { s.events.post(llm.Event{Type: llm.FileChanged, Text: path}) },
	})
	switch {
	case opts.State != nil && s.log != nil:
		return errors.New("a session takes Options.History or Options.State, not both")
	case opts.State != nil:
		if err := s.restore(opts.State); err != nil {
			return err
		}
	case s.log == nil:
		s.log = history.New("", history.NewHeader("", s.sandbox.Dir()))
	}
	opts.Sandbox = s.sandbox
	opts.State = nil
	s.opts, s.road = *opts, agent.Road{Lend: s.lend}
	s.log.SetIncomingPrefix(opts.IncomingPrefix)
	if opts.OnEvent != nil {
		s.events.listen(containListener(opts.OnEvent, func(err error) {
			s.deaf.Store(new(fmt.Errorf("the listener gets no more events: %w", err)))
			s.Abort()
		}))
	}
	if err = s.install(ctx, opts.Extensions); err != nil {
		return err
	}
	if s.keys != nil {
		s.installMasks()
	}
	if opts.Approve != nil {
		s.road.Permit = append(s.road.Permit, opts.Approve)
	}
	s.mu.Lock() // an extension may be at work already
	defer s.mu.Unlock()
	s.standard, err = s.newKit(opts.Instructions, opts.Skills, opts.Tools)
	s.kit.Store(s.standard)
	return err
}

func (s *Session) reportDamage() {
	for _, warning := range s.log.TakeWarnings() {
		s.Notify(warning)
	}
}

// lend returns a call with what the session gives to every tool.
func (s *Session) lend() tool.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	var maxBytes int
	if window := s.model.Window(s.provider); window > 0 { // about a fifth of it, in tokens
		maxBytes = min(max(window*3/4, 2048), output.MaxBytes)
	}
	return tool.Call{
		Sandbox:  s.Sandbox(),
		MaxBytes: maxBytes,
		Env: []string{
			"PI_SESSION_ID=" + s.ID(), "PI_SESSION_FILE=" + s.log.Path(),
			"PI_PROVIDER=" + s.model.Provider, "PI_MODEL=" + s.model.ID, "PI_REASONING_LEVEL=" + string(s.thinking),
		},
	}
}

// Close aborts the run in progress, waits until its partial reply is stored,
// and releases the extensions.
func (s *Session) Close() error {
	s.mu.Lock()
	run, wasClosed := s.run, s.closed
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
			errs = append(errs, hooks.Close())
		}
	}
	return errors.Join(errs...)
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
