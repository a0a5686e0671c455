package history

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/pith/pith/llm"
)

// Keep says how much of the end of the context a compaction leaves as it is.
// Of two budgets the one that keeps less wins; nil sets none.
type Keep struct {
	Messages, Tokens *int
	// Ceiling, if above zero, is for a context that must shrink: something is cut
	// even if all fits the budgets, and the newest step is kept beyond them, up to
	// this many tokens, since the model has yet to act on it.
	Ceiling int
	// Entry, if set, is kept whatever its size.
	Entry string
}

// KeepFrom keeps the context from the entry of a message on, and nothing if the context has no such entry.
func KeepFrom(entryID string) Keep { return Keep{Messages: new(0), Entry: entryID} }

// Supplied marks a summary that an extension has written, and holds what it wants stored with it.
type Supplied struct {
	Details json.RawMessage
}

func (s *Supplied) mark(e *Entry) {
	if s != nil {
		e.FromHook = true
		e.Details = s.Details
	}
}

// Cut is a planned compaction.
type Cut struct {
	// Head is what is to be summarized: the start of the prompt, as it was sent.
	Head []*llm.Message
	// Summarized counts the messages of Head that are an earlier summary.
	Summarized  int
	FirstKeptID string
	// Replaced and Kept are the stored messages before and after the cut.
	Replaced, Kept []*llm.Message
	// Supplied is nil if the model writes the summary.
	Supplied *Supplied
}

// PlanCut reports false if there is nothing to summarize. It never parts a
// result from its call: a count of messages moves the cut earlier, and one of
// tokens later.
func (l *Log) PlanCut(keep Keep) (Cut, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	items := l.items()
	var cut Cut
	if len(items) > 0 && items[0].Role == llm.RoleCompactionSummary {
		items = items[1:]
		cut.Summarized = len(SummaryPair(""))
	}
	at := keep.firstKept(items, l.context.scale())
	count := len(l.context.messages)
	if at < len(items) {
		cut.FirstKeptID = items[at].EntryID
		count = slices.Index(l.context.messages, items[at].Message)
	}
	cut.Head = l.before(count)
	cut.Replaced = slices.Clip(l.context.messages[:count])
	cut.Kept = slices.Clip(l.context.messages[count:])
	return cut, len(cut.Head) > cut.Summarized
}

// firstKept returns the position of the first item that stays, or the length of items.
func (keep Keep) firstKept(items []Item, scale Scale) int {
	at := 0
	if keep.Messages != nil {
		at = backToCall(items, max(len(items)-*keep.Messages, 0))
	}
	if keep.Tokens != nil {
		at = max(at, fitting(items, scale, *keep.Tokens))
	}
	if keep.Ceiling > 0 && len(items) > 0 {
		newestStep := backToCall(items, len(items)-1)
		mayKeepStep := items[newestStep].Role != llm.RoleAssistant || fitting(items, scale, keep.Ceiling) <= newestStep
		if at == 0 || at > newestStep && mayKeepStep {
			at = newestStep
		}
	}
	if pinned := indexOfItem(items, keep.Entry); pinned >= 0 {
		at = min(at, backToCall(items, pinned))
	}
	return at
}

// backToCall moves the position of a tool result to the reply that made its call.
func backToCall(items []Item, at int) int {
	for at > 0 && at < len(items) && items[at].Role == llm.RoleToolResult {
		at--
	}
	return at
}

// fitting returns where the longest end of items starts that fits a budget,
// and does not start with a result.
func fitting(items []Item, scale Scale, budget int) int {
	at := len(items)
	for size := 0; at > 0; at-- {
		size += sizeOf(items[at-1].Message)
		if Scale(size) > Scale(budget)*scale {
			break
		}
	}
	for at > 0 && at < len(items) && items[at].Role == llm.RoleToolResult {
		at++
	}
	return at
}

// Compact puts a summary in the place of what a cut leaves out.
func (l *Log) Compact(cut Cut, summary string, usage llm.Usage) (llm.Compaction, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := Entry{
		Kind:          KindCompaction,
		ID:            l.newID(),
		Summary:       summary,
		Usage:         &usage,
		SystemMessage: l.context.system.checkpoint(),
	}
	cut.Supplied.mark(&e)
	// A compaction that keeps nothing names itself.
	e.FirstKeptEntryID = cmp.Or(cut.FirstKeptID, e.ID)
	e.TokensBefore, _ = l.context.tokens()
	if err := l.appendBelow(l.leaf(), []Entry{e}); err != nil {
		return llm.Compaction{}, err
	}
	after, _ := l.context.tokens()
	return llm.Compaction{
		Summary:          summary,
		FirstKeptEntryID: e.FirstKeptEntryID,
		TokensBefore:     e.TokensBefore,
		TokensAfter:      after,
		Usage:            usage,
	}, nil
}
