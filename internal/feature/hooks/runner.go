package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/output"
)

// maxText is the most of a hook's words that reaches the model; the rest is in a file.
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
	*lasting
	session *pith.Session
	// main is the runner of the user's session, which this may be; agent is set if it is not.
	main  *Runner
	agent struct{ id, kind string }
	// life ends when the session closes, which waits for background.
	life       context.Context
	background sync.WaitGroup
	// started closes once the hooks of the session's start have run.
	started chan struct{}
	// reason is why the session will have ended.
	reason string

	mu sync.Mutex
	turn
}

// lasting is what outlasts a reload, and is shared with subagents.
type lasting struct {
	// exports is a script for the start of each command.
	exports sync.Map
	// waived holds the hooks that the user has chosen to do without.
	waived sync.Map
}

// New returns the runner of a session.
func New(opts Options) *Runner {
	r := &Runner{Options: opts, lasting: new(lasting)}
	r.main = r
	return r
}

// Child returns the runner of a subagent: these hooks, and the agent's own.
func (r *Runner) Child(id, kind, transcript string, own []claude.Hook, policy *permission.Policy) *Runner {
	child := &Runner{Options: r.Options, lasting: r.lasting, main: r.main}
	child.agent.id, child.agent.kind, child.Transcript, child.Policy, child.Hooks = id, kind, transcript, policy, r.List()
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
		if !slices.ContainsFunc(r.Hooks, func(other claude.Hook) bool { return repeats(h, other) }) {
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

// outcome is what all the hooks of an event have said.
type outcome struct {
	// halt ends the run.
	halt error
	// verdict denies if any hook has blocked.
	verdict  permission.Verdict
	contexts []string
	input    jsonio.Object
	output   json.RawMessage
}

func (o *outcome) blocked() bool { return o.verdict.Kind == access.Deny }

func (o *outcome) decide(kind access.Kind, reason string) {
	if kind > o.verdict.Kind {
		o.verdict = permission.Verdict{Kind: kind, Reason: reason}
	} else if kind == o.verdict.Kind && reason != o.verdict.Reason {
		o.verdict.Reason += "\n" + reason
	}
}

func (r *Runner) chosen(ctx context.Context, e event) (hooks []claude.Hook) {
	seen := map[string]bool{}
	for _, h := range r.List() {
		if r.Disabled || h.Event != e.name || seen[identity(h)] || !h.Matches(e.subjects) {
			continue
		}
		_, waived := r.waived.Load(identity(h))
		if !waived && (h.If == nil || e.use != nil && r.Policy.Matches(ctx, r.session.Sandbox(), *h.If, *e.use)) {
			seen[identity(h)] = true
			hooks = append(hooks, h)
		}
	}
	return hooks
}

func (r *Runner) payload(e event) []byte {
	fields := map[string]any{
		"session_id":      r.main.session.ID(),
		"transcript_path": r.main.Transcript,
		"cwd":             r.session.Sandbox().Dir(),
		"hook_event_name": e.name,
		"permission_mode": r.Policy.Mode(),
	}
	if r.agent.id != "" {
		fields["agent_id"], fields["agent_type"] = r.agent.id, r.agent.kind
	}
	maps.Copy(fields, e.fields)
	return append(jsonio.MustMarshal(fields), '\n')
}

// fire runs an event's hooks side by side, and waits for those that can decide.
func (r *Runner) fire(ctx context.Context, e event) (o outcome) {
	hooks := r.chosen(ctx, e)
	if len(hooks) == 0 {
		return o
	}
	payload := r.payload(e)
	answers := make([]answer, len(hooks))
	var running sync.WaitGroup
	for i, h := range hooks {
		if h.Once {
			r.waived.Store(identity(h), true)
		}
		if h.Async && e.name != claude.OnSessionEnd {
			r.main.background.Go(func() { r.main.report(h, r.invoke(r.main.life, h, payload)) })
		} else {
			running.Go(func() { answers[i] = r.invoke(ctx, h, payload) })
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
		r.take(ctx, h, answers[i], &o)
	}
	return o
}

// report passes on what a hook has said in the background.
func (r *Runner) report(h claude.Hook, a answer) {
	if r.life.Err() != nil {
		return
	}
	r.mention(h, a)
	if h.Rewake && a.Decision == "block" {
		r.tell(r.life, true, cmp.Or(a.Reason, describe(h)+" has failed"))
	}
	r.tell(r.life, false, a.Specific.Context)
}

// mention tells the user of a hook's message, and of its failure.
func (r *Runner) mention(h claude.Hook, a answer) {
	if a.SystemMessage != "" {
		r.main.session.Notify(output.Prefix(a.SystemMessage, maxText))
	}
	if err := cmp.Or(a.garbled, a.absent, a.failure); err != nil {
		r.main.session.Notify(fmt.Sprintf("T%s has failed: %v", describe(h)[1:], err))
	}
}

func (r *Runner) take(ctx context.Context, h claude.Hook, a answer, o *outcome) {
	r.mention(h, a)
	guards := h.Event == claude.OnPreToolUse || h.Event == claude.OnPromptSubmit || h.Event == claude.OnPromptExpansion
	switch {
	case guards && a.garbled != nil:
		a = answer{Decision: "block", Reason: a.garbled.Error()}
	case guards && a.absent != nil && a.Decision != "block" && !r.waive(ctx, h, a.absent):
		a = answer{Decision: "block", Reason: "it could not run: " + a.absent.Error()}
	}
	specific := a.Specific
	request := a.Specific.Decision
	if a.stops() {
		o.halt = errors.New(strings.TrimSuffix(describe(h)+" has stopped the run: "+cmp.Or(a.StopReason, request.Message), ": "))
		o.decide(access.Deny, o.halt.Error())
	}
	reason := r.clip(ctx, cmp.Or(specific.Reason, request.Message, a.Reason, "it gave no reason"))
	switch decision := cmp.Or(specific.Permission, request.Behavior, a.Decision); {
	case a.Decision == "block", decision == "deny":
		o.decide(access.Deny, describe(h)+" objects: "+reason)
	case decision == "ask", decision == "defer":
		o.decide(access.Ask, describe(h)+" asks for that: "+reason)
	case decision == "allow", decision == "approve":
		o.decide(access.Allow, "")
	}
	if h.Event != claude.OnSessionStart && h.Event != claude.OnPromptSubmit && h.Event != claude.OnPromptExpansion {
		a.plain = ""
	}
	o.contexts = append(o.contexts, specific.Context, a.plain)
	for _, input := range []jsonio.Object{specific.Input, request.Input} {
		if len(input) > 0 {
			o.input = input
		}
	}
	if specific.Output != nil {
		o.output = specific.Output
	}
	if a.exports != "" {
		r.exports.Store(identity(h), a.exports)
	}
}

// waive asks whether to go on without a guard that could not run.
func (r *Runner) waive(ctx context.Context, h claude.Hook, cause error) bool {
	const once, always = "Go on without it", "Go on without it for this session"
	q := pith.Question{
		Title: "A hook could not run",
		Body:  fmt.Sprintf("T%s, from %s: %v", describe(h)[1:], h.Source, cause),
	}
	q.Offer(pith.ChoiceRefuse, "Stop here")
	q.Offer(pith.ChoiceAllow, once)
	q.Offer(pith.ChoiceAllowAlways, always)
	answer, _ := r.session.Ask(ctx, q) // no answer is a no
	if answer == always {
		r.waived.Store(identity(h), true)
	}
	return answer == once || answer == always
}

func (r *Runner) clip(ctx context.Context, text string) string {
	return output.Ends(ctx, r.session.Sandbox(), text, maxText)
}

// tell gives the model the texts that are not empty.
func (r *Runner) tell(ctx context.Context, wake bool, texts ...string) {
	for _, text := range texts {
		if text != "" {
			r.session.Tell(pith.Note{
				Kind:  "hook",
				Text:  "<hook>\n" + r.clip(ctx, text) + "\n</hook>",
				Shown: wake,
				Wake:  wake,
			})
		}
	}
}
