package piext

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/sandbox"
)

// Options describe a [Set].
type Options struct {
	// Paths are the files of the extensions, and Dir is the working directory on this machine.
	Paths []string
	Dir   string
	// Mentioning, if set, leaves out the extensions whose source lacks this word.
	Mentioning string
	// Verify checks that the files are still those that the user has approved.
	Verify func() error
	// Flags are those that pith does not know: true, or a text.
	Flags map[string]any
	// Timeout is how long the handlers of an event may take, less the time that they wait for pith.
	Timeout time.Duration
	UI      UI

	// Sandbox and Instructions are used until there is a session.
	Sandbox      sandbox.Sandbox
	Instructions string
	// Log is only read, which extensions may do before there is a session. All changes go through the session.
	Log            *history.Log
	IncomingPrefix string
	// Methods are those that need more than the session.
	Methods map[string]method
	// Changed is run by the driver when the registered providers or servers have changed.
	Changed func(context.Context, *Set)
}

// registration is a command, a shortcut, a flag or a tool that an extension has registered.
type registration struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
	// IsSwitch is for a flag without a value, and Completes for a command that proposes arguments.
	IsSwitch  bool `json:"isSwitch"`
	Completes bool `json:"completes"`
}

// registrations are all that the extensions have registered.
type registrations struct {
	Events    []string         `json:"events"`
	Tools     []toolDefinition `json:"tools"`
	Commands  []registration   `json:"commands"`
	Shortcuts []registration   `json:"shortcuts"`
	Flags     []registration   `json:"flags"`
	Drawable  drawable         `json:"drawable"`
	// Pending are the namespaces whose tools are still coming.
	Pending []feature.Namespace `json:"pending"`
	// Providers holds a [providerList], and Servers is as in mcp.json.
	Providers json.RawMessage `json:"providers"`
	Servers   json.RawMessage `json:"servers"`
}

// Failure is an extension that could not be loaded.
type Failure struct {
	Path  string `json:"path"`
	Cause string `json:"error"`
}

// Set is the extensions of one session. A nil Set has none. Methods that say so are
// for the goroutine that drives the app; the others may be called concurrently.
type Set struct {
	Options
	host     *nodeHost
	id       int
	methods  map[string]method
	registry atomic.Pointer[registrations]
	session  atomic.Pointer[pith.Session]
	// lifetime ends when the session does, and closes the dialogs.
	lifetime context.Context
	end      context.CancelFunc
	// abandoned ends if the session never begins. That ends the calls of the extensions, and keeps them off the screen.
	abandoned context.Context
	abandon   context.CancelFunc
	// unhandled says that events were sent which the host may not be done with.
	unhandled atomic.Bool

	loading sync.Mutex
	process atomic.Pointer[process]
	// lostGuard, if set, is why an extension that judged calls is no longer there.
	lostGuard atomic.Pointer[Failure]

	// scopedModels is ctx.scopedModels, as it was when the session began.
	scopedModels atomic.Pointer[[]object]

	toolState toolState
	nested    nestedState
	run       runState
}

// Load runs the factories of extensions.
func (h *nodeHost) Load(ctx context.Context, opts Options) (*Set, []Failure, error) {
	h.init()
	s := &Set{Options: opts, host: h}
	s.lifetime, s.end = context.WithCancel(context.Background())
	s.abandoned, s.abandon = context.WithCancel(context.Background())
	s.registry.Store(new(registrations))
	s.methods = s.allMethods()
	h.mu.Lock()
	h.lastID++
	s.id = h.lastID
	h.sets[s.id] = s
	h.latest = s
	h.mu.Unlock()
	failures, err := s.load(ctx)
	if err != nil {
		s.Abandon("") //nolint:contextcheck // it must clean up after a cancelled load too
		return nil, nil, err
	}
	return s, failures, nil
}

