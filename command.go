package pith

import "context"

// Command is a slash command, for every front end.
type Command struct {
	// Name has no slash. Usage hints at the arguments.
	Name, Usage, Description string
	// Run gets the text after the name.
	Run func(ctx context.Context, args string) (CommandResult, error)
	// Complete, if set, returns what could stand in place of that text.
	Complete func(ctx context.Context, args string) []string
	// Details are for front ends, and mean nothing to the session.
	Details any
}

// CommandResult is what comes of a [Command]. All parts are optional, and at most one of
// Prompt, Start and Work is set.
type CommandResult struct {
	// Show is for the user, and Prompt goes to the model.
	Show, Prompt string
	// Start begins a run that has no prompt, as [Session.Continue] does. It must do nothing else,
	// since a front end may hold all events back until it has returned.
	Start func(ctx context.Context) (*Run, error)
	// Work takes long. A front end that must stay responsive does it on another goroutine.
	Work func(ctx context.Context) error
}
