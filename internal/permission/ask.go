package permission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

// ask puts a call to the user, and returns nil for a yes.
func (g gate) ask(ctx context.Context, call tool.Call, v Verdict, shown preview) error {
	const allow, explain = "Allow", "Refuse, and say why"
	always := g.alwaysChoice(v.suggested)
	q := pith.Question{
		Title:  "Allow this call to " + call.Name + "?",
		Body:   "Asked because " + v.Reason + ".",
		CallID: call.ID,
	}
	for _, diff := range shown.Diffs {
		q.Diffs = append(q.Diffs, pith.FileDiff(diff))
	}
	if shown.renewed {
		q.Body = "Asked again, because the file has changed meanwhile."
	}
	if !shown.Complete {
		q.Body = plain.Visible(g.describe(call)) + "\n\n" + q.Body
	}
	if g.agent.Owner != "" {
		q.Title = "Allow " + g.agent.Owner + " this call to " + call.Name + "?"
	}
	q.Offer(pith.ChoiceAllow, allow)
	if len(v.suggested) > 0 {
		q.Offer(pith.ChoiceAllowAlways, always)
	}
	q.Offer(pith.ChoiceRefuse, "Refuse")
	q.Offer(pith.ChoiceRefuseWithReason, explain)
	answer, err := g.session.Ask(ctx, q)
	switch {
	case errors.Is(err, pith.ErrUnattended):
		g.session.Notify(fmt.Sprintf("A call to %s is refused: %s, and nobody can be asked.", call.Name, v.Reason))
		return refusal(v.Reason + ", and nobody can be asked")
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, pith.ErrDismissed):
		return agent.ErrDismissed
	case answer == always:
		g.remember(v.suggested)
		return nil
	case answer == allow:
		return nil
	case answer == explain:
		why, _ := g.session.Ask(ctx, pith.Question{Title: "What should it do instead?"}) // Without a reason, it is a plain refusal.
		if why != "" {
			return errors.New("the user refused the call, and says: " + why)
		}
	}
	return errors.New("the user refused the call; do not try it in another way")
}

// alwaysChoice returns the label of the choice that adds these rules.
func (g gate) alwaysChoice(rules []string) string {
	scope := "project"
	if g.Remember == nil {
		scope = "session"
	}
	return "Always allow " + strings.Join(rules, ", ") + " in this " + scope
}

// remember puts allow rules in force, and has them stored.
func (g gate) remember(texts []string) {
	if g.Remember != nil {
		if err := g.Remember(texts...); err != nil {
			g.session.Notify("Your answer holds for this session only: " + err.Error())
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, text := range texts {
		if r, err := access.ParseRule(text, access.Allow, g.Dialect.Names()); err == nil {
			r.Source = "your answers"
			g.Allow = append(slices.Clip(g.Allow), r)
		}
	}
}

// describe shows what a call would do as its arguments say, but for the end of a file's long content.
func (g gate) describe(call tool.Call) string {
	var args struct {
		Command string  `json:"command"`
		Path    string  `json:"path"`
		Content *string `json:"content"`
		Edits   []struct {
			Old string `json:"oldText"`
			New string `json:"newText"`
			All bool   `json:"replaceAll"`
		} `json:"edits"`
	}
	_ = jsonio.Unmarshal(call.Arguments, &args) // The arguments of any other tool are shown as they are.
	// A program's own tool may have a built-in's name or its alias, with other parameters.
	alias := g.Dialect.NameOf(call)
	switch {
	case call.Name == "bash" && alias == access.Bash && args.Command != "":
		return args.Command
	case call.Name == "write" && alias == access.Write && args.Content != nil:
		return args.Path + markLines("+ ", *args.Content)
	case call.Name == "edit" && alias == access.Edit && len(args.Edits) > 0:
		var text strings.Builder
		text.WriteString(args.Path)
		for _, edit := range args.Edits {
			if edit.All {
				text.WriteString("\nEverywhere in the file:")
			}
			text.WriteString(markLines("- ", edit.Old))
			text.WriteString(markLines("+ ", edit.New))
		}
		return text.String()
	}
	return string(call.Arguments)
}

// markLines puts a line break and a sign before each line of a text, which it cuts if it is long.
func markLines(sign, text string) string {
	const maxShown = 4000
	if len(text) > maxShown {
		text = fmt.Sprintf("%s\n… and %s more", output.Prefix(text, maxShown), output.Size(int64(len(text)-maxShown)))
	}
	return "\n" + sign + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+sign)
}
