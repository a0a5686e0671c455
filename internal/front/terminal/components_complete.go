package terminal

import (
	"context"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/complete"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// providerPatience is how long pith's own completions wait for those of the components, which may use the network.
const providerPatience = 5 * time.Second

func (c canvas) Suggest(ctx context.Context, before string, forced bool) feature.Suggestions {
	state := fromScreen(c.ui, func() snapshot { return c.ui.state })
	if state.completer == nil {
		return feature.Suggestions{}
	}
	result := state.completer.Complete(ctx, before, listedCommands(state.agent), forced)
	found := feature.Suggestions{Prefix: before[len(before)-result.Replace:]}
	for _, item := range result.Items {
		found.Items = append(found.Items, feature.Suggestion{Label: item.Label, Description: item.Detail, Insert: item.Insert})
	}
	return found
}

// completerFor returns the components if they may complete a text, and otherwise nil.
func (c *components) completerFor(before string, forced bool) feature.Components {
	if c.frame.triggers == "" || c.isLate() {
		return nil
	}
	word := before[strings.LastIndexAny(before, " \t\n")+1:]
	if forced || strings.HasPrefix(before, "/") || strings.ContainsAny(word, c.frame.triggers) {
		return c.source
	}
	return nil
}

// suggestionsOf returns the completions of the components. It reports false if pith's own apply.
func suggestionsOf(ctx context.Context, source feature.Components, before string, forced bool) (result complete.Result, ok bool) {
	if source == nil {
		return result, false
	}
	answer := make(chan *feature.Suggestions, 1)
	go func() {
		found, _ := source.Suggest(before, forced) // The extension's failure is reported elsewhere.
		answer <- found
	}()
	var found *feature.Suggestions
	select {
	case found = <-answer:
	case <-time.After(providerPatience):
	case <-ctx.Done():
	}
	if found == nil {
		return result, false
	}
	for _, item := range found.Items {
		label := transcript.OneLine(source.Mask(plain.Text(item.Label)))
		detail := transcript.OneLine(source.Mask(plain.Text(item.Description)))
		result.Items = append(result.Items, complete.Item{Label: label, Detail: detail})
	}
	return result, true
}

// acceptSuggestion has the components apply the selected completion. Keys wait for that.
func (u *ui) acceptSuggestion() {
	source := u.completion.source
	selected := u.completion.selected
	before := u.completion.text
	u.completion.close()
	u.hold()
	go u.contain(func() {
		after, err := source.Accept(selected)
		u.postNow(func() {
			u.holdUntil = time.Time{}
			if err != nil {
				u.transcript.Error("The extension has failed to complete: " + source.Mask(plain.Text(err.Error())))
			} else if u.editor.BeforeCursor() == before {
				same := commonPrefix(before, after)
				u.editor.ReplaceBeforeCursor(len(before)-same, after[same:])
			}
		})
	})
}

// commonPrefix returns the bytes of the words that two texts start with. Folded pastes among them must not be replaced.
func commonPrefix(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return strings.LastIndexAny(a[:same], " \n") + 1
}
