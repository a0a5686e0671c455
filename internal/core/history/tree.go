package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// A file's leaf is its last line, so a move in the tree is stored as an entry.
const movedLeaf = "pith.leaf"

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
			n.Preview = Preview(describe(m))
			n.OnlyCalls = m.Role == llm.RoleAssistant && m.StopReason == llm.StopToolUse && strings.TrimSpace(m.Content.Text()) == ""
		} else {
			n.Preview = Preview(e.ModelID + string(e.ThinkingLevel) + e.Name + e.Label + e.CustomType)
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

func describe(m *llm.Message) string {
	var calls []string
	for _, call := range m.Content.ToolCalls() {
		calls = append(calls, fmt.Sprintf("%s %.200s", call.Name, call.Arguments))
	}
	return cmp.Or(strings.TrimSpace(m.Content.Text()), strings.Join(calls, ", "), m.Summary, m.Command, m.ErrorMessage)
}

// Preview returns the start of a text, on one line.
func Preview(text string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.400s", text)), " ")
}

// Prompts returns the user's messages on the active branch, compacted ones too.
func (l *Log) Prompts() (prompts []Item) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, i := range l.branch(l.leaf()) {
		if l.nodes[i].isMessage(llm.RoleUser) {
			if e := l.entry(i); e != nil {
				prompts = append(prompts, Item{e.ID, e.Message})
			}
		}
	}
	return prompts
}

// Move is a planned change of the leaf.
type Move struct {
	leaf int
	// Draft is the text of the target if that is a user message: the new leaf is
	// the entry before it, so that it can be sent anew.
	Draft string
	// Left counts the messages that the move leaves behind, and First is the oldest.
	Left  int
	First *llm.Message
}

// PlanMove works out what it means to go on from an entry.
func (l *Log) PlanMove(targetID string) (Move, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	target, ok := l.byID[targetID]
	if !ok || l.entry(int(target)) == nil {
		return Move{}, fmt.Errorf("the session has no entry %q", targetID)
	}
	move := Move{leaf: int(target)}
	if l.nodes[target].isMessage(llm.RoleUser) {
		move.leaf, move.Draft = l.intactParent(int(target)), l.entry(int(target)).Message.Content.Text()
	}
	from := l.branch(l.leaf())
	to := l.branch(move.leaf)
	shared := 0
	for shared < min(len(from), len(to)) && from[shared] == to[shared] {
		shared++
	}
	left := slices.DeleteFunc(from[shared:], func(i int) bool {
		return !l.nodes[i].is(KindMessage) || l.nodes[i].isMessage(llm.RoleSystem)
	})
	move.Left = len(left)
	if move.Left > 0 {
		if e := l.entry(left[0]); e != nil {
			move.First = e.Message
		}
	}
	return move, nil
}

// Opening returns the start of the oldest message that the move leaves behind.
func (m Move) Opening() string {
	if m.First == nil {
		return ""
	}
	return fmt.Sprintf("%.120s", Preview(describe(m.First)))
}

// Apply makes the move. A summary of what is left behind may come along.
func (l *Log) Apply(move Move, summary *llm.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := Entry{Kind: KindCustom, CustomType: movedLeaf}
	if summary != nil {
		e = Entry{
			Kind:    KindBranchSummary,
			FromID:  l.idOf(l.leaf()),
			Summary: strings.TrimSpace(summary.Content.Text()),
			Usage:   &summary.Usage,
		}
	} else if move.leaf == l.leaf() {
		return nil
	}
	return l.appendBelow(move.leaf, []Entry{e})
}

// Leaf returns the id of the entry at which the active branch ends, or "".
func (l *Log) Leaf() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.idOf(l.leaf())
}
