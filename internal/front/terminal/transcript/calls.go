package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/highlight"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/llm"
)

// How many lines of a result the transcript shows.
const (
	outputLines = 6
	diffLines   = 30
	fileLines   = 8
)

// call is a tool call, with as much of its result as there is.
type call struct {
	llm.Block
	result *llm.Message
	done   bool
	// header is kept for the frames in which the call is live.
	header []string
}

// arguments are those of the built-in tools, for display only.
type arguments struct {
	Command, Path, Pattern, Content, Offset string
}

// subjectKeys name what is shown of a call to one of the other built-in tools.
var subjectKeys = map[string]string{
	"web_fetch":   "url",
	"web_search":  "query",
	"tool_search": "query",
	"skill":       "name",
	"task_stop":   "id",
}

func (c *call) arguments() arguments {
	var object jsonio.Object
	_ = jsonio.Unmarshal(c.Arguments, &object) // without them, the name is shown alone
	text := func(keys ...string) string {
		for _, key := range keys {
			value := object.Get(key)
			s := ""
			if jsonio.Unmarshal(value, &s) == nil {
				return s
			} else if value != nil {
				return string(value)
			}
		}
		return ""
	}
	return arguments{text("command", "cmd"), text("path", "file_path"), text("pattern", subjectKeys[c.Name]), text("content"), text("offset")}
}

// tasks names what a call hands to subagents.
func (c *call) tasks() string {
	type task struct {
		Agent string `json:"agent"`
		Task  string `json:"task"`
	}
	var args struct {
		Tasks []task `json:"tasks"`
	}
	if c.Name != "subagent" || jsonio.Unmarshal(c.Arguments, &args) != nil {
		return ""
	}
	var parts []string
	for _, task := range args.Tasks {
		parts = append(parts, task.Agent+": "+cells.Clip(OneLine(task.Task), 160/len(args.Tasks)))
	}
	return strings.Join(parts, " · ")
}

func (t *Transcript) addCall(c *call) {
	lines := t.header(c)
	background := theme.ToolSuccessBg
	if c.result != nil {
		remark, body := t.body(c)
		if c.result.DurationMs >= 2000 {
			remark = strings.TrimSpace(remark + " " + t.Paint(theme.Dim, plain.Duration(time.Duration(c.result.DurationMs)*time.Millisecond)))
		}
		// A command stays alone on its line, to be copied.
		if remark != "" && c.Name == "bash" {
			body = append(body, t.Paint(theme.Dim, "took ")+remark)
		} else if remark != "" {
			lines[0] += t.Paint(theme.Dim, " · ") + remark
		}
		lines = append(lines, body...)
		if c.result.IsError {
			background = theme.ToolErrorBg
		}
	}
	if len(lines) == 1 {
		t.box(briefCall, background, lines)
	} else {
		t.box(weighty, background, lines)
	}
}

// header names a call. The colour of its sign tells how it went.
func (t *Transcript) header(c *call) []string {
	role := theme.Dim
	if c.done {
		role = theme.Success
		if c.result.IsError {
			role = theme.Error
		}
	}
	if c.Name == hub.CallName {
		if name, inner, err := hub.Unwrap(c.Arguments); err == nil {
			c.Name = name
			c.Arguments = inner
		}
	}
	args := c.arguments()
	if c.Name == "bash" && args.Command != "" {
		return t.command(role, cmp.Or(bash.Shown(c.Arguments), args.Command))
	}
	subject := args.Path
	switch {
	case args.Pattern != "" && args.Path != "":
		subject = args.Pattern + " in " + args.Path
	case !slices.Contains([]string{"", "0", "1", "null"}, args.Offset):
		subject += ":" + args.Offset
	}
	subject = cmp.Or(subject, args.Pattern, c.tasks())
	if subject == "" && c.Name != "todo" && c.Name != "question" && len(c.Arguments) > len("{}") {
		subject = cells.Clip(OneLine(string(c.Arguments)), 200)
	}
	return []string{strings.TrimSpace(t.Paint(role, "●") + " " + t.Bold(t.Paint(theme.ToolTitle, OneLine(c.Name))) + " " + OneLine(subject))}
}

func (t *Transcript) command(role theme.Role, script string) []string {
	const most = 20
	lines := append(cells.Clean(script, false), "")
	lines = lines[:max(len(lines)-1, 1)]
	for i, line := range lines {
		lines[i] = t.Bold(t.Paint(theme.ToolTitle, line))
	}
	lines[0] = t.Bold(t.Paint(role, "$")) + " " + lines[0]
	return t.head(lines, most)
}

// body returns a few words on a result, and the lines to show of it.
func (t *Transcript) body(c *call) (remark string, lines []string) {
	text := c.result.Content.Text()
	var details struct {
		Diff string `json:"diff"`
	}
	_ = jsonio.Unmarshal(c.result.Details, &details) // most results have none
	switch {
	case c.Name == "bash" && c.result.IsError: // its last line says how it ended
		text = strings.TrimRight(text, "\n")
		end := strings.LastIndexByte(text, '\n') + 1
		return "", append(t.tail(t.output(text[:end]), outputLines), t.paint(theme.Error, t.shorten(text[end:]))...)
	case c.Name == "bash":
		return "", t.tail(t.output(text), outputLines)
	case c.result.IsError:
		return "", t.head(t.paint(theme.Error, text), outputLines)
	case details.Diff != "":
		return t.diff(details.Diff)
	case c.Name == "write":
		args := c.arguments()
		return t.file(args.Path, args.Content, fileLines)
	case c.Name == "read" && len(c.result.Content) == 1:
		return t.file(c.arguments().Path, text, 0)
	}
	return "", t.head(t.output(text), outputLines)
}

// output keeps a program's own colours, and is quiet where it has none.
func (t *Transcript) output(text string) []string {
	lines := cells.Clean(strings.TrimRight(text, "\n"), t.Coloured())
	for i, line := range lines {
		lines[i] = t.Paint(theme.ToolOutput, t.shorten(line))
	}
	return lines
}

// shorten cuts a line that would fill the screen by itself.
func (t *Transcript) shorten(line string) string {
	const longest = 1000
	if t.expanded || len(line) <= longest {
		return line
	}
	return cells.Clip(line, longest)
}

// file shows the first lines of a file; with none, only how many it has.
func (t *Transcript) file(path, content string, most int) (remark string, lines []string) {
	lines = cells.Clean(content, false)
	remark = t.Paint(theme.Dim, plain.Count(len(lines), "line"))
	shown := len(lines)
	if t.folds(lines, most) {
		shown = most
	}
	if most == 0 && !t.expanded {
		return remark, nil
	}
	for i, line := range highlight.Lines(t.Theme, path, lines[:shown]) {
		lines[i] = t.shorten(line)
	}
	return remark, t.head(lines, most)
}
