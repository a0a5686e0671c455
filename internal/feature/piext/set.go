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
	"github.com/pith/pith/sandbox"
)

// Options describe a [Set].
type Options struct {
	// Paths are the files of the extensions, and Dir is the working directory on this machine.
	Paths []string
	Dir   string
	// Verify checks that the files are still those that the user has approved.
	Verify func() error
	// Flags are those that pith does not know: true, or a text.
	Flags map[string]any
	// Limit is how long the handlers of an event may take, less the time that they wait for pith.
	Limit time.Duration
	UI    UI

	Sandbox                      sandbox.Sandbox
	Log                          *history.Log
	Instructions, IncomingPrefix string
	// Calls are those that need more than the session. Changed is an errand, for when providers or servers have.
	Calls   map[string]Call
	Changed func(context.Context, *Set)
}

// Named is something that an extension has registered.
type Named struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
	// IsSwitch is for a flag without a value, and Completes for a command that proposes arguments.
	IsSwitch  bool `json:"isSwitch"`
	Completes bool `json:"completes"`
}

// Registry is all that the extensions have registered.
type Registry struct {
	Events    []string     `json:"events"`
	Tools     []definition `json:"tools"`
	Commands  []Named      `json:"commands"`
	Shortcuts []Named      `json:"shortcuts"`
	Flags     []Named      `json:"flags"`
	// Providers and Servers are as in models.json and mcp.json. Streamers are the providers that make their own requests.
	Providers json.RawMessage `json:"providers"`
	Servers   json.RawMessage `json:"servers"`
	Streamers []string        `json:"streamers"`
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
	host     *Host
	id       int
	calls    map[string]Call
	registry atomic.Pointer[Registry]
	session  atomic.Pointer[pith.Session]
	// life ends when the session does, and with it the dialogs.
	life context.Context
	end  context.CancelFunc
	// unhandled says that events were sent which the host may not be done with.
	unhandled atomic.Bool

	loading sync.Mutex
	process atomic.Pointer[process]
	// lostGuard, if set, is why an extension that judged calls is no longer there.
	lostGuard atomic.Pointer[Failure]

	shelf shelf
	run   runState
}

// Load runs the factories of extensions.
func (h *Host) Load(ctx context.Context, opts Options) (*Set, []Failure, error) {
	h.init()
	s := &Set{Options: opts, host: h}
	s.life, s.end = context.WithCancel(context.Background())
	s.registry.Store(new(Registry))
	s.calls = s.allCalls()
	h.mu.Lock()
	h.lastID++
	s.id, h.sets[h.lastID], h.latest = h.lastID, s, s
	h.mu.Unlock()
	failures, err := s.load(ctx)
	if err != nil {
		s.Discard()
		return nil, nil, err
	}
	return s, failures, nil
}

func (s *Set) load(ctx context.Context) (failures []Failure, err error) {
	p, err := s.host.running(s.Verify)
	if err != nil {
		return nil, err
	}
	s.host.mu.Lock()
	setup := object{
		"paths":      s.Paths,
		"generation": s.host.generation,
		"cwd":        s.Dir,
		"workDir":    s.Sandbox.Dir(),
		"mode":       s.UI.Mode,
		"flags":      s.Flags,
	}
	s.host.mu.Unlock()
	const compileTime = time.Minute
	err = p.call(ctx, s.id, request{method: "load", params: setup, result: &failures, limit: s.Limit + compileTime})
	if err == nil {
		s.process.Store(p)
	}
	return failures, err
}

