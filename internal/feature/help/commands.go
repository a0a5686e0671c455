package help

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
)

const (
	// roomForUsage is the width from which the whole list has the commands' arguments too.
	roomForUsage = 90
	// longestSummary is how much of a description the whole list shows. A skill's can fill a page.
	longestSummary = 70
	indent         = "  "
)

// row is one command in the list.
type row struct {
	group       feature.Group
	label, text string
}

// listCommands shows all commands in their groups, or all about those that the arguments name.
func listCommands(c *feature.Call) error {
	width := math.MaxInt32
	if terminal, ok := c.UI.(feature.Terminal); ok {
		width = terminal.Width() - 1
	}
	commands := c.Agent().Commands()
	if c.Args != "" {
		rows := detailedRows(commands, strings.ToLower(strings.TrimPrefix(c.Args, "/")))
		if len(rows) == 0 {
			return fmt.Errorf("no command matches %q; /help lists them all", c.Args)
		}
		c.UI.Show(layOut(rows, width))
		return nil
	}
	rows := summaryRows(commands, width >= roomForUsage)
	if c.InTerminal() {
		rows = append(rows,
			row{feature.GroupWork, "!COMMAND", "Run it, and show the model its output"},
			row{feature.GroupWork, "!!COMMAND", "Run it for yourself"},
			row{feature.GroupWork, "@FILE", "Name a file; an image is attached"})
	}
	const closing = "/help WORD shows the arguments and other names of the commands that match."
	c.UI.Show(layOut(rows, width) + "\n\n" + ansi.Wrap(closing, width, ""))
	return nil
}

func isListed(command pith.Command) bool {
	details := feature.DetailsOf(command)
	return !details.Unlisted && details.AliasOf == ""
}

func summaryRows(commands []pith.Command, withUsage bool) []row {
	var rows []row
	for _, command := range commands {
		if !isListed(command) {
			continue
		}
		label := "/" + command.Name
		if withUsage {
			label += " " + command.Usage
		}
		text := ansi.Truncate(plain.Line(command.Description), longestSummary, "…")
		rows = append(rows, row{feature.GroupOf(command), plain.Line(label), text})
	}
	return rows
}

// detailedRows returns the commands that have the query in a name, in their description or in their group's title.
func detailedRows(commands []pith.Command, query string) []row {
	var rows []row
	for _, command := range commands {
		if !isListed(command) {
			continue
		}
		group := feature.GroupOf(command)
		text := plain.Line(command.Description)
		if names := otherNames(commands, command.Name); len(names) > 0 {
			text += ". Also " + strings.Join(names, ", ")
		}
		if strings.Contains(strings.ToLower(command.Name+"\n"+text+"\n"+group.Title()), query) {
			rows = append(rows, row{group, plain.Line("/" + command.Name + " " + command.Usage), text})
		}
	}
	return rows
}

// otherNames returns the aliases of a command that nothing else has taken.
func otherNames(commands []pith.Command, name string) []string {
	var names []string
	for _, command := range commands {
		aliasOf := feature.DetailsOf(command).AliasOf
		switch {
		case aliasOf == name:
			names = append(names, "/"+command.Name)
		case strings.HasPrefix(aliasOf, name+" "):
			names = append(names, "/"+command.Name+" for /"+aliasOf)
		}
	}
	return names
}

// layOut puts the rows under their headings, in two columns. A label that is too
// long for its column has a line of its own, and a text wraps within its column.
func layOut(rows []row, width int) string {
	slices.SortStableFunc(rows, func(a, b row) int { return int(a.group - b.group) })
	widest := min(width/3, 36)
	column := 0
	for _, r := range rows {
		if size := ansi.StringWidth(r.label); size <= widest {
			column = max(column, size)
		}
	}
	margin := strings.Repeat(" ", len(indent)+column+2)
	var lines []string
	for i, r := range rows {
		if i == 0 || r.group != rows[i-1].group {
			lines = append(lines, "", r.group.Title())
		}
		start := indent + r.label
		if ansi.StringWidth(r.label) > column {
			lines = append(lines, start)
			start = ""
		}
		for part := range strings.SplitSeq(ansi.Wrap(r.text, max(width-len(margin), 10), ""), "\n") {
			if line := strings.TrimRight(start+margin[ansi.StringWidth(start):]+part, " "); line != "" {
				lines = append(lines, line)
			}
			start = ""
		}
	}
	return strings.Join(lines[1:], "\n")
}
