package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

const summaryRequest = "[Summarize our conversation so far. Your summary will stand in its place.]"

// StartsWithSummary reports whether the messages of a prompt start with a [SummaryPair].
func StartsWithSummary(messages []*llm.Message) bool {
	return len(messages) > 0 && messages[0].Content.Text() == summaryRequest
}

// SummaryPair returns the exchange that stands for what was compacted.
func SummaryPair(summary string) []*llm.Message {
	return []*llm.Message{
		UserText(summaryRequest),
		{Role: llm.RoleAssistant, Content: llm.Content{llm.Text(cmp.Or(summary, "(nothing)"))}},
	}
}

// UserText returns a user message that is only sent, not stored.
func UserText(text string) *llm.Message {
	return &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text(text)}}
}

// Bridged returns messages with one from the user at the end, if the model is
// to speak next and would otherwise follow itself or nobody. Templates want
// the turns to alternate.
func Bridged(messages []*llm.Message) []*llm.Message {
	if n := len(messages); n == 0 || messages[n-1].Role == llm.RoleAssistant {
		return append(messages, UserText("Go on."))
	}
	return messages
}

// StandIn takes the place of the next prompt, so that a template renders the
// earlier turns as it will for the real one.
const StandIn = "."

func errorResult(call llm.Block, text string) *llm.Message {
	return &llm.Message{
		Role:       llm.RoleToolResult,
		ToolCallID: call.ID,
		ToolName:   call.Name,
		Content:    llm.Content{llm.Text(text)},
		IsError:    true,
	}
}

// asUser words a message as the user's. It returns nil for one that the model
// does not get. Changing these words costs every stored session its cache.
func asUser(m *llm.Message) llm.Content {
	var text string
	switch m.Role {
	case llm.RoleUser, llm.RoleCustom:
		return m.Content
	case llm.RoleBranchSummary:
		text = "This summary stands for another path that we tried and left:\n\n<summary>\n" + m.Summary + "\n</summary>"
	case llm.RoleBash:
		if m.ExcludeFromContext {
			return nil
		}
		text = describeCommand(m)
	default:
		return nil
	}
	return llm.Content{llm.Text(text)}
}

func describeCommand(m *llm.Message) string {
	text := "I ran `" + m.Command + "`"
	if m.Output == "" {
		text += ", which printed nothing."
	} else {
		text += ":\n```\n" + strings.TrimSuffix(m.Output, "\n") + "\n```"
	}
	if m.Cancelled {
		text += "\nI cancelled it."
	} else if m.ExitCode != nil && *m.ExitCode != 0 {
		text += fmt.Sprintf("\nIt exited with code %d.", *m.ExitCode)
	}
	switch {
	case m.Truncated && output.HasGap(m.Output):
		text += "\nThat is only the start and the end of its output."
	case m.Truncated:
		text += "\nThat is only the end of its output."
	}
	if m.FullOutputPath != "" {
		text += " More is in " + m.FullOutputPath
	}
	return text
}
