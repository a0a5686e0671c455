package history

import (
	"slices"

	"github.com/pith/pith/internal/provider/callid"
	"github.com/pith/pith/llm"
)

// transcript is the context in the shape that [llm.Request] promises. It only
// ever grows, which is what keeps one request a prefix of the next.
type transcript struct {
	messages []*llm.Message
	// calls are those of the last reply, until results has one for each.
	calls   []llm.Block
	caller  *llm.Message
	results []*llm.Message
	// sentIDs are the ids under which calls are sent, and ids are all that were sent.
	sentIDs []string
	ids     callid.Set
	// brokenOff is what was seen of a reply that an error cut short. It waits for the
	// next message: if that is a reply too, it is a retry, and takes this one's place.
	brokenOff *llm.Message

	// prefix goes before what the user wrote.
	prefix string
	// size is in bytes. Measured is the server's last count in tokens, of what
	// then had measuredSize.
	size, measured, measuredSize int
}

// add takes in the next message. Current is as for [branchContext.add].
func (t *transcript) add(m *llm.Message, current bool) {
	switch m.Role {
	case llm.RoleToolResult:
		t.addResult(m)
	case llm.RoleAssistant:
		t.addReply(m, current)
	case llm.RoleCompactionSummary:
		for _, half := range SummaryPair(m.Summary) {
			t.push(half)
		}
	default:
		content := asUser(m)
		if !slices.ContainsFunc(content, carriesSomething) {
			return
		}
		if m.Role == llm.RoleUser && t.prefix != "" {
			content = prefixed(t.prefix, content)
		}
		t.closeReply()
		t.push(&llm.Message{Role: llm.RoleUser, Content: content, CustomType: m.CustomType, Timestamp: m.Timestamp})
	}
}

func prefixed(prefix string, content llm.Content) llm.Content {
	if content[0].Type != llm.BlockText {
		return append(llm.Content{llm.Text(prefix)}, content...)
	}
	return append(llm.Content{llm.Text(prefix + content[0].Text)}, content[1:]...)
}

// complete returns the messages with a result for each open call. The real
// results may yet come, so the transcript stays as it is.
func (t transcript) complete() []*llm.Message {
	t.messages = slices.Clip(t.messages)
	t.closeReply()
	return slices.Clip(t.messages)
}

func (t *transcript) addReply(m *llm.Message, current bool) {
	if m.Failed() {
		t.addUnfinished(m)
		return
	}
	if !slices.ContainsFunc(m.Content, carriesSomething) {
		return
	}
	t.pushReply(m)
	if current && m.Usage.Prompt() > 0 {
		t.measured = m.Usage.Prompt() + m.Usage.Output
		t.measuredSize = t.size
	}
	t.calls = m.Content.ToolCalls()
	t.caller = m
	t.results = make([]*llm.Message, len(t.calls))
}

// addUnfinished adds what was seen of a reply that an abort or an error cut short.
func (t *transcript) addUnfinished(m *llm.Message) {
	seen := seenPart(m)
	if seen == nil {
		return
	}
	if m.StopReason == llm.StopAborted {
		t.pushReply(seen)
	} else {
		t.brokenOff = seen
	}
}

// pushReply adds a reply, with a new id for each call whose own is missing or taken.
func (t *transcript) pushReply(m *llm.Message) {
	t.closeCalls()
	t.brokenOff = nil
	sent := m
	for i, b := range m.Content {
		if b.Type != llm.BlockToolCall {
			continue
		}
		id := t.ids.Claim(b.ID)
		t.sentIDs = append(t.sentIDs, id)
		if id == b.ID {
			continue
		}
		if sent == m {
			sent = new(*m)
			sent.Content = slices.Clone(m.Content)
		}
		sent.Content[i].ID = id
	}
	t.messages = Bridged(t.messages)
	t.push(sent)
}

// closeReply adds all that the last reply still lacks, so that the user can speak next.
func (t *transcript) closeReply() {
	t.closeCalls()
	if t.brokenOff != nil {
		t.pushReply(t.brokenOff)
	}
}

// addResult pairs a result with its call, and drops one that has none.
func (t *transcript) addResult(m *llm.Message) {
	for i, call := range t.calls {
		if call.ID == m.ToolCallID && t.results[i] == nil {
			t.results[i] = m
			break
		}
	}
	if !slices.Contains(t.results, nil) {
		t.closeCalls()
	}
}

// closeCalls adds the results in call order, making up those that are missing.
func (t *transcript) closeCalls() {
	for i, result := range t.results {
		if result == nil {
			result = errorResult(t.calls[i], "No result: the call was interrupted, or its output was removed.")
		}
		if result.ToolCallID != t.sentIDs[i] {
			result = new(*result)
			result.ToolCallID = t.sentIDs[i]
		}
		t.push(result)
	}
	t.calls = nil
	t.results = nil
	t.sentIDs = nil
}

func (t *transcript) push(m *llm.Message) {
	t.messages = append(t.messages, m)
	t.size += sizeOf(m)
}

// carriesSomething reports whether a block makes a message worth sending. Thinking alone does not.
func carriesSomething(b llm.Block) bool {
	if b.Type == llm.BlockText {
		return b.Text != ""
	}
	return b.Type == llm.BlockToolCall || b.Type == llm.BlockImage
}

// Transcribe returns any messages in the shape that [llm.Request] promises. Prefix goes before the user's.
func Transcribe(messages []*llm.Message, prefix string) []*llm.Message {
	t := transcript{prefix: prefix}
	for _, m := range messages {
		if m != nil && m.Role != llm.RoleSystem {
			t.add(m, false)
		}
	}
	return Bridged(t.complete())
}
