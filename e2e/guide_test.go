//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestLlamaServerHoldsAReplyToACall(t *testing.T) {
	realServer{url: StartLlama(t).URL, model: "tiny"}.testConstrainedCall(t)
}

func TestLlamaServerHoldsARewriteToItsGrammar(t *testing.T) {
	for name, c := range map[string]struct {
		args            []string
		settings, level string
	}{
		"for a template without calls": {TemplateFile(t, "HuggingFaceTB-SmolLM3-3B"), "{}", "off"},
		"in place of a thought":        {nil, `{"callHelp": "always"}`, "medium"},
	} {
		t.Run(name, func(t *testing.T) {
			w, relay := realServer{url: StartLlama(t, c.args...).URL, model: "tiny"}.namedIn(t, `,"maxTokens":100`)
			w.write("~/.pith/settings.json", c.settings)
			w.write("notes.txt", "a wrod\n")

			// The tiny model would think, and stop after its text. The grammar wants a file first, which it never comes to.
			o := w.fails("cut off", "-p", "--thinking", c.level, "Fix the typo in notes.txt")
			Equal(t, strings.Count(o.stdout, TinyText) > 1, true)
			Lacks(t, ReadFile(t, w.session()), TinyReasoning)
			chats := relay.Requests("/v1/chat/completions")
			Equal(t, len(chats), 2)
			Contains(t, chats[len(chats)-1].Latest(), "a wrod", "complete updated notes.txt")
			Equal(t, w.read("notes.txt"), "a wrod\n")
		})
	}
}
