package html

import (
	"cmp"
	"strings"

	"github.com/pith/pith/llm"
)

// byline says who speaks and when. The time is the link to the entry.
func (p *page) byline(n *node, name string) {
	p.put(`<div class="byline"><b>%s</b> <a href="#%s" title="%s">%s</a></div>`,
		name, n.anchor, formatTime(n.Timestamp, longTime), formatTime(n.Timestamp, shortTime))
}

func speaker(reply *node) string { return cmp.Or(reply.Message.Model, "Assistant") }

func (p *page) prompt(n *node) {
	p.begin(n, "user")
	p.byline(n, "User")
	for _, b := range n.Message.Content {
		if b.Type != llm.BlockText {
			p.block(b)
			continue
		}
		// As typed: Markdown would take the indents and signs out of pasted code.
		p.collapseIfLong("Long prompt", b.Text, openPrompt, func() { p.put(`<div class="prose"><p>%s</p></div>`, b.Text) })
	}
	p.end()
}

// reply writes an assistant's message, with each result under its call.
func (p *page) reply(n *node, results []*node, introduce bool) {
	m := n.Message
	// Some servers give every call the same id.
	waiting := map[string][]*node{}
	for _, r := range results {
		waiting[r.Message.ToolCallID] = append(waiting[r.Message.ToolCallID], r)
	}
	shown := map[*node]bool{}

	p.begin(n, "reply")
	if introduce {
		p.byline(n, speaker(n))
	}
	for _, b := range m.Content {
		queue := waiting[b.ID]
		if b.Type == llm.BlockToolCall && len(queue) > 0 {
			waiting[b.ID] = queue[1:]
			shown[queue[0]] = true
			p.call(b, queue[0])
		} else {
			p.block(b)
		}
	}
	if text := ending(m); text != "" {
		p.put(`<p class="ending%s">%s</p>`, when(m.StopReason == llm.StopError, " failed"), text)
	}
	p.end()

	for _, r := range results {
		if !shown[r] {
			p.orphanResult(r)
		}
	}
}

// ending says what cut a reply short, if anything did.
func ending(m *llm.Message) string {
	switch m.StopReason {
	case llm.StopError:
		return "Error: " + cmp.Or(m.ErrorMessage, "the request failed")
	case llm.StopAborted:
		return "Interrupted"
	case llm.StopLength:
		return "Cut off at the token limit"
	default:
		return ""
	}
}

func (p *page) content(content llm.Content) {
	for _, b := range content {
		p.block(b)
	}
}

func (p *page) block(b llm.Block) {
	switch b.Type {
	case llm.BlockText:
		p.markdown(b.Text)
	case llm.BlockThinking:
		if b.Redacted {
			p.put(`<p class="remark">The provider withheld this thinking.</p>`)
		} else if strings.TrimSpace(b.Text) != "" {
			p.collapsed("thinking", "Thinking", excerpt(p.plainStart(b.Text)), func() { p.markdown(b.Text) })
		}
	case llm.BlockImage:
		p.image(b.Data, "Attached image")
	case llm.BlockToolCall:
		p.call(b, nil)
	}
}

// command writes what the user ran with "!".
func (p *page) command(n *node) {
	m := n.Message
	var remarks []string
	if m.Cancelled {
		remarks = append(remarks, "Cancelled")
	}
	failed := m.ExitCode != nil && *m.ExitCode != 0
	if failed {
		remarks = append(remarks, "Exit code "+number(*m.ExitCode))
	}
	if m.Truncated {
		remarks = append(remarks, "Only a part of the output was kept")
	}
	if m.ExcludeFromContext {
		remarks = append(remarks, "Not shown to the model")
	}

	p.begin(n, "user")
	p.byline(n, "User")
	p.put(`<div class="call%s"><div class="head"><b>!</b> <code>`, when(failed, " failed"))
	p.highlight(m.Command, "bash")
	p.put(`</code></div>`)
	p.output(m.Output)
	if remarks != nil {
		p.put(`<p class="remark">%s</p>`, strings.Join(remarks, " · "))
	}
	p.put(`</div>`)
	p.end()
}
