package template

import (
	"context"
	"strings"
	"time"
)

// findDate looks for today's date in the first prompt, and for a variable that sets it.
func (p *probe) findDate(ctx context.Context, first string) error {
	p.shape.DateLayout = layoutIn(first, time.Now())
	if p.shape.DateLayout == "" {
		return nil
	}
	// A layout with no fields in it is printed as it is.
	const shown = "ZzDayZz"
	for _, name := range []string{DateVariable, "date_string", "datetime", "conversation_start_date"} {
		marked := p.shape
		marked.DateLayout = shown
		marked.DateVariable = name
		prompt, err := p.show(ctx, marked, p.sample[:1])
		if err != nil && !isUnsuitable(err) {
			return err
		}
		if strings.Contains(prompt, shown) && layoutIn(prompt, time.Now()) == "" {
			p.shape.DateVariable = name
			break
		}
	}
	return nil
}

// layoutIn returns the layout of a date near now in text. The server may be in another time zone.
func layoutIn(text string, now time.Time) string {
	layouts := []string{
		time.DateOnly, "02 January 2006", "02 Jan 2006", "January 02, 2006", "Jan 02 2006",
		"January 2, 2006", "2 January 2006", "2006/01/02", "01/02/2006", "02.01.2006", "2006年01月02日",
	}
	for _, layout := range layouts {
		for days := -1; days <= 1; days++ {
			if strings.Contains(text, now.AddDate(0, 0, days).Format(layout)) {
				return layout
			}
		}
	}
	return ""
}
