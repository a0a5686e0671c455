package app

import (
	"fmt"
	"slices"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/todo"
)

// Place is where a [Panel] stands.
type Place int

// A status is a few words in the footer. The others are above and below the editor.
const (
	Status Place = iota
	Above
	Below
)

// Panel is text that stays in view. It replaces the one with its ID; without Lines, it removes that.
type Panel struct {
	Key   string
	Place Place
	Lines []string
}

// ID tells a status from a widget that has the same key.
func (p Panel) ID() string { return fmt.Sprint(p.Place == Status, p.Key) }

// show passes on a panel that has changed. It may be called concurrently.
func (a *App) show(p Panel) {
	p.Lines = slices.Clone(p.Lines)
	for i, line := range p.Lines {
		p.Lines[i] = a.Mask(line)
	}
	before, _ := a.panels.Swap(p.ID(), p.Lines)
	if lines, _ := before.([]string); a.Display != nil && !slices.Equal(lines, p.Lines) {
		a.Display(p)
	}
}

func (f *Features) showTodos() { f.app.show(Panel{"todo", Above, todo.Lines(f.log, true)}) }

func (f *Features) showTasks(running int) {
	var lines []string
	if running > 0 {
		lines = []string{plain.Count(running, "task")}
	}
	f.app.show(Panel{"tasks", Status, lines})
}
