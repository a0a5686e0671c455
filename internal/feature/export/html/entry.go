package html

import (
	"cmp"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// run writes a section. The script finds its parent and next by their positions.
func (p *page) run(r *run) {
	p.put(`<section%s%s`, when(!r.active, " hidden"), when(len(r.nodes) >= longRun, ` class="long"`))
	if r.parent != nil {
		p.put(` data-parent="%s"`, r.parent.index)
	}
	if r.next != nil {
		p.put(` data-next="%s"`, r.next.index)
	}
	p.put(`>`)
	if r.parent != nil && len(r.parent.children) > 1 {
		p.branchPoint(r.parent.children, r.place)
	}
	previous := "" // the speaker of the entry before, if that was a reply
	for rest := r.nodes; len(rest) > 0; {
		n := rest[0]
		rest = rest[1:]
		if n.role() != llm.RoleAssistant {
			p.entry(n)
			previous = ""
			continue
		}
		results := 0
		for results < len(rest) && rest[results].role() == llm.RoleToolResult {
			results++
		}
		p.reply(n, rest[:results], speaker(n) != previous)
		rest = rest[results:]
		previous = speaker(n)
	}
	p.put("</section>\n")
}

// branchPoint writes the links from one of several branches to its neighbors.
func (p *page) branchPoint(branches []*run, i int) {
	n := len(branches)
	p.put(`<div class="fork"><a href="#%s" aria-label="Previous branch">‹</a>Branch %s of %s<a href="#%s" aria-label="Next branch">›</a></div>`,
		branches[(i+n-1)%n].nodes[0].anchor, i+1, n, branches[(i+1)%n].nodes[0].anchor)
}

// begin opens an entry's element, with its label and the marks of context edits.
func (p *page) begin(n *node, class markup) {
	p.put(`<article id="%s" class="%s">`, n.anchor, class)
	if n.label != "" {
		p.put(`<mark>%s</mark>`, n.label)
	}
	for _, edit := range n.edits {
		// An edit holds only on the branches that contain it.
		p.put(`<a class="edited" href="#%s" data-run="%s"%s>%s</a>`,
			edit.anchor, edit.run.index, when(!edit.run.active, " hidden"), editTitle(edit))
	}
}

func (p *page) end() { p.put("</article>\n") }

// entry writes anything but a reply.
func (p *page) entry(n *node) {
	switch n.role() {
	case llm.RoleUser:
		p.prompt(n)
	case llm.RoleBash:
		p.command(n)
	case llm.RoleToolResult:
		p.loneResult(n)
	default:
		p.begin(n, "event")
		p.event(n)
		p.end()
	}
}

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
		p.fold("", title, n.CustomType, func() { p.code(indent(n.raw), "") })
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

func (p *page) summary(n *node, title, lead string) {
	p.fold("summary", title, excerpt(p.gist(n.Summary)), func() {
		p.markdown(n.Summary)
		p.put(`<p class="remark">`)
		p.reference(lead, n.target)
		p.put(`</p>`)
	})
}

func (p *page) custom(kind string, content llm.Content, display bool) {
	if !display {
		p.fold("", "Hidden message", kind, func() { p.content(content) })
		return
	}
	p.put(`<div class="custom"><div class="byline"><b>%s</b></div>`, kind)
	p.content(content)
	p.put(`</div>`)
}

func (p *page) system(m *llm.Message) {
	if text := m.Content.Text(); text != "" || len(m.Sections) > 0 {
		p.fold("", "System prompt", excerpt(names(m.Sections, func(s llm.Section) string { return s.Name })), func() {
			p.code(text, "")
			for _, section := range m.Sections {
				p.put(`<h4>%s%s</h4>`, section.Name, when(section.Text == "", " (removed)"))
				p.code(section.Text, "")
			}
		})
	}
	toolName := func(t llm.ToolSpec) string { return t.Name }
	if len(m.ToolsAdded) > 0 {
		p.fold("", "Tools", excerpt(names(m.ToolsAdded, toolName)), func() {
			for _, t := range m.ToolsAdded {
				p.put(`<h4>%s</h4><p class="literal">%s</p>`, t.Name, t.Description)
				p.fold("", "Parameters", "", func() { p.code(indent(t.Parameters), "json") })
			}
		})
	}
	if len(m.ToolsRemoved) > 0 {
		p.put(`<p>Tools removed: <b>%s</b></p>`, names(m.ToolsRemoved, toolName))
	}
}

func removes(edit *node) bool {
	return len(edit.Replacement) == 0 || string(edit.Replacement) == "null"
}

func editTitle(edit *node) string {
	if removes(edit) {
		return "Removed from the context"
	}
	return "Replaced in the context"
}

func (p *page) contextEdit(n *node) {
	p.put(`<p>%s`, editTitle(n))
	p.reference(": ", n.target)
	p.put(`</p>`)
	if removes(n) {
		return
	}
	p.fold("", "Replacement", "", func() {
		var replacement llm.Message
		if jsonio.Unmarshal(n.Replacement, &replacement) == nil && len(replacement.Content) > 0 {
			p.content(replacement.Content)
		} else {
			p.code(indent(n.Replacement), "json")
		}
	})
}
