package configure

import (
	"errors"

	"github.com/pith/pith/internal/feature"
)

// switchVim saves the setting vimMode. Without an argument, it turns it the other way.
func switchVim(c *feature.Call) error {
	if !c.InTerminal() {
		return feature.ErrNeedsTerminal
	}
	on := !c.Settings().Display.VimMode
	switch c.Args {
	case "on", "off":
		on = c.Args == "on"
	case "":
	default:
		return errors.New("say /vim on or /vim off")
	}
	if err := c.SaveSetting(on, "vimMode"); err != nil {
		return err
	}
	if on {
		c.UI.Show("Vim keys are on. Esc goes to normal mode, and from there it stops a run.")
	} else {
		c.UI.Show("Vim keys are off.")
	}
	return nil
}
