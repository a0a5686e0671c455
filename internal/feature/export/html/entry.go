package html

import (
	"slices"

	"github.com/pith/pith/llm"
)

// section writes one section. The script finds its parent and next by their positions.
func (p *page) section(s *section) {
	p.put(`<section%s%s`, when(!s.active, " hidden"), when(len(s.nodes) >= longSection, ` class="long"`))
	if s.parent != nil {
		p.put(` data-parent="%s"`, s.parent.index)
	}
	if s.next != nil {
		p.put(` data-next="%s"`, s.next.index)
	}
	p.put(`>`)
	if s.parent != nil && len(s.parent.children) > 1 {
		p.branchPoint(s.parent.children, s.place)
	}
	// A reply names its speaker unless the entry before was a reply of the same one.
	previousSpeaker := ""
	for rest := s.nodes; len(rest) > 0; {
		n := rest[0]
		rest = rest[1:]
		if n.role() != llm.RoleAssistant {
			p.entry(n)
			if !n.isInternal() {
				previousSpeaker = ""
			}
			continue
		}
		end := slices.IndexFunc(rest, (*node).startsTurn)
		if end < 0 {
			end = len(rest)
		}
		results, others := splitResults(rest[:end])
		p.reply(n, results, speaker(n) != previousSpeaker)
		previousSpeaker = speaker(n)
		for _, other := range others {
			p.entry(other)
			if !other.isInternal() {
				previousSpeaker = ""
			}
		}
		rest = rest[end:]
	}
	p.put("</section>\n")
}

// splitResults takes the results from among the entries that follow a reply. Others can
// come between them, since tools and subagents store their data while the calls run.
func splitResults(nodes []*node) (results, others []*node) {
	for _, n := range nodes {
		if n.role() == llm.RoleToolResult {
			results = append(results, n)
		} else {
			others = append(others, n)
		}
	}
	return results, others
}

// branchPoint writes the links from one of several branches to its neighbors.
func (p *page) branchPoint(branches []*section, i int) {
	total := len(branches)
	previous := branches[(i+total-1)%total]
	next := branches[(i+1)%total]
	p.put(`<div class="fork"><a href="#%s" aria-label="Previous branch">‹</a>`, previous.nodes[0].anchor)
	p.put(`Branch %s of %s`, i+1, total)
	p.put(`<a href="#%s" aria-label="Next branch">›</a></div>`, next.nodes[0].anchor)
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
			edit.anchor, edit.section.index, when(!edit.section.active, " hidden"), editTitle(edit))
	}
}

func (p *page) end() { p.put("</article>\n") }

// entry writes anything but a reply.
func (p *page) entry(n *node) {
	if n.isInternal() {
		p.put(`<div id="%s"></div>`, n.anchor) // A branch that starts here needs the anchor.
		return
	}
	switch n.role() {
	case llm.RoleUser:
		p.prompt(n)
	case llm.RoleBash:
		p.command(n)
	case llm.RoleToolResult:
		p.orphanResult(n)
	default:
		p.begin(n, "event")
		p.event(n)
		p.end()
	}
}
