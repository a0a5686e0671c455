package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/eval/report"
	"github.com/pith/pith/internal/eval/results"
)

// progressLine writes lasting lines on standard error. In a terminal, it also keeps a changing line below them.
type progressLine struct {
	draw, write func(string)
}

func (c *cli) newProgressLine() progressLine {
	line := progressLine{draw: func(string) {}, write: c.status.Say}
	if isTerminal(c.stderr) && os.Getenv("TERM") != "dumb" {
		line.draw = c.drawProgress()
	}
	return line
}

// show replaces the changing line. The text "" erases it.
func (p progressLine) show(text string) { p.draw(strings.Join(strings.Fields(text), " ")) }

func (p progressLine) say(text string) {
	p.draw("")
	p.write(text)
}

// evalProgress writes a line for each run that ends, and draws a bar with the run that is under way.
type evalProgress struct {
	line   progressLine
	folder string

	mu sync.Mutex
	// done counts the stored runs too. Those were made before the time started.
	total, done, stored int
	started             time.Time
	current             results.Key
	currentBegan        time.Time
}

func (p *evalProgress) Planned(total, stored int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total = total
	p.done = stored
	p.stored = stored
	p.started = time.Now()
	text := fmt.Sprintf("%s to make, with the results in %s.", plain.Count(total-stored, "run"), p.folder)
	if stored > 0 {
		text += fmt.Sprintf(" %d of %d were made before.", stored, total)
	}
	p.line.say(text)
}

func (p *evalProgress) Began(key results.Key) {
	p.mu.Lock()
	p.current = key
	p.currentBegan = time.Now()
	p.mu.Unlock()
	p.redraw()
}

func (p *evalProgress) Ended(run results.Run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	p.current = results.Key{}
	p.line.say(fmt.Sprintf("[%d/%d] %s, %s: %s", p.done, p.total, run.Task, run.Arm, report.Outcome(run)))
}

func (p *evalProgress) Notice(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line.say(text)
}

func (p *evalProgress) redraw() {
	const width = 16
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current.Task == "" {
		return
	}
	filled := p.done * width / p.total
	text := fmt.Sprintf("%s%s %d/%d", strings.Repeat("━", filled), strings.Repeat("─", width-filled), p.done, p.total)
	if made := p.done - p.stored; made > 0 {
		each := p.currentBegan.Sub(p.started) / time.Duration(made)
		text += ", about " + plain.Duration(each*time.Duration(p.total-p.done)) + " left"
	}
	p.line.show(fmt.Sprintf("%s: %s, %s, %s", text, p.current.Task, p.current.Arm, plain.Duration(time.Since(p.currentBegan))))
}

// animate redraws the bar each second, until stop is called and erases it.
func (p *evalProgress) animate() (stop func()) {
	stopRedrawing := everySecond(p.redraw)
	return func() {
		stopRedrawing()
		p.line.show("")
	}
}

// everySecond calls work on a goroutine of its own, until stop is called. No call is under way when stop returns.
func everySecond(work func()) (stop func()) {
	stopping := make(chan struct{})
	var worker sync.WaitGroup
	worker.Go(func() {
		for {
			select {
			case <-time.After(time.Second):
				work()
			case <-stopping:
				return
			}
		}
	})
	return func() {
		close(stopping)
		worker.Wait()
	}
}
