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
	"github.com/pith/pith/internal/core/retry"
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

// line keeps the status line of one session up to date.
type line struct {
	Options
	session *pith.Session
	began   time.Time
	// stale gets a value when something has changed that the command is told of.
	stale chan struct{}

	// These three count from the opening of the session.
	apiMillis, linesAdded, linesRemoved atomic.Int64
	lastUsage                           atomic.Pointer[llm.Usage]
}

// start runs the command now, and whenever its input has changed, until the session closes.
func start(opts Options, s *pith.Session) pith.Hooks {
	l := &line{Options: opts, session: s, began: time.Now(), stale: make(chan struct{}, 1)}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { l.keepUp(ctx) })
	return pith.Hooks{
		OnEvent: l.observe,
		Close: func() error {
			stop()
			running.Wait()
			l.Show(nil)
			return nil
		},
	}
}

func (l *line) observe(e llm.Event) {
	switch e.Type {
	case llm.MessageEnd:
		if e.Message.Role == llm.RoleAssistant {
			l.apiMillis.Add(e.Message.DurationMs)
			l.lastUsage.Store(&e.Message.Usage)
		}
	case llm.ToolEnd:
		l.countChangedLines(e.Message)
	case llm.TurnEnd, llm.CompactionEnd, llm.AgentStart, llm.ThinkingChanged, llm.NameChanged:
		select {
		case l.stale <- struct{}{}:
		default:
		}
	}
}

func (l *line) countChangedLines(result *llm.Message) {
	var details struct {
		Diff string `json:"diff"`
	}
	if jsonio.Unmarshal(result.Details, &details) == nil {
		l.linesAdded.Add(int64(strings.Count("\n"+details.Diff, "\n+")))
		l.linesRemoved.Add(int64(strings.Count("\n"+details.Diff, "\n-")))
	}
}

// keepUp runs the command whenever the line is stale. A run that is still going on then is cancelled.
func (l *line) keepUp(ctx context.Context) {
	for ctx.Err() == nil {
		if !retry.Sleep(ctx, debounce) {
			return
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
		case <-l.stale:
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

// input returns the JSON that the command gets, in Claude Code's form.
func (l *line) input() []byte {
	type object = map[string]any
	model := l.session.Model()
	stats := l.Log.Stats()
	dir := l.session.Sandbox().Dir()
	window := object{
		"context_window_size":  model.ContextWindow,
		"total_input_tokens":   stats.Input + stats.CacheRead + stats.CacheWrite,
		"total_output_tokens":  stats.Output,
		"used_percentage":      nil,
		"remaining_percentage": nil,
		"current_usage":        nil,
	}
	if tokens, measured := l.Log.Tokens(); measured && model.ContextWindow > 0 {
		used := min(100*tokens/model.ContextWindow, 100)
		window["used_percentage"] = used
		window["remaining_percentage"] = 100 - used
	}
	if u := l.lastUsage.Load(); u != nil {
		window["current_usage"] = object{
			"input_tokens":                u.Input,
			"output_tokens":               u.Output,
			"cache_creation_input_tokens": u.CacheWrite,
			"cache_read_input_tokens":     u.CacheRead,
		}
	}
	return jsonio.MustMarshal(object{
		"session_id":      l.session.ID(),
		"transcript_path": l.Log.Path(),
		"cwd":             dir,
		"version":         l.Version,
		"context_window":  window,
		"model":           object{"id": model.ID, "display_name": cmp.Or(model.Name, model.ID)},
		"workspace":       object{"current_dir": dir, "project_dir": l.Launcher.Root},
		"output_style":    object{"name": cmp.Or(l.Style, "default")},
		"cost": object{
			"total_cost_usd":        stats.Cost,
			"total_duration_ms":     time.Since(l.began).Milliseconds(),
			"total_api_duration_ms": l.apiMillis.Load(),
			"total_lines_added":     l.linesAdded.Load(),
			"total_lines_removed":   l.linesRemoved.Load(),
		},
	})
}
