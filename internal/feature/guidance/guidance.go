// Package guidance gives the model instructions when they come to apply: those of
// a folder, and rules for certain paths, once it works there. They go to the end
// of the conversation, and so cost no cache.
package guidance

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Options say what there is to tell.
type Options struct {
	// For returns what applies to a file, given by its path from the working directory.
	For func(name string) []claude.InstructionFile
	// Opening, if set, returns what each conversation starts with. It may change from one day to the next.
	Opening func() []claude.InstructionFile
	// Loaded is told of each file that is given.
	Loaded func(ctx context.Context, reason, path string)
}

type guide struct {
	Options
	session *pith.Session
	// queued holds the paths that are on their way into the conversation.
	queued sync.Map
}

// newHooks returns the hooks that give each file once, and again when the conversation no longer has it.
func newHooks(opts Options, s *pith.Session) pith.Hooks {
	g := &guide{Options: opts, session: s}
	return pith.Hooks{BeforePrompt: g.beforePrompt, AfterTool: g.afterTool, OnEvent: g.observe}
}

func (g *guide) beforePrompt(ctx context.Context, _ *llm.Message) error {
	g.giveOpening(ctx)
	return nil
}

func (g *guide) observe(e llm.Event) {
	switch {
	case e.Type == llm.TurnEnd:
		g.queued.Clear()
	case e.Type == llm.CompactionEnd && e.Compaction != nil:
		g.queued.Clear()
		g.giveOpening(context.Background())
	}
}

func (g *guide) giveOpening(ctx context.Context) {
	if g.Opening != nil {
		g.give(ctx, g.Opening())
	}
}

func (g *guide) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	var args struct {
		Path string `json:"path"`
	}
	isAboutFile := slices.Contains([]string{"read", "edit", "write"}, call.Name)
	if result.IsError || !isAboutFile || jsonio.Unmarshal(call.Arguments, &args) != nil {
		return nil //nolint:nilerr // A call without a path brings no instructions.
	}
	if name, err := filepath.Rel(call.Sandbox.Dir(), dialect.Absolute(ctx, call.Sandbox, args.Path)); err == nil {
		g.give(ctx, g.For(name))
	}
	return nil
}

func (g *guide) give(ctx context.Context, files []claude.InstructionFile) {
	for _, file := range files {
		header := fmt.Sprintf("<instructions path=%q>\n", file.Path)
		if _, queued := g.queued.LoadOrStore(file.Path, true); queued || g.hasSaid(header) {
			continue
		}
		g.session.Tell(pith.Note{
			Kind: "instructions",
			Text: header + strings.TrimSpace(file.Content) + "\n</instructions>",
		})
		g.Loaded(ctx, file.Reason, file.Path)
	}
}

// hasSaid reports whether the conversation has a note with this text. It looks only
// where notes go, so that the content of a file cannot pass for one.
func (g *guide) hasSaid(text string) bool {
	return slices.ContainsFunc(g.session.Messages(), func(m *llm.Message) bool {
		blocks := len(m.Content)
		isNote := m.Role == llm.RoleCustom && blocks > 0
		endsWithNote := m.Role == llm.RoleToolResult && blocks > 1
		return (isNote || endsWithNote) && strings.Contains(m.Content[blocks-1].Text, text)
	})
}
