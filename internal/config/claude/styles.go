package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
)

// Style is an output style.
type Style struct {
	Name, Description, Text string
	// KeepsCoding keeps the usual system prompt of a coding agent.
	KeepsCoding bool
	// file is the name of the style's file, by which it can be chosen too.
	file string
}

func (r *reader) readStyles() {
	for _, d := range r.documents("output-styles", disk.Layout{TopFiles: true}, r.originsProjectFirst()) {
		style := Style{
			Name:        plain.Line(cmp.Or(d.text("name"), d.name)),
			Description: plain.Line(d.text("description")),
			Text:        d.body,
			KeepsCoding: d.flag("keep-coding-instructions", false),
			file:        d.qualified(d.name),
		}
		if d.isUsable() {
			r.Styles = append(r.Styles, style)
		}
	}
}

// builtInStyles are pith's own, under the names that Claude Code has for its styles.
var builtInStyles = []Style{
	{
		Name:        "Concise",
		Description: "As few words as will do",
		Text:        "Lead with the result. Leave out preambles, recaps and whatever was not asked for.",
		KeepsCoding: true,
	},
	{
		Name:        "Explanatory",
		Description: "Says why, as it works",
		Text: "As you work, say briefly why the code is as it is and why you chose your way, " +
			"where that teaches something about this project.",
		KeepsCoding: true,
	},
	{
		Name:        "Learning",
		Description: "Leaves some code to you",
		Text: "Teach as you work. Where a few lines hold a real design decision, set the place up, " +
			"say what to weigh, and ask the user to write them.",
		KeepsCoding: true,
	},
	{
		Name:        "Proactive",
		Description: "Acts without waiting",
		Text: "Start at once and carry the task through. Make reasonable assumptions and name them; " +
			"stop to ask only before what cannot be undone.",
		KeepsCoding: true,
	},
}

// AllStyles returns the styles of the files, and then the built-in ones.
func (s *Setup) AllStyles() []Style { return slices.Concat(s.Styles, builtInStyles) }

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
