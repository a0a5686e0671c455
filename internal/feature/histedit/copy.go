package histedit

import (
	"strings"

	"github.com/pith/pith/internal/base/clipboard"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/histedit/editblock"
)

func copyMessage(c *feature.Call) error {
	text, what, err := toCopy(c)
	if err != nil {
		return err
	}
	sequence, err := clipboard.Write(c.Context(), c.Env, text)
	terminal, isTerminal := c.UI.(feature.Terminal)
	switch {
	case sequence == "" && err == nil:
		c.Showf("Copied %s.", what)
	case !isTerminal: // The program that runs pith may have a clipboard of its own.
		c.UI.Show(text)
	case err != nil:
		return err
	default:
		terminal.Send(sequence)
		c.Showf("Asked the terminal to copy %s.", what)
	}
	return nil
}

// toCopy returns the text that the arguments ask for, and its name for a message to the user.
func toCopy(c *feature.Call) (text, what string, err error) {
	firstLine, below, _ := strings.Cut(c.Raw, "\n")
	_, isIndex := feature.Number(c.Args)
	wanted, isQuoted := feature.Unquote(c.Args)
	var found []indexedMessage
	switch {
	case c.Args != "" && strings.TrimSpace(firstLine) == "":
		return below, "the text", nil
	case isQuoted:
		found, err = search(contextMessages(c), c.Args)
	case isIndex || c.Args == "":
		found, err = selected(c)
	default:
		found, err = selected(c)
		if err != nil {
			return c.Raw[1:], "the text itself, which no message of yours or the model's holds", nil //nolint:nilerr // No match is no fault here.
		}
	}
	if err != nil {
		return "", "", err
	}
	what = plain.Count(len(found), "message")
	if c.Args != "" && !isIndex {
		what += " with " + history.Quote(wanted)
	}
	if len(found) == 1 && found[0].hasIndex() {
		return editblock.Body(found[0].Content), what, nil
	}
	return writeAll(found), what, nil
}
