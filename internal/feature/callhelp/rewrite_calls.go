package callhelp

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// takeRewrite turns the files in a reply into calls to write, which take the pipeline like any
// other. A file that is no use gets a complaint in place of a call.
func (g *guide) takeRewrite(reply *llm.Message) *llm.Message {
	w := g.rewrite
	g.rewrite = nil
	if reply.StopReason == llm.StopLength || len(reply.Content.ToolCalls()) > 0 {
		return reply
	}
	said, given := w.parse(reply.Content.Text())
	var calls llm.Content
	for _, f := range given {
		old := w.files[slices.IndexFunc(w.files, func(other file) bool { return other.name == f.name })].text
		lost := w.lostLines(old, f.text)
		switch {
		case len(lost) > 0:
			g.complain(f.name, "Your "+f.name+" was not saved, because these lines of the file were missing:\n"+strings.Join(lost, "\n"))
		case !isUnchanged(old, f.text):
			calls = append(calls, writeCall(f))
		case len(given) == 1 || slices.Contains(wordsOf(said), f.name) && slices.Contains(pathsIn(g.request), f.name):
			g.complain(f.name, "Your "+f.name+" is the same as before: you have not made the change in it.")
		}
	}
	if len(calls) == 0 {
		if g.complaint == "" {
			g.complain("", "Nothing has changed yet.")
		}
		return reply
	}
	converted := *reply
	converted.Content = slices.DeleteFunc(slices.Clone(reply.Content), func(b llm.Block) bool { return b.Type == llm.BlockText })
	if said != "" {
		converted.Content = append(converted.Content, llm.Text(said))
	}
	converted.Content = append(converted.Content, calls...)
	return &converted
}

func writeCall(f file) llm.Block {
	arguments := jsonio.Object{{Key: "path", Value: jsonio.MustMarshal(f.name)}, {Key: "content", Value: jsonio.MustMarshal(f.text)}}
	// Mistral's templates take no other length of id.
	return llm.Block{Type: llm.BlockToolCall, ID: rand.Text()[:9], Name: "write", Arguments: jsonio.MustMarshal(arguments)}
}
