package histedit

import (
	"context"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// changeHistory calls change, and tells the user what it did and how many tokens the model must read again. A change that
// stops halfway returns both what it did and the error.
func changeHistory(c *feature.Call, change func() (string, error)) error {
	log := c.Log()
	before := log.Prompt().Messages
	rebuilds := log.Rebuilds()
	count := len(log.Messages())
	thought := lastThought(log)
	did, err := change()
	if log.Rebuilds() == rebuilds && len(log.Messages()) == count {
		return err
	}
	switch cost := rereadCost(c, before, log.Prompt().Messages) + thoughtCost(c, thought); cost {
	case 0:
		c.UI.Show(did + "\nThe model has nothing to read again.")
	case 1:
		c.UI.Show(did + "\nThe model has about 1 token to read anew.")
	default:
		c.Showf("%s\nThe model has about %s tokens to read anew.", did, c.Tokens(cost))
	}
	return err
}

// rereadCost returns the tokens of a prompt that follow what it shares with the one
// before: the server's count if that comes soon, and else an estimate.
func rereadCost(c *feature.Call, before, now []*llm.Message) int {
	changed := afterCommonPrefix(before, now, func(a, b *llm.Message) bool { return a.Role == b.Role && sameJSON(a.Content, b.Content) })
	if len(changed) == 0 {
		return 0
	}
	ctx, cancel := context.WithTimeout(c.Context(), 2*time.Second)
	defer cancel()
	old := promptTokens(ctx, c.Session(), before)
	tokens := promptTokens(ctx, c.Session(), now)
	if old != nil && tokens != nil {
		return len(afterCommonPrefix(old, tokens, func(a, b int) bool { return a == b }))
	}
	return max(c.Log().Scale().Tokens(changed...), 1)
}

// promptTokens returns the tokens with which a prompt after these messages starts, or nil if the server cannot tell.
func promptTokens(ctx context.Context, session *pith.Session, messages []*llm.Message) []int {
	nextPrompt := history.UserText(history.StandIn)
	tokens, _ := session.Tokenize(ctx, append(slices.Clip(messages), nextPrompt)) // An estimate takes their place.
	return tokens
}

// lastThought returns the thinking of the last message, if that is a reply.
func lastThought(log *history.Log) string {
	if last, ok := log.Last(); ok {
		return last.Content.Thinking()
	}
	return ""
}

// thoughtCost estimates what /continue has to read of a last reply that is only
// a thought, and so is in no prompt. Old is the thought that was last before.
func thoughtCost(c *feature.Call, old string) int {
	log := c.Log()
	last, ok := log.Last()
	if !ok || c.Session().Routed().Model.API != llm.APIChatCompletions {
		return 0
	}
	if last.Content.Text() != "" || !last.Continuable() {
		return 0
	}
	changed := afterCommonPrefix([]byte(old), []byte(last.Content.Thinking()), func(a, b byte) bool { return a == b })
	return log.Scale().Tokens(history.UserText(string(changed)))
}

// afterCommonPrefix returns the part of now that follows its common prefix with old.
func afterCommonPrefix[T any](old, now []T, same func(a, b T) bool) []T {
	shared := 0
	for shared < min(len(old), len(now)) && same(old[shared], now[shared]) {
		shared++
	}
	return now[shared:]
}
