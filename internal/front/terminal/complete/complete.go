// Package complete proposes commands, files and paths for the text before the
// cursor.
package complete

import (
	"context"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/sandbox"
)

const maxItems = 50

// Item is one proposal.
type Item struct {
	// Label and Detail are each a line of plain text.
	Label, Detail string
	// Insert replaces the last [Result.Replace] bytes before the cursor. It
	// ends in a space, unless it names a folder.
	Insert string
}

// Result holds the proposals, best first.
type Result struct {
	Items   []Item
	Replace int
	// Command says that the items are names of commands.
	Command bool
}

// Command is a slash command. Its name has no slash.
type Command struct {
	Name, Usage, Description string
	// AliasOf is the command that this one is another name for, if any.
	AliasOf string
	// Arguments, if set, proposes what could follow the name.
	Arguments func(ctx context.Context, typed string) []string
}

// Completer completes from a sandbox's files. It is safe for concurrent use.
type Completer struct {
	box   sandbox.Sandbox
	index index
}

// New returns a Completer, which reads nothing until it is asked for a file.
func New(box sandbox.Sandbox) *Completer {
	return &Completer{box: box, index: index{box: box}}
}

// Invalidate says that files may have changed. The next use starts a refresh,
// and gets the old index if that takes more than a moment.
func (c *Completer) Invalidate() { c.index.invalidate() }

// Complete proposes commands for a /name at the very start, and files for an @name. If forced,
// it completes any word as a path. It may block, and returns nothing once ctx ends.
func (c *Completer) Complete(ctx context.Context, beforeCursor string, commands []Command, forced bool) Result {
	if name, ok := strings.CutPrefix(beforeCursor, "/"); ok && !strings.ContainsAny(name, "/ \t\n") {
		if items := commandItems(name, commands); len(items) > 0 {
			return Result{Items: items, Replace: len(beforeCursor), Command: true}
		}
	}
	if result := completeArguments(ctx, beforeCursor, commands); result.Items != nil {
		return result
	}
	word := lastWord(beforeCursor)
	if !word.mention && !forced {
		return Result{}
	}
	var items []Item
	for _, path := range c.paths(ctx, word, forced) {
		items = append(items, word.item(path))
	}
	if len(items) == 0 || ctx.Err() != nil {
		return Result{}
	}
	return Result{Items: items, Replace: word.size}
}

// paths returns what a word may mean. Folders end in a slash.
func (c *Completer) paths(ctx context.Context, word word, forced bool) []string {
	if !word.mention || isAnchored(word.path) {
		return c.list(ctx, word.path)
	}
	// The walk can run while the rest of the word is typed. Each new @ starts
	// one, since other programs make files too.
	if word.path == "" {
		c.index.invalidate()
	}
	c.index.refresh(ctx)
	if forced || word.path == "" || strings.HasSuffix(word.path, "/") {
		if paths := c.list(ctx, word.path); len(paths) > 0 {
			return paths
		}
	}
	if paths := search(ctx, c.index.files(ctx), word.path); len(paths) > 0 {
		return paths
	}
	return c.list(ctx, word.path) // The index lacks the files that git ignores.
}

func completeArguments(ctx context.Context, beforeCursor string, commands []Command) (result Result) {
	for _, command := range commands {
		if typed, ok := strings.CutPrefix(beforeCursor, "/"+command.Name+" "); ok && command.Arguments != nil {
			values := command.Arguments(ctx, typed)
			for _, value := range values[:min(len(values), maxItems)] {
				result.Items = append(result.Items, Item{Label: oneLine(value), Insert: oneLine(value) + " "})
				result.Replace = len(typed)
			}
		}
	}
	return result
}

// commandItems offers an alias only once its start is typed, and only if its command is not offered as readily.
func commandItems(query string, commands []Command) []Item {
	query = lower(query)
	var best ranking[Item]
	for _, command := range commands {
		score, ok := newCandidate(command.Name).match(strings.Fields(query))
		if command.AliasOf != "" && score < exactScore {
			ok = score == prefixScore && !strings.HasPrefix(command.AliasOf, query)
			score-- // It comes after the commands that start in the same way.
		}
		if ok {
			best.add(score, Item{
				Label:  oneLine(strings.TrimSpace("/" + command.Name + " " + command.Usage)),
				Detail: oneLine(command.Description),
				Insert: "/" + command.Name + " ",
			})
		}
	}
	return best.values
}

func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(plain.Text(text))
}
