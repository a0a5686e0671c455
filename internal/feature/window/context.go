package window

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

func showContext(c *feature.Call) error {
	session := c.Session()
	if c.Args == "full" {
		feature.Print(c.UI, Describe(session.Request()))
		return nil
	}
	if c.Args != "" {
		return errors.New("/context takes nothing, or: full")
	}
	parts := tokensByKind(session.Request(), c.Log().Scale())
	total := 0
	for _, tokens := range parts {
		total += tokens
	}
	window := c.Models.Current(c.Context()).ContextWindow
	names := slices.SortedFunc(maps.Keys(parts), func(a, b string) int { return cmp.Or(parts[b]-parts[a], strings.Compare(a, b)) })
	heading := fmt.Sprintf("About %s tokens, in a window of unknown size", c.Tokens(total))
	if window > 0 {
		heading = fmt.Sprintf("About %s of %s tokens", c.Tokens(total), c.Tokens(window))
		names = append(names, "free")
		parts["free"] = max(window-total, 0)
	}
	var rows [][2]string
	for _, name := range names {
		share := float64(parts[name]) / float64(max(window, total, 1))
		rows = append(rows, [2]string{name, fmt.Sprintf("%5s %3.0f%% %s", c.Tokens(parts[name]), share*100, bar(share))})
	}
	c.UI.Show(heading + "\n" + feature.Columns(rows))
	return nil
}

// tokensByKind estimates the tokens of each kind of thing in a request.
func tokensByKind(req *llm.Request, scale history.Scale) map[string]int {
	byKind := map[string]llm.Content{"system prompt": {llm.Text(req.System)}}
	for _, t := range req.Tools {
		byKind["tools"] = append(byKind["tools"], llm.Block{Name: t.Name, Text: t.Description, Arguments: t.Parameters})
	}
	for i, m := range req.Messages {
		for _, b := range m.Content {
			kind := "replies"
			switch {
			case i < 2 && history.StartsWithSummary(req.Messages):
				kind = "summary"
			case b.Type == llm.BlockImage:
				kind = "images"
			case b.Type == llm.BlockThinking:
				kind = "thinking"
			case b.Type == llm.BlockToolCall:
				kind = "calls to " + b.Name
			case m.Role == llm.RoleToolResult:
				kind = "results of " + m.ToolName
			case m.Role == llm.RoleUser:
				kind = "your messages"
			}
			byKind[kind] = append(byKind[kind], b)
		}
	}
	parts := map[string]int{}
	for kind, content := range byKind {
		parts[kind] = scale.Tokens(&llm.Message{Content: content})
	}
	return parts
}

func bar(share float64) string {
	const width = 28
	eighths := max(int(share*width*8+0.5), 1)
	partialBlocks := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	return strings.Repeat("█", eighths/8) + partialBlocks[eighths%8]
}

// Describe writes a request out as text.
func Describe(req *llm.Request) string {
	var out strings.Builder
	section := func(title, body string) { fmt.Fprintf(&out, "──── %s ────\n%s\n\n", title, body) }
	section("system", req.System)
	for _, t := range req.Tools {
		section("tool "+t.Name, t.Description+"\n"+string(t.Parameters))
	}
	return strings.TrimSuffix(out.String()+DescribeMessages(req.Messages), "\n\n")
}

// DescribeMessages writes messages as plain text, with nothing left out.
func DescribeMessages(messages []*llm.Message) string {
	var out strings.Builder
	section := func(title, body string) { fmt.Fprintf(&out, "──── %s ────\n%s\n\n", title, body) }
	for _, m := range messages {
		parts := make([]string, len(m.Content))
		for i, b := range m.Content {
			parts[i] = b.Text
			switch b.Type {
			case llm.BlockThinking:
				parts[i] = "[thinking]\n" + b.Text + "\n[end of thinking]"
			case llm.BlockToolCall:
				parts[i] = fmt.Sprintf("[call %s] %s", b.Name, b.Arguments)
			case llm.BlockImage:
				parts[i] = "[" + b.MimeType + "]"
			}
		}
		if m.Role == llm.RoleToolResult {
			section("result of "+m.ToolName, strings.Join(parts, "\n"))
		} else {
			section(string(m.Role), strings.Join(parts, "\n"))
		}
	}
	return out.String()
}
