//go:build linux

package e2e

import (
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

			// The tiny model would think, and stop after its text. The grammar makes it start a file, which it never ends.
			o := w.fails("cut off", "-p", "--thinking", c.level, "Fix the typo in notes.txt")
			Contains(t, o.stdout, "Here is the updated notes.txt, with the change made:\n\n```text\n")
			Lacks(t, ReadFile(t, w.session()), TinyReasoning)
			chats := relay.Requests("/v1/chat/completions")
			Equal(t, len(chats), 2)
			Contains(t, chats[len(chats)-1].Latest(), "a wrod", "complete updated notes.txt")
			Equal(t, w.read("notes.txt"), "a wrod\n")
		})
	}
}

func TestLlamaServerHoldsTheGuidesOtherSteps(t *testing.T) {
	server := realServer{url: StartLlama(t, TemplateFile(t, "HuggingFaceTB-SmolLM3-3B")...).URL, model: "tiny"}
	t.Run("a command", func(t *testing.T) {
		w, _ := server.namedIn(t, `,"maxTokens":300`)
		w.write("old.txt", "text\n")
		w.pith("-p", "--thinking", "off", "Delete old.txt")
		Contains(t, ReadFile(t, w.session()), `"command":"rm old.txt"`)
	})
	t.Run("a command with a path from the request", func(t *testing.T) {
		w, _ := server.namedIn(t, `,"maxTokens":300`)
		w.write("old.txt", "text\n")
		w.pith("-p", "--thinking", "off", "Move old.txt to notes/new.txt")
		Equal(t, w.read("notes/new.txt"), "text\n")
	})
	t.Run("a command with a path of the model's choice", func(t *testing.T) {
		w, _ := server.namedIn(t, `,"maxTokens":2000`)
		w.write("old.txt", "text\n")
		w.pith("-p", "--thinking", "off", "Move old.txt to src")
		Contains(t, ReadFile(t, w.session()), `mv -n old.txt ABC`)
	})
	t.Run("the question about an unclear request", func(t *testing.T) {
		w, relay := server.namedIn(t, `,"maxTokens":300`)
		w.pith("-p", "--thinking", "off", "Hello")
		Contains(t, relay.Requests("/v1/chat/completions")[0].Latest(), "What does the user want")
		Contains(t, ReadFile(t, w.session()), `"guide"`)
		Lacks(t, ReadFile(t, w.session()), "What does the user want")
	})
}
