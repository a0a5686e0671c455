package callhelp

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/callid"
	"github.com/pith/pith/llm"
)

// takeRewrite turns the files in a reply into calls, which take the pipeline like any
// other. A file that is no use gets a complaint in place of a call.
func (g *guide) takeRewrite(reply *llm.Message) *llm.Message {
	w := g.rewrite
	g.rewrite = nil
	if len(reply.Content.ToolCalls()) > 0 {
		return reply
	}
	said, given := w.parse(reply.Content.Text())
	var calls llm.Content
	var copied []string
	for _, old := range w.files {
		at := slices.IndexFunc(given, func(f file) bool { return f.name == old.name })
		if at < 0 || w.isUnchanged(old.text, given[at].text) {
			if at >= 0 {
				copied = append(copied, old.name)
			}
			if g.broken[old.name] {
				g.complain(old.name, old.name+" still has its syntax error.")
			} else if g.tries == 1 && w.mustChange(old) {
				g.complain(old.name, old.name+" is still to do.")
			}
			continue
		}
		text, complaint := w.review(old, given[at].text)
		if complaint != "" {
			g.complain(old.name, complaint)
			continue
		}
		calls = append(calls, g.callFor(old, text))
	}
	if len(calls) == 0 {
		if g.complaint == "" && !g.changed {
			g.complain("", "Nothing has changed yet.")
		}
		if len(copied) == 0 || len(copied) < len(given) {
			return reply
		}
		// With the copy before it, the model would only copy that again.
		said = strings.TrimSpace(said + "\n\nI have made no change in " + strings.Join(copied, " and ") + ".")
	}
	converted := *reply
	converted.Content = slices.DeleteFunc(slices.Clone(reply.Content), func(b llm.Block) bool { return b.Type == llm.BlockText })
	if said != "" {
		converted.Content = append(converted.Content, llm.Text(said))
	}
	converted.Content = append(converted.Content, calls...)
	return &converted
}

// mustChange reports whether one of several files surely has a part in the change.
func (w *rewrite) mustChange(f file) bool {
	if len(w.files) == 1 {
		return false
	}
	if name := w.request.renamed; name != "" {
		return len(clueFor(name).metBy(f.text)) > 0
	}
	return f.text == "" || w.request.says("and", "both") && isTarget(f.name, w.request.text)
}

// review returns the text to save for what the model has given of a file, or else a complaint.
func (w *rewrite) review(old file, given string) (text, complaint string) {
	if old.rambles(given) {
		return "", "Your " + old.name + " was not saved, because its code block had other text in it."
	}
	if old.isReplacedByJSON(given) {
		return "", "Your " + old.name + " was not saved, because its code block had JSON in place of the file."
	}
	text = given
	if old.isExcerpt {
		text = withoutSurroundings(old.text, withOldDepth(old.text, text), w.request.says("add", "new", "create", "insert", "append", "after"))
	}
	lost := lostLines(w.request.text, old.text, text)
	if len(lost) > 0 {
		text = withLostEnd(w.request.text, old.text, text)
		lost = lostLines(w.request.text, old.text, text)
	}
	switch {
	case len(lost) > 0:
		return "", "Your " + old.name + " was not saved, because these lines of the file were missing:\n" + strings.Join(lost, "\n")
	case w.isUnchanged(old.text, text):
		return "", old.name + " is the same as before: you have not made the change in it."
	case w.request.isAboutSpacing():
		return text, ""
	}
	return withOldSpacing(old.text, text), ""
}

// isUnchanged ignores blank lines, in which a copy often differs, unless the request is about those.
func (w *rewrite) isUnchanged(old, text string) bool {
	if w.request.isAboutSpacing() {
		return old == text
	}
	return slices.Equal(filledLines(old), filledLines(text))
}

// callFor returns the call that saves the new text of a file, or of its excerpt.
func (g *guide) callFor(old file, text string) llm.Block {
	call := llm.Block{Type: llm.BlockToolCall, ID: callid.New(), Name: "write"}
	arguments := jsonio.Object{{Key: "path", Value: jsonio.MustMarshal(old.name)}}
	if old.isExcerpt {
		g.excerpts[old.name] = excerpt{text: text}
		edit := jsonio.Object{{Key: "oldText", Value: jsonio.MustMarshal(old.text)}, {Key: "newText", Value: jsonio.MustMarshal(text)}}
		call.Name = "edit"
		arguments.Set("edits", jsonio.MustMarshal([]jsonio.Object{edit}))
	} else {
		arguments.Set("content", jsonio.MustMarshal(text))
	}
	call.Arguments = jsonio.MustMarshal(arguments)
	return call
}

// isTarget reports whether a text names a file, and not as the one to go by, as in "to match a.py".
func isTarget(name, text string) bool {
	const guiding = " match matches matching agree agrees according like same consistent based from leave keep not delete remove "
	words := wordsOf(text)
	at := slices.Index(words, name)
	return at >= 0 && !slices.ContainsFunc(words[max(at-4, 0):at], func(word string) bool { return isIn(guiding, strings.ToLower(word)) })
}
