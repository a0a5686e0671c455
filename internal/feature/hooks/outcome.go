package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/output"
)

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

// decide adds one hook's decision. The strictest counts, with the reasons of all the hooks that share it.
func (o *outcome) decide(kind access.Kind, reason string) {
	if kind > o.verdict.Kind {
		o.verdict = permission.Verdict{Kind: kind, Reason: reason}
	} else if kind == o.verdict.Kind && reason != o.verdict.Reason {
		o.verdict.Reason += "\n" + reason
	}
}

// reportAsync passes on what a hook has said in the background.
func (r *Runner) reportAsync(h claude.Hook, a answer) {
	if r.lifetime.Err() != nil {
		return
	}
	r.tellUser(h, a)
	if h.Rewake && a.Decision == "block" {
		r.tellModel(r.lifetime, true, cmp.Or(a.Reason, describe(h)+" has failed"))
	}
	r.tellModel(r.lifetime, false, a.Specific.Context)
}

// tellUser tells the user of a hook's message, and of its failure.
func (r *Runner) tellUser(h claude.Hook, a answer) {
	if a.SystemMessage != "" {
		r.main.session.Notify(output.Prefix(a.SystemMessage, maxText))
	}
	if err := cmp.Or(a.parseErr, a.runErr, a.warning); err != nil {
		r.main.session.Notify(fmt.Sprintf("%s has failed: %v", describeAtStart(h), err))
	}
}

// blockIfUnclear turns the answer of a guarding hook into a block, if that hook has given no clear answer.
func (r *Runner) blockIfUnclear(ctx context.Context, h claude.Hook, a answer) answer {
	guardingEvents := []string{claude.OnPreToolUse, claude.OnPromptSubmit, claude.OnPromptExpansion}
	if !slices.Contains(guardingEvents, h.Event) {
		return a
	}
	if a.parseErr != nil {
		return answer{Decision: "block", Reason: a.parseErr.Error()}
	}
	if a.runErr != nil && a.Decision != "block" && !r.askToSkip(ctx, h, a.runErr) {
		return answer{Decision: "block", Reason: "it could not run: " + a.runErr.Error()}
	}
	return a
}

// mergeAnswer adds one hook's answer to the outcome of its event.
func (r *Runner) mergeAnswer(ctx context.Context, h claude.Hook, a answer, o *outcome) {
	r.tellUser(h, a)
	a = r.blockIfUnclear(ctx, h, a)
	specific := a.Specific
	request := a.Specific.Decision
	if a.stops() {
		o.halt = errors.New(strings.TrimSuffix(describe(h)+" has stopped the run: "+cmp.Or(a.StopReason, request.Message), ": "))
		o.decide(access.Deny, o.halt.Error())
	}
	reason := r.truncate(ctx, cmp.Or(specific.Reason, request.Message, a.Reason, "it gave no reason"))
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

// askToSkip asks whether to go on without a guard that could not run.
func (r *Runner) askToSkip(ctx context.Context, h claude.Hook, cause error) bool {
	const once, always = "Go on without it", "Go on without it for this session"
	q := pith.Question{
		Title: "A hook could not run",
		Body:  fmt.Sprintf("%s, from %s: %v", describeAtStart(h), h.Source, cause),
	}
	q.Offer(pith.ChoiceRefuse, "Stop here")
	q.Offer(pith.ChoiceAllow, once)
	q.Offer(pith.ChoiceAllowAlways, always)
	answer, _ := r.session.Ask(ctx, q) // A question that gets no answer counts as refused.
	if answer == always {
		r.skipped.Store(identity(h), true)
	}
	return answer == once || answer == always
}

// truncate shortens a text to [maxText], and saves the whole of it in a file.
func (r *Runner) truncate(ctx context.Context, text string) string {
	return output.Ends(ctx, r.session.Sandbox(), text, maxText)
}

// tellModel gives the model the texts that are not empty.
func (r *Runner) tellModel(ctx context.Context, wake bool, texts ...string) {
	for _, text := range texts {
		if text != "" {
			r.session.Tell(pith.Note{
				Kind:  "hook",
				Text:  "<hook>\n" + r.truncate(ctx, text) + "\n</hook>",
				Shown: wake,
				Wake:  wake,
			})
		}
	}
}
