package template

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// inlinePatterns hold the text that makes a reply of a finished turn render as it
// did within its turn. The marks of the sample's first thought and text stand for the reply's own.
type inlinePatterns struct {
	// There is one pattern for each combination of thinking and text.
	Both, Thought, Text, Neither string
	// TrimsThought says that the template takes the blank space off a thought.
	TrimsThought bool
}

const (
	thoughtMark = "ZzThoughtZz"
	textMark    = "ZzTextZz"
)

// AnyField is the signature of a thought that no server has sent in a field.
// It goes out under whichever name the server may take.
const AnyField = "any"

// blankThought keeps a template from looking for the thinking in a reply's text.
func blankThought() llm.Block {
	return llm.Block{Type: llm.BlockThinking, Text: " ", Signature: AnyField}
}

// current returns a reply as it is sent within its turn. Whatever the template would
// trim is trimmed here, since the template cannot do that once it is inline.
func (p inlinePatterns) current(reply *llm.Message, own bool) *llm.Message {
	var thinking llm.Block
	var text strings.Builder
	for _, b := range reply.Content {
		switch {
		case b.Type == llm.BlockText:
			text.WriteString(b.Text)
		case b.Type == llm.BlockThinking && own:
			thinking.Text += b.Text
			thinking.Signature = b.Signature
		}
	}
	if p.TrimsThought {
		thinking.Text = strings.TrimSpace(thinking.Text)
	}
	if thinking.Text == "" && p.quotesTag(text.String()) {
		// Without a thought, the template would take the text before that tag for one.
		thinking.Text = "\n"
	}
	if thinking.Signature == "" {
		thinking.Signature = AnyField
	}
	thinking.Type = llm.BlockThinking
	content := llm.Content{thinking, llm.Text(strings.TrimSpace(text.String()))}
	return withContent(reply, append(content, reply.Content.ToolCalls()...))
}

// quotesTag reports whether text holds the tag with which the template ends a thought.
func (p inlinePatterns) quotesTag(text string) bool {
	tag, err := between(p.Both, thoughtMark, textMark)
	return err == nil && strings.Contains(text, strings.TrimSpace(tag))
}

// finished takes what [inlinePatterns.current] returned, and moves the thinking into the text.
func (p inlinePatterns) finished(reply *llm.Message) *llm.Message {
	thought := reply.Content[0].Text
	text := reply.Content[1].Text
	pattern := p.Neither
	switch {
	case thought != "" && text != "":
		pattern = p.Both
	case thought != "":
		pattern = p.Thought
	case text != "":
		pattern = p.Text
	}
	if p.TrimsThought {
		thought = strings.TrimSpace(thought)
	}
	inline := strings.NewReplacer(thoughtMark, thought, textMark, text).Replace(pattern)
	content := llm.Content{llm.Text(inline)}
	if inline != text {
		space := blankThought()
		space.Signature = reply.Content[0].Signature
		content = slices.Insert(content, 0, space)
	}
	return withContent(reply, append(content, reply.Content.ToolCalls()...))
}

// findPatterns compares how the template renders a reply within its turn and after it.
// It fails with errUnsuitable if no text could make up the difference.
func (p *probe) findPatterns(ctx context.Context) (inlinePatterns, error) {
	var patterns inlinePatterns
	const slot = "ZzSlotZz"
	old, err := p.renderReply(ctx, llm.Content{blankThought(), llm.Text(slot)}, true)
	if err != nil {
		return patterns, err
	}
	before, after, found := strings.Cut(old, slot)
	if !found {
		return patterns, errUnsuitable
	}
	forms := []struct {
		pattern *string
		content llm.Content
	}{
		{&patterns.Both, llm.Content{thought(thoughtMark), llm.Text(textMark)}},
		{&patterns.Thought, llm.Content{thought(thoughtMark)}},
		{&patterns.Text, llm.Content{llm.Text(textMark)}},
		{&patterns.Neither, nil},
	}
	for _, form := range forms {
		current, err := p.renderReply(ctx, form.content, false)
		if err != nil {
			return patterns, err
		}
		rest, starts := strings.CutPrefix(current, before)
		// Templates put blank space between a text and a call only if there is text.
		pattern, ends := strings.CutSuffix(rest, after)
		if !ends {
			pattern, ends = strings.CutSuffix(rest, strings.TrimLeft(after, whitespace))
		}
		if !starts || !ends {
			return patterns, errUnsuitable
		}
		*form.pattern = pattern
	}
	padded, err := p.renderReply(ctx, llm.Content{thought("\n" + thoughtMark + "\n"), llm.Text(textMark)}, false)
	patterns.TrimsThought = padded == before+patterns.Both+after
	return patterns, err
}

// renderReply returns what stands between a prompt and the result of a reply's call.
func (p *probe) renderReply(ctx context.Context, content llm.Content, finished bool) (string, error) {
	messages := []*llm.Message{user(1), reply(append(content, call(1))...), result(1)}
	if finished {
		messages = append(messages, user(2))
	}
	shape := p.shape
	shape.Turns = AsSent
	prompt, err := p.show(ctx, shape, messages)
	if err != nil {
		return "", err
	}
	return between(prompt, mark("User", 1), mark("Result", 1))
}
