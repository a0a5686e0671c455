package chat

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// mould saves decoding: most chunks of a stream are the one before, but for their text.
type mould struct {
	chunk chunk
	// text is the field of chunk whose value stood between before and after.
	text          *string
	before, after []byte
	unquoted      []byte
}

// cast makes the chunk of data, if that fits.
func (m *mould) cast(data []byte) bool {
	rest, starts := bytes.CutPrefix(data, m.before)
	quoted, ends := bytes.CutSuffix(rest, m.after)
	if m.text == nil || !starts || !ends {
		return false
	}
	var err error
	m.unquoted, err = jsontext.AppendUnquote(m.unquoted[:0], quoted)
	if err != nil {
		return false
	}
	*m.text = string(m.unquoted)
	return true
}

// shape takes its form from data, which has just been decoded into the chunk.
func (m *mould) shape(data []byte) {
	m.text = nil
	if len(m.chunk.Choices) != 1 || m.chunk.Choices[0].Message != nil {
		return
	}
	d := &m.chunk.Choices[0].Delta
	key := `"content":`
	text := &d.Content.text
	if d.ReasoningContent != "" {
		key = `"reasoning_content":`
		text = &d.ReasoningContent
	}
	quoted, _ := jsontext.AppendQuote(nil, *text) // text that is written in another way is not found
	before, after, found := bytes.Cut(data, append([]byte(key), quoted...))
	// A key that stands once, and in no escaped form, is the one that was decoded.
	if found && *text != "" && bytes.Count(data, []byte(key[:len(key)-1])) == 1 && !bytes.Contains(before, []byte(`\`)) && !bytes.Contains(after, []byte(`\`)) {
		m.text = text
		m.before = append(append(m.before[:0], before...), key...)
		m.after = append(m.after[:0], after...)
	}
}
