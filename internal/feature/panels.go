package feature

import (
	"fmt"
	"slices"
)

// Place is where a [Panel] stands.
type Place int

// A Status is a few words in the footer. The others are above and below the editor.
const (
	Status Place = iota
	Above
	Below
)

// Panel is text that stays in view. It replaces the one with its ID; without Lines, it removes that.
type Panel struct {
	// Key is the name under which a feature replaces its panel.
	Key   string
	Place Place
	Lines []string
	// Foreign says that an extension shows it. Such a panel cannot replace one of pith's.
	Foreign bool
}

// ID tells a status from a widget that has the same key.
func (p Panel) ID() string { return fmt.Sprint(p.Place == Status, p.Foreign, p.Key) }

// Show passes a panel on to the front end, if it has changed.
func (h *Host) Show(p Panel) {
	p.Lines = slices.Clone(p.Lines)
	for i, line := range p.Lines {
		p.Lines[i] = h.Mask(line)
	}
	before, _ := h.panels.Swap(p.ID(), p.Lines)
	if lines, _ := before.([]string); h.Display != nil && !slices.Equal(lines, p.Lines) {
		h.Display(p)
	}
}
