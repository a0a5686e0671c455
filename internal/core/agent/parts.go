package agent

import (
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/llm"
)

// goOnType is the CustomType of the note between two parts of one answer.
const goOnType = "pith.outputLimit"

// GoOnMessage asks for the rest of a reply that reached the output limit, where the server cannot continue it.
func GoOnMessage(cut *llm.Message) *llm.Message {
	if strings.TrimSpace(cut.Content.Text()) == "" {
		return note(goOnType, "[Your reply reached the output limit before it had an answer or a whole call. Think briefly, and split long calls.]")
	}
	return note(goOnType, "[Your reply was cut off at the output limit. Go on from its last character, and repeat nothing. "+
		"If it ended in a tool call, make that again in smaller parts.]")
}

// AnswerNowMessage asks for the answer after a thought that the user has ended, where the server cannot continue the reply.
// It quotes the end of the thought, since a reply that has only thinking is not sent back to the model.
func AnswerNowMessage(cut *llm.Message) *llm.Message {
	const mostBytes = 8 << 10
	var thinking strings.Builder
	for _, block := range cut.Content {
		thinking.WriteString(block.Text)
	}
	quoted := thinking.String()
	quoted = strings.ToValidUTF8(quoted[max(len(quoted)-mostBytes, 0):], "")
	m := note("pith.answerNow", "[The user has ended your thinking. It had come this far:\n\n"+quoted+"\n\nAct or answer now, with what you have.]")
	m.Display = false // The user has seen the thought.
	return m
}

func note(customType, text string) *llm.Message {
	return &llm.Message{
		Role:       llm.RoleCustom,
		CustomType: customType,
		Display:    true,
		Content:    llm.Content{llm.Text(text)},
		Timestamp:  time.Now().UnixMilli(),
	}
}

// Answer follows a conversation, and has the text of its latest reply. If a
// [GoOnMessage] asked for that reply, the text includes the earlier parts.
type Answer struct {
	// Text is the whole answer so far.
	Text string
	// start is what the next reply goes on from.
	start string
}

// Add takes the next message. Several attempts at one reply may follow each other.
func (a *Answer) Add(m *llm.Message) {
	switch {
	case m.Role == llm.RoleAssistant:
		a.Text = joinParts(a.start, m.Content.Text())
		if !m.Failed() {
			a.start = ""
		}
	case m.CustomType == goOnType:
		a.start = a.Text
	case m.Role == llm.RoleUser:
		a.start = ""
	}
}

// Whole returns the latest reply with the whole answer as its text. A reply with calls is no answer, and stays as it is.
func (a *Answer) Whole(reply *llm.Message) *llm.Message {
	if reply == nil || len(reply.Content.ToolCalls()) > 0 || reply.Content.Text() == a.Text {
		return reply
	}
	whole := *reply
	whole.Content = slices.DeleteFunc(slices.Clone(reply.Content), func(b llm.Block) bool { return b.Type == llm.BlockText })
	whole.Content = append(whole.Content, llm.Text(a.Text))
	return &whole
}

// LastAnswer returns the latest text that the model has written, in all its parts, or "".
func LastAnswer(messages []*llm.Message) string {
	var answer Answer
	last := ""
	for _, m := range messages {
		answer.Add(m)
		if answer.Text != "" {
			last = answer.Text
		}
	}
	return last
}

// joinParts joins two parts of an answer. Models often begin again at the start of
// the answer or of the line that was cut, and then that is not doubled.
func joinParts(start, rest string) string {
	// A shorter match may be chance.
	const leastOverlap = 12
	lastLine := start[strings.LastIndexByte(start, '\n')+1:]
	for _, again := range []string{start, lastLine} {
		if len(again) >= leastOverlap && len(rest) > len(again) && strings.HasPrefix(rest, again) {
			return start + rest[len(again):]
		}
	}
	return start + rest
}
