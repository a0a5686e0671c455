package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/foreign"
	"github.com/pith/pith/tool"
)

// A draft is the long text of a call that failed; see [tool.Tool.Draft]. The history has that
// call, so a draft needs no storage of its own and outlasts a restart.
const draftPrefix = "pith://draft/"

func draftName(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%x", draftPrefix, digest[:4])
}

// useDraft replaces the name of a draft in a call by its text, so that guards and front ends see
// what would be written. It also keeps the name under which the call's own text can be found later.
func useDraft(ctx context.Context, a *admission) error {
	var arguments jsonio.Object
	var text string
	isObject := jsonio.Unmarshal(a.call.Arguments, &arguments) == nil
	hasText := isObject && jsonio.Unmarshal(arguments.Get(a.tool.Draft), &text) == nil
	if !hasText {
		return nil // The check of the arguments will say what is wrong.
	}
	name := strings.TrimSpace(text)
	isName := strings.HasPrefix(name, draftPrefix) && !strings.Contains(name, "\n")
	if !isName {
		if own := draftName(text); len(text) > len(own) {
			a.draft = own
		}
		return nil
	}
	value := findDraft(ctx, a.tool, name)
	if value == nil {
		return fmt.Errorf("there is no draft %s in this conversation; give the text itself as %s", name, a.tool.Draft)
	}
	arguments.Set(a.tool.Draft, value)
	a.call.Arguments = jsonio.MustMarshal(arguments)
	a.shown.Arguments = a.call.Arguments
	a.draft = name
	return nil
}

// findDraft returns the JSON of the text with that name among the arguments of a tool's earlier calls, or nil.
func findDraft(ctx context.Context, t tool.Tool, name string) []byte {
	view, ok := callctx.ConversationFrom(ctx)
	if !ok {
		return nil
	}
	for _, m := range slices.Backward(view.Messages()) {
		for _, call := range m.Content.ToolCalls() {
			meant, _ := foreign.Translate(call.Name, call.Arguments)
			if call.Name != t.Name && meant != t.Name {
				continue
			}
			given := call.Arguments
			if t.Repair != nil {
				// A draft is named after the repaired text, which the model may have given as an object.
				given = t.Repair(given)
			}
			var arguments jsonio.Object
			if jsonio.Unmarshal(given, &arguments) != nil {
				continue
			}
			for _, member := range arguments {
				var text string
				if jsonio.Unmarshal(member.Value, &text) == nil && draftName(text) == name {
					return member.Value
				}
			}
		}
	}
	return nil
}

// draftHint tells the model how to use the text of its failed call again.
func draftHint(a admission) string {
	return fmt.Sprintf("Your text is kept. To use it without repeating it, give %q as %s.", a.draft, a.tool.Draft)
}
