// Package statusline runs the command of Claude Code's statusLine setting, and shows what it prints.
package statusline

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/llm"
)

const (
	debounce = 300 * time.Millisecond
	timeout  = 10 * time.Second
	maxLines = 4
)

// Options say what to run, and what to tell it.
type Options struct {
	Setting        claude.StatusLine
	Launcher       *hooks.Launcher
	Log            *history.Log
	Version, Style string
	Show           func(lines []string)
}

type line struct {
	Options
	session *pith.Session
	began   time.Time
	// These count from the session's opening.
	apiMillis, added, removed atomic.Int64
	last                      atomic.Pointer[llm.Usage]
}

// Extension runs the command whenever what it is told has changed.
func Extension(opts Options) pith.Extension {
	return pith.Extension{
		Name: "statusLine",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			l := &line{Options: opts, session: s, began: time.Now()}
			ctx, stop := context.WithCancel(context.Background())
			stale := make(chan struct{}, 1)
			var running sync.WaitGroup
			running.Go(func() { l.keepUp(ctx, stale) })
			return pith.Hooks{
				OnEvent: func(e llm.Event) {
					if l.observe(e) {
						select {
						case stale <- struct{}{}:
						default:
						}
					}
				},
				Close: func() error {
					stop()
					running.Wait()
					l.Show(nil)
					return nil
				},
			}, nil
		},
	}
}

func (l *line) observe(e llm.Event) (changed bool) {
	var details struct {
		Diff string `json:"diff"`
	}
	switch m := e.Message; {
	case e.Type == llm.MessageEnd && m.Role == llm.RoleAssistant:
		l.apiMillis.Add(m.DurationMs)
		l.last.Store(&m.Usage)
	case e.Type == llm.ToolEnd && jsonio.Unmarshal(m.Details, &details) == nil:
		l.added.Add(int64(strings.Count("\n"+details.Diff, "\n+")))
		l.removed.Add(int64(strings.Count("\n"+details.Diff, "\n-")))
	}
	return e.Type == llm.TurnEnd || e.Type == llm.CompactionEnd || e.Type == llm.AgentStart || e.Type == llm.ThinkingChanged || e.Type == llm.NameChanged
}

// keepUp cancels a run when the next is due.
func (l *line) keepUp(ctx context.Context, stale <-chan struct{}) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(debounce):
		}
		timed, cancel := context.WithTimeout(ctx, timeout)
		var run sync.WaitGroup
		run.Go(func() { l.run(timed) })
		var refresh <-chan time.Time
		if l.Setting.Refresh > 0 {
			refresh = time.After(l.Setting.Refresh)
		}
		select {
		case <-ctx.Done():
		case <-stale:
		case <-refresh:
			run.Wait()
		}
		cancel()
		run.Wait()
	}
}

func (l *line) run(ctx context.Context) {
	out, err := l.Launcher.Run(ctx, l.Setting.Program, l.input())
	text := out.Stdout.String()
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		text = "statusLine: " + err.Error()
	case text == "" && out.Code != 0:
		text = fmt.Sprintf("statusLine: exit code %d: %.200s", out.Code, out.Stderr.String())
	}
	var lines []string
	for row := range strings.Lines(text) {
		if len(lines) < maxLines {
			lines = append(lines, strings.Repeat(" ", min(l.Setting.Padding, 40))+strings.TrimRight(row, "\r\n"))
		}
	}
	l.Show(lines)
}

func (l *line) input() []byte {
	type object = map[string]any
	model := l.session.Model()
	stats := l.Log.Stats()
	dir := l.session.Sandbox().Dir()
	window := object{
		"context_window_size": model.ContextWindow,
		"total_input_tokens":  stats.Input + stats.CacheRead + stats.CacheWrite,
		"total_output_tokens": stats.Output,
	}
	window["used_percentage"], window["remaining_percentage"], window["current_usage"] = nil, nil, nil
	if tokens, measured := l.Log.Tokens(); measured && model.ContextWindow > 0 {
		used := min(100*tokens/model.ContextWindow, 100)
		window["used_percentage"], window["remaining_percentage"] = used, 100-used
	}
	if u := l.last.Load(); u != nil {
		window["current_usage"] = object{
			"input_tokens":                u.Input,
			"output_tokens":               u.Output,
			"cache_creation_input_tokens": u.CacheWrite,
			"cache_read_input_tokens":     u.CacheRead,
		}
	}
	return jsonio.MustMarshal(object{
		"session_id": l.session.ID(), "transcript_path": l.Log.Path(), "cwd": dir, "version": l.Version, "context_window": window,
		"model":        object{"id": model.ID, "display_name": cmp.Or(model.Name, model.ID)},
		"workspace":    object{"current_dir": dir, "project_dir": l.Launcher.Root},
		"output_style": object{"name": cmp.Or(l.Style, "default")},
		"cost": object{
			"total_cost_usd":        stats.Cost,
			"total_duration_ms":     time.Since(l.began).Milliseconds(),
			"total_api_duration_ms": l.apiMillis.Load(),
			"total_lines_added":     l.added.Load(),
			"total_lines_removed":   l.removed.Load(),
		},
	})
}
