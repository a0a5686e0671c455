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

// indexed is a message of the context. Those of the user and the model have an
// index, which counts back from 0 for the newest; for the others it is -1.
type indexed struct {
	history.Item
	index int
}

func (m indexed) spoken() bool { return m.index >= 0 }

// written returns a message as an edit block, or as text if it cannot be edited.
func (m indexed) written() string {
	if m.spoken() {
		return editblock.Write(editblock.Block{ID: m.index, Role: m.Role, Content: m.Content})
	}
	if m.Role == llm.RoleBash {
		return "$ " + m.Command + "\n" + m.Output
	}
	return m.Content.Text()
}

func (m indexed) holds(text string) bool {
	return strings.Contains(m.Content.Text(), text) || strings.Contains(m.written(), text)
}

// contextMessages returns the context, oldest first.
func contextMessages(c *feature.Call) []indexed {
	items := c.Log().Items()
	messages := make([]indexed, len(items))
	next := 0
	for i, item := range slices.Backward(items) {
		messages[i] = (indexed{item, -1})
		if item.Role == llm.RoleUser || item.Role == llm.RoleAssistant {
			messages[i].index = next
			next = next + 1
		}
	}
	return messages
}

// spokenMessages returns the messages that have an index, oldest first.
func spokenMessages(c *feature.Call) []indexed {
	return slices.DeleteFunc(contextMessages(c), func(m indexed) bool { return !m.spoken() })
}

func atIndex(spoken []indexed, index int) (indexed, error) {
	if index >= len(spoken) {
		return indexed{}, fmt.Errorf("there is no message %d: the context has %s, and 0 is the newest", index, plain.Count(len(spoken), "message"))
	}
	return spoken[len(spoken)-1-index], nil
}

func search(messages []indexed, args string) ([]indexed, error) {
	text, _ := feature.Unquote(args)
	found := slices.DeleteFunc(messages, func(m indexed) bool { return !m.holds(text) })
	if len(found) == 0 {
		return nil, fmt.Errorf("no message holds %.60q; the search is for exactly that text", text)
	}
	return found, nil
}

// selected returns the message at an index, the newest without arguments, or
// else all that hold a text.
func selected(c *feature.Call) ([]indexed, error) {
	index, isIndex := feature.Number(c.Args)
	if c.Args != "" && !isIndex {
		return search(spokenMessages(c), c.Args)
	}
	m, err := atIndex(spokenMessages(c), index)
	return []indexed{m}, err
}

// selectedOne refuses a text that several messages hold.
func selectedOne(c *feature.Call) (indexed, error) {
	found, err := selected(c)
	if err != nil {
		return indexed{}, err
	}
	if len(found) > 1 {
		return indexed{}, fmt.Errorf("%d messages hold that text; give more of the one that you mean", len(found))
	}
	return found[0], nil
}

func writeAll(messages []indexed) string {
	blocks := make([]string, len(messages))
	for i, m := range messages {
		blocks[i] = m.written()
	}
	return strings.Join(blocks, "\n\n")
}
