package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// movedLeaf is the custom entry that stores a move in the tree, since a file's leaf is its last line.
const movedLeaf = "pith.leaf"

// Move is a planned change of the leaf.
type Move struct {
	leaf int
	// Draft is the text of the target if that is a user message: the new leaf is
	// the entry before it, so that it can be sent anew.
	Draft string
	// Left counts the messages that the move leaves behind, and First is the oldest.
	Left  int
	First *llm.Message
	// Supplied is nil unless an extension has written the summary that comes along.
	Supplied *Supplied
}

// PlanMove works out what it means to go on from an entry.
func (l *Log) PlanMove(targetID string) (Move, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, target := l.find(targetID)
	if target == nil {
		return Move{}, fmt.Errorf("the session has no entry %q", targetID)
	}
	move := Move{leaf: i}
	if l.nodes[i].isMessage(llm.RoleUser) {
		move.leaf = l.intactParent(i)
		move.Draft = target.Message.Content.Text()
	}
	active := l.branch(l.leaf())
	shared := sharedLength(active, l.branch(move.leaf))
	left := slices.DeleteFunc(active[shared:], func(i int) bool {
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
	return fmt.Sprintf("%.120s", Preview(mainText(m.First)))
}

// Apply makes the move. A summary of what is left behind may come along.
func (l *Log) Apply(move Move, summary *llm.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if summary == nil && move.leaf == l.leaf() {
		return nil
	}
	e := Entry{Kind: KindCustom, CustomType: movedLeaf}
	if summary != nil {
		e = Entry{
			Kind:    KindBranchSummary,
			FromID:  l.idOf(l.leaf()),
			Summary: strings.TrimSpace(summary.Content.Text()),
			Usage:   &summary.Usage,
		}
		move.Supplied.mark(&e)
	}
	return l.appendBelow(move.leaf, []Entry{e})
}
