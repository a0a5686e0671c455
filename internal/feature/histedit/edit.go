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
	slices.SortFunc(blocks, func(a, b editblock.Block) int { return cmp.Compare(b.ID, a.ID) }) // the oldest first
	var changes []pith.Entry
	spoken := spokenMessages(c)
	added := 0
	caveat := ""
	for _, block := range blocks {
		old := indexed{Item: history.Item{Message: &llm.Message{}}}
		if block.ID < 0 {
			added++
		} else if old, err = atIndex(spoken, block.ID); err != nil {
			return err
		}
		m := compose(c, block, old.Message, spoken)
		if m.Blank() {
			return fmt.Errorf("the block with id %d is empty; /delete removes a message", block.ID)
		}
		if old.EntryID == "" || editblock.Write(block) != asEditable(c, old.written()) {
			changes = append(changes, pith.Entry{ID: old.EntryID, Message: m})
			if hasUnsignedNews(m, old.Message) {
				caveat = "\nThinking that you wrote has no signature, so this API may leave it out."
			}
		}
	}
	if len(changes) == 0 {
		c.UI.Show("Nothing was changed.")
		return nil
	}
	return rewrite(c, func() (string, error) {
		return tally(len(changes)-added, added) + caveat, c.Session().Edit(changes...)
	})
}

// asEditable returns a text as it comes back from the editor untouched. The terminal's has only LF.
func asEditable(c *feature.Call, text string) string {
	if c.InTerminal() {
		return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	return text
}

func tally(edited, added int) string {
	switch {
	case added == 0:
		return "Edited " + plain.Count(edited, "message") + "."
	case edited == 0:
		return "Added " + plain.Count(added, "message") + "."
	}
	return fmt.Sprintf("Edited %s, and added %d.", plain.Count(edited, "message"), added)
}

// compose makes a block into a message that a provider will take, in the place of old.
func compose(c *feature.Call, block editblock.Block, old *llm.Message, spoken []indexed) *llm.Message {
	m := &llm.Message{Role: block.Role, Content: slices.Clone(block.Content), Timestamp: time.Now().UnixMilli()}
	if m.Role == llm.RoleUser {
		return m
	}
	model := c.Session().Model()
	m.API = model.API
	m.Provider = model.Provider
	m.Model = model.ID
	if old.Role == llm.RoleAssistant {
		// its signatures are that model's
		m.API = old.API
		m.Provider = old.Provider
		m.Model = old.Model
	}
	m.StopReason = llm.StopDone
	ids := map[string]bool{"": true}
	for i := range m.Content {
		switch b := &m.Content[i]; {
		case b.Type == llm.BlockToolCall:
			if ids[b.ID] {
				b.ID = "call_" + rand.Text()[:12]
			}
			ids[b.ID] = true
			m.StopReason = llm.StopToolUse
		case b.Type != llm.BlockThinking:
		case m.API == llm.APIChatCompletions: // here the signature only names the field that carries it
			if b.CloseTag == "" {
				b.Signature = cmp.Or(b.Signature, thinkingField(spoken))
			}
		case !slices.ContainsFunc(old.Content, func(signed llm.Block) bool { return sameJSON(signed, *b) }):
			// it vouches for other words, and the API would refuse it
			b.Signature = ""
			b.Redacted = false
		}
	}
	return m
}

// hasUnsignedNews reports whether m has thinking that old had not, for an API that goes by signatures.
func hasUnsignedNews(m, old *llm.Message) bool {
	thinking := m.Content.Thinking()
	return m.API != llm.APIChatCompletions && thinking != "" && thinking != old.Content.Thinking()
}

// thinkingField returns the field in which the server last sent its thinking.
func thinkingField(spoken []indexed) string {
	for _, m := range slices.Backward(spoken) {
		for _, b := range m.Content {
			if m.API == llm.APIChatCompletions && b.Type == llm.BlockThinking && b.Signature != "" {
				return b.Signature
			}
		}
	}
	return "reasoning_content"
}

func sameJSON(a, b any) bool { return bytes.Equal(jsonio.MustMarshal(a), jsonio.MustMarshal(b)) }
