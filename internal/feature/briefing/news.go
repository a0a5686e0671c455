package briefing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

const (
	newsPrefix = "[pith] From here on: "
	noSandbox  = "Commands run on the user's machine, without a sandbox."
)

// newsHooks tell the model of the sandbox in force, if what it was last told is of another. An agent keeps
// its sandbox, so they look once, and again whenever a compaction or an edit may have removed the news.
func newsHooks(agent *feature.Agent, b *briefing) pith.Hooks {
	current := cmp.Or(b.currentSandbox, noSandbox)
	checkedAt := -1
	check := func() {
		rebuilds := agent.Log.Rebuilds()
		if rebuilds == checkedAt {
			return
		}
		checkedAt = rebuilds
		if cmp.Or(latestNews(agent.Session.Messages()), b.Sandbox, noSandbox) != current {
			agent.Session.Tell(pith.Note{Kind: "sandbox", Text: newsPrefix + current})
		}
	}
	return pith.Hooks{
		BeforePrompt: func(context.Context, *llm.Message) error {
			check()
			return nil
		},
		AfterCalls: func(context.Context, []*llm.Message) error {
			check()
			return nil
		},
	}
}

// latestNews returns the line of the latest note about the sandbox, or "". It looks only
// where notes go, so that the content of a file cannot pass for one.
func latestNews(messages []*llm.Message) string {
	for _, m := range slices.Backward(messages) {
		blocks := len(m.Content)
		isNote := m.Role == llm.RoleCustom && m.CustomType == "sandbox" && blocks > 0
		endsWithNote := m.Role == llm.RoleToolResult && blocks > 1
		if !isNote && !endsWithNote {
			continue
		}
		if _, news, found := strings.Cut(m.Content[blocks-1].Text, newsPrefix); found {
			line, _, _ := strings.Cut(news, "\n")
			return line
		}
	}
	return ""
}