func (s *Set) load(ctx context.Context) (failures []Failure, err error) {
	p, err := s.host.ensureProcess(s.Verify)
	if err != nil {
		return nil, err
	}
	s.host.mu.Lock()
	setup := object{
		"paths":      s.Paths,
		"mentioning": s.Mentioning,
		"generation": s.host.generation,
		"cwd":        s.Dir,
		"workDir":    s.Sandbox.Dir(),
		"mode":       s.UI.Mode,
		"flags":      s.Flags,
	}
	s.host.mu.Unlock()
	const compileTime = time.Minute
	err = p.call(ctx, s.id, request{method: "load", params: setup, result: &failures, timeout: s.Timeout + compileTime})
	if err == nil {
		s.process.Store(p)
	}
	return failures, err
}

// liveProcess returns the process, after loading the extensions into a new one if it has stopped.
func (s *Set) liveProcess(ctx context.Context) (*process, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	if p := s.process.Load(); p.lifetime.Err() == nil || s.lifetime.Err() != nil {
		return p, nil
	}
	guarded := s.Listens("tool_call")
	failures, err := s.load(ctx)
	for _, failure := range failures {
		s.host.Notify(failure.String())
		if guarded {
			s.lostGuard.Store(&failure)
		}
	}
	if err == nil {
		s.begin(object{"reason": "reload"})
	}
	return s.process.Load(), err
}

func (f Failure) String() string {
	return fmt.Sprintf("The extension %s is not loaded: %s", f.Path, f.Cause)
}

// Discard lets go of extensions without telling them.
func (s *Set) Discard() {
	if s == nil {
		return
	}
	s.end()
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.sets, s.id)
	if s.host.latest != s {
		return
	}
	// Faults in the background are reported through the latest set, which should be one that is in force.
	for _, other := range s.host.sets {
		s.host.latest = other
	}
}

// begin tells the extensions that they have a session.
func (s *Set) begin(fields object) {
	if s == nil {
		return
	}
	s.process.Load().send(message{SetID: s.id, Method: "begin"})
	s.unhandled.Store(true)
	s.Tell("session_start", fields)
}

// Abandon ends extensions whose session will never begin, with all that they have started while they loaded.
// They get session_shutdown with the reason, unless that is "". It is for the driver.
func (s *Set) Abandon(reason string) {
	if s == nil {
		return
	}
	defer s.Discard()
	s.abandon()
	s.end()
	p := s.host.currentProcess()
	if p == nil {
		return
	}
	hasRun := true
	// If Node stops, that is reported elsewhere.
	_ = p.call(context.Background(), s.id, request{method: "abandon", params: object{"reason": reason}, result: &hasRun, timeout: s.Timeout})
	if hasRun {
		s.host.invalidateFiles() // A module whose timers are stopped must not be used again.
	}
}

func (s *Set) isAbandoned() bool { return s.abandoned.Err() != nil }

// Close tells the extensions why their session ends, and waits for them. It is for the driver.
func (s *Set) Close(reason, nextFile string) {
	if s == nil {
		return
	}
	defer s.Discard()
	s.end()
	event := object{"type": "session_shutdown", "reason": reason}
	if nextFile != "" && reason != "reload" {
		event["targetSessionFile"] = nextFile
	}
	// If Node stops, that is reported elsewhere.
	_ = s.drive(context.Background(), request{method: "close", event: "session_shutdown", params: event, timeout: s.Timeout})
}

// Registered returns what the extensions have registered so far.
func (s *Set) Registered() *registrations {
	if s == nil {
		return new(registrations)
	}
	return s.registry.Load()
}

// HasCommand reports whether an extension has registered one of this name.
func (s *Set) HasCommand(name string) bool {
	return slices.ContainsFunc(s.Registered().Commands, func(c registration) bool { return c.Name == name })
}

// Listens reports whether any of the events has a handler. Only those cross the pipe.
func (s *Set) Listens(events ...string) bool {
	return s != nil && slices.ContainsFunc(s.Registered().Events, func(event string) bool { return slices.Contains(events, event) })
}

