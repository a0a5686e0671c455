// Package help lists the commands and the keys, and leaves pith.
package help

import (
	"github.com/pith/pith/internal/feature"
)

// Feature has /help, /hotkeys and /quit.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "help",
		Group: feature.GroupMore,
		Commands: []feature.Command{
			{
				Name:        "hotkeys",
				Description: "Show the keys",
				Run:         listKeys,
				Details:     feature.Details{NotForEditors: true, Aliases: []string{"keybindings", "shortcuts"}},
			},
			{
				Name:        "help",
				Usage:       "[WORD]",
				Description: "Show the commands",
				Run:         listCommands,
				Details:     feature.Details{Aliases: []string{"?", "commands", "skills skills"}},
			},
			{
				Name:        "quit",
				Description: "Leave pith",
				Run:         quit,
				Details:     feature.Details{NotForEditors: true, Aliases: []string{"exit", "q"}},
			},
		},
	}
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
