package html

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// node is an entry in its place in the tree.
type node struct {
	history.Entry
	raw json.RawMessage
	// anchor is unique in the page, and is the entry's id if that is fit for a URL.
	anchor, label string

	parent   *node
	children int
	run      *run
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

// run is a stretch of entries without a branch point: what the page shows or
// hides at a time. A branch is a chain of runs.
type run struct {
	nodes []*node
	// parent is nil only for the root, which is empty and stands before every first entry.
	parent   *run
	children []*run // oldest first
	// place is the index of this run among its parent's children.
	place int
	// next is the child in which a reader goes on: the one on the active
	// branch, or else the one last written to.
	next   *run
	active bool
	// index is the position in tree.runs, and depth the number of times that
	// the way here leaves next.
	index, depth int
}

// longRun is where a run is cut even without a branch point, so that a browser
// can skip the layout of those far from view.
const longRun = 200

// aside reports whether the run starts a side branch.
func (r *run) aside() bool { return r.parent != nil && r.parent.next != r }

type tree struct {
	nodes []*node // in the order of the file
	runs  []*run  // depth first, side branches before the way on
}

func newTree(records []history.Record, leafID string, labels map[string]*history.Entry) *tree {
	t := &tree{nodes: make([]*node, len(records))}
	top := &node{run: &run{}}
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
	t.cut(byID[leafID])
	t.choose(byID[leafID])
	t.order(top.run)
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

// cut divides the entries into runs. One ends at the leaf, even if that has a child.
func (t *tree) cut(leaf *node) {
	for _, n := range t.nodes {
		r := n.parent.run
		full := len(r.nodes) >= longRun && n.role() != llm.RoleToolResult
		if full || r.parent == nil || n.parent.children > 1 || n.parent == leaf {
			r = &run{parent: r, place: len(r.children)}
			r.parent.children = append(r.parent.children, r)
		}
		n.run, r.nodes = r, append(r.nodes, n)
	}
}

// choose marks the active branch, and sets each run's next.
func (t *tree) choose(leaf *node) {
	for _, n := range slices.Backward(t.nodes) {
		for r := n.run; r.parent != nil && r.parent.next == nil; r = r.parent {
			r.parent.next = r
		}
	}
	if leaf == nil {
		return
	}
	var next *run
	for r := leaf.run; r != nil; r, next = r.parent, r {
		r.active = true
		r.next = next
	}
}

func (t *tree) order(root *run) {
	for stack := []*run{root}; len(stack) > 0; {
		r := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		r.index, t.runs = len(t.runs), append(t.runs, r)
		if r.next != nil {
			r.next.depth, stack = r.depth, append(stack, r.next)
		}
		for _, child := range slices.Backward(r.children) {
			if child != r.next {
				child.depth, stack = r.depth+1, append(stack, child)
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
