package html

import (
	"cmp"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// event writes what is not part of the dialog.
func (p *page) event(n *node) {
	switch m := n.Message; {
	case n.role() == llm.RoleSystem:
		p.system(m)
	case n.role() == llm.RoleCustom:
		p.custom(m.CustomType, m.Content, m.Display)
	case n.Kind == history.KindCustomMessage:
		p.custom(n.CustomType, n.Content, n.Display != nil && *n.Display)
	case n.Kind == history.KindModelChange:
		p.put(`<p>Model: <b>%s</b></p>`, modelName(n.Provider, n.ModelID))
	case n.Kind == history.KindThinkingChange:
		p.put(`<p>Thinking level: <b>%s</b></p>`, n.ThinkingLevel)
	case n.Kind == history.KindSessionInfo:
		p.put(`<p>Session name: <b>%s</b></p>`, cmp.Or(n.Name, "none"))
	case n.Kind == history.KindLabel:
		p.label(n)
	case n.Kind == history.KindCompaction:
		p.summary(n, "Compacted from "+count(n.TokensBefore, "token"), "The context goes on from ")
	case n.Kind == history.KindBranchSummary:
		p.summary(n, "Summary of another branch", "That branch ended with ")
	case n.Kind == history.KindContextEdit:
		p.contextEdit(n)
	default:
		_, title := p.caption(n)
		p.collapsed("", title, n.CustomType, func() { p.code(indent(n.raw), "") })
	}
}

func (p *page) label(n *node) {
	if n.target == nil {
		p.put(`<p>Label: <b>%s</b></p>`, cmp.Or(n.Label, "none"))
	} else {
		p.put(`<p>Label: <a href="#%s">%s</a></p>`, n.target.anchor, cmp.Or(n.Label, "none"))
	}
}

// reference links to an entry, if the session has it.
func (p *page) reference(lead string, n *node) {
	if n != nil {
		_, text := p.caption(n)
		p.put(`%s<a href="#%s">%s</a>`, lead, n.anchor, text)
	}
}

// summary writes a compaction or a branch summary. Lead comes before the link to its target.
func (p *page) summary(n *node, title, lead string) {
	p.collapsed("summary", title, excerpt(p.plainStart(n.Summary)), func() {
		p.markdown(n.Summary)
		p.put(`<p class="remark">`)
		p.reference(lead, n.target)
		p.put(`</p>`)
	})
}

func (p *page) custom(kind string, content llm.Content, display bool) {
	if !display {
		p.collapsed("", "Hidden message", kind, func() { p.content(content) })
		return
	}
	p.put(`<div class="custom"><div class="byline"><b>%s</b></div>`, kind)
	p.content(content)
	p.put(`</div>`)
}

// system writes a change of the system prompt or the tools.
func (p *page) system(m *llm.Message) {
	text := m.Content.Text()
	if text != "" || len(m.Sections) > 0 {
		sectionNames := names(m.Sections, func(s llm.Section) string { return s.Name })
		p.collapsed("", "System prompt", excerpt(sectionNames), func() {
			p.code(text, "")
			for _, section := range m.Sections {
				p.put(`<h4>%s%s</h4>`, section.Name, when(section.Text == "", " (removed)"))
				p.code(section.Text, "")
			}
		})
	}
	toolName := func(t llm.ToolSpec) string { return t.Name }
	if len(m.ToolsAdded) > 0 {
		p.collapsed("", "Tools", excerpt(names(m.ToolsAdded, toolName)), func() {
			for _, t := range m.ToolsAdded {
				p.put(`<h4>%s</h4><p class="literal">%s</p>`, t.Name, t.Description)
				p.collapsed("", "Parameters", "", func() { p.code(indent(t.Parameters), "json") })
			}
		})
	}
	if len(m.ToolsRemoved) > 0 {
		p.put(`<p>Tools removed: <b>%s</b></p>`, names(m.ToolsRemoved, toolName))
	}
}

// isRemoval reports whether a context edit deletes its target.
func isRemoval(edit *node) bool {
	return len(edit.Replacement) == 0 || string(edit.Replacement) == "null"
}

func editTitle(edit *node) string {
	if isRemoval(edit) {
		return "Removed from the context"
	}
	return "Replaced in the context"
}

func (p *page) contextEdit(n *node) {
	p.put(`<p>%s`, editTitle(n))
	p.reference(": ", n.target)
	p.put(`</p>`)
	if isRemoval(n) {
		return
	}
	p.collapsed("", "Replacement", "", func() {
		var replacement llm.Message
		if jsonio.Unmarshal(n.Replacement, &replacement) == nil && len(replacement.Content) > 0 {
			p.content(replacement.Content)
		} else {
			p.code(indent(n.Replacement), "json")
		}
	})
}
