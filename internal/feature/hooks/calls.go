package hooks

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// runState is what the runner knows of the run in progress.
type runState struct {
	// toolStarted is when the latest call started.
	toolStarted time.Time
	// batch has the calls of the current reply, for PostToolBatch.
	batch []map[string]any
	// halt, if set, ends the run after the calls of the current reply.
	halt error

	// Only the run's own goroutine uses the fields below.

	// blockedStops counts how often in a row Stop hooks have kept the run going.
	blockedStops int
	// compactionCtx is the context of the latest compaction, for the hooks that follow it.
	compactionCtx context.Context
	idleTimer     *time.Timer
}

func toolEvent(name string, call tool.Call, use dialect.Use) event {
	return event{
		name:     name,
		subjects: use.AllNames(),
		use:      &use,
		fields:   map[string]any{"tool_name": use.Name, "tool_input": use.Input, "tool_use_id": call.ID},
	}
}

// applyOutcome gives the model an outcome's context, and remembers whether the run must end.
func (r *Runner) applyOutcome(ctx context.Context, o outcome) {
	r.tellModel(ctx, false, o.contexts...)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.halt = cmp.Or(r.halt, o.halt)
}

// judgeCall fires an event for each thing that a call does, such as each edit of a batch. The call is allowed only if
// all of them are.
func (r *Runner) judgeCall(ctx context.Context, name string, call *tool.Call) permission.Verdict {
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
		r.applyOutcome(ctx, o)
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
	return r.judgeCall(ctx, claude.OnPreToolUse, call)
}

// Answer implements [permission.Adviser].
func (r *Runner) Answer(ctx context.Context, call *tool.Call) permission.Verdict {
	v := r.judgeCall(ctx, claude.OnPermissionRequest, call)
	if v.Kind == access.Undecided {
		r.notify("permission_prompt", "pith needs your permission to use "+call.Name)
	}
	return v
}

func (r *Runner) noteToolStart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.toolStarted = time.Now()
}

// toolResponse returns a result in the shape that Claude Code gives it, as far as pith has the parts.
func toolResponse(use dialect.Use, result *tool.Result) any {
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

// parseUpdatedOutput returns the text of updatedToolOutput, which has the shape of [toolResponse].
// Any other shape is passed on as JSON.
func parseUpdatedOutput(raw []byte) string {
	var text string
	if jsonio.Unmarshal(raw, &text) == nil {
		return text
	}
	var shaped struct {
		Stdout *string `json:"stdout"`
		Stderr string  `json:"stderr"`
		File   struct {
			Content *string `json:"content"`
		} `json:"file"`
	}
	_ = jsonio.Unmarshal(raw, &shaped)
	switch {
	case shaped.Stdout != nil:
		return *shaped.Stdout + shaped.Stderr
	case shaped.File.Content != nil:
		return *shaped.File.Content
	}
	return string(raw)
}

// resultEvent returns PostToolUse, or PostToolUseFailure for an error. It also adds the call to the batch.
func (r *Runner) resultEvent(ctx context.Context, call tool.Call, use dialect.Use, result *tool.Result) event {
	e := toolEvent(claude.OnPostToolUse, call, use)
	e.fields["tool_response"] = toolResponse(use, result)
	r.mu.Lock()
	e.fields["duration_ms"] = time.Since(r.toolStarted).Milliseconds()
	r.batch = append(r.batch, maps.Clone(e.fields))
	r.mu.Unlock()
	if result.IsError {
		e.name = claude.OnPostToolUseFailure
		delete(e.fields, "tool_response")
		e.fields["error"] = result.Content.Text()
		e.fields["is_interrupt"] = ctx.Err() != nil
	}
	return e
}

func (r *Runner) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	if !r.has(claude.OnPostToolUse, claude.OnPostToolUseFailure, claude.OnPostToolBatch) {
		return nil
	}
	uses := r.Policy.Uses(context.WithoutCancel(ctx), call)
	if call.Name == "edit" {
		uses = uses[:1] // A formatter need run only once for all the edits of a file.
	}
	for _, use := range uses {
		e := r.resultEvent(ctx, call, use, result)
		if ctx.Err() != nil && result.IsError {
			r.main.background.Go(func() { r.fire(r.main.lifetime, e) })
			continue
		}
		o := r.fire(ctx, e)
		if ctx.Err() != nil && r.has(claude.OnPostToolUse) {
			return errors.New("the run was aborted before its hooks had seen it")
		}
		if o.blocked() {
			o.contexts = append(o.contexts, "The call has run, but "+o.verdict.Reason)
		}
		r.applyOutcome(ctx, o)
		if o.output != nil {
			result.Content = llm.Content{llm.Text(parseUpdatedOutput(o.output))}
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
	r.tellModel(ctx, false, o.contexts...)
	if o.blocked() {
		return cmp.Or(o.halt, errors.New("the run is stopped: "+o.verdict.Reason))
	}
	return nil
}
