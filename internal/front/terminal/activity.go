package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/llm"
)

const spinnerStep = 120 * time.Millisecond

// activity is what pith is doing, for the status line.
type activity struct {
	// task is what a command is busy with.
	task string
	// running lasts from a run's start until it has settled.
	running bool
	since   time.Time
	phase   string
	// compacting can be a part of a task or of a run.
	compacting bool

	progress   llm.Progress
	progressAt time.Time
	// readRate is the last known speed of reading a prompt, in tokens a second.
	readRate float64

	// Local servers send one token in each delta.
	deltas     int
	firstDelta time.Time

	retry   llm.Event
	retryAt time.Time
}

const waitingPhase = "Waiting for the model"

func (a *activity) busy() bool { return a.running || a.task != "" }

// begin shows what a command is busy with; "" when it is done.
func (a *activity) begin(task string) {
	if !a.busy() {
		a.since = time.Now()
		a.progress = llm.Progress{}
	}
	a.task = task
}

func (a *activity) observe(e llm.Event, now time.Time) {
	switch e.Type {
	case llm.AgentStart:
		if !a.running {
			a.running = true
			a.since = now
		}
		a.retryAt = time.Time{}
	case llm.AgentSettled:
		a.running = false
	case llm.TurnStart:
		a.phase = waitingPhase
		a.progress = llm.Progress{}
		a.deltas = 0
	case llm.ModelWaiting:
		a.advance(e.Delta.Progress, now)
	case llm.MessageUpdate:
		a.count(e.Delta, now)
	case llm.MessageEnd:
		const fairSample = 100
		if t := e.Message.Timings; t != nil && t.Processed >= fairSample {
			a.readRate = t.PromptPerSecond
		}
	case llm.ToolStart, llm.TurnEnd: // After the last turn, a check or a hook may run.
		a.phase = "Running"
		a.deltas = 0
	case llm.RetryStart, llm.SummaryRetry:
		a.retry = e
		a.retryAt = now.Add(e.Delay)
	case llm.SummaryAttempt, llm.SummaryRetryEnd:
		a.retryAt = time.Time{}
		a.progress = llm.Progress{}
	case llm.CompactionStart, llm.CompactionEnd:
		a.compacting = e.Type == llm.CompactionStart
		a.progress = llm.Progress{}
		a.deltas = 0
	}
}

func (a *activity) advance(p llm.Progress, now time.Time) {
	if p.Total == a.progress.Total && p.Processed == a.progress.Processed {
		return
	}
	read := p.Processed - a.progress.Processed
	took := now.Sub(a.progressAt)
	if a.progress.Total > 0 && read > 0 && took > 0 {
		a.readRate = float64(read) / took.Seconds()
	}
	a.progress = p
	a.progressAt = now
}

func (a *activity) count(d llm.Delta, now time.Time) {
	switch d.Type {
	case llm.ThinkingStart:
		a.phase = "Thinking"
	case llm.TextStart:
		a.phase = "Writing"
	case llm.ToolCallStart:
		a.phase = "Writing a call to " + plain.Text(d.Block.Name)
	case llm.ThinkingDelta, llm.TextDelta, llm.ToolCallDelta:
		if d.Replayed {
			break
		}
		a.deltas++
		if a.deltas == 1 {
			a.firstDelta = now
		}
	}
	a.progress = llm.Progress{}
}

func (a *activity) view(l *look, width int) []string {
	if !a.busy() {
		return nil
	}
	now := time.Now()
	title, details := a.describe(l, now)
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := string(frames[now.Sub(a.since)/spinnerStep%time.Duration(len(frames))])
	parts := []string{l.Paint(theme.Accent, spinner) + " " + title}
	for _, detail := range details {
		parts = append(parts, l.dim(detail))
	}
	return l.pack(append(parts, l.hints("app.interrupt", "stops")...), width)[:1] // A second row would come and go.
}

func (a *activity) describe(l *look, now time.Time) (title string, details []string) {
	switch p := a.progress; {
	case !a.retryAt.IsZero():
		left := max(a.retryAt.Sub(now)+time.Second-1, 0)
		return l.Paint(theme.Warning, "Retrying in "+plain.Duration(left)), []string{"attempt " + plain.Attempt(a.retry.Attempt, a.retry.MaxAttempts)}
	case p.Processed < p.Total:
		return a.describeReading(l, now)
	case a.compacting:
		return l.Paint(theme.Muted, "Compacting"), []string{plain.Duration(now.Sub(a.since))}
	}
	writing := now.Sub(a.firstDelta)
	if a.running && a.deltas > 1 && writing > 500*time.Millisecond {
		details = append(details, fmt.Sprintf("%.1f tok/s", float64(a.deltas-1)/writing.Seconds()))
	}
	return l.Paint(theme.Muted, cmp.Or(a.task, a.phase)), append(details, plain.Duration(now.Sub(a.since)))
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
		return title, []string{plain.Duration(now.Sub(a.since))}
	}
	return title, []string{plain.Duration(time.Duration((total-done)/a.readRate*float64(time.Second))+time.Second) + " left"}
}
