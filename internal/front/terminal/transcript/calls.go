package transcript

import (
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/codemode"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/highlight"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/tool/arguments"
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
	// started says that the call has passed its guards.
	started, done bool
	// header is kept for the frames in which the call is live.
	header []string
	live   liveDrawing
	nested nestedCalls
}

// unwrap makes a call through the hub into one of the MCP tool that it names.
func (c *call) unwrap() {
	if c.Name != hub.CallName {
		return
	}
	if name, inner, err := hub.Unwrap(c.Arguments); err == nil {
		c.Name = name
		c.Arguments = inner
	}
}

// role is the colour of a call's sign, which tells how it went.
func (c *call) role() theme.Role {
	switch {
	case !c.done:
		return theme.Dim
	case c.result.IsError:
		return theme.Error
	}
	return theme.Success
}

func (c *call) background() theme.Role {
	if c.result != nil && c.result.IsError {
		return theme.ToolErrorBg
	}
	return theme.ToolSuccessBg
}

// took returns how long a call has run, or zero if that is not worth showing.
func (c *call) took() time.Duration {
	if c.result == nil || c.result.DurationMs < 2000 {
		return 0
	}
	return time.Duration(c.result.DurationMs) * time.Millisecond
}

// addOwnCall adds a call as pith draws it.
func (t *Transcript) addOwnCall(c *call) {
	lines := t.header(c)
	if c.result != nil {
		remark, body := t.body(c)
		if took := c.took(); took > 0 {
			remark = strings.TrimSpace(remark + " " + t.Paint(theme.Dim, plain.Duration(took)))
		}
		// A command stays alone on its line, to be copied.
		if remark != "" && c.Name == "bash" {
			body = append(body, t.Paint(theme.Dim, "took ")+remark)
		} else if remark != "" {
			lines[0] += t.Paint(theme.Dim, " · ") + remark
		}
		lines = slices.Concat(lines, t.recordedNested(c.result), body)
	}
	if len(lines) == 1 {
		t.box(briefCall, c.background(), lines)
	} else {
		t.box(fullBlock, c.background(), lines)
	}
}

// header names a call. The colour of its sign tells how it went.
func (t *Transcript) header(c *call) []string {
	role := c.role()
	c.unwrap()
	subject := t.subject(c)
	if c.Name == "bash" && subject != "" {
		return t.command(role, subject)
	}
	title := t.Bold(t.Paint(theme.ToolTitle, OneLine(c.Name)))
	if c.Name == codemode.ToolName {
		return append([]string{t.Paint(role, "●") + " " + title}, t.codeLines(c)...)
	}
	return []string{strings.TrimSpace(t.Paint(role, "●") + " " + title + " " + t.linkedSubject(c, OneLine(subject)))}
}

// linkedSubject makes a link of the path in a call's subject.
func (t *Transcript) linkedSubject(c *call, subject string) string {
	path := arguments.Display(c.Arguments, "path", "file_path")
	at := strings.LastIndex(subject, path)
	if path == "" || at < 0 {
		return t.link(subject, subject)
	}
	return subject[:at] + t.link(path, path) + subject[at+len(path):]
}

// subject returns what stands beside the name of a call. For a tool that does not say,
// such as an MCP server's, that is its pattern and its path, or else all of its arguments.
// The same goes for a failed call in which its tool finds no subject.
func (t *Transcript) subject(c *call) string {
	for _, known := range t.Tools {
		if known.Name != c.Name || known.Subject == nil {
			continue
		}
		given := c.Arguments
		if known.Repair != nil {
			given = known.Repair(given)
		}
		failed := c.done && c.result.IsError
		if subject := known.Subject(given); subject != "" || !failed {
			return subject
		}
	}
	if subject := arguments.PatternAndPath(c.Arguments); subject != "" {
		return subject
	}
	if len(c.Arguments) > len("{}") {
		return cells.Clip(OneLine(string(c.Arguments)), 200)
	}
	return ""
}

func (t *Transcript) command(role theme.Role, script string) []string {
	const most = 20
	return t.head(t.script(role, script), most)
}

// script returns all lines of a command, and at least one. The sign before them has the colour of role.
func (t *Transcript) script(role theme.Role, script string) []string {
	lines := t.paintBold(theme.ToolTitle, script)
	if len(lines) == 0 {
		lines = []string{""}
	}
	lines[0] = t.Bold(t.Paint(role, "$")) + " " + lines[0]
	return lines
}

// body returns a few words on a result, and the lines to show of it.
func (t *Transcript) body(c *call) (remark string, lines []string) {
	text := c.result.Content.Text()
	var details struct {
		Diff string `json:"diff"`
	}
	_ = jsonio.Unmarshal(c.result.Details, &details) // Most results have no details.
	switch {
	case c.Name == codemode.ToolName:
		return "", t.scriptOutput(c.result)
	case c.Name == "bash" && c.result.IsError: // The last line says how the command ended.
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
		return t.file(arguments.Path(c.Arguments), arguments.Display(c.Arguments, "content"), fileLines)
	case c.Name == "read" && len(c.result.Content) == 1:
		return t.file(arguments.Path(c.Arguments), text, 0)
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
	if most == 0 && !t.expanded && !t.Unfolded {
		return remark, nil
	}
	for i, line := range highlight.Lines(t.Theme, path, lines[:shown]) {
		lines[i] = t.shorten(line)
	}
	return remark, t.head(lines, most)
}
