package history

import (
	"strings"

	"github.com/pith/pith/llm"
)

// These words end a reply that was cut short. Changing them costs stored sessions their cache.
const (
	interruptedMark = "[The user interrupted this reply here.]"
	brokenOffMark   = "[An error interrupted this reply here.]"
	unrunCallsMark  = "[Its tool calls were not run.]"
)

// seenPart returns what the model is told of a reply that was cut short: the text
// that the user saw, with a mark at its end. It returns nil if there is no such text.
//
// Thinking and signatures are left out, since providers refuse them beside a changed
// reply. So are calls, which never ran and may lack their end.
func seenPart(reply *llm.Message) *llm.Message {
	text := reply.Content.Text()
	if strings.TrimSpace(text) == "" {
		return nil
	}
	mark := interruptedMark
	if reply.StopReason == llm.StopError {
		if reply.RawStopReason != "" {
			return nil // The server itself rejected it, for example by its filter, and might again.
		}
		mark = brokenOffMark
	}
	if len(reply.Content.ToolCalls()) > 0 {
		mark += "\n" + unrunCallsMark
	}
	return &llm.Message{
		Role:       llm.RoleAssistant,
		Content:    llm.Content{llm.Text(text + "\n\n" + mark)},
		API:        reply.API,
		Provider:   reply.Provider,
		Model:      reply.Model,
		StopReason: llm.StopDone,
		Timestamp:  reply.Timestamp,
	}
}
