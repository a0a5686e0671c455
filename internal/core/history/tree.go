package history

import (
	"strings"

	"github.com/pith/pith/llm"
)

// Node is an entry as an outline of the session shows it.
type Node struct {
	ID string
	// Parent is an index into the outline, or -1.
	Parent int
	Kind   Kind
	// Role is empty for an entry that is no part of the conversation.
	Role llm.Role
	// Message is set only by [Log.Tree], and only for an entry that has a Role.
	Message *llm.Message
	// Tool is the name of the tool, for a result.
	Tool string
	// Preview is the start of what the entry says, on one line.
	Preview, Label string
	// OnlyCalls marks a reply that has tool calls and no text.
	OnlyCalls bool
	// Active marks the nodes of the active branch.
	Active bool
}

// Outline returns all entries in the order of the file. It reads the whole session.
func (l *Log) Outline() []Node { return l.outline(false) }

// Tree is [Log.Outline] with the messages, which are then all in memory at once.
func (l *Log) Tree() []Node { return l.outline(true) }

func (l *Log) outline(withMessages bool) []Node {
	labels := l.Labels()
	l.mu.Lock()
	defer l.mu.Unlock()
	var outline []Node
	position := map[int]int{none: none}
	for i := range l.nodes {
		e := l.entry(i)
		if e == nil {
			continue
		}
		n := Node{ID: e.ID, Parent: position[l.intactParent(i)], Kind: e.Kind}
		if m := e.message(); m != nil {
			if withMessages {
				n.Message = m
			}
			n.Role = m.Role
			n.Tool = m.ToolName
			n.Preview = previewMessage(m)
			makesCalls := m.Role == llm.RoleAssistant && m.StopReason == llm.StopToolUse
			n.OnlyCalls = makesCalls && strings.TrimSpace(m.Content.Text()) == ""
		} else {
			// Each kind of entry has at most one of these.
			n.Preview = Preview(e.ModelID + string(e.ThinkingLevel) + e.Name + e.Label + e.CustomType + e.UsageKind)
		}
		if label := labels[e.ID]; label != nil {
			n.Label = label.Label
		}
		position[i] = len(outline)
		outline = append(outline, n)
	}
	for i := position[l.leaf()]; i != none; i = outline[i].Parent {
		outline[i].Active = true
	}
	return outline
}

// Prompts returns the user's messages on the active branch, compacted ones too.
func (l *Log) Prompts() (prompts []Item) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, i := range l.branch(l.leaf()) {
		if l.nodes[i].isMessage(llm.RoleUser) {
			if e := l.entry(i); e != nil {
				prompts = append(prompts, Item{EntryID: e.ID, Message: e.Message})
			}
		}
	}
	return prompts
}

// Leaf returns the id of the entry at which the active branch ends, or "".
func (l *Log) Leaf() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.idOf(l.leaf())
}
