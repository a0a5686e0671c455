package template

import (
	"slices"
	"time"

	"github.com/pith/pith/llm"
)

// Miss returns the reason why the template makes the server read again what it read
// for the last reply among messages, if there is one.
func (s Shape) Miss(messages []*llm.Message) llm.CacheMiss {
	last := len(messages) - 1
	for last >= 0 && messages[last].Role != llm.RoleAssistant {
		last--
	}
	if last < 0 {
		return ""
	}
	day := dayOf(messages[last])
	if s.ChangesAtMidnight() && day != "" && day != time.Now().Format(time.DateOnly) {
		return llm.MissDate
	}
	// A note after a result goes into that result, and so does not end the turn.
	answered := len(messages[last].Content.ToolCalls()) == 0
	ended := slices.ContainsFunc(messages[last:], func(m *llm.Message) bool { return m.Role == llm.RoleUser && (answered || !isNote(m)) })
	switch {
	case !ended || !s.Rewrites(messages[:last+1]):
		return ""
	case s.Turns == Unknown:
		return llm.MissPerhapsTemplate
	}
	return llm.MissTemplate
}
