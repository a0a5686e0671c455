package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Describe names a message by its kind and its first words, to stand in a sentence.
// Quotation marks hold only what the message itself says.
func Describe(m *llm.Message) string {
	if m.Role == llm.RoleAssistant {
		return describeReply(m)
	}
	if text := ownWords(m); text != "" {
		return describeRole(m) + " " + Quote(text)
	}
	return describeRole(m) + " (" + describeWordless(m) + ")"
}

func describeRole(m *llm.Message) string {
	switch m.Role {
	case llm.RoleUser:
		return "your message"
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

func describeReply(m *llm.Message) string {
	article := strings.TrimSpace("the " + failureOf(m))
	text := ownWords(m)
	calls := m.Content.ToolCalls()
	thinking := strings.TrimSpace(m.Content.Thinking())
	switch {
	case text != "":
		return article + " reply " + Quote(text)
	case len(calls) > 0:
		return article + " " + describeCalls(calls)
	case thinking != "":
		return article + " thought " + Quote(thinking)
	case m.StopReason == llm.StopError && m.ErrorMessage != "":
		return article + " reply (" + shorten(m.ErrorMessage) + ")"
	}
	return article + " reply (" + describeWordless(m) + ")"
}

func describeCalls(calls []llm.Block) string {
	text := "call to " + calls[0].Name
	if subject := subjectOf(calls[0]); subject != "" {
		text += " " + Quote(subject)
	}
	if len(calls) > 1 {
		text += fmt.Sprintf(" and %d more", len(calls)-1)
	}
	return text
}

// describeWordless says what a message without any words holds.
func describeWordless(m *llm.Message) string {
	if slices.ContainsFunc(m.Content, func(b llm.Block) bool { return b.Type == llm.BlockImage }) {
		return "an image"
	}
	return "no text"
}

// failureOf returns the adjective for a reply that did not finish, and otherwise "".
func failureOf(m *llm.Message) string {
	switch m.StopReason {
	case llm.StopAborted:
		return "interrupted"
	case llm.StopError:
		return "failed"
	}
	return ""
}

// ownWords returns the text of a message, or else its summary or command.
func ownWords(m *llm.Message) string {
	return cmp.Or(strings.TrimSpace(m.Content.Text()), m.Summary, m.Command)
}

// mainText returns the words of a message, or else its calls.
func mainText(m *llm.Message) string {
	var calls []string
	for _, call := range m.Content.ToolCalls() {
		calls = append(calls, strings.TrimSpace(call.Name+" "+Preview(subjectOf(call))))
	}
	return cmp.Or(ownWords(m), strings.Join(calls, ", "))
}

// subjectOf returns the argument that says what a call is about, or "". A history
// outlasts its tools, so it goes by the usual names, and then takes the first text.
func subjectOf(call llm.Block) string {
	var args jsonio.Object
	if jsonio.Unmarshal(call.Arguments, &args) != nil {
		return ""
	}
	names := []string{"command", "pattern", "path", "url", "query"}
	for _, arg := range args {
		names = append(names, arg.Key)
	}
	for _, name := range names {
		var text string
		if jsonio.Unmarshal(args.Get(name), &text) == nil && text != "" {
			return text
		}
	}
	return ""
}

// previewMessage returns a message's row in a list, which is never empty. What pith says about the message is in brackets.
func previewMessage(m *llm.Message) string {
	if m.Role == llm.RoleSystem {
		return "(instructions and tools)"
	}
	var remarks []string
	if failure := failureOf(m); failure != "" {
		remarks = append(remarks, failure)
	}
	text := mainText(m)
	thinking := strings.TrimSpace(m.Content.Thinking())
	switch {
	case text != "":
	case thinking != "":
		text = thinking
		remarks = append(remarks, "only thinking")
	case m.StopReason == llm.StopError && m.ErrorMessage != "":
		return "(failed: " + Preview(m.ErrorMessage) + ")"
	default:
		remarks = append(remarks, describeWordless(m))
	}
	if len(remarks) > 0 {
		text = "(" + strings.Join(remarks, ", ") + ") " + Preview(text)
	}
	return Preview(text)
}

// Quote returns the first words of a text, in quotation marks.
func Quote(text string) string { return "“" + shorten(text) + "”" }

func shorten(text string) string {
	const maxLength = 40
	opening := []rune(Preview(text))
	if len(opening) > maxLength {
		opening = append(opening[:maxLength], '…')
	}
	return string(opening)
}

// Preview returns the start of a text, on one line.
func Preview(text string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.400s", text)), " ")
}
