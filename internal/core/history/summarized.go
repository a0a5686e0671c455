package history

import (
	"slices"

	"github.com/pith/pith/llm"
)

// EachSummarized calls visit for each message of the active branch that the latest compaction and
// those before it have replaced, oldest first and with edits applied. Visit must not use the log.
func (l *Log) EachSummarized(visit func(*llm.Message)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	path := l.branch(l.leaf())
	end, compaction := l.latest(path, KindCompaction)
	if compaction == nil {
		return
	}
	isFirstKept := func(i int) bool { return l.nodes[i].id == compaction.FirstKeptEntryID }
	if keptFrom := slices.IndexFunc(path[:end], isFirstKept); keptFrom >= 0 {
		end = keptFrom
	}
	edits := map[string]*Entry{}
	for _, i := range path {
		if e := l.entryOf(i, KindContextEdit); e != nil {
			edits[e.TargetID] = e
		}
	}
	for _, i := range path[:end] {
		e := l.entryOf(i, KindMessage)
		if e == nil {
			continue
		}
		m := e.Message
		if edit := edits[l.nodes[i].id]; edit != nil {
			m = edit.edited(m)
		}
		if m != nil {
			visit(m)
		}
	}
}
