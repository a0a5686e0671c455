package terminal

import (
	"fmt"
	"slices"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// panelRows is the most that one panel takes of the screen.
const panelRows = 8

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
		if p.Place != place {
			continue
		}
		for i, line := range p.Lines {
			if i == panelRows-1 && len(p.Lines) > panelRows {
				rows = append(rows, u.look.dim(fmt.Sprint("and ", len(p.Lines)-i, " more")))
				break
			}
			rows = append(rows, u.look.Paint(role, append(cells.Clean(line, u.look.Coloured()), "")[0]))
		}
	}
	return rows
}
