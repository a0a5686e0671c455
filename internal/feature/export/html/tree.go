package html

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// node is an entry in its place in the tree.
type node struct {
	history.Entry
	raw json.RawMessage
	// anchor is unique in the page, and is the entry's id if that is fit for a URL.
	anchor string
	label  string

	parent   *node
	children int
	section  *section
	// target is the entry that a label, a context edit or a summary refers to.
	target *node
	// edits are the context edits of this entry, on any branch.
	edits []*node
}

// role is empty unless the entry is a message.
func (n *node) role() llm.Role {
	if n.Kind != history.KindMessage || n.Message == nil {
		return ""
	}
	return n.Message.Role
}

// startsTurn reports whether the results of earlier calls cannot follow the entry.
func (n *node) startsTurn() bool { return n.role() == llm.RoleUser || n.role() == llm.RoleAssistant }

// isInternal reports whether the entry is state that pith keeps for itself, which tells a reader nothing.
func (n *node) isInternal() bool {
	return n.Kind == history.KindCustom && strings.HasPrefix(n.CustomType, "pith.") && n.label == ""
}

// section is a stretch of entries without a branch point: what the page shows or
// hides at a time. A branch is a chain of sections.
type section struct {
	nodes []*node
	// parent is nil only for the root, which is empty and stands before every first entry.
	parent *section
	// children are in the order of their age, the oldest first.
	children []*section
	// place is the index of this section among its parent's children.
	place int
	// next is the child in which a reader goes on: the one on the active
	// branch, or else the one last written to.
	next   *section
	active bool
	// index is the position in tree.sections.
	index int
	// depth counts the side branches on the way from the root to this section.
	depth int
}

// longSection is where a section is cut even without a branch point, so that a browser
// can skip the layout of those far from view.
const longSection = 200

// isSideBranch reports whether the section starts a side branch.
func (s *section) isSideBranch() bool { return s.parent != nil && s.parent.next != s }

// tree is a session, arranged for the page.
type tree struct {
	// nodes are in the order of the file.
	nodes []*node
	// sections are in depth-first order, with side branches before the one that a reader goes on in.
	sections []*section
}

func newTree(records []history.Record, leafID string, labels map[string]*history.Entry) *tree {
	t := &tree{nodes: make([]*node, len(records))}
	top := &node{section: &section{}}
	byID := make(map[string]*node, len(records))
	for i, record := range records {
		n := &node{raw: record.JSON, anchor: url.QueryEscape(record.ID), parent: top}
		if jsonio.Unmarshal(record.JSON, &n.Entry) != nil {
			n.Entry = history.Entry{}
		}
		if byID[record.ID] != nil {
			n.anchor += ":" + strconv.Itoa(i)
		}
		if label := labels[record.ID]; label != nil {
			n.label = label.Label
		}
		if parent := byID[record.ParentID]; parent != nil {
			n.parent = parent
		}
		n.parent.children++
		n.refer(byID)
		t.nodes[i] = n
		byID[record.ID] = n
	}
	t.unpark()
	leaf := byID[leafID]
	t.divide(leaf)
	t.linkSections(leaf)
	t.order(top.section)
	return t
}

// refer finds the entry that n is about among the earlier ones.
func (n *node) refer(byID map[string]*node) {
	switch n.Kind {
	case history.KindLabel:
		n.target = byID[n.TargetID]
	case history.KindBranchSummary:
		n.target = byID[n.FromID]
	case history.KindCompaction:
		n.target = byID[n.FirstKeptEntryID]
	case history.KindContextEdit:
		n.target = byID[n.TargetID]
		if n.target != nil {
			n.target.edits = append(n.target.edits, n)
		}
	}
}

// unpark makes a result of each one that is still parked, as while an earlier call runs or after a crash.
func (t *tree) unpark() {
	stored := map[*node]bool{}
	for _, n := range t.nodes {
		if n.role() != llm.RoleToolResult {
			continue
		}
		for above := n.parent; above != nil && !above.startsTurn(); above = above.parent {
			if parked := above.ParkedResult(); parked != nil && parked.ToolCallID == n.Message.ToolCallID {
				stored[above] = true
			}
		}
	}
	for _, n := range t.nodes {
		if parked := n.ParkedResult(); parked != nil && !stored[n] {
			n.Kind = history.KindMessage
			n.Message = parked
		}
	}
}

// divide puts the entries into sections. One ends at the leaf, even if that has a child.
func (t *tree) divide(leaf *node) {
	for _, n := range t.nodes {
		s := n.parent.section
		full := len(s.nodes) >= longSection && n.startsTurn()
		isFirst := s.parent == nil
		hasSiblings := n.parent.children > 1
		if full || isFirst || hasSiblings || n.parent == leaf {
			s = &section{parent: s, place: len(s.children)}
			s.parent.children = append(s.parent.children, s)
		}
		n.section = s
		s.nodes = append(s.nodes, n)
	}
}

// linkSections marks the active branch, and sets each section's next.
func (t *tree) linkSections(leaf *node) {
	for _, n := range slices.Backward(t.nodes) {
		for s := n.section; s.parent != nil && s.parent.next == nil; s = s.parent {
			s.parent.next = s
		}
	}
	if leaf == nil {
		return
	}
	var next *section
	for s := leaf.section; s != nil; s = s.parent {
		s.active = true
		s.next = next
		next = s
	}
}

// order fills t.sections, and sets the index and the depth of each.
func (t *tree) order(root *section) {
	for stack := []*section{root}; len(stack) > 0; {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		s.index = len(t.sections)
		t.sections = append(t.sections, s)
		if s.next != nil {
			s.next.depth = s.depth
			stack = append(stack, s.next)
		}
		for _, child := range slices.Backward(s.children) {
			if child != s.next {
				child.depth = s.depth + 1
				stack = append(stack, child)
			}
		}
	}
}

func (t *tree) firstPrompt() string {
	for _, n := range t.nodes {
		if n.role() == llm.RoleUser {
			return excerpt(n.Message.Content.Text())
		}
	}
	return ""
}

// models returns those that replied, in the order of their first replies.
func (t *tree) models() []string {
	var names []string
	seen := map[string]bool{"": true}
	for _, n := range t.nodes {
		if n.role() != llm.RoleAssistant {
			continue
		}
		if name := modelName(n.Message.Provider, n.Message.Model); !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}
