package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/markdown"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/llm"
)

// Replay adds the end of a conversation that was not watched as it happened,
// and at most what follows its first skip messages.
func (t *Transcript) Replay(messages []*llm.Message, skip int) {
	const most = 200
	skip = max(skip, len(messages)-most)
	t.stored = t.readLog()
	var before *llm.Message
	if skip > 0 && !t.expanded {
		for messages[skip].Role == llm.RoleToolResult && skip > 0 {
			skip--
		}
		earlier := slices.DeleteFunc(slices.Clone(messages[:skip]), func(m *llm.Message) bool { return m.Role == llm.RoleSystem })
		if skip > 0 {
			before = messages[skip-1]
		}
		messages = messages[skip:]
		if len(earlier) > 0 {
			t.Styled(t.folded(plain.Count(len(earlier), "earlier message")))
		}
	}
	t.addStored(before, messages)
	t.addUnanswered()
	t.addEarly(messages)
	t.sendGaps(t.fillGaps)
}

// addUnanswered adds the calls whose results are not in the conversation.
func (t *Transcript) addUnanswered() {
	for _, c := range t.calls {
		c.result = &llm.Message{Content: llm.Content{llm.Text("No result.")}, IsError: true}
		c.done = true
		t.addCall(c)
	}
	t.calls = nil
}

// Expand returns a conversation with nothing folded, and with the calls that are
// still running. Start is the line of the last thing that is otherwise folded.
// If a renderer draws some of it, pending is true, and its version is passed to drawn later.
func (t *Transcript) Expand(messages []*llm.Message, drawn func(lines []string, start int)) (lines []string, start int, pending bool) {
	whole := t.unfolded()
	whole.drawer = t.drawer
	whole.stored = t.readLog()
	t.expandInto(whole, messages)
	pending = len(whole.gaps) > 0
	own := whole
	if pending {
		whole.sendGaps(func() {
			whole.fillGaps()
			drawn(whole.lines, whole.start())
		})
		own = t.unfolded()
		t.expandInto(own, messages)
	}
	return own.lines, own.start(), pending
}

func (t *Transcript) expandInto(whole *Transcript, messages []*llm.Message) {
	whole.addStored(nil, messages)
	if len(t.calls) == 0 {
		whole.addUnanswered()
	}
	for _, running := range t.calls {
		whole.addCall(running)
	}
	whole.addDrafts(t.drafts)
}

// start returns the line of the last thing that is otherwise folded, or else the last line.
func (t *Transcript) start() int {
	if t.lastFold < 0 {
		return len(t.lines) - 1
	}
	return t.lastFold
}

// blank returns an empty transcript that looks like this one, and has no renderer.
func (t *Transcript) blank() *Transcript {
	return &Transcript{
		Style:        t.Style,
		Tools:        t.Tools,
		LinkPath:     t.LinkPath,
		ThoughtLabel: t.ThoughtLabel,
		Unfolded:     t.Unfolded,
		width:        t.width,
		expanded:     t.expanded,
		lastFold:     -1,
	}
}

// unfolded is [Transcript.blank] for one that folds nothing.
func (t *Transcript) unfolded() *Transcript {
	whole := t.blank()
	whole.expanded = true
	whole.HideThinking = false
	return whole
}

// Message adds a finished message.
func (t *Transcript) Message(m *llm.Message) {
	if m.Role == llm.RoleUser || m.Role == llm.RoleAssistant {
		t.addUnanswered()
	}
	switch m.Role {
	case llm.RoleUser:
		t.addPrompt(m)
	case llm.RoleAssistant:
		t.addReply(m)
	case llm.RoleToolResult:
		c := &call{Block: llm.Block{Name: m.ToolName}}
		if i := slices.IndexFunc(t.calls, func(c *call) bool { return c.ID == m.ToolCallID }); i >= 0 {
			c = t.calls[i]
			t.calls = slices.Delete(slices.Clone(t.calls), i, i+1)
		}
		c.result = m
		c.done = true
		t.addCall(c)
	case llm.RoleBash:
		t.addShell(m)
	case llm.RoleCustom:
		t.addCustom(m)
	case llm.RoleCompactionSummary:
		t.addSummary("Summary of the earlier conversation", m.Summary)
	case llm.RoleBranchSummary:
		t.addText("summary", m, m.Summary, func(t *Transcript, text string) { t.addAside("Summary of the branch that was left", text) })
	}
}

func (t *Transcript) addPrompt(m *llm.Message) {
	text := m.Content.Text()
	t.onSummary = false
	// A skill's instructions are the model's business.
	header, rest, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(header, `<skill name="`) && !t.expanded {
		if _, request, ok := strings.Cut(rest, "\n</skill>"); ok {
			text = "/skill:" + strings.Split(header, `"`)[1] + " " + strings.TrimSpace(request)
		}
	}
	t.addText("user", m, text, func(t *Transcript, text string) { t.addPromptText(m, text) })
}

