package terminal

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
	"github.com/pith/pith/llm"
)

// footer is what stands below the editor. It is gathered when something has
// changed, never for a frame.
type footer struct {
	folder, branch, name string
	sandbox              string
	statuses             []string
	model                llm.Model
	thinking             llm.ThinkingLevel
	// routed is where the requests go. It differs from the model if that is virtual.
	routed pith.Route
	stats  history.Stats
	// last is the usage of the latest reply that had one.
	last llm.Usage
	// tokens is zero while the server has not counted the context.
	tokens int
	// gathering says that a new footer is on its way, and stale that it will be out of date.
	gathering, stale bool
}

// refreshFooter gathers beside the screen: the first count of a long session takes a while.
func (u *ui) refreshFooter() {
	f := &u.footer
	state := u.state
	home := u.look.user.Home
	if state.session == nil {
		return
	}
	u.components.needsUpdate = true // Components show the same facts.
	f.folder = plain.Path(state.dir, home)
	f.model = state.session.Model()
	f.thinking = state.session.Thinking()
	f.routed = state.session.Routed()
	f.sandbox = state.sandbox
	f.statuses = u.panelView(feature.Status, theme.Accent)
	f.stale = f.gathering
	if f.stale {
		return
	}
	f.gathering = true
	u.spawn(func() func() {
		branch := gitBranch(state.dir)
		name := state.session.Name()
		stats := state.log.Stats()
		last := lastUsage(state.log.Messages())
		tokens, measured := state.log.Tokens()
		if !measured {
			tokens = 0
		}
		return func() {
			f.branch = branch
			f.name = name
			f.stats = stats
			f.last = last
			f.tokens = tokens
			f.gathering = false
			if f.stale {
				u.refreshFooter()
			}
		}
	})
}

func lastUsage(messages []*llm.Message) llm.Usage {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.RoleAssistant && m.Usage.Prompt() > 0 {
			return m.Usage
		}
	}
	return llm.Usage{}
}

func (f *footer) view(l *look, width int) []string {
	place := transcript.OneLine(f.folder)
	if excess := len([]rune(place)) - width/2; excess > 0 {
		place = "…" + string([]rune(place)[excess:])
	}
	if f.branch != "" {
		place += " (" + transcript.OneLine(f.branch) + ")"
	}
	parts := []string{l.dim(place), l.dim(transcript.OneLine(f.name)), l.Paint(theme.Muted, transcript.OneLine(f.model.ID))}
	if f.model.ID == "" {
		return []string{parts[0]}
	}
	parts = append(parts, f.sandboxLabel(l))
	parts = append(parts, f.statuses...)
	if f.model.Reasoning {
		parts = append(parts, l.dim("thinking "+string(f.thinking)))
	}
	if routed := f.routed.Model; routed.String() != f.model.String() {
		text := "→ " + transcript.OneLine(routed.ID)
		if routed.Reasoning {
			text += " " + string(f.routed.Thinking)
		}
		parts = append(parts, l.Paint(theme.Muted, text))
	}
	usage := []string{l.dim(f.usage(l.TokenCountBase)), f.context(l)}
	if rows := l.pack(slices.Concat(parts, usage), width); len(rows) == 1 {
		return rows
	}
	return append(l.pack(parts, width), l.pack(usage, width)...)
}

func (f *footer) sandboxLabel(l *look) string {
	if f.sandbox == "" {
		return ""
	}
	return l.Paint(theme.Accent, "sandbox "+transcript.OneLine(f.sandbox))
}

func (f *footer) usage(base int) string {
	var parts []string
	for _, total := range []struct {
		sign  string
		count int
	}{{"↑", f.stats.Input}, {"↓", f.stats.Output}, {"R", f.stats.CacheRead}, {"W", f.stats.CacheWrite}} {
		if total.count > 0 {
			parts = append(parts, total.sign+plain.Tokens(total.count, base))
		}
	}
	if f.stats.CacheRead+f.stats.CacheWrite > 0 && f.last.Prompt() > 0 {
		parts = append(parts, fmt.Sprintf("CH%.1f%%", 100*float64(f.last.CacheRead)/float64(f.last.Prompt())))
	}
	if f.stats.Cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.3f", f.stats.Cost))
	}
	return strings.Join(parts, " ")
}

func (f *footer) context(l *look) string {
	known := func(n int) string {
		if n == 0 {
			return "?"
		}
		return plain.Tokens(n, l.TokenCountBase)
	}
	window := f.model.ContextWindow
	text := known(f.tokens) + "/" + known(window)
	switch {
	case f.tokens == 0 && window == 0:
		return ""
	case f.tokens == 0 || window == 0:
		return l.dim(text)
	}
	percent := 100 * float64(f.tokens) / float64(window)
	role := theme.Dim
	if percent > 90 {
		role = theme.Error
	} else if percent > 70 {
		role = theme.Warning
	}
	return l.Paint(role, fmt.Sprintf("%s (%.1f%%)", text, percent))
}

// gitBranch reads HEAD itself: running git would run the repository's configuration.
func gitBranch(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
			gitDir = target
			if !filepath.IsAbs(target) {
				gitDir = filepath.Join(dir, target)
			}
		}
		head := readLine(filepath.Join(gitDir, "HEAD"))
		if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
			return strings.TrimPrefix(branch, ".invalid") // Git writes this name when its refs are in a reftable.
		}
		if head != "" {
			return "detached"
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func readLine(path string) string {
	text, _ := textfile.Read(path) // Without the file, no branch is shown.
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}