// revived returns the process, after loading the extensions into a new one if it has stopped.
func (s *Set) revived(ctx context.Context) (*process, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	if p := s.process.Load(); p.life.Err() == nil || s.life.Err() != nil {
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
		s.Tell("session_start", object{"reason": "reload"})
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
}

// Close tells the extensions why their session ends, and waits for them. It is for the driver.
func (s *Set) Close(reason, nextFile string) {
	if s == nil {
		return
	}
	defer s.Discard()
	s.end()
	event := object{"type": "session_shutdown", "reason": reason, "targetSessionFile": nextFile}
	_ = s.drive(context.Background(), request{method: "close", params: event, limit: s.Limit}) // a host that stops is reported
}

// Registered returns what there is now.
func (s *Set) Registered() *Registry {
	if s == nil {
		return new(Registry)
	}
	return s.registry.Load()
}

// HasCommand reports whether an extension has registered one of this name.
func (s *Set) HasCommand(name string) bool {
	return slices.ContainsFunc(s.Registered().Commands, func(c Named) bool { return c.Name == name })
}

// Listens reports whether any of the events has a handler. Only those cross the pipe.
func (s *Set) Listens(events ...string) bool {
	return s != nil && slices.ContainsFunc(s.Registered().Events, func(event string) bool { return slices.Contains(events, event) })
}

// Guards reports whether an extension judges calls, or did until it was lost.
func (s *Set) Guards() bool { return s.Listens("tool_call") || s != nil && s.lostGuard.Load() != nil }

func (s *Set) register(_ context.Context, r *Registry) (any, error) {
	before := s.registry.Swap(r)
	if s.session.Load() == nil {
		return nil, nil
	}
	if string(before.Providers)+string(before.Servers) != string(r.Providers)+string(r.Servers) {
		s.errand(func(ctx context.Context) { s.Changed(ctx, s) })
	}
	return nil, s.Equip(nil)
}

// object is the parameters of a call, or an event.
type object = map[string]any

func (s *Set) call(ctx context.Context, r request) error {
	p, err := s.revived(ctx)
	if err != nil {
		return err
	}
	return p.call(ctx, s.id, r)
}

// drive is call for the driver, which the handlers may need meanwhile.
func (s *Set) drive(ctx context.Context, r request) error {
	r.errands = s.host.errands
	return s.call(ctx, r)
}

// errand has the driver do something, unless the session ends first.
func (s *Set) errand(do func(context.Context)) {
	select {
	case s.host.errands <- func(ctx context.Context) {
		if s.life.Err() == nil {
			do(ctx)
		}
	}:
		s.host.Nudge()
	case <-s.life.Done():
	}
}

func (s *Set) event(name string, fields object, result any) request {
	fields["type"] = name
	return request{method: "emit", params: fields, result: result, limit: s.Limit}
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
	if p := s.process.Load(); err == nil && p.life.Err() == nil {
		p.send(message{Of: s.id, Method: "notify", Params: params})
		s.unhandled.Store(true)
	}
}

// catchUp returns once the events so far are handled. With errands, it is for the driver.
func (s *Set) catchUp(ctx context.Context, errands <-chan func(context.Context)) {
	if s.unhandled.Swap(false) && s.call(ctx, request{method: "drain", limit: s.Limit, errands: errands}) != nil {
		s.unhandled.Store(ctx.Err() != nil) // a host that stops is reported
	}
}

// Settle returns once the events so far are handled, and what they asked for is done. It is for the driver.
func (s *Set) Settle(ctx context.Context) {
	if s != nil {
		s.catchUp(ctx, s.host.errands)
		s.host.RunErrands(ctx)
	}
}

// Compacting returns a channel that closes when a compaction that an extension has asked for is over, or nil if there is
// none. Such a compaction may not have begun yet, so the session can be idle. [Set.Settle] must follow, for its callbacks.
func (s *Set) Compacting() <-chan struct{} {
	if s == nil {
		return nil
	}
	s.host.mu.Lock()
	p := s.host.process
	s.host.mu.Unlock()
	if p == nil {
		return nil
	}
	for _, call := range p.serving.Range {
		if call := call.(*service); call.method == "compact" {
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

// Input returns what the user has typed as the extensions leave it, unless they have dealt with it. It is for the driver.
func (s *Set) Input(ctx context.Context, text string) (_ string, handled bool, err error) {
	if !s.Listens("input") {
		return text, false, nil
	}
	var outcome struct {
		Text    string `json:"text"`
		Handled bool   `json:"handled"`
	}
	fields := object{"text": text, "source": s.UI.Source}
	if s.session.Load().Running() != nil {
		fields["streamingBehavior"] = "steer"
	}
	err = s.drive(ctx, s.event("input", fields, &outcome))
	return outcome.Text, outcome.Handled, err
}

// Shortcut runs the handler of a key. It is for the driver.
func (s *Set) Shortcut(ctx context.Context, key string) error {
	return s.driveByUser(ctx, request{method: "shortcut", params: object{"name": key}})
}

func (s *Set) driveByUser(ctx context.Context, r request) error {
	defer s.unhandled.Store(true) // a message that it has sent may be passing the handlers of input
	return s.drive(ctx, r)
}

func (s *Set) commands() (commands []pith.Command) {
	for _, c := range s.Registered().Commands {
		command := pith.Command{
			Name:        c.Name,
			Description: c.Description,
			Run: func(ctx context.Context, args string) (pith.CommandResult, error) {
				if err := s.driveByUser(ctx, request{
					method: "command",
					params: object{"name": c.Name, "args": args},
				}); err != nil {
					return pith.CommandResult{}, fmt.Errorf("/%s: %w", c.Name, err)
				}
				return pith.CommandResult{}, nil
			},
		}
		if c.Completes {
			command.Complete = func(ctx context.Context, args string) (values []string) {
				_ = s.call(ctx, request{
					method: "complete",
					params: object{"name": c.Name, "args": args},
					result: &values,
				}) // then there are none
				return values
			}
		}
		commands = append(commands, command)
	}
	return commands
}
