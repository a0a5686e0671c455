package histedit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/histedit/editblock"
	"github.com/pith/pith/llm"
)

// indexedMessage is a message of the context. The messages of the user and the model have an index, which counts back from 0
// for the newest. For the others it is -1.
type indexedMessage struct {
	history.Item
	index int
}

func (m indexedMessage) hasIndex() bool { return m.index >= 0 }

// asText returns a message as an edit block, or as text if it cannot be edited.
func (m indexedMessage) asText() string {
	if m.hasIndex() {
		return editblock.Write(editblock.Block{ID: m.index, Role: m.Role, Content: m.Content})
	}
	if m.Role == llm.RoleBash {
		return "$ " + m.Command + "\n" + m.Output
	}
	return m.Content.Text()
}

func (m indexedMessage) holds(text string) bool {
	return strings.Contains(m.Content.Text(), text) || strings.Contains(m.asText(), text)
}

// contextMessages returns the context, oldest first.
func contextMessages(c *feature.Call) []indexedMessage {
	items := c.Log().Items()
	messages := make([]indexedMessage, len(items))
	next := 0
	for i, item := range slices.Backward(items) {
		messages[i] = indexedMessage{Item: item, index: -1}
		if item.Role == llm.RoleUser || item.Role == llm.RoleAssistant {
			messages[i].index = next
			next++
		}
	}
	return messages
}

// editableMessages returns the messages that have an index, oldest first.
func editableMessages(c *feature.Call) []indexedMessage {
	return slices.DeleteFunc(contextMessages(c), func(m indexedMessage) bool { return !m.hasIndex() })
}

func atIndex(editable []indexedMessage, index int) (indexedMessage, error) {
	if index >= len(editable) {
		count := plain.Count(len(editable), "message")
		return indexedMessage{}, fmt.Errorf("there is no message %d: the context has %s, and 0 is the newest", index, count)
	}
	return editable[len(editable)-1-index], nil
}

func search(messages []indexedMessage, args string) ([]indexedMessage, error) {
	text, _ := feature.Unquote(args)
	found := slices.DeleteFunc(messages, func(m indexedMessage) bool { return !m.holds(text) })
	if len(found) == 0 {
		return nil, fmt.Errorf("no message holds %.60q; the search is for exactly that text", text)
	}
	return found, nil
}

// selected returns the message at an index, the newest without arguments, or
// else all that hold a text.
func selected(c *feature.Call) ([]indexedMessage, error) {
	index, isIndex := feature.Number(c.Args)
	if c.Args != "" && !isIndex {
		return search(editableMessages(c), c.Args)
	}
	m, err := atIndex(editableMessages(c), index)
	return []indexedMessage{m}, err
}

// selectedOne refuses a text that several messages hold.
func selectedOne(c *feature.Call) (indexedMessage, error) {
	found, err := selected(c)
	if err != nil {
		return indexedMessage{}, err
	}
	if len(found) > 1 {
		return indexedMessage{}, fmt.Errorf("%d messages hold that text; give more of the one that you mean", len(found))
	}
	return found[0], nil
}

func writeAll(messages []indexedMessage) string {
	blocks := make([]string, len(messages))
	for i, m := range messages {
		blocks[i] = m.asText()
	}
	return strings.Join(blocks, "\n\n")
}
