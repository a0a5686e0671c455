package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pith/pith/llm"
)

// Describe names a message by its kind and its first words.
func Describe(m *llm.Message) string {
	const maxLength = 40
	opening := []rune(Preview(cmp.Or(mainText(m), m.Content.Thinking())))
	if len(opening) > maxLength {
		opening = append(opening[:maxLength], '…')
	}
	return fmt.Sprintf("%s “%s”", describeRole(m), string(opening))
}

func describeRole(m *llm.Message) string {
	switch m.Role {
	case llm.RoleUser:
		return "your message"
	case llm.RoleAssistant:
		return "the reply"
	case llm.RoleToolResult:
		return "the result of " + m.ToolName
	case llm.RoleBash:
		return "your command"
	case llm.RoleCustom:
		return "the note"
	default:
		return "the summary"
	}
}

// mainText returns the text of a message, or else its calls, summary, command or error.
func mainText(m *llm.Message) string {
	var calls []string
	for _, call := range m.Content.ToolCalls() {
		calls = append(calls, fmt.Sprintf("%s %.200s", call.Name, call.Arguments))
	}
	return cmp.Or(strings.TrimSpace(m.Content.Text()), strings.Join(calls, ", "), m.Summary, m.Command, m.ErrorMessage)
}

// Preview returns the start of a text, on one line.
func Preview(text string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.400s", text)), " ")
}
