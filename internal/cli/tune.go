package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/models/localmodel/tune"
)

type tuneCommand struct {
	CommonFlags
	Model   string `arg:"" optional:"" help:"A model that pith runs itself, or a GGUF file. Without one, the default model or the last one added."`
	Minutes int    `default:"5" help:"About the most time to take. With more, pith measures longer and tries more."`
	Show    bool   `xor:"what" help:"Show the stored result, and measure nothing."`
	Reset   bool   `xor:"what" help:"Forget the stored result, and go back to the defaults."`
}

func (*tuneCommand) Help() string {
	return "Measure which threads, batch size and drafting run a model fastest on this machine, and keep the best."
}

func (f *tuneCommand) Run(ctx context.Context, c *cli) error {
	if f.Minutes < 1 || f.Minutes > 600 {
		return errors.New("--minutes must be from 1 to 600")
	}
	a, err := c.userApp(ctx, f.CommonFlags)
	if err != nil {
		return err
	}
	defer a.Close()
	m, err := a.Models.OwnModel(cmp.Or(f.Model, c.leading.Model))
	if err != nil {
		return err
	}
	switch {
	case f.Show:
		text, err := a.Models.Runner().Tuning(ctx, m)
		if err != nil {
			return err
		}
		return c.say(text)
	case f.Reset:
		if err := a.Models.Runner().ResetTuning(m); err != nil {
			return err
		}
		return c.say(m.ID + " has the default settings from its next start.")
	}
	return c.measure(ctx, a.Models.Runner(), m, f.Minutes)
}

func (c *cli) measure(ctx context.Context, runner *localmodel.Runner, m config.LocalModel, minutes int) error {
	search := tune.Search{Budget: time.Duration(minutes) * time.Minute, Begin: func(tune.Trial) {}, End: c.status.Say}
	stopBar := func() {}
	if isTerminal(c.stderr) && os.Getenv("TERM") != "dumb" {
		bar := &tuneBar{draw: c.drawProgress(), say: c.status.Say, started: time.Now()}
		search.Begin = bar.begin
		search.End = bar.end
		stopBar = bar.animate()
	}
	c.status.Say(fmt.Sprintf("Tuning %s, for up to about %s. Other work on this machine disturbs the measurements.",
		m.ID, plain.Count(minutes, "minute")))
	result, err := runner.Tune(ctx, m, search)
	stopBar()
	if errors.Is(err, context.Canceled) {
		c.status.Say("The tuning is stopped, and nothing was stored.")
	}
	if err != nil {
		return err
	}
	verdict := "No setting beat the defaults by more than the noise, so they stay."
	if result.Changed() {
		verdict = fmt.Sprintf("pith runs %s with these settings from now on. To undo that: pith tune --reset %[1]s", m.ID)
	}
	return c.say(fmt.Sprintf("%v\n\n%s", result, verdict))
}

// tuneBar shows the progress of a search on the last line, below the outcomes of its trials.
type tuneBar struct {
	draw, say func(string)
	started   time.Time

	mu         sync.Mutex
	trial      tune.Trial
	trialBegan time.Time
}

func (b *tuneBar) begin(trial tune.Trial) {
	b.mu.Lock()
	b.trial = trial
	b.trialBegan = time.Now()
	b.mu.Unlock()
	b.redraw()
}

func (b *tuneBar) end(outcome string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.trial = tune.Trial{}
	b.draw("")
	b.say(outcome)
}

// redraw moves the bar through a trial by the time that it is expected to take.
func (b *tuneBar) redraw() {
	const width = 16
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.trial.Name == "" {
		return
	}
	share := min(float64(time.Since(b.trialBegan))/float64(b.trial.Expected+1), 1)
	done := b.trial.From + share*(b.trial.To-b.trial.From)
	filled := min(int(done*width), width)
	bar := strings.Repeat("━", filled) + strings.Repeat("─", width-filled)
	b.draw(fmt.Sprintf("Tuning %s %.0f%%, %s: %s", bar, done*100, plain.Duration(time.Since(b.started)), b.trial.Name))
}

// animate redraws the bar each second, until stop is called and erases it.
func (b *tuneBar) animate() (stop func()) {
	stopRedrawing := everySecond(b.redraw)
	return func() {
		stopRedrawing()
		b.draw("")
	}
}
