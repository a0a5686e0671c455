package template

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/llm"
)

// fakeTemplate renders a history as a simple chat template would.
type fakeTemplate struct {
	// dropsOldThinking leaves out the thinking of the replies before the last user message.
	dropsOldThinking bool
	// oneCallOnly refuses a reply that has several calls.
	oneCallOnly bool
}

func (f fakeTemplate) render(_ context.Context, _ Shape, messages []*llm.Message) (string, error) {
	var prompt strings.Builder
	prompt.WriteString(sampleSystem + sampleDescription)
	for i, m := range messages {
		calls := m.Content.ToolCalls()
		if f.oneCallOnly && len(calls) > 1 {
			return "", &llm.Error{Status: http.StatusBadRequest, Message: "only one call"}
		}
		fmt.Fprintf(&prompt, "<%s>", m.Role)
		isOld := slices.ContainsFunc(messages[i:], func(later *llm.Message) bool { return later.Role == llm.RoleUser })
		thinking := m.Content.Thinking()
		if thinking != "" && (!f.dropsOldThinking || !isOld) {
			fmt.Fprintf(&prompt, "<think>%s</think>", thinking)
		}
		prompt.WriteString(m.Content.Text())
		for _, call := range calls {
			fmt.Fprintf(&prompt, "<call>%s</call>", call.Arguments)
		}
	}
	return prompt.String(), nil
}

func TestProbeFindsTheShapeInWhichThePromptOnlyGrows(t *testing.T) {
	tests := []struct {
		name             string
		template         fakeTemplate
		templateThinking bool
		wantTurns        Strategy
		wantNeeds        Needs
	}{
		{name: "a template that keeps its turns", wantTurns: AsSent},
		{name: "a template that drops old thinking", template: fakeTemplate{dropsOldThinking: true}, wantTurns: Inline},
		{
			name:             "a user who wants old thinking dropped",
			template:         fakeTemplate{dropsOldThinking: true},
			templateThinking: true,
			wantTurns:        Rewritten,
		},
		{
			name:      "a template that takes one call in a reply",
			template:  fakeTemplate{oneCallOnly: true},
			wantTurns: AsSent,
			wantNeeds: Needs{OneCallEach: true},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			limits := Limits{
				TemplateThinking: test.templateThinking,
				TakesTokens:      func(context.Context, Shape, []*llm.Message) bool { return false },
			}
			shape, err := Probe(t.Context(), test.template.render, limits)
			if err != nil {
				t.Fatal(err)
			}
			if shape.Turns != test.wantTurns {
				t.Errorf("got the strategy %q, want %q", shape.Turns, test.wantTurns)
			}
			if shape.Needs != test.wantNeeds {
				t.Errorf("got the needs %+v, want %+v", shape.Needs, test.wantNeeds)
			}
			if shape.Fault != "" {
				t.Errorf("got the fault %q, want none", shape.Fault)
			}
		})
	}
}

func TestNeedsAreLearnedFromErrorsOnce(t *testing.T) {
	tests := []struct {
		name    string
		message string
		want    Needs
	}{
		{"alternating roles", "Conversation roles must alternate user/assistant", Needs{Bridge: true}},
		{"short ids", "Tool call IDs should be alphanumeric strings with length 9!", Needs{ShortIDs: true}},
		{"one call", "This model only supports single tool-calls at once!", Needs{OneCallEach: true}},
		{"an unrelated error", "out of memory", Needs{}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var needs Needs
			learned := needs.AddFromError(test.message)
			if needs != test.want {
				t.Errorf("got %+v, want %+v", needs, test.want)
			}
			if want := test.want != (Needs{}); learned != want {
				t.Errorf("the first call reported %v, want %v", learned, want)
			}
			if needs.AddFromError(test.message) {
				t.Error("the same error counted as new twice")
			}
		})
	}
}

func TestPatchDateChangesOnlyCallsThatPrintTheDay(t *testing.T) {
	tests := []struct{ name, source, want string }{
		{"the day", `{{ strftime_now("%Y-%m-%d") }}`, `{{ (current_date if current_date is defined else strftime_now("%Y-%m-%d")) }}`},
		{"only the year", `{{ strftime_now("%Y") }}`, `{{ strftime_now("%Y") }}`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := PatchDate(test.source); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestCache(t *testing.T) {
	shape := Shape{Turns: Joined, Needs: Needs{Bridge: true}}
	t.Run("returns what was stored", func(t *testing.T) {
		cache := Cache(t.TempDir())
		cache.Store("key", shape)
		got, found := cache.Load("key")
		if !found || got != shape {
			t.Errorf("got %+v (found: %v), want %+v", got, found, shape)
		}
	})
	t.Run("ignores a partly written file", func(t *testing.T) {
		cache := Cache(t.TempDir())
		if err := os.WriteFile(cache.path("key"), []byte(`{"Turns":"joined"`), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, found := cache.Load("key"); found {
			t.Error("the file was loaded")
		}
	})
}
