package template

import (
	"context"
	"slices"
	"time"

	"github.com/pith/pith/llm"
)

// Writer puts a growing history into a shape. What it writes depends only on the
// history and the shape, so that the prompt is the same after a restart.
type Writer struct {
	Shape  Shape
	Render Render
	// Own reports whether the model takes back the thinking of a reply.
	Own func(*llm.Message) bool

	messages []*llm.Message
	// turn is the index of the first message after the last user message.
	turn int
	// kept is how many messages the call of Add in progress has left unchanged.
	kept int
	// joined is the last user message, if the turns are Joined.
	joined *joinedMessage
	// day is the date that the model has been told last.
	day string
}

// Add takes the messages that are new, and returns the whole history in its shape.
// The first of those, as many as kept, are the same as in the result before.
// After an error, the writer is of no further use.
func (w *Writer) Add(ctx context.Context, added []*llm.Message) (shaped []*llm.Message, kept int, err error) {
	w.kept = len(w.messages)
	if w.Shape.OneCallEach {
		added = oneCallEach(added)
	}
	for _, m := range added {
		if w.day == "" {
			w.day = dayOf(m)
		}
		switch {
		case m.Role == llm.RoleAssistant:
			w.addReply(m)
		case m.Role == llm.RoleToolResult:
			w.messages = append(w.messages, m)
		case w.fitsInResult(m):
			w.addToResult(m)
		default:
			if err := w.addUser(ctx, m); err != nil {
				return nil, 0, err
			}
		}
	}
	return w.messages, w.kept, nil
}

func (w *Writer) addReply(m *llm.Message) {
	if w.Shape.CallsAlone && len(m.Content.ToolCalls()) > 0 {
		m = without(m, llm.BlockText)
	}
	if w.Shape.NoThinking {
		m = without(m, llm.BlockThinking)
	}
	m = w.Shape.Calls.appendToText(m)
	if w.Shape.Turns == Inline {
		m = w.Shape.Inline.current(m, w.Own(m))
	}
	w.messages = append(w.messages, m)
}

// fitsInResult reports whether m is a note that would cost the turn's cache as a user
// message, and that can go at the end of the tool result before it instead.
func (w *Writer) fitsInResult(m *llm.Message) bool {
	hasImage := slices.ContainsFunc(m.Content, func(b llm.Block) bool { return b.Type == llm.BlockImage })
	if !isNote(m) || hasImage || len(w.messages) == 0 {
		return false
	}
	return w.messages[len(w.messages)-1].Role == llm.RoleToolResult && w.Shape.Rewrites(w.messages)
}

func (w *Writer) addToResult(note *llm.Message) {
	last := len(w.messages) - 1
	text := w.messages[last].Content.Text() + "\n\n" + note.Content.Text()
	w.replace(last, withContent(w.messages[last], llm.Content{llm.Text(text)}))
}

func (w *Writer) addUser(ctx context.Context, m *llm.Message) error {
	m = w.withDate(m)
	if w.Shape.Turns == Joined {
		return w.join(ctx, m)
	}
	if last := len(w.messages) - 1; last >= 0 && w.messages[last].Role == llm.RoleUser {
		// Many templates refuse two user messages in a row.
		merged := withContent(w.messages[last], slices.Concat(w.messages[last].Content, m.Content))
		w.replace(last, merged)
		return nil
	}
	for i := w.turn; i < len(w.messages); i++ {
		if w.Shape.Turns == Inline && w.messages[i].Role == llm.RoleAssistant {
			w.replace(i, w.Shape.Inline.finished(w.messages[i]))
		}
	}
	w.messages = append(w.messages, m)
	w.turn = len(w.messages)
	return nil
}

// join adds the last turn and then m to the user message before that turn.
func (w *Writer) join(ctx context.Context, m *llm.Message) error {
	if turn := w.messages[w.turn:]; w.joined != nil && len(turn) > 0 {
		text, err := renderTurn(ctx, w.Render, w.Shape, w.joined.space, turn)
		switch {
		case err == nil:
			w.joined.addTurn(text)
			w.messages = w.messages[:w.turn]
		case isUnsuitable(err): // This turn stays as it is, and m starts another message.
			w.joined = nil
		default:
			return err
		}
	}
	if w.joined == nil {
		w.joined = new(joinedMessage)
		w.messages = append(w.messages, m)
	}
	w.joined.addUser(m.Content)
	w.turn = len(w.messages)
	w.replace(w.turn-1, withContent(m, w.joined.content()))
	return nil
}

// withDate adds the date to the first user message of a later day, since the date
// at the top of the prompt stays that of the first day.
func (w *Writer) withDate(m *llm.Message) *llm.Message {
	day := dayOf(m)
	if w.Shape.DateVariable == "" || day == "" || day == w.day {
		return m
	}
	w.day = day
	return withContent(m, append(slices.Clip(m.Content), llm.Text("[The date is now "+day+".]")))
}

func (w *Writer) replace(i int, m *llm.Message) {
	w.messages[i] = m
	w.kept = min(w.kept, i)
}

// dayOf returns the local date of a message, or nothing for one that was never stored.
func dayOf(m *llm.Message) string {
	if m.Timestamp == 0 {
		return ""
	}
	return time.UnixMilli(m.Timestamp).Format(time.DateOnly)
}
