package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/llm"
)

const (
	// maxStops is how often in a row hooks can keep a run going.
	maxStops = 8
	// idleTime is how long after a run the user counts as away.
	idleTime = time.Minute
)

// attach connects the runner to a session, and returns the hooks that fire its events.
// The events before a call also need the runner as the adviser of the permissions.
func (r *Runner) attach(session *pith.Session) pith.Hooks {
	r.session = session
	r.lifetime, r.cancel = context.WithCancel(context.Background())
	r.idleTimer = time.AfterFunc(idleTime, func() { r.notify("idle_prompt", "pith is waiting for your input") })
	r.idleTimer.Stop()
	return pith.Hooks{
		BeforePrompt:  r.beforePrompt,
		AfterTool:     r.afterTool,
		AfterCalls:    r.afterCalls,
		BeforeStop:    r.beforeStop,
		BeforeCompact: r.beforeCompact,
		OnEvent:       r.observe,
		Close:         r.close,
	}
}

// close ends the hooks in the background, and then fires SessionEnd.
func (r *Runner) close() error {
	r.idleTimer.Stop()
	r.cancel()
	r.background.Wait()
	if r.endReason != "" {
		r.fire(context.Background(), event{
			name:     claude.OnSessionEnd,
			subjects: []string{r.endReason},
			fields:   map[string]any{"reason": r.endReason},
		})
	}
	return nil
}

// Start fires SessionStart and InstructionsLoaded in the background. The first prompt waits for them.
func (r *Runner) Start(source string, instructions []string) {
	if !r.has(claude.OnSessionStart, claude.OnInstructionsLoaded) {
		return
	}
	r.started = make(chan struct{})
	r.background.Go(func() {
		defer close(r.started)
		r.fireSessionStart(r.lifetime, source)
		for _, path := range instructions {
			r.Loaded(r.lifetime, "session_start", path)
		}
	})
}

// takeOver takes over the state of the runner that the same conversation had before a reload.
func (r *Runner) takeOver(old *Runner) { r.sharedState = old.sharedState }

// End has SessionEnd fired when the session closes.
func (r *Runner) End(reason string) { r.endReason = reason }

func (r *Runner) fireSessionStart(ctx context.Context, source string) {
	o := r.fire(ctx, event{
		name:     claude.OnSessionStart,
		subjects: []string{source},
		fields:   map[string]any{"source": source, "model": r.session.Model().ID},
	})
	r.tellModel(ctx, false, o.contexts...)
}

// Loaded fires InstructionsLoaded.
func (r *Runner) Loaded(ctx context.Context, reason, path string) {
	r.fire(ctx, event{
		name:     claude.OnInstructionsLoaded,
		subjects: []string{reason},
		fields:   map[string]any{"load_reason": reason, "file_path": path},
	})
}

// Expanding fires UserPromptExpansion. It returns the texts to add to the command's prompt, or an error if a hook has
// stopped the command.
func (r *Runner) Expanding(ctx context.Context, name, args string) (contexts []string, err error) {
	o := r.fire(ctx, event{
		name:     claude.OnPromptExpansion,
		subjects: []string{name},
		fields:   map[string]any{"command_name": name, "command_args": args},
	})
	if o.blocked() {
		return nil, cmp.Or(o.halt, errors.New(o.verdict.Reason))
	}
	return o.contexts, nil
}

// notify fires Notification, and waits for nothing.
func (r *Runner) notify(kind, message string) {
	if r.has(claude.OnNotification) && r.main.lifetime.Err() == nil {
		r.main.background.Go(func() {
			r.fire(r.main.lifetime, event{
				name:     claude.OnNotification,
				subjects: []string{kind},
				fields:   map[string]any{"notification_type": kind, "message": message},
			})
		})
	}
}

func (r *Runner) beforePrompt(ctx context.Context, prompt *llm.Message) error {
	if r.started != nil {
		select {
		case <-r.started:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r.blockedStops = 0
	if r.agent.id != "" {
		o := r.fire(ctx, event{name: claude.OnSubagentStart, subjects: []string{r.agent.kind}})
		r.tellModel(ctx, false, o.contexts...)
		return nil
	}
	o := r.fire(ctx, event{name: claude.OnPromptSubmit, fields: map[string]any{"prompt": prompt.Content.Text()}})
	if o.blocked() {
		return fmt.Errorf("the prompt is not sent: %w", cmp.Or(o.halt, errors.New(o.verdict.Reason)))
	}
	r.tellModel(ctx, false, o.contexts...)
	return nil
}

func (r *Runner) beforeStop(ctx context.Context, reply *llm.Message) error {
	e := event{
		name: claude.OnStop,
		fields: map[string]any{
			"stop_hook_active":       r.blockedStops > 0,
			"last_assistant_message": reply.Content.Text(),
		},
	}
	if r.agent.id != "" {
		e.name = claude.OnSubagentStop
		e.subjects = []string{r.agent.kind}
		e.fields["agent_transcript_path"] = r.Transcript
	}
	switch o := r.fire(ctx, e); {
	case o.halt != nil:
		r.main.session.Notify(o.halt.Error())
	case o.blocked() && r.blockedStops == maxStops:
		r.main.session.Notify(fmt.Sprintf("The run ends although hooks have kept it going %d times, and %s", maxStops, o.verdict.Reason))
	case o.blocked():
		r.blockedStops++
		r.tellModel(ctx, true, "Do not stop yet: "+o.verdict.Reason)
		r.tellModel(ctx, false, o.contexts...)
	}
	return nil
}

func triggerOf(reason string) string {
	if reason == "manual" {
		return reason
	}
	return "auto"
}

func (r *Runner) beforeCompact(ctx context.Context, plan *pith.CompactionPlan) error {
	trigger := triggerOf(plan.Reason)
	r.compactionCtx = ctx
	o := r.fire(ctx, event{
		name:     claude.OnPreCompact,
		subjects: []string{trigger},
		fields: map[string]any{
			"trigger":             trigger,
			"custom_instructions": plan.Focus,
		},
	})
	if o.blocked() {
		return fmt.Errorf("the compaction is cancelled: %w", cmp.Or(o.halt, errors.New(o.verdict.Reason)))
	}
	return nil
}

func (r *Runner) observe(e llm.Event) {
	switch {
	case e.Type == llm.ToolStart:
		r.noteToolStart()
	case e.Type == llm.CompactionEnd && e.Compaction != nil:
		trigger := triggerOf(e.Text)
		r.fire(r.compactionCtx, event{
			name:     claude.OnPostCompact,
			subjects: []string{trigger},
			fields: map[string]any{
				"trigger":         trigger,
				"compact_summary": e.Compaction.Summary,
			},
		})
		if r.agent.id == "" {
			r.fireSessionStart(r.compactionCtx, "compact")
		}
	case e.Type == llm.AgentStart:
		r.idleTimer.Stop()
	case e.Type == llm.AgentSettled && r.agent.id == "" && r.has(claude.OnNotification):
		r.idleTimer.Reset(idleTime)
	}
}
