package terminal

import (
	"context"
	"strings"
	"time"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/complete"
)

// completion is the list below the editor.
type completion struct {
	complete.Result
	// source is set if the items are those of an extension, which also applies them.
	source   feature.Components
	selected int
	// text is what stood before the cursor when the list was asked for.
	text string
	// anyPath says that Tab opened it, so that a word needs no @.
	anyPath bool
	// awaited says that the answer has not come; cancel calls it off.
	awaited bool
	cancel  context.CancelFunc
}

func (c *completion) close() {
	if c.cancel != nil {
		c.cancel()
	}
	*c = completion{}
}

// suggest brings the list up to date with the draft. Only typing and Tab open
// it: after a move or a paste, it would take arrows and Enter that are not meant for it.
func (u *ui) suggest(forced bool) {
	c := &u.completion
	text := u.editor.BeforeCursor()
	switch {
	case forced:
		u.propose(true, true)
	case text == c.text:
	case u.editor.Typing():
		u.propose(c.anyPath && len(c.Items) > 0 && text != "" && !strings.HasSuffix(text, " "), false)
	default:
		c.close()
	}
}

// propose asks for a list. An answer that is quick comes before the next key is
// handled, so that fast typing meets no stale list. After a slow one, keys do not wait.
func (u *ui) propose(anyPath, acceptOnly bool) {
	c := &u.completion
	text := u.editor.BeforeCursor()
	state := u.state
	patience := 80 * time.Millisecond
	if c.awaited {
		patience = 0
	}
	c.close()
	if state.completer == nil {
		return
	}
	ctx, cancel := context.WithCancel(u.ctx)
	*c = completion{text: text, anyPath: anyPath, awaited: true, cancel: cancel}
	source := u.components.completerFor(text, anyPath)
	results := make(chan completion, 1)
	go u.contain(func() {
		if theirs, ok := suggestionsOf(ctx, source, text, anyPath); ok {
			results <- completion{Result: theirs, source: source}
			return
		}
		results <- completion{Result: state.completer.Complete(ctx, text, listedCommands(state.agent), anyPath)}
	})
	show := func(result completion) {
		if ctx.Err() != nil {
			return
		}
		c.Result = result.Result
		c.source = result.source
		c.awaited = false
		if acceptOnly && len(result.Items) == 1 {
			u.acceptCompletion()
		}
	}
	select {
	case result := <-results:
		show(result)
	case <-time.After(patience):
		u.spawn(func() func() {
			result := <-results
			return func() { show(result) }
		})
	}
}

func listedCommands(agent *feature.Agent) []complete.Command {
	var commands []complete.Command
	for _, c := range agent.Commands() {
		details := feature.DetailsOf(c)
		if details.Unlisted {
			continue
		}
		commands = append(commands, complete.Command{
			Name:        c.Name,
			Usage:       c.Usage,
			Description: c.Description,
			AliasOf:     details.AliasOf,
			Arguments:   c.Complete,
		})
	}
	return commands
}

// acceptCompletion goes on into an @folder. Any other path is done, as in a
// shell, so that Enter runs "!ls src/".
func (u *ui) acceptCompletion() {
	c := &u.completion
	if c.source != nil {
		u.acceptSuggestion()
		return
	}
	insert := c.Items[c.selected].Insert
	u.editor.ReplaceBeforeCursor(c.Replace, insert)
	c.close()
	if strings.HasPrefix(insert, "@") && !strings.HasSuffix(insert, " ") {
		u.propose(false, false)
	}
}

// steerCompletion takes the keys that belong to an open list.
func (u *ui) steerCompletion(is func(string) bool) (handled bool) {
	c := &u.completion
	count := len(c.Items)
	switch {
	case count == 0:
		return false
	case is("tui.select.up"):
		c.selected = (c.selected + count - 1) % count
	case is("tui.select.down"):
		c.selected = (c.selected + 1) % count
	case is("tui.input.tab"):
		u.acceptCompletion()
	case is("tui.select.confirm"):
		return u.confirmCompletion()
	case is("app.interrupt"):
		c.close()
		c.text = u.editor.BeforeCursor() // The list stays closed until the text changes.
	default:
		return false
	}
	return true
}

// confirmCompletion reports whether Enter is used up. A command is run at once,
// but only one that the user has begun to type or has moved to: a loose match
// must not run in place of a mistyped name.
func (u *ui) confirmCompletion() bool {
	c := &u.completion
	typed := c.text[len(c.text)-c.Replace:]
	insert := c.Items[c.selected].Insert
	if !c.Command {
		if c.source == nil && strings.TrimSpace(insert) == typed {
			return false
		}
		u.acceptCompletion()
		return true
	}
	if c.selected > 0 || strings.HasPrefix(insert, typed) {
		u.acceptCompletion()
	}
	return false
}

func (c *completion) view(l *look, width, size int) []string {
	from, to := visibleRange(len(c.Items), c.selected, size)
	var rows []listRow
	for _, item := range c.Items[from:to] {
		rows = append(rows, listRow{label: item.Label, detail: item.Detail})
	}
	return listView(l, rows, c.selected-from, width)
}
