// Package markdown writes a conversation as one Markdown document, for a site such as GitHub to render.
package markdown

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// maxProse is the size past which a text is not parsed, since some constructs cost the square of their length.
const maxProse = 128 << 10

// Conversation returns the messages of the active branch with their edits applied, those that were compacted too.
// It leaves out the system prompt, and the notes to the model that the user was not shown.
func Conversation(log *history.Log) []*llm.Message {
	var messages []*llm.Message
	add := func(m *llm.Message) {
		isHidden := m.Role == llm.RoleSystem || m.Role == llm.RoleCustom && !m.Display
		if !isHidden && m.Role != llm.RoleCompactionSummary {
			messages = append(messages, m)
		}
	}
	log.EachSummarized(add)
	for _, item := range log.Items() {
		add(item.Message)
	}
	return messages
}

// Document returns messages under a title, which may be empty.
func Document(title string, messages []*llm.Message) []byte {
	d := &document{
		parser: parser.New(),
		loads:  regexp.MustCompile(`(?i)!\[|<(img|image|picture|source|video)|(` + "```" + `|~~~)\s*mermaid`),
	}
	if title == "" {
		d.paragraph("# A pith session")
	} else {
		d.paragraph("<h1>" + label(title) + "</h1>")
	}
	for _, m := range messages {
		d.message(m)
	}
	return []byte(strings.TrimSuffix(d.out.String(), "\n"))
}

type document struct {
	out    strings.Builder
	parser parser.Parser
	// loads finds what could have a viewer load something from another host. It goes by the
	// letters alone, since renderers disagree on where code starts and ends.
	loads *regexp.Regexp
	// heading is the latest one.
	heading string
}

func (d *document) paragraph(text string) { d.out.WriteString(text + "\n\n") }

// speaker writes a heading, unless it is the same as the one before.
func (d *document) speaker(name string) {
	if heading := "<h2>" + label(name) + "</h2>"; heading != d.heading {
		d.heading = heading
		d.paragraph(heading)
	}
}

func (d *document) message(m *llm.Message) {
	switch m.Role {
	case llm.RoleUser:
		d.speaker("User")
		d.prose(textOf(m.Content))
	case llm.RoleAssistant:
		d.speaker(cmp.Or(m.Model, "Assistant"))
		d.reply(m)
	case llm.RoleToolResult:
		title := "Result of " + m.ToolName
		if m.IsError {
			title = "Error from " + m.ToolName
		}
		d.folded(title, textOf(m.Content))
	case llm.RoleBash:
		d.speaker("User")
		d.code("$ " + m.Command)
		d.folded("Output", m.Output)
	case llm.RoleBranchSummary:
		d.folded("Summary of another branch", m.Summary)
	default:
		d.folded("Note from "+m.CustomType, textOf(m.Content))
	}
}

func (d *document) reply(m *llm.Message) {
	for _, b := range m.Content {
		switch b.Type {
		case llm.BlockText:
			d.prose(b.Text)
		case llm.BlockThinking:
			d.folded("Thinking", b.Text)
		case llm.BlockToolCall:
			d.call(b)
		}
	}
	if m.Failed() {
		d.paragraph("<p><i>" + label(cmp.Or(m.ErrorMessage, "Interrupted")) + "</i></p>")
	}
}

// call writes each argument on a line of its own, and a text with its line breaks.
func (d *document) call(b llm.Block) {
	var arguments jsonio.Object
	_ = jsonio.Unmarshal(b.Arguments, &arguments) // A call that was cut off has none.
	lines := []string{b.Name}
	for _, argument := range arguments {
		value := string(argument.Value)
		var text string
		if jsonio.Unmarshal(argument.Value, &text) == nil {
			value = text
		}
		if strings.Contains(value, "\n") {
			lines = append(lines, "  "+argument.Key+":", strings.TrimSuffix(value, "\n"))
		} else {
			lines = append(lines, "  "+argument.Key+": "+value)
		}
	}
	d.code(strings.Join(lines, "\n"))
}

func textOf(content llm.Content) string {
	var parts []string
	for _, b := range content {
		if b.Type == llm.BlockImage {
			parts = append(parts, "[image removed]")
		} else {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// label returns text for one line of HTML.
func label(text string) string { return html.EscapeString(plain.Line(text)) }

// prose writes Markdown as it is if that is harmless, and otherwise as code.
func (d *document) prose(text string) {
	text = strings.Trim(plain.Text(text), "\n")
	switch {
	case strings.TrimSpace(text) == "":
	case d.isHarmless(text):
		d.paragraph(text)
	default:
		d.code(text)
	}
}

// isHarmless reports whether Markdown loads nothing, has no HTML, and leaves no block open that would take in what follows.
func (d *document) isHarmless(text string) bool {
	if len(text) > maxProse || d.loads.MatchString(text) {
		return false
	}
	root := d.parser.Parse([]byte(text + "\n\n***\n"))
	_, isClosed := root.LastChild().(*ast.ThematicBreak)
	return isClosed && !hasHTML(root)
}

func hasHTML(node ast.Node) bool {
	switch node.(type) {
	case *ast.RawHTML, *ast.HTMLBlock:
		return true
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if hasHTML(child) {
			return true
		}
	}
	return false
}

// code writes text between fences that are longer than any run of backticks in it.
func (d *document) code(text string) {
	text = strings.TrimSuffix(plain.Text(text), "\n")
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", max(longest+1, 3))
	d.paragraph(fence + "\n" + text + "\n" + fence)
}

// folded writes text that the reader can unfold, unless it is blank.
func (d *document) folded(title, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	d.paragraph(fmt.Sprintf("<details><summary>%s, %s</summary>", label(title), plain.Count(lines, "line")))
	d.code(text)
	d.paragraph("</details>")
}
