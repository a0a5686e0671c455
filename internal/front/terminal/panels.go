package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// These are the most rows that a panel of pith's takes, and one of an extension.
const (
	panelRows        = 8
	foreignPanelRows = 10
)

// setPanel keeps a panel in its place among the others.
func (u *ui) setPanel(p feature.Panel) {
	if at := slices.IndexFunc(u.panels, func(other feature.Panel) bool { return other.ID() == p.ID() }); at >= 0 {
		u.panels[at] = p
	} else {
		u.panels = append(u.panels, p)
	}
	u.refreshFooter()
}

// panelView returns the rows of all panels in one place, with their own colours.
func (u *ui) panelView(place feature.Place, role theme.Role) (rows []string) {
	for _, p := range u.panels {
		if p.Place == place {
			rows = append(rows, u.panelLines(p, role)...)
		}
	}
	return rows
}

func (u *ui) panelLines(p feature.Panel, role theme.Role) (rows []string) {
	most := panelRows
	if p.Foreign && p.Place != feature.Status {
		most = foreignPanelRows
		p.Lines = splitLines(p.Lines)
	}
	for i, line := range p.Lines {
		if i == most-1 && len(p.Lines) > most {
			return append(rows, u.look.dim(fmt.Sprint("and ", len(p.Lines)-i, " more")))
		}
		if p.Foreign {
			line = cells.Foreign(strings.ReplaceAll(line, "\n", " "), u.allowed())
		} else {
			line = append(cells.Clean(line, u.look.Coloured()), "")[0]
		}
		rows = append(rows, u.look.Paint(role, line))
	}
	return rows
}

func splitLines(texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, strings.Split(text, "\n")...)
	}
	return lines
}
