package hooks

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// turn is what the runner knows of the run in progress.
type turn struct {
	// startedAt and batch are about the calls of one reply, and halt ends the run after them.
	startedAt time.Time
	batch     []map[string]any
	halt      error
	// Only the run's own goroutine uses these.
	stops      int
	compacting context.Context
	idle       *time.Timer
}

func toolEvent(name string, call tool.Call, use dialect.Use) event {
	return event{
		name:     name,
		subjects: append([]string{use.Name}, use.Aliases...),
		use:      &use,
		fields:   map[string]any{"tool_name": use.Name, "tool_input": use.Input, "tool_use_id": call.ID},
	}
}

// heed keeps what an outcome means for the model and the run.
func (r *Runner) heed(ctx context.Context, o outcome) {
	r.tell(ctx, false, o.contexts...)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.halt = cmp.Or(r.halt, o.halt)
}

// consult fires an event for each thing that a call does. It is allowed only if all of them are.
func (r *Runner) consult(ctx context.Context, name string, call *tool.Call) permission.Verdict {
	if !r.has(name) {
		return permission.Verdict{}
	}
	uses := r.Policy.Uses(ctx, *call)
	changed := false
	allowed := 0
	var all outcome
	for i, use := range uses {
		e := toolEvent(name, *call, use)
		if name == claude.OnPermissionRequest {
			delete(e.fields, "tool_use_id")
		}
		o := r.fire(ctx, e)
		r.heed(ctx, o)
		if o.blocked() {
			o.verdict.Reason = "the call is refused: " + o.verdict.Reason
			return o.verdict
		}
		all.decide(o.verdict.Kind, o.verdict.Reason)
		if o.verdict.Kind == access.Allow {
			allowed++
		}
		if o.input != nil {
			uses[i].Input = o.input
			changed = true
		}
	}
	if changed {
		arguments, err := r.Policy.Dialect.Arguments(*call, uses)
		if err != nil {
			return permission.Verdict{Kind: access.Deny, Reason: err.Error()}
		}
		call.Arguments = arguments
	}
	if all.verdict.Kind == access.Allow && allowed < len(uses) {
		return permission.Verdict{}
	}
	return all.verdict
}

// Advise implements [permission.Adviser].
func (r *Runner) Advise(ctx context.Context, call *tool.Call) permission.Verdict {
	return r.consult(ctx, claude.OnPreToolUse, call)
}

// Answer implements [permission.Adviser].
func (r *Runner) Answer(ctx context.Context, call *tool.Call) permission.Verdict {
	v := r.consult(ctx, claude.OnPermissionRequest, call)
	if v.Kind == access.Undecided {
		r.notify("permission_prompt", "pith needs your permission to use "+call.Name)
	}
	return v
}

// Exporting returns a sandbox whose commands start with what the hooks of the session's start have exported.
func (r *Runner) Exporting(box sandbox.Sandbox) sandbox.Sandbox {
	var scripts []string
	for _, h := range r.List() {
		if script, ok := r.exports.Load(identity(h)); ok && h.Event == claude.OnSessionStart {
			scripts = append(scripts, script.(string)+"\n")
		}
	}
	if scripts == nil {
		return box
	}
	return prefixed{box, strings.Join(scripts, "")}
}

type prefixed struct {
	sandbox.Sandbox
	prefix string
}

func (p prefixed) Run(ctx context.Context, command sandbox.Command) (int, error) {
	command.Script = p.prefix + command.Script
	return p.Sandbox.Run(ctx, command)
}

func (r *Runner) began() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.startedAt = time.Now()
}

// response is a result in the shape that Claude Code gives it, as far as pith has the parts.
func response(use dialect.Use, result *tool.Result) any {
	text := result.Content.Text()
	switch use.Name {
	case access.Bash:
		return map[string]any{"stdout": text, "stderr": "", "interrupted": false, "isImage": false}
	case access.Write, access.Edit:
		return map[string]any{"filePath": use.Text("file_path"), "success": !result.IsError}
	case access.Read:
		return map[string]any{
			"type": "text",
			"file": map[string]any{
				"filePath": use.Text("file_path"),
				"content":  text,
			},
		}
	}
	return text
}

// replacement reads updatedToolOutput, which has the shape of the response.
func replacement(raw []byte) string {
	var text string
	var shaped struct {
		Stdout *string `json:"stdout"`
		Stderr string  `json:"stderr"`
		File   struct {
			Content *string `json:"content"`
		} `json:"file"`
	}
	_ = jsonio.Unmarshal(raw, &shaped)
	switch { // any other shape is passed on as JSON
	case jsonio.Unmarshal(raw, &text) == nil:
		return text
	case shaped.Stdout != nil:
		return *shaped.Stdout + shaped.Stderr
	case shaped.File.Content != nil:
		return *shaped.File.Content
	}
	return string(raw)
}

func (r *Runner) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	if !r.has(claude.OnPostToolUse, claude.OnPostToolUseFailure, claude.OnPostToolBatch) {
		return nil
	}
	uses := r.Policy.Uses(context.WithoutCancel(ctx), call)
	if call.Name == "edit" {
		uses = uses[:1] // a formatter need run only once
	}
	for _, use := range uses {
		e := toolEvent(claude.OnPostToolUse, call, use)
		r.mu.Lock()
		e.fields["tool_response"], e.fields["duration_ms"] = response(use, result), time.Since(r.startedAt).Milliseconds()
		r.batch = append(r.batch, maps.Clone(e.fields))
		r.mu.Unlock()
		if result.IsError {
			delete(e.fields, "tool_response")
			e.name, e.fields["error"], e.fields["is_interrupt"] = claude.OnPostToolUseFailure, result.Content.Text(), ctx.Err() != nil
		}
		if ctx.Err() != nil && result.IsError {
			r.main.background.Go(func() { r.fire(r.main.life, e) })
			continue
		}
		o := r.fire(ctx, e)
		if ctx.Err() != nil && r.has(claude.OnPostToolUse) {
			return errors.New("the run was aborted before its hooks had seen it")
		}
		if o.blocked() {
			o.contexts = append(o.contexts, "The call has run, but "+o.verdict.Reason)
		}
		r.heed(ctx, o)
		if o.output != nil {
			result.Content = llm.Content{llm.Text(replacement(o.output))}
		}
	}
	return nil
}

func (r *Runner) afterCalls(ctx context.Context, _ []*llm.Message) error {
	r.mu.Lock()
	calls := slices.Clip(r.batch)
	halt := r.halt
	r.batch = nil
	r.halt = nil
	r.mu.Unlock()
	if ctx.Err() != nil || halt != nil || len(calls) == 0 {
		return halt
	}
	o := r.fire(ctx, event{name: claude.OnPostToolBatch, fields: map[string]any{"tool_calls": calls}})
	r.tell(ctx, false, o.contexts...)
	if o.blocked() {
		return cmp.Or(o.halt, errors.New("the run is stopped: "+o.verdict.Reason))
	}
	return nil
}
