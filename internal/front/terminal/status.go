package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/theme"
)

const (
	spinnerStep = 120 * time.Millisecond
	// briefWait is how long a wait must last to be named, so that the status does not flicker.
	briefWait = 300 * time.Millisecond
)

// statusRows returns the status line of the run or of a slash command, if there is one.
func (u *ui) statusRows(width int) []string {
	l := &u.look
	a := &u.activity
	working := u.working()
	if !u.showsActivity() || working.Hidden {
		return nil
	}
	var keys []string
	if u.side == nil && u.shell == nil { // Otherwise the key stops those first.
		keys = l.hints("app.interrupt", "stops")
	}
	switch {
	case u.components.hasFocus():
		keys = nil
	case a.thinking():
		keys = append(keys, l.hints("app.thinking.end", "answers")...)
	case a.runsCommand() && u.editor.Empty() && time.Since(a.phase.since) >= time.Second:
		verb := "backgrounds"
		if u.opts.App.Env("TMUX") != "" && l.keys.Label("app.tools.background") == "ctrl+b" {
			verb = "twice backgrounds" // tmux takes the first press as its prefix.
		}
		keys = append(keys, l.hints("app.tools.background", verb)...)
	}
	return a.view(l, width, keys, working)
}

// showsActivity reports whether pith is busy. A command whose component has the keyboard only waits for the user.
func (u *ui) showsActivity() bool {
	return u.activity.running || u.activity.busy() && !u.components.hasFocus()
}

// working returns how extensions have changed the status line. That applies to a run, but not to its retries and compactions.
func (u *ui) working() feature.Working {
	a := &u.activity
	if !a.running || a.compacting || !a.retryAt.IsZero() {
		return feature.Working{}
	}
	return u.components.frame.working
}

// stepOf returns the time for which each frame of the spinner is shown.
func stepOf(working feature.Working) time.Duration {
	const longest = time.Hour
	if len(working.Frames) < 2 || working.Interval <= 0 {
		return spinnerStep
	}
	milliseconds := min(working.Interval, float64(longest.Milliseconds()))
	return max(time.Duration(milliseconds)*time.Millisecond, frameGap)
}

// spinner returns the sign that starts the status line, with a space after it. It may be "".
func spinner(l *look, working feature.Working, elapsed time.Duration) string {
	step := int(elapsed / stepOf(working))
	switch {
	case working.Frames == nil:
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		return l.Paint(theme.Accent, string(frames[step%len(frames)])) + " "
	case len(working.Frames) == 0:
		return ""
	}
	return working.Frames[step%len(working.Frames)] + " "
}

// view returns a status line that ends with the hints for some keys. Where room is short, it leaves parts out.
func (a *activity) view(l *look, width int, keys []string, working feature.Working) []string {
	if !a.busy() {
		return nil
	}
	now := time.Now()
	title, details := a.describe(l, now)
	if working.Message != "" && a.progress.Processed >= a.progress.Total {
		title = l.Paint(theme.Muted, working.Message)
	}
	parts := []string{spinner(l, working, now.Sub(a.since)) + title}
	for _, detail := range details {
		parts = append(parts, l.dim(detail))
	}
	parts = append(parts, keys...)
	if len(details) > 1 && len(l.pack(parts, width)) > 1 {
		parts = slices.Delete(parts, 1, 2) // The keys matter more than the speed.
	}
	if a.step(now).since.Sub(a.since) >= time.Minute {
		parts = append(parts, l.dim(plain.Duration(now.Sub(a.since))+" in all"))
	}
	return l.pack(parts, width)[:1] // A second row would come and go.
}

// step returns what the user is waiting for.
func (a *activity) step(now time.Time) step {
	switch {
	case a.summarizing && a.phase.title == thinkingPhase:
		return step{"Thinking about the summary", a.phase.since}
	case a.summarizing:
		return step{"Writing the summary", a.phase.since}
	case a.compacting:
		return step{"Compacting", a.phase.since}
	case a.task.title != "":
		return a.task
	case len(a.waits) > 0 && now.Sub(a.waits[0].since) >= briefWait:
		return a.waits[0]
	}
	return a.phase
}

func (a *activity) describe(l *look, now time.Time) (title string, details []string) {
	switch {
	case !a.retryAt.IsZero():
		left := max(a.retryAt.Sub(now)+time.Second-1, 0)
		attempt := "attempt " + plain.Attempt(a.retry.Attempt, a.retry.MaxAttempts)
		return l.Paint(theme.Warning, "Retrying in "+plain.Duration(left)), []string{attempt}
	case a.progress.Processed < a.progress.Total:
		return a.describeReading(l, now)
	}
	writing := now.Sub(a.firstDelta)
	if a.deltas > 1 && writing > 500*time.Millisecond {
		details = append(details, fmt.Sprintf("%.1f tok/s", float64(a.deltas-1)/writing.Seconds()))
	}
	step := a.step(now)
	return l.Paint(theme.Muted, step.title), append(details, plain.Duration(now.Sub(step.since)))
}

// describeReading carries on from the server's last report at the last known
// speed, since reports can be minutes apart.
func (a *activity) describeReading(l *look, now time.Time) (title string, details []string) {
	const barWidth = 16
	p := a.progress
	total := float64(p.Total - p.Cached)
	done := min(float64(p.Processed-p.Cached)+a.readRate*now.Sub(a.progressAt).Seconds(), total*0.99)
	share := max(done/max(total, 1), 0)
	filled := int(share * barWidth)
	bar := l.Paint(theme.Accent, strings.Repeat("━", filled)) + l.dim(strings.Repeat("─", barWidth-filled))
	title = fmt.Sprintf("%s %s %.0f%%", l.Paint(theme.Muted, "Reading "+plain.Tokens(p.Total-p.Cached, l.TokenCountBase)+" tokens"), bar, share*100)
	if a.readRate == 0 {
		return title, []string{plain.Duration(now.Sub(a.step(now).since))}
	}
	return title, []string{plain.Duration(time.Duration((total-done)/a.readRate*float64(time.Second))+time.Second) + " left"}
}