// Guards reports whether an extension judges calls, or did until it was lost.
func (s *Set) Guards() bool { return s.Listens("tool_call") || s != nil && s.lostGuard.Load() != nil }

func (s *Set) register(_ context.Context, r *registrations) (any, error) {
	before := s.registry.Swap(r)
	if s.session.Load() == nil || s.isAbandoned() {
		return nil, nil
	}
	if string(before.Providers)+string(before.Servers) != string(r.Providers)+string(r.Servers) {
		s.queueJob(func(ctx context.Context) { s.Changed(ctx, s) })
	}
	return nil, s.updateLoadout(nil)
}

// object is the parameters of a call, or an event.
type object = map[string]any

func (s *Set) call(ctx context.Context, r request) error {
	p, err := s.liveProcess(ctx)
	if err != nil {
		return err
	}
	return p.call(ctx, s.id, r)
}

// drive is [Set.call] for the driver. While it waits, it runs the jobs that the handlers queue.
func (s *Set) drive(ctx context.Context, r request) error {
	r.jobs = s.host.jobs
	return s.call(ctx, r)
}

// queueJob has the driver run a job, unless the session ends first.
func (s *Set) queueJob(job func(context.Context)) {
	whileOpen := func(ctx context.Context) {
		if s.lifetime.Err() == nil {
			job(ctx)
		}
	}
	select {
	case s.host.jobs <- whileOpen:
		s.host.Wake()
	case <-s.lifetime.Done():
	}
}

func (s *Set) event(name string, fields object, result any) request {
	fields["type"] = name
	return request{method: "emit", event: name, params: fields, result: result, timeout: s.Timeout}
}

// Tell sends an event, and does not wait for its handlers.
func (s *Set) Tell(name string, fields object) {
	if s.Listens(name) {
		fields["type"] = name
		s.post(fields)
	}
}

func (s *Set) post(event any) {
	params, err := jsonio.Marshal(event)
	if p := s.process.Load(); err == nil && p.lifetime.Err() == nil {
		p.send(message{SetID: s.id, Method: "notify", Params: params})
		s.unhandled.Store(true)
	}
}

// drainEvents returns once the events so far are handled. Only the driver passes jobs, which are run meanwhile.
func (s *Set) drainEvents(ctx context.Context, jobs <-chan func(context.Context)) {
	// The call of a child does not wait, since a handler may be waiting for that child.
	if callctx.IsOutside(ctx) || !s.unhandled.Swap(false) {
		return
	}
	if err := s.call(ctx, request{method: "drain", timeout: s.Timeout, jobs: jobs}); err != nil {
		// If Node has stopped, that is reported elsewhere, and the events are lost.
		s.unhandled.Store(ctx.Err() != nil)
	}
}

// Settle returns once the events so far are handled, and what they asked for is done. It is for the driver.
func (s *Set) Settle(ctx context.Context) {
	if s != nil {
		s.drainEvents(ctx, s.host.jobs)
		s.host.runJobs(ctx)
	}
}

// Compacting returns a channel that closes when a compaction that an extension has asked for is over, or nil if there is
// none. Such a compaction may not have begun yet, so the session can be idle. [Set.Settle] must follow, for its callbacks.
func (s *Set) Compacting() <-chan struct{} {
	if s == nil {
		return nil
	}
	p := s.host.currentProcess()
	if p == nil {
		return nil
	}
	for _, call := range p.incoming.Range {
		if call := call.(*incomingCall); call.method == "compact" {
			s.unhandled.Store(true)
			return call.done
		}
	}
	return nil
}

// Permit asks about a change of the session. It is for the driver.
func (s *Set) Permit(ctx context.Context, name string, fields object) error {
	var outcome struct {
		Cancel bool `json:"cancel"`
	}
	if !s.Listens(name) {
		return nil
	}
	if err := s.drive(ctx, s.event(name, fields, &outcome)); err != nil || !outcome.Cancel {
		return err
	}
	return feature.ErrCancelled
}
