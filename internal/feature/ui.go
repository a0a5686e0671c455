package feature

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
)

// UI is what a command can ask of a front end.
type UI interface {
	// Show tells the user something, as plain text. The terminal breaks its lines at words.
	Show(text string)
	// Pick and Ask wait for the user. If the user declines, the error is [ErrDismissed].
	// The answer that comes with an error is empty.
	Pick(ctx context.Context, picker Picker) (Pick, error)
	Ask(ctx context.Context, question pith.Question) (string, error)
	// Busy says what the command is doing, until it ends or asks again.
	Busy(text string)
	// Draft puts text where the user types.
	Draft(text string)
}

// Terminal is the [UI] that a person types in.
type Terminal interface {
	UI
	// Print is Show for text that must copy as it is.
	Print(text string)
	// ShowMarkdown is Show for a model's words.
	ShowMarkdown(text string)
	Themes() []string
	Hotkeys() string
	// Width returns the number of columns.
	Width() int
	// Page waits until the user takes one of the page's actions. If the user only closes it, the error is [ErrDismissed].
	Page(ctx context.Context, page Page) (Pick, error)
	// Send passes an escape sequence on to the terminal.
	Send(sequence string)
	Quit()
}

// Print shows text that must copy as it is, such as commands or a prompt.
func Print(ui UI, text string) {
	if terminal, ok := ui.(Terminal); ok {
		terminal.Print(text)
	} else {
		ui.Show(text)
	}
}

// ErrDismissed ends a command quietly.
var ErrDismissed = pith.ErrDismissed

// Picker is a list to choose from, and to search in.
type Picker struct {
	Title string
	Items []Item
	// Start is the index of the item that is selected at first.
	Start int
	// Query is the search to begin with.
	Query string
	// Ordered keeps the items in their order during a search, rather than the best first.
	Ordered bool
	// Verb says what choosing does; Actions are the other things that keys can do.
	Verb    string
	Actions []Action
	// Empty stands in place of no items.
	Empty string
}

// Item is a row of a [Picker].
type Item struct {
	// Prefix is shown before the label, and not searched.
	Prefix, Label, Detail string
	// Keywords are searched and not shown.
	Keywords string
	// Marked items are ticked; Quiet ones are faint.
	Marked, Quiet bool
}

// Action is something that a key does in a [Picker].
type Action struct {
	// Binding is the action's id in keybindings.json.
	Binding, Verb string
}

// Pick is the user's answer to a [Picker].
type Pick struct {
	// Index is the selected item, or -1 if an action was taken while there was none.
	Index int
	// Action is the zero Action for a plain choice.
	Action Action
	Query  string
}

// ErrNeedsTerminal is the error of a command that would have to ask, where nobody can be asked.
var ErrNeedsTerminal = errors.New("this needs the interactive terminal")

// Headless is the [UI] where nobody can be asked. The function is its Show.
type Headless func(text string)

// Show implements [UI].
func (h Headless) Show(text string) { h(text) }

// Pick implements [UI].
func (Headless) Pick(context.Context, Picker) (Pick, error) { return Pick{}, ErrNeedsTerminal }

// Ask implements [UI].
func (Headless) Ask(context.Context, pith.Question) (string, error) { return "", ErrNeedsTerminal }

// Busy implements [UI].
func (Headless) Busy(string) {}

// Draft implements [UI].
func (h Headless) Draft(text string) { h(text) }

// Columns lays pairs out as two columns.
func Columns(rows [][2]string) string {
	const widest = 30
	width := 0
	for _, row := range rows {
		width = max(width, min(len(row[0]), widest))
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimRight(fmt.Sprintf("%-*s  %s", width, row[0], row[1]), " ")
	}
	return strings.Join(lines, "\n")
}
