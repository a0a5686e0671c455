// Package hooks runs Claude Code's hooks, with its payloads, tool names and
// decisions. A hook that guards a call or a prompt and gives no clear answer never counts as consent.
package hooks

import (
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/config/claude"
)

// describe names a hook, in words short enough for a message.
func describe(h claude.Hook) string {
	return fmt.Sprintf("the %s hook `%.80s`", h.Event, strings.Join(strings.Fields(h.Action()), " "))
}

func timeoutOf(h claude.Hook) time.Duration {
	switch {
	case h.Timeout > 0:
		return h.Timeout
	case h.Event == claude.OnSessionEnd:
		return 1500 * time.Millisecond
	case h.Type == "prompt", h.Event == claude.OnPromptSubmit:
		return 30 * time.Second
	}
	return 10 * time.Minute
}

// identity is the same for two hooks that would do the same.
func identity(h claude.Hook) string {
	return fmt.Sprint(h.Event, h.Type, h.Action(), h.Dir, h.Env, h.Headers, h.Async)
}

// isDuplicate reports whether two hooks do the same on the same occasions.
func isDuplicate(h, other claude.Hook) bool {
	sameCondition := h.If == other.If
	if h.If != nil && other.If != nil {
		sameCondition = h.If.Text == other.If.Text
	}
	return identity(h) == identity(other) && h.Matcher == other.Matcher && sameCondition
}

// describeAtStart is [describe] for the start of a sentence.
func describeAtStart(h claude.Hook) string { return "T" + describe(h)[1:] }
