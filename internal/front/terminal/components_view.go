package terminal

import (
	"fmt"
	"slices"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// editorStandIn returns what a component shows in the editor's place, or nil.
func (u *ui) editorStandIn() *live {
	c := &u.components
	_, searching := u.editor.Searching()
	switch {
	case c.dismissing:
		return nil
	case c.frame.dialog != nil:
		return c.frame.dialog
	case c.replacesEditor && !searching && (!c.isLate() || c.hasFocus()):
		return c.frame.editor
	}
	return nil
}

// componentView returns a component that stands in the editor's place, and what is below it.
// Of one that is too tall, it shows the end, or else the part with the cursor.
func (u *ui) componentView(part *live, width, room int) live {
	below := u.belowEditor(width, room)
	if len(below) > 0 && below[0] == "" {
		below = below[1:] // Components draw their own border.
	}
	v := *part
	most := max(room-min(len(below), room/2), 1)
	cut := min(max(len(v.rows)-most, 0), v.cursorRow)
	v.rows = slices.Clone(v.rows[cut:min(cut+most, len(v.rows))])
	v.cursorRow -= cut
	if len(v.rows) == 0 {
		v.rows = []string{""}
	}
	v.rows = append(v.rows, below...)
	return v
}

// widgetRows returns the panels and the widgets of one place. The widgets take at most half of the screen.
func (u *ui) widgetRows(place feature.Place, role theme.Role, widgets []string, room int) []string {
	rows := u.panelView(place, role)
	most := max(room/2, 2)
	if len(widgets) <= most {
		return append(rows, widgets...)
	}
	rows = append(rows, widgets[:most-1]...)
	return append(rows, u.look.dim(fmt.Sprint("and ", len(widgets)-most+1, " more")))
}

// footerRows returns the footer. Above one that replaces it, the sandbox and pith's own statuses stay in view.
func (u *ui) footerRows(width int) []string {
	replaced := u.components.frame.footer
	if replaced == nil {
		return u.footer.view(&u.look, width)
	}
	parts := []string{u.footer.sandboxLabel(&u.look)}
	for _, p := range u.panels {
		if p.Place == feature.Status && !p.Foreign {
			parts = append(parts, u.panelLines(p, theme.Accent)...)
		}
	}
	return append(u.look.pack(parts, width), replaced.rows...)
}

// lateHint says what has become of the keyboard while the components do not answer. Otherwise it is "".
func (u *ui) lateHint() string {
	c := &u.components
	switch {
	case !c.isLate():
		return ""
	case c.hasFocus():
		return u.look.Paint(theme.Warning, "The extension does not answer. Press "+u.closingKey()+" to close it.")
	case c.replacesEditor:
		return u.look.Paint(theme.Warning, "The extension's editor does not answer, so this is pith's own.")
	}
	return ""
}

// headerRows returns the header for as long as it is live, which is until the transcript goes on below it.
func (c *components) headerRows() []string {
	if c.frame.headerID == c.printedHeader {
		return nil
	}
	return c.frame.header
}

// takeFinished returns the lines that have become final.
func (u *ui) takeFinished(width int) []string {
	lines := u.transcript.Take()
	c := &u.components
	if header := c.headerRows(); len(lines) > 0 && len(header) > 0 {
		c.printedHeader = c.frame.headerID
		for i, row := range header {
			header[i] = cells.Clip(row, width)
		}
		lines = slices.Concat(header, lines)
	}
	u.backdrop.remember(lines)
	return lines
}
