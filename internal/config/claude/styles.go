package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config/disk"
)

// Style is an output style.
type Style struct {
	Name, Description, Text string
	// KeepsCoding leaves the model a coding agent.
	KeepsCoding bool
	file        string
}

func (r *reader) readStyles() {
	for _, d := range r.documents("output-styles", disk.Layout{TopFiles: true}, slices.Concat([]Origin{r.managed}, r.projects, []Origin{r.user}, r.pluginOrigins())) {
		style := Style{oneLine(cmp.Or(d.text("name"), d.name)), oneLine(d.text("description")), d.body, d.flag("keep-coding-instructions", false), d.qualified(d.name)}
		if d.sound() {
			r.Styles = append(r.Styles, style)
		}
	}
}

// AllStyles returns those of files, and then pith's own under Claude Code's names.
func (s *Setup) AllStyles() []Style {
	own := func(name, description, text string) Style { return Style{name, description, text, true, name} }
	return append(slices.Clip(s.Styles),
		own("Concise", "As few words as will do", "Lead with the result. Leave out preambles, recaps and whatever was not asked for."),
		own("Explanatory", "Says why, as it works", "As you work, say briefly why the code is as it is and why you chose your way, where that teaches something about this project."),
		own("Learning", "Leaves some code to you", "Teach as you work. Where a few lines hold a real design decision, set the place up, say what to weigh, and ask the user to write them."),
		own("Proactive", "Acts without waiting", "Start at once and carry the task through. Make reasonable assumptions and name them; stop to ask only before what cannot be undone."))
}

// ChooseStyle returns the style of that name or file name, or else the one that Claude Code's settings choose.
func (s *Setup) ChooseStyle(name string) (Style, bool) {
	name = cmp.Or(name, s.reader.style)
	if name == "" || strings.EqualFold(name, "default") {
		return Style{}, false
	}
	for _, style := range s.AllStyles() {
		if strings.EqualFold(style.Name, name) || strings.EqualFold(style.file, name) {
			s.Style = style.Name
			return style, true
		}
	}
	s.reader.notef("there is no output style %q; /output-style lists them", name)
	return Style{}, false
}
