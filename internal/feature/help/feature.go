// Package help lists the commands and the keys, and leaves pith.
package help

import (
	"strings"

	"github.com/pith/pith/internal/feature"
)

// Feature has /help, /hotkeys and /quit.
func Feature() feature.Feature {
	return feature.Feature{
		Name: "help",
		Commands: []feature.Command{
			{
				Name:        "hotkeys",
				Description: "Show the keys",
				Run:         listKeys,
				Details:     feature.Details{NotForEditors: true},
			},
			{
				Name:        "help",
				Description: "Show the commands",
				Run:         listCommands,
			},
			{
				Name:        "quit",
				Description: "Leave pith",
				Run:         quit,
				Details:     feature.Details{NotForEditors: true},
			},
		},
	}
}

func listCommands(c *feature.Call) error {
	var rows [][2]string
	for _, command := range c.Agent().Commands() {
		if !feature.DetailsOf(command).Unlisted {
			rows = append(rows, [2]string{strings.TrimSpace("/" + command.Name + " " + command.Usage), command.Description})
		}
	}
	if c.InTerminal() {
		rows = append(rows, [2]string{"!COMMAND", "Run a command, and show the model its output"},
			[2]string{"!!COMMAND", "Run a command for yourself"}, [2]string{"@FILE", "Name a file; an image is attached"})
	}
	c.UI.Show(feature.Columns(rows))
	return nil
}

func listKeys(c *feature.Call) error {
	terminal, ok := c.UI.(feature.Terminal)
	if !ok {
		return feature.ErrNeedsTerminal
	}
	c.UI.Show(terminal.Hotkeys())
	return nil
}

func quit(c *feature.Call) error {
	terminal, ok := c.UI.(feature.Terminal)
	if !ok {
		return feature.ErrNeedsTerminal
	}
	terminal.Quit()
	return nil
}
