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
	llama := StartLlama(t, TemplateFile(t, "HuggingFaceTB-SmolLM3-3B")...)
	w, relay := realServer{url: llama.URL, model: "tiny"}.namedIn(t, `,"maxTokens":100`)
	w.write("notes.txt", "a wrod\n")

	// The tiny model would stop after its text. The grammar wants a file first, which it never comes to.
	o := w.fails("cut off", "-p", "--thinking", "off", "Fix the typo in notes.txt")
	Equal(t, strings.Count(o.stdout, TinyText) > 1, true)
	chats := relay.Requests("/v1/chat/completions")
	Equal(t, len(chats), 2)
	Contains(t, chats[1].Latest(), "a wrod", "complete new content of notes.txt")
	Equal(t, w.read("notes.txt"), "a wrod\n")
}
