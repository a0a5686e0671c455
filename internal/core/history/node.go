package history

import (
	"slices"
	"unique"

	"github.com/pith/pith/llm"
)

// node is all that a log holds of an entry: its place in the tree and the file.
type node struct {
	id   string
	kind unique.Handle[Kind]
	role unique.Handle[llm.Role]
	// offset and size locate the line, without its padding.
	offset int64
	size   int
	// parent is an index into Log.nodes, or none.
	parent int32
	// lineNumber counts from 1.
	lineNumber int32
	// damaged marks a line that cannot be read. It keeps its place in the tree.
	damaged bool
}

// none is the index of no node.
const none = -1

func (n *node) is(kind Kind) bool { return !n.damaged && n.kind.Value() == kind }

func (n *node) isMessage(role llm.Role) bool { return n.is(KindMessage) && n.role.Value() == role }

// isContent reports whether an entry starts a conversation. Settings, a shell command and an
// extension's greeting do not: a file with only those would be the one that -c continues.
func (n *node) isContent() bool {
	return n.isMessage(llm.RoleUser) || n.isMessage(llm.RoleAssistant) || n.is(KindBranchSummary) || n.is(KindCompaction)
}

// leaf returns the tip of the active branch: the last intact entry.
func (l *Log) leaf() int {
	for i, n := range slices.Backward(l.nodes) {
		if !n.damaged {
			return i
		}
	}
	return none
}

func (l *Log) idOf(i int) string {
	if i == none {
		return ""
	}
	return l.nodes[i].id
}

// isBookkeeping reports whether an entry leaves the conversation as it is.
func (n *node) isBookkeeping() bool {
	kinds := []Kind{KindCustom, KindSessionInfo, KindLabel, KindUsage, KindModelChange, KindThinkingChange}
	return slices.ContainsFunc(kinds, n.is)
}

// intactParent returns the nearest node above i that is not damaged, or none.
func (l *Log) intactParent(i int) int {
	parent := int(l.nodes[i].parent)
	for parent != none && l.nodes[parent].damaged {
		parent = int(l.nodes[parent].parent)
	}
	return parent
}

// branch returns the nodes from the root down to tip.
func (l *Log) branch(tip int) []int {
	var path []int
	for i := tip; i != none; i = int(l.nodes[i].parent) {
		path = append(path, i)
	}
	slices.Reverse(path)
	return path
}

func (l *Log) allNodes() []int {
	all := make([]int, len(l.nodes))
	for i := range all {
		all[i] = i
	}
	return all
}

// latest returns the last readable entry of a kind on a path, and its position.
func (l *Log) latest(path []int, kind Kind) (int, *Entry) {
	for at, i := range slices.Backward(path) {
		if e := l.entryOf(i, kind); e != nil {
			return at, e
		}
	}
	return none, nil
}

// sharedLength returns how many nodes two branches have in common.
func sharedLength(a, b []int) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return shared
}
