package html

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// maxIndent is the deepest level of side branch that the style sheet sets apart.
const maxIndent = 4

// outline writes the tree: a column on a wide screen, and a popover on a narrow one.
func (p *page) outline(t *tree) {
	branches := 0
	for _, s := range t.sections {
		if s.next == nil {
			branches++
		}
	}
	p.put(`<button popovertarget=":tree">Outline</button><nav id=":tree" popover aria-label="Outline"><h2>Outline`)
	if branches > 1 {
		p.put(` <span>%s branches</span></h2><noscript>Other branches need JavaScript.</noscript>`, number(branches))
	} else {
		p.put(`</h2>`)
	}
	for _, s := range t.sections {
		p.put(`<div class="rows%s%s%s" data-depth="%s">`,
			when(s.active, " shown"), when(s.isSideBranch(), " aside"), when(len(s.nodes) >= longSection, " long"), min(s.depth, maxIndent))
		// A branch needs a row to be chosen by, even if nothing in it stands out.
		startsBranch := s.parent != nil && (s.isSideBranch() || len(s.parent.children) > 1)
		needsRow := startsBranch && !slices.ContainsFunc(s.nodes, hasOutlineRow)
		for i, n := range s.nodes {
			if hasOutlineRow(n) || needsRow && i == 0 {
				p.row(n)
			}
		}
		p.put("</div>\n")
	}
	p.put("</nav>\n")
}

func (p *page) row(n *node) {
	class, text := p.caption(n)
	p.put(`<a class="%s" href="#%s">`, class, n.anchor)
	if n.label != "" {
		p.put(`<mark>%s</mark> `, n.label)
	}
	p.put(`%s</a>`, text)
}

// hasOutlineRow reports whether an entry has a row in the outline. The steps
// between a prompt and its answer have none.
func hasOutlineRow(n *node) bool {
	switch {
	case n.label != "":
		return true
	case n.role() == llm.RoleAssistant:
		return n.Message.Failed() || len(n.Message.Content.ToolCalls()) == 0
	default:
		return n.role() == llm.RoleUser || n.role() == llm.RoleBash ||
			n.Kind == history.KindCompaction || n.Kind == history.KindBranchSummary
	}
}

// caption names an entry in a few words.
func (p *page) caption(n *node) (class markup, text string) {
	m := n.Message
	switch n.role() {
	case llm.RoleUser:
		return "user", cmp.Or(excerpt(m.Content.Text()), "Image")
	case llm.RoleAssistant:
		if m.Failed() {
			return "failed", excerpt(ending(m))
		}
		return "reply", cmp.Or(excerpt(p.plainStart(m.Content.Text())), "Reply")
	case llm.RoleBash:
		return "user", "! " + excerpt(m.Command)
	case llm.RoleToolResult:
		return "event", "Result of " + excerpt(m.ToolName)
	case llm.RoleSystem:
		return "event", "System prompt"
	}
	if n.isInternal() {
		return "event", "Start of a branch"
	}
	kind := []rune(cmp.Or(string(n.role()), string(n.Kind), "unreadable entry"))
	kind[0] = unicode.ToUpper(kind[0])
	return "event", excerpt(strings.ReplaceAll(string(kind), "_", " "))
}
