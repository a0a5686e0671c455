package callhelp

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/provider/callid"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// takeRewrite turns the files in a reply into calls to write, which take the pipeline like any
// other. A file that is no use gets a complaint in place of a call.
func (g *guide) takeRewrite(reply *llm.Message) *llm.Message {
	w := g.rewrite
	g.rewrite = nil
	if len(reply.Content.ToolCalls()) > 0 {
		return reply
	}
	said, given := w.parse(reply.Content.Text())
	var calls llm.Content
	for _, old := range w.files {
		text := old.text
		at := slices.IndexFunc(given, func(f file) bool { return f.name == old.name })
		if at >= 0 {
			text = given[at].text
		}
		if len(lostLines(g.request, old.text, text)) > 0 {
			text = withLostEnd(g.request, old.text, text)
		}
		switch lost := lostLines(g.request, old.text, text); {
		case at >= 0 && old.rambles(text):
			g.complain(old.name, "Your "+old.name+" was not saved, because its code block had other text in it.")
		case len(lost) > 0:
			g.complain(old.name, "Your "+old.name+" was not saved, because these lines of the file were missing:\n"+strings.Join(lost, "\n"))
		case !isUnchanged(old.text, text):
			calls = append(calls, writeCall(file{name: old.name, text: withOldSpacing(old.text, text)}))
		case at >= 0 && len(w.files) == 1, isTarget(old.name, g.request) && isTarget(old.name, said):
			g.complain(old.name, old.name+" is the same as before: you have not made the change in it.")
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
	return llm.Block{Type: llm.BlockToolCall, ID: callid.New(), Name: "write", Arguments: jsonio.MustMarshal(arguments)}
}

// isTarget reports whether a text names a file, and not as the one to go by, as in "to match a.py".
func isTarget(name, text string) bool {
	const guiding = " match matches matching agree agrees according like same consistent based from leave keep not "
	words := wordsOf(text)
	at := slices.Index(words, name)
	return at >= 0 && !slices.ContainsFunc(words[max(at-4, 0):at], func(word string) bool { return isIn(guiding, strings.ToLower(word)) })
}