func (t *Transcript) addPromptText(m *llm.Message, text string) {
	const most = 60
	lines := t.head(t.paintBold(theme.Accent, text), most)
	for _, b := range m.Content {
		if b.Type == llm.BlockImage {
			lines = append(lines, t.Paint(theme.Dim, "["+OneLine(b.MimeType)+"]"))
		}
	}
	t.box(fullBlock, theme.UserMessageBg, lines)
}

func (t *Transcript) markdown(base theme.Role) markdown.Options {
	return markdown.Options{Theme: t.Theme, Width: t.inner, Base: base, CodeIndent: t.CodeIndent, LinkPath: t.LinkPath}
}

func (t *Transcript) addReply(m *llm.Message) {
	for _, b := range m.Content {
		switch {
		case strings.TrimSpace(b.Text) == "":
		case b.Type == llm.BlockThinking && t.HideThinking:
			t.Styled(t.folded(cmp.Or(t.ThoughtLabel, "thought")))
		case b.Type == llm.BlockThinking:
			t.addText("assistant-thinking", m, b.Text, func(t *Transcript, text string) { t.addMarkdown(text, theme.ThinkingText) })
		case b.Type == llm.BlockText:
			t.addText("assistant", m, b.Text, (*Transcript).Markdown)
		}
	}
	t.endReply(m)
	if m.StopReason == llm.StopError {
		t.Error(m.ErrorMessage)
	}
}

// Markdown adds a text as the text of a reply is shown.
func (t *Transcript) Markdown(text string) { t.addMarkdown(text, "") }

// addMarkdown adds a text, if it shows anything. Base is as in [markdown.Options].
func (t *Transcript) addMarkdown(text string, base theme.Role) {
	if lines := markdown.Render(text, t.markdown(base)); len(lines) > 0 {
		t.open(fullBlock)
		t.add("", lines...)
	}
}

// endReply says how a reply ended, unless by an error, and awaits its calls.
func (t *Transcript) endReply(m *llm.Message) {
	t.calls = nil
	switch m.StopReason {
	case llm.StopAborted:
		t.Warn("Interrupted.")
	case llm.StopLength:
		t.Warn("The reply was cut off: it reached the output limit, or the end of the context window.")
	case llm.StopError:
	default:
		for _, block := range m.Content.ToolCalls() {
			t.calls = append(t.calls, &call{Block: block})
		}
	}
}

func (t *Transcript) addAside(title, text string) {
	const most = 8
	lines := t.head(markdown.Render(text, t.markdown(theme.Muted)), most)
	t.box(fullBlock, theme.CustomMessageBg, append([]string{t.Paint(theme.CustomMessageLabel, OneLine(title))}, lines...))
}

func (t *Transcript) addSummary(title, summary string) {
	t.addText("summary", nil, summary, func(t *Transcript, text string) { t.addAside(title, text) })
	t.onSummary = true
}

// OnSummary reports whether nothing has been folded or asked since a compaction's summary.
func (t *Transcript) OnSummary() bool { return t.onSummary }

func (t *Transcript) addShell(m *llm.Message) {
	const most = 40
	lines := append(t.command(theme.BashMode, m.Command), t.tail(t.output(m.Output), most)...)
	var remarks []string
	if m.Cancelled {
		remarks = append(remarks, t.Paint(theme.Warning, "Interrupted."))
	} else if m.ExitCode != nil && *m.ExitCode != 0 {
		remarks = append(remarks, t.Paint(theme.Error, fmt.Sprint("Exit code ", *m.ExitCode, ".")))
	}
	if m.FullOutputPath != "" {
		remarks = append(remarks, t.Paint(theme.Dim, "More is in "+OneLine(m.FullOutputPath)))
	}
	if m.ExcludeFromContext {
		remarks = append(remarks, t.Paint(theme.Dim, "The model does not see this."))
	}
	if len(remarks) > 0 {
		lines = append(lines, strings.Join(remarks, " "))
	}
	t.box(fullBlock, theme.ToolPendingBg, lines)
}

// head keeps the first lines of a block that is about to be added; tail the last.
func (t *Transcript) head(lines []string, most int) []string {
	if !t.folds(lines, most) {
		return lines
	}
	return append(lines[:most], t.folded(plain.Count(len(lines)-most, "more line")))
}

func (t *Transcript) tail(lines []string, most int) []string {
	if !t.folds(lines, most) {
		return lines
	}
	return append([]string{t.folded(plain.Count(len(lines)-most, "earlier line"))}, lines[len(lines)-most:]...)
}

// folds is false for one line too many, which takes no more room than saying so.
func (t *Transcript) folds(lines []string, most int) bool {
	if len(lines) <= most+1 {
		return false
	}
	t.lastFold = len(t.lines)
	t.onSummary = false
	return !t.expanded && !t.Unfolded
}
