package template

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// These marks show where a turn starts and ends in a rendered prompt, and where the next user message starts.
const (
	startMark = "Zz7c1e5StartZz"
	endMark   = "Zz7c1e5EndZz"
	nextMark  = "Zz7c1e5NextZz"
)

// whitespace is what templates trim from the ends of a text.
const whitespace = " \t\r\n"

// renderTurn returns what belongs between two user messages: the replies and results
// of a turn as the server read them while that turn was the last, and then what
// the template writes between a turn and the next user message. Space is the blank
// space at the end of the user message before the turn, which the template may trim.
func renderTurn(ctx context.Context, render Render, shape Shape, space string, turn []*llm.Message) (string, error) {
	last := len(turn) - 1
	marked := slices.Concat([]*llm.Message{userText(startMark + space)}, turn[:last], []*llm.Message{withEndMark(turn[last])})
	current, err := render(ctx, shape, marked)
	if err != nil {
		return "", err
	}
	// Another prompt follows the next one, since some templates write the tools before the last.
	finished, err := render(ctx, shape, append(marked, userText(nextMark), reply(llm.Text("Yes.")), userText("Good.")))
	if err != nil {
		return "", err
	}
	body, err := between(current, startMark, endMark)
	if err != nil {
		return "", err
	}
	closing, err := between(finished[max(strings.LastIndex(finished, endMark), 0):], endMark, nextMark)
	return body + closing, err
}

// withEndMark puts the mark before any blank space at the end of a message, which the template may trim.
func withEndMark(m *llm.Message) *llm.Message {
	text := m.Content.Text()
	words := strings.TrimRight(text, whitespace)
	return withContent(m, append(without(m, llm.BlockText).Content, llm.Text(words+endMark+text[len(words):])))
}

// joinedMessage is a user message that takes in turns and further user messages.
// Servers put a line break between two parts of text, so neighbouring texts are one part.
type joinedMessage struct {
	// blocks are the parts before the last image, and that image.
	blocks llm.Content
	text   strings.Builder
	// space is the blank space after text. A template may trim it from the end of
	// a message but not from its middle, so it is rendered with the turn that follows.
	space string
	// afterText says that the text ends with the user's words, and not with a turn.
	afterText bool
}

func (j *joinedMessage) addUser(content llm.Content) {
	for _, b := range content {
		switch {
		case b.Type == llm.BlockImage:
			j.blocks = append(j.content(), b)
			j.text.Reset()
			j.space = ""
			j.afterText = false
		case b.Text != "":
			j.addText(b.Text)
		}
	}
}

func (j *joinedMessage) addText(text string) {
	if j.afterText {
		text = j.space + "\n" + text
	}
	words := strings.TrimRight(text, whitespace)
	j.text.WriteString(words)
	j.space = text[len(words):]
	j.afterText = true
}

func (j *joinedMessage) addTurn(text string) {
	j.text.WriteString(text)
	j.space = ""
	j.afterText = false
}

func (j *joinedMessage) content() llm.Content {
	return append(j.blocks[:len(j.blocks):len(j.blocks)], llm.Text(j.text.String()+j.space))
}
