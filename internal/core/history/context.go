package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// branchContext is what the active branch amounts to. It grows entry by entry,
// and is built anew only after a compaction or an edit.
type branchContext struct {
	selection  Selection
	messages   []*llm.Message
	nodes      []int // of each message
	system     System
	transcript transcript
	epoch      int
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
}

// add takes in the branch's next entry. Current is false for an entry whose token
// counts no longer describe the context, because of a later compaction or edit.
func (c *branchContext) add(e *Entry, node int, current bool) {
	switch e.Kind {
	case KindModelChange:
		c.selection.Provider, c.selection.ModelID = e.Provider, e.ModelID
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
	if m.Role == llm.RoleAssistant && c.selection.ModelID == "" {
		c.selection.Provider, c.selection.ModelID = m.Provider, m.Model
	}
	if m.Role == llm.RoleAssistant && c.selection.Thinking == llm.ThinkingOff && m.ThinkingLevel == llm.ThinkingOff {
		c.selection.ThoughtAnyway = strings.TrimSpace(m.Content.Thinking()) != ""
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
	c := &l.context
	path := l.branch(l.leaf())
	for _, kind := range []Kind{KindModelChange, KindThinkingChange} {
		if _, e := l.latest(path, kind); e != nil {
			c.add(e, none, false)
		}
	}

	compactedAt, compaction := l.latest(path, KindCompaction)
	start := 0
	if compaction != nil {
		start = slices.IndexFunc(path[:compactedAt], func(i int) bool { return l.nodes[i].id == compaction.FirstKeptEntryID })
		if start < 0 {
			start = compactedAt
		}
		if m := compaction.SystemMessage; m != nil && m.Role == llm.RoleSystem { // any other needs an entry
			c.addMessage(m, none, false)
		}
		c.add(compaction, path[compactedAt], false)
	}

	edits := map[string]*Entry{}
	changedAt := compactedAt
	for at := start; at < len(path); at++ {
		if e := l.entryOf(path[at], KindContextEdit); e != nil {
			edits[e.TargetID] = e
			changedAt = max(changedAt, at)
		}
	}
	staleUpTo := compactedAt
	for at := start; at < len(path); at++ {
		n := &l.nodes[path[at]]
		if at == compactedAt {
			c.compacted, _ = c.tokens()
			c.awaitsCount = true
		}
		speaks := n.is(KindMessage) || n.is(KindCustomMessage) || n.is(KindBranchSummary)
		if !speaks || at < compactedAt && n.isMessage(llm.RoleSystem) {
			continue
		}
		e := l.entry(path[at])
		if e == nil {
			continue
		}
		m := e.message()
		if edit := edits[n.id]; edit != nil && m != nil {
			m = edit.edited(m)
			staleUpTo = changedAt
		}
		c.addMessage(m, path[at], at > staleUpTo && e.CopyOf == "")
	}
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

// Selection returns the model and thinking level of the active branch. Its
// fields are empty where the branch does not say.
func (l *Log) Selection() Selection {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.selection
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

// SetIncomingPrefix puts a text before each of the user's messages when it is sent.
func (l *Log) SetIncomingPrefix(prefix string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if prefix != l.incomingPrefix {
		l.incomingPrefix = prefix
		l.rebuild()
	}
}

// Rebuilds grows whenever the context is changed, rather than added to.
func (l *Log) Rebuilds() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.rebuilds
}

// Prompt is the context as a provider takes it.
type Prompt struct {
	System   string
	Messages []*llm.Message
	// Epoch stays the same while System does and Messages merely grows. It is
	// zero if Messages ends in some that were made up for this one request.
	Epoch int
	// Tokens estimates its size.
	Tokens int
}

// Prompt returns the context for a request. Its cost does not depend on the
// length of the history.
func (l *Log) Prompt() Prompt {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &l.context
	p := Prompt{System: c.system.text, Messages: c.transcript.complete(), Epoch: c.epoch}
	p.Tokens, _ = c.tokens()
	if len(p.Messages) > len(c.transcript.messages) {
		p.Epoch = 0
	}
	return p
}

// before returns what the first count messages of the context amount to.
func (l *Log) before(count int) []*llm.Message {
	t := transcript{prefix: l.incomingPrefix}
	for _, m := range l.context.messages[:count] {
		t.add(m, false)
	}
	return t.complete()
}

// Tokens returns the size of the context: the server's last count, plus an
// estimate for what came after. Measured is false if it is all an estimate.
func (l *Log) Tokens() (tokens int, measured bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.tokens()
}

func (c *branchContext) tokens() (tokens int, measured bool) {
	t := &c.transcript
	if t.measured > 0 {
		return t.measured + c.scale().tokens(t.size-t.measuredSize), true
	}
	return c.scale().tokens(c.system.size() + t.size), false
}

// Scale turns lengths into tokens. It is the number of bytes in one.
type Scale float64

// Scale goes by the server's last count, within what real text can have.
func (l *Log) Scale() Scale {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.scale()
}

func (c *branchContext) scale() Scale {
	if t := &c.transcript; t.measured > 0 {
		return min(max(Scale(c.system.size()+t.measuredSize)/Scale(t.measured), 1), bytesPerToken)
	}
	return cmp.Or(c.lastScale, bytesPerToken)
}

func (s Scale) tokens(bytes int) int { return int(Scale(bytes) / s) }

// Tokens estimates the size of messages.
func (s Scale) Tokens(messages ...*llm.Message) int {
	bytes := 0
	for _, m := range messages {
		bytes += sizeOf(m)
	}
	return s.tokens(bytes)
}
