package secret

import (
	"slices"

	"github.com/pith/pith/llm"
)

// MapText returns a copy of content in which each text has gone through mask.
func MapText(content llm.Content, mask func(string) string) llm.Content {
	content = slices.Clone(content)
	for i, block := range content {
		if block.Type == llm.BlockText {
			content[i].Text = mask(block.Text)
		}
	}
	return content
}

// MapMessages returns copies of messages in which each text has gone through mask.
func MapMessages(messages []*llm.Message, mask func(string) string) []*llm.Message {
	messages = slices.Clone(messages)
	for i, m := range messages {
		messages[i] = new(*m)
		messages[i].Content = MapText(m.Content, mask)
	}
	return messages
}
