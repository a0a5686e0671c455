package command

import (
	"strings"

	"github.com/pith/pith/internal/base/clipboard"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/histedit/editblock"
)

func (c *call) copy() error {
	text, what, err := c.toCopy()
	if err != nil {
		return err
	}
	sequence, err := clipboard.Write(c.ctx, c.app.Env, text)
	terminal, isTerminal := c.ui.(Terminal)
	switch {
	case sequence == "" && err == nil:
		c.showf("Copied %s.", what)
	case !isTerminal: // the caller may have a clipboard
		c.ui.Show(text)
	case err != nil:
		return err
	default:
		terminal.Send(sequence)
		c.showf("Asked the terminal to copy %s.", what)
	}
	return nil
}

func (c *call) toCopy() (text, what string, err error) {
	firstLine, below, _ := strings.Cut(c.raw, "\n")
	_, isIndex := number(c.args)
	_, isQuoted := unquote(c.args)
	var found []indexed
	switch {
	case c.args != "" && strings.TrimSpace(firstLine) == "":
		return below, "the text", nil
	case isQuoted:
		found, err = search(c.messages(), c.args)
	case isIndex || c.args == "":
		found, err = c.selected()
	default:
		return c.raw[1:], "the text", nil
	}
	if err != nil {
		return "", "", err
	}
	what = plain.Count(len(found), "message")
	if len(found) == 1 && found[0].spoken() {
		return editblock.Body(found[0].Content), what, nil
	}
	return writeAll(found), what, nil
}
