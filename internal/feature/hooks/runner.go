package hooks

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/callctx"
)

// maxText is how many bytes of a hook's text reach the model. The rest is saved in a file.
const maxText = 10_000

// Options are what hooks run with.
type Options struct {
	Hooks []claude.Hook
	// Disabled also stops the hooks that skills and agents bring.
	Disabled bool
	Launcher *Launcher
	HTTP     *http.Client
	// AskModel answers a prompt hook, with the named model or else the session's.
	AskModel func(ctx context.Context, model, system, question string) (string, error)
	Policy   *permission.Policy
	// Transcript is the session's file, or "".
	Transcript string
}

// Runner fires the hooks of one agent.
type Runner struct {
	Options
	*sharedState
	session *pith.Session
	// main is the runner of the user's session. It may be this runner itself.
	main *Runner
	// agent names the subagent that the runner is for. It is zero for the user's session.
	agent struct{ id, kind string }
	// lifetime ends when the session closes. Closing then waits for the hooks in the background.
	lifetime   context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	// started closes once the hooks of the session's start have run.
	started chan struct{}
	// endReason is what SessionEnd is told. If it is "", that event does not fire.
	endReason string

	mu sync.Mutex
	runState
}

// sharedState is the part of a runner that outlasts a reload, and that subagents share.
type sharedState struct {
	// exports holds what each hook has exported, by its [identity]. These scripts run before each command.
	exports sync.Map
	// skipped holds the hooks that the user has chosen to do without.
	skipped sync.Map
}

// New returns the runner of a session.
func New(opts Options) *Runner {
	r := &Runner{Options: opts, sharedState: new(sharedState)}
	r.main = r
	return r
}

// Child returns the runner of a subagent: these hooks, and the agent's own.
func (r *Runner) Child(id, kind, transcript string, own []claude.Hook, policy *permission.Policy) *Runner {
	child := &Runner{Options: r.Options, sharedState: r.sharedState, main: r.main}
	child.agent.id = id
	child.agent.kind = kind
	child.Transcript = transcript
	child.Policy = policy
	child.Hooks = r.List()
	for _, h := range own {
		if h.Event == claude.OnStop {
			h.Event = claude.OnSubagentStop
			h.Matcher = ""
		}
		child.Hooks = append(child.Hooks, h)
	}
	return child
}

// List returns the hooks in force.
func (r *Runner) List() []claude.Hook {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.Hooks)
}

// Add puts a skill's hooks in force for the rest of the session.
func (r *Runner) Add(hooks []claude.Hook) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, h := range hooks {
		if !slices.ContainsFunc(r.Hooks, func(other claude.Hook) bool { return isDuplicate(h, other) }) {
			r.Hooks = append(slices.Clip(r.Hooks), h)
		}
	}
}

func (r *Runner) has(events ...string) bool {
	return !r.Disabled && slices.ContainsFunc(r.List(), func(h claude.Hook) bool { return slices.Contains(events, h.Event) })
}

// event is something that hooks are told of.
type event struct {
	name string
	// subjects are what a matcher is tried on.
	subjects []string
	fields   map[string]any
	// use is set for a tool's event.
	use *dialect.Use
}

// matchingHooks returns the hooks to run for an event, each once.
func (r *Runner) matchingHooks(ctx context.Context, e event) []claude.Hook {
	if r.Disabled {
		return nil
	}
	var hooks []claude.Hook
	seen := map[string]bool{}
	for _, h := range r.List() {
		if h.Event != e.name || seen[identity(h)] || !h.Matches(e.subjects) {
			continue
		}
		_, skipped := r.skipped.Load(identity(h))
		if !skipped && r.meetsCondition(ctx, h, e) {
			seen[identity(h)] = true
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// meetsCondition reports whether an event meets a hook's "if", or the hook has none.
func (r *Runner) meetsCondition(ctx context.Context, h claude.Hook, e event) bool {
	if h.If == nil {
		return true
	}
	return e.use != nil && r.Policy.Matches(ctx, r.session.Sandbox(), *h.If, *e.use)
}

// payload returns the JSON that an event's hooks get as their input.
func (r *Runner) payload(e event) []byte {
	fields := map[string]any{
		"session_id":      r.main.session.ID(),
		"transcript_path": r.main.Transcript,
		"cwd":             r.session.Sandbox().Dir(),
		"hook_event_name": e.name,
		"permission_mode": r.Policy.Mode(),
	}
	if r.agent.id != "" {
		fields["agent_id"] = r.agent.id
		fields["agent_type"] = r.agent.kind
	}
	maps.Copy(fields, e.fields)
	return append(jsonio.MustMarshal(fields), '\n')
}

// fire runs an event's hooks side by side, and waits for those that can decide.
func (r *Runner) fire(ctx context.Context, e event) (o outcome) {
	hooks := r.matchingHooks(ctx, e)
	if len(hooks) == 0 {
		return o
	}
	payload := r.payload(e)
	answers := make([]answer, len(hooks))
	var running sync.WaitGroup
	for i, h := range hooks {
		if h.Once {
			r.skipped.Store(identity(h), true)
		}
		if h.Async && e.name != claude.OnSessionEnd {
			r.main.background.Go(func() { r.main.reportAsync(h, r.invoke(r.main.lifetime, h, payload)) })
		} else {
			running.Go(func() {
				defer callctx.Wait(ctx, "Running a "+e.name+" hook")()
				answers[i] = r.invoke(ctx, h, payload)
			})
		}
	}
	running.Wait()
	for i, h := range hooks {
		if ctx.Err() != nil {
			return outcome{
				verdict: permission.Verdict{
					Kind:   access.Deny,
					Reason: "The run was aborted.",
				},
				halt: ctx.Err(),
			}
		}
		r.mergeAnswer(ctx, h, answers[i], &o)
	}
	return o
}
