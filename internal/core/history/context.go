package history

import (
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// branchContext is what the active branch amounts to. It grows entry by entry,
// and is built anew only after a compaction or an edit.
type branchContext struct {
	selection Selection
	// messages are as they are stored, with edits applied, and nodes has the node of each.
	messages   []*llm.Message
	nodes      []int
	system     System
	transcript transcript
	// epoch is [Prompt.Epoch].
	epoch int
	// rebuilds counts the times that the context was changed, not added to.
	rebuilds int
	// compacted is the size in tokens that the latest compaction left: the server's
	// first count after it, or until then an estimate. It is zero without one.
	compacted   int
	awaitsCount bool
	// lastScale is the scale before the latest rebuild. It stands in until the server counts again.
	lastScale Scale
}

// Selection is the model and thinking level that a branch last chose.
type Selection struct {
	Provider, ModelID string
	Thinking          llm.ThinkingLevel
	// ThoughtAnyway says that the level is off, and that the model has thought since it was set.
	// A model that had no levels is stored as off, whatever its server did.
	ThoughtAnyway bool
	// RoutedProvider and RoutedModelID name the model of the latest reply since that choice,
	// if it is another one. The chosen model was then a virtual one.
	RoutedProvider, RoutedModelID string
}

// learnFrom fills in what only a reply tells.
func (s *Selection) learnFrom(reply *llm.Message) {
	if s.ModelID == "" {
		s.Provider = reply.Provider
		s.ModelID = reply.Model
	}
	if s.Thinking == llm.ThinkingOff && reply.ThinkingLevel == llm.ThinkingOff {
		s.ThoughtAnyway = strings.TrimSpace(reply.Content.Thinking()) != ""
	}
}

// add takes in the branch's next entry. Current is false for an entry whose token
// counts no longer describe the context, because of a later compaction or edit.
func (c *branchContext) add(e *Entry, node int, current bool) {
	switch e.Kind {
	case KindModelChange:
		c.selection.Provider = e.Provider
		c.selection.ModelID = e.ModelID
	case KindThinkingChange:
		c.selection.Thinking = e.ThinkingLevel
		c.selection.ThoughtAnyway = false
	default:
		c.addMessage(e.message(), node, current)
	}
}

func (c *branchContext) addMessage(m *llm.Message, node int, current bool) {
	if m == nil {
		return
	}
	c.messages = append(c.messages, m)
	c.nodes = append(c.nodes, node)
	if m.Role == llm.RoleSystem {
		c.system.apply(m)
		c.epoch++
		return
	}
	if m.Role == llm.RoleAssistant {
		c.selection.learnFrom(m)
	}
	c.transcript.add(m, current)
	if c.awaitsCount && c.transcript.measured > 0 {
		c.compacted = c.transcript.measured
		c.awaitsCount = false
	}
}

// rebuild decodes what the model will see of the active branch, and no more.
func (l *Log) rebuild() {
	l.context = branchContext{
		epoch:      l.context.epoch + 1,
		rebuilds:   l.context.rebuilds + 1,
		lastScale:  l.context.scale(),
		transcript: transcript{prefix: l.incomingPrefix},
	}
	path := l.branch(l.leaf())
	for _, kind := range []Kind{KindModelChange, KindThinkingChange} {
		if _, e := l.latest(path, kind); e != nil {
			l.context.add(e, none, false)
		}
	}

	compactedAt, compaction := l.latest(path, KindCompaction)
	if compaction == nil {
		l.addMessages(path, none)
		return
	}
	// Only a system message may come without a node, since all others can be edited.
	if m := compaction.SystemMessage; m != nil && m.Role == llm.RoleSystem {
		l.context.addMessage(m, none, false)
	}
	l.context.add(compaction, path[compactedAt], false)
	keptFrom := slices.IndexFunc(path[:compactedAt], func(i int) bool { return l.nodes[i].id == compaction.FirstKeptEntryID })
	if keptFrom < 0 {
		keptFrom = compactedAt
	}
	l.addMessages(path[keptFrom:], compactedAt-keptFrom)
}

// addMessages adds the messages on a path to the context, with the path's edits applied.
// CompactedAt is the position of the latest compaction on it, or none.
func (l *Log) addMessages(path []int, compactedAt int) {
	c := &l.context
	edits := map[string]*Entry{}
	lastChange := compactedAt
	for at, i := range path {
		if e := l.entryOf(i, KindContextEdit); e != nil {
			edits[e.TargetID] = e
			lastChange = max(lastChange, at)
		}
	}

	// The token counts of replies up to this position are of a context that has since changed.
	staleUpTo := compactedAt
	for at, i := range path {
		n := &l.nodes[i]
		if at == compactedAt {
			c.compacted, _ = c.tokens()
			c.awaitsCount = true
		}
		hasMessage := n.is(KindMessage) || n.is(KindCustomMessage) || n.is(KindBranchSummary)
		isInCheckpoint := at < compactedAt && n.isMessage(llm.RoleSystem)
		if !hasMessage || isInCheckpoint {
			continue
		}
		e := l.entry(i)
		if e == nil {
			continue
		}
		m := e.message()
		if edit := edits[n.id]; edit != nil && m != nil {
			m = edit.edited(m)
			staleUpTo = lastChange
		}
		current := at > staleUpTo && e.CopyOf == ""
		c.addMessage(m, i, current)
	}
}

// Selection returns the model and thinking level of the active branch. Its
// fields are empty where the branch does not say.
func (l *Log) Selection() Selection {
	l.mu.Lock()
	defer l.mu.Unlock()
	selection := l.context.selection
	reply := l.replySinceModelChange()
	if reply != nil && (reply.Provider != selection.Provider || reply.Model != selection.ModelID) {
		selection.RoutedProvider = reply.Provider
		selection.RoutedModelID = reply.Model
	}
	return selection
}

// replySinceModelChange returns the branch's latest reply that has not failed, or nil if the model was changed after it.
func (l *Log) replySinceModelChange() *llm.Message {
	for i := l.leaf(); i != none && !l.nodes[i].is(KindModelChange); i = l.intactParent(i) {
		if !l.nodes[i].isMessage(llm.RoleAssistant) {
			continue
		}
		if e := l.entry(i); e != nil && e.Message.Model != "" && !e.Message.Failed() {
			return e.Message
		}
	}
	return nil
}

// Messages returns the context as it is stored, with edits applied: all roles,
// and failed replies too.
func (l *Log) Messages() []*llm.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.context.messages)
}

// System returns the system prompt and the tools that the branch has declared.
func (l *Log) System() System {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.system
}

// Rebuilds grows whenever the context is changed, rather than added to.
func (l *Log) Rebuilds() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.rebuilds
}
