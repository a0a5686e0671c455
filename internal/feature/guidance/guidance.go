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

// Extension gives each file once, and again when the conversation no longer has it.
func Extension(opts Options) pith.Extension {
	return pith.Extension{
		Name: "guidance",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			g := &guide{Options: opts, session: s}
			return pith.Hooks{
				BeforePrompt: func(ctx context.Context, _ *llm.Message) error {
					g.open(ctx)
					return nil
				},
				AfterTool: g.afterTool,
				OnEvent: func(e llm.Event) {
					if e.Type == llm.TurnEnd {
						g.queued.Clear()
					} else if e.Type == llm.CompactionEnd && e.Compaction != nil {
						g.queued.Clear()
						g.open(context.Background())
					}
				},
			}, nil
		},
	}
}

func (g *guide) open(ctx context.Context) {
	if g.Opening != nil {
		g.give(ctx, g.Opening())
	}
}

func (g *guide) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	var args struct {
		Path string `json:"path"`
	}
	if result.IsError || !slices.Contains([]string{"read", "edit", "write"}, call.Name) || jsonio.Unmarshal(call.Arguments, &args) != nil {
		return nil //nolint:nilerr // the call is about no file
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

// hasSaid looks only where notes go, so that no file can pass for one.
func (g *guide) hasSaid(text string) bool {
	return slices.ContainsFunc(g.session.Messages(), func(m *llm.Message) bool {
		n := len(m.Content)
		return (m.Role == llm.RoleCustom && n > 0 || m.Role == llm.RoleToolResult && n > 1) && strings.Contains(m.Content[n-1].Text, text)
	})
}
