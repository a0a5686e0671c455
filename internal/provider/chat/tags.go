package chat

import (
	"strings"

	"github.com/pith/pith/internal/provider/written"
	"github.com/pith/pith/llm"
)

// A server without a reasoning parser leaves thinking in the content, between
// tags. If the template itself wrote the opening tag, only the closing one comes.
var thinkingTags = []struct{ open, close string }{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
}

const whitespace = " \t\r\n"

type tagPhase int

const (
	// atStart means that an opening tag may still come.
	atStart tagPhase = iota
	// inThought is the phase between the tags.
	inThought
	// pastTag is the white space after the closing tag.
	pastTag
	// maybeText is text that a closing tag would turn into thinking.
	maybeText
	// surelyText means that tags have no meaning from here on.
	surelyText
)

type tagState struct {
	phase tagPhase
	close string
	// held is content that may be the start of a tag.
	held string
}

// addContent sorts content into thinking and text, wherever the chunks are cut.
func (r *reply) addContent(content string) {
	s := &r.tags
	if content == "" {
		return
	}
	content = s.held + content
	s.held = ""
	for content != "" {
		switch s.phase {
		case atStart:
			content = r.lookForOpening(content)
		case inThought:
			thought, rest, closed := s.cutAtClose(content)
			r.grow(r.thinking, thought)
			if closed {
				r.thinking.CloseTag = s.close
				s.phase = pastTag
			}
			content = rest
		case pastTag:
			rest := strings.TrimLeft(content, whitespace)
			r.thinking.CloseTag += content[:len(content)-len(rest)]
			content = rest
			if rest != "" {
				s.phase = surelyText
			}
		case maybeText:
			text, rest, closed := s.cutAtClose(content)
			r.addText(text)
			if closed {
				r.closeUnopenedThought()
			}
			content = rest
		case surelyText:
			r.addText(content)
			return
		}
	}
}

// lookForOpening returns the content that is left to sort.
func (r *reply) lookForOpening(content string) string {
	s := &r.tags
	if r.thinking != nil {
		s.phase = surelyText
		return content
	}
	const maxWhitespace = 64
	start := strings.TrimLeft(content, whitespace)
	for _, tag := range thinkingTags {
		if rest, ok := strings.CutPrefix(start, tag.open); ok {
			r.thinking = r.start(llm.Block{Type: llm.BlockThinking, OpenTag: content[:len(content)-len(rest)]})
			s.phase = inThought
			s.close = tag.close
			return rest
		}
		if strings.HasPrefix(tag.open, start) && len(content) < maxWhitespace {
			s.held = content
			return ""
		}
	}
	s.phase = maybeText
	s.close = thinkingTags[0].close
	return content
}

// cutAtClose splits content at the closing tag. Without one, it holds back an
// end that could grow into it.
func (s *tagState) cutAtClose(content string) (before, after string, found bool) {
	before, after, found = strings.Cut(content, s.close)
	if found {
		return before, after, true
	}
	if i := strings.LastIndexByte(content, s.close[0]); i >= 0 && strings.HasPrefix(s.close, content[i:]) {
		s.held = content[i:]
		content = content[:i]
	}
	return content, "", false
}

// closeUnopenedThought turns the text so far into thinking, unless the closing
// tag that was just met is only being quoted.
func (r *reply) closeUnopenedThought() {
	s := &r.tags
	var before string
	if r.text != nil {
		before = r.text.Body.String()
	}
	tooLate := r.thinking != nil || len(r.calls) > 0
	mentioned := written.IsQuoted(before) || strings.Contains(before, thinkingTags[0].open) || written.MidSentence(before)
	if tooLate || mentioned {
		r.addText(s.close)
		s.phase = surelyText
		return
	}
	r.Blocks = nil
	r.text = nil
	r.thinking = r.start(llm.Block{Type: llm.BlockThinking, CloseTag: s.close})
	r.grow(r.thinking, before)
	s.phase = pastTag
}

// flushContent releases what was held back, at the end of the stream.
func (r *reply) flushContent() {
	s := &r.tags
	if s.phase == inThought {
		r.grow(r.thinking, s.held)
		r.thinking.CloseTag = s.close
	} else {
		r.addText(s.held)
	}
	r.tags.held = ""
}
