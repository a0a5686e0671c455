package histedit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/histedit/editblock"
	"github.com/pith/pith/llm"
)

func edit(c *feature.Call) error {
	found, err := selected(c)
	if err == nil {
		c.UI.Draft(writeAll(found))
	}
	return err
}

// applyEdits carries out all of the edit blocks in the arguments, or none.
func applyEdits(c *feature.Call) error {
	blocks, err := editblock.Parse(c.Args)
	if err != nil {
		return err
	}
	// This puts the oldest message first.
	slices.SortFunc(blocks, func(a, b editblock.Block) int { return cmp.Compare(b.ID, a.ID) })
	var changes []pith.Entry
	editable := editableMessages(c)
	added := 0
	caveat := ""
	for _, block := range blocks {
		old := indexedMessage{Item: history.Item{Message: &llm.Message{}}}
		if block.ID < 0 {
			added++
		} else {
			old, err = atIndex(editable, block.ID)
			if err != nil {
				return err
			}
		}
		m := compose(c, block, old.Message, editable)
		if m.Blank() {
			return fmt.Errorf("the block with id %d is empty; /delete removes a message", block.ID)
		}
		if old.EntryID == "" || editblock.Write(block) != asEditable(c, old.asText()) {
			changes = append(changes, pith.Entry{ID: old.EntryID, Message: m})
			if hasUnsignedThinking(m, old.Message) {
				caveat = "\nThinking that you wrote has no signature, so this API may leave it out."
			}
		}
	}
	if len(changes) == 0 {
		c.UI.Show("Nothing was changed.")
		return nil
	}
	return changeHistory(c, func() (string, error) {
		return describeEdits(len(changes)-added, added) + caveat, c.Session().Edit(changes...)
	})
}

// asEditable returns a text as it would come back from the editor untouched. The terminal's editor has only LF as a
// line end.
func asEditable(c *feature.Call, text string) string {
	if c.InTerminal() {
		return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	return text
}

func describeEdits(edited, added int) string {
	switch {
	case added == 0:
		return "Edited " + plain.Count(edited, "message") + "."
	case edited == 0:
		return "Added " + plain.Count(added, "message") + "."
	}
	return fmt.Sprintf("Edited %s, and added %d.", plain.Count(edited, "message"), added)
}

// compose makes a block into a message that a provider will take, in the place of old.
func compose(c *feature.Call, block editblock.Block, old *llm.Message, editable []indexedMessage) *llm.Message {
	m := &llm.Message{Role: block.Role, Content: slices.Clone(block.Content), Timestamp: time.Now().UnixMilli()}
	if m.Role == llm.RoleUser {
		return m
	}
	model := c.Session().Routed().Model
	m.API = model.API
	m.Provider = model.Provider
	m.Model = model.ID
	if old.Role == llm.RoleAssistant {
		// The message keeps its model, since its signatures are that model's.
		m.API = old.API
		m.Provider = old.Provider
		m.Model = old.Model
	}
	m.StopReason = llm.StopDone
	usedIDs := map[string]bool{"": true}
	for i := range m.Content {
		b := &m.Content[i]
		switch b.Type {
		case llm.BlockToolCall:
			if usedIDs[b.ID] {
				b.ID = "call_" + rand.Text()[:12]
			}
			usedIDs[b.ID] = true
			m.StopReason = llm.StopToolUse
		case llm.BlockThinking:
			fixSignature(b, m.API, old, editable)
		}
	}
	return m
}

// fixSignature gives a block of thinking a signature that the API will take. Old is the message before the edit.
func fixSignature(b *llm.Block, api string, old *llm.Message, editable []indexedMessage) {
	if api == llm.APIChatCompletions {
		// In this API, the signature only names the field that carries the thinking.
		if b.CloseTag == "" {
			b.Signature = cmp.Or(b.Signature, thinkingField(editable))
		}
		return
	}
	unchanged := slices.ContainsFunc(old.Content, func(signed llm.Block) bool { return sameJSON(signed, *b) })
	if !unchanged {
		// The signature is for another text, and the API would refuse it.
		b.Signature = ""
		b.Redacted = false
	}
}

// hasUnsignedThinking reports whether m has thinking that old did not have, for an API that needs signatures.
func hasUnsignedThinking(m, old *llm.Message) bool {
	thinking := m.Content.Thinking()
	return m.API != llm.APIChatCompletions && thinking != "" && thinking != old.Content.Thinking()
}

// thinkingField returns the field in which the server last sent its thinking.
func thinkingField(editable []indexedMessage) string {
	for _, m := range slices.Backward(editable) {
		for _, b := range m.Content {
			if m.API == llm.APIChatCompletions && b.Type == llm.BlockThinking && b.Signature != "" {
				return b.Signature
			}
		}
	}
	return "reasoning_content"
}

func sameJSON(a, b any) bool { return bytes.Equal(jsonio.MustMarshal(a), jsonio.MustMarshal(b)) }
