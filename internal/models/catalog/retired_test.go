package catalog

import (
	"slices"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestARetiredModelStillOpens(t *testing.T) {
	const sonnet = "anthropic/claude-sonnet-4-5-20250929"
	isKnown := func(t *testing.T, r rig, e *Entry, want string) {
		t.Helper()
		if e == nil {
			t.Fatal("there is no model")
		}
		Equal(t, e.Model().String(), want)
		Equal(t, e.Model().Cost.Input > 0, true)
		Lacks(t, r.notices.String(), "does not know")
	}
	for _, test := range []struct{ env, pattern, want string }{
		{anthropicKey, sonnet, sonnet},
		{anthropicKey, "claude-sonnet-4-5-20250929:high", sonnet},
		{anthropicKey, "sonnet-4-5", sonnet},
		{anthropicKey, "anthropic/claude-sonnet-4-5", sonnet},
		{openAI, "openai/gpt-5", "openai/gpt-5"},
		{openAI, "GPT-5", "openai/gpt-5"},
		{openAI, "o3", "openai/o3"},
		{"HF_TOKEN=h", "huggingface/moonshotai/Kimi-K3:fireworks-ai", "huggingface/moonshotai/Kimi-K3:fireworks-ai"},
	} {
		t.Run("by the pattern "+test.pattern, func(t *testing.T) {
			r := newRig(t, test.env, "")
			choice, err := r.Match(t.Context(), "", test.pattern)
			NoError(t, err)
			isKnown(t, r, choice.Entry, test.want)
		})
		t.Run("in a scope with "+test.pattern, func(t *testing.T) {
			r := newRig(t, test.env, "")
			scope := r.Scope(t.Context(), []string{test.pattern})
			if len(scope) != 1 {
				t.Fatalf("got %d models", len(scope))
			}
			isKnown(t, r, scope[0].Entry, test.want)
		})
	}
	for _, provider := range []string{"openai", ""} {
		t.Run("from a session or a default with the provider "+provider, func(t *testing.T) {
			r := newRig(t, openAI, "")
			entry, err := r.Exact(t.Context(), provider, "gpt-5.1-codex")
			NoError(t, err)
			isKnown(t, r, entry, "openai/gpt-5.1-codex")
		})
	}
	t.Run("with its overrides", func(t *testing.T) {
		r := newRig(t, openAI, `"openai": {"modelOverrides": {"o3": {"contextWindow": 50000}}}`)
		entry, err := r.Exact(t.Context(), "openai", "o3")
		NoError(t, err)
		Equal(t, entry.Model().ContextWindow, 50000)
	})
	t.Run("but is not listed", func(t *testing.T) {
		all := newRig(t, anthropicKey, "").All(t.Context())
		Equal(t, len(all) > 0, true)
		Equal(t, slices.ContainsFunc(all, func(e *Entry) bool { return e.Model().String() == sonnet }), false)
	})
}
