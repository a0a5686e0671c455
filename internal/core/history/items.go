package history

import (
	"cmp"
	"slices"

	"github.com/pith/pith/llm"
)

// Item is a message of the context, with edits applied, and its entry.
type Item struct {
	EntryID string
	*llm.Message
}

// isBareFailure reports whether a reply holds nothing but an error or an abort.
func isBareFailure(m *llm.Message) bool {
	return m.Role == llm.RoleAssistant && m.Failed() && m.Blank()
}

// Items returns the context, oldest first, without system messages and failed replies that hold nothing.
func (l *Log) Items() []Item {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.items()
}

func (l *Log) items() []Item {
	var items []Item
	for i, m := range l.context.messages {
		if m.Role != llm.RoleSystem && !isBareFailure(m) {
			items = append(items, Item{EntryID: l.nodes[l.context.nodes[i]].id, Message: m})
		}
	}
	return items
}

// Last returns the newest message, if there is one. It passes over commands that the user kept from the model.
func (l *Log) Last() (Item, bool) {
	for _, item := range slices.Backward(l.Items()) {
		if !item.ExcludeFromContext {
			return item, true
		}
	}
	return Item{}, false
}

// LatestTurn returns the entry of the newest reply in the context, even one that has failed, and those of its results.
func (l *Log) LatestTurn() (replyID string, resultIDs []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, m := range slices.Backward(l.context.messages) {
		if m.Role == llm.RoleToolResult {
			resultIDs = append(resultIDs, l.nodes[l.context.nodes[i]].id)
		}
		if m.Role == llm.RoleAssistant {
			slices.Reverse(resultIDs)
			return l.nodes[l.context.nodes[i]].id, resultIDs
		}
	}
	return "", nil
}

// Continuable reports whether this is a reply that the model can go on from, rather than one whose calls are to be run.
func (item Item) Continuable() bool {
	return item.Role == llm.RoleAssistant && (item.Failed() || len(item.Content.ToolCalls()) == 0)
}

// indexOfItem returns the position of an entry among items, or -1.
func indexOfItem(items []Item, entryID string) int {
	return slices.IndexFunc(items, func(item Item) bool { return item.EntryID == entryID })
}

// resultsOf returns the results of the calls that an item makes.
func resultsOf(items []Item, at int) (results []Item) {
	for _, item := range items[at+1:] {
		if item.Role == llm.RoleToolResult && items[at].Role == llm.RoleAssistant {
			results = append(results, item)
		} else if !item.ExcludeFromContext {
			break
		}
	}
	return results
}

func answersOneOf(result *llm.Message, calls []llm.Block) bool {
	return slices.ContainsFunc(calls, func(call llm.Block) bool { return call.ID == result.ToolCallID })
}

// inFileOrder sorts items, which puts a summary after what its compaction kept.
func (l *Log) inFileOrder(items []Item) []Item {
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(l.byID[a.EntryID], l.byID[b.EntryID]) })
	return items
}
