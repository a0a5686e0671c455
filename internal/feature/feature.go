// Package feature is what the features of the pith command are built on. Each feature lives in a folder
// below this one, describes itself with a [Feature], and has a line in the list in internal/app.
//
// A feature meets two objects. The [Host] is the running pith, and lasts as long as the process.
// An [Agent] is one session that is being built or is running: the user's, or a subagent's.
package feature

import (
	"context"
	"errors"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Feature describes one feature. Only the Name is required, and most features
// need no more than the fields down to Refresh.
type Feature struct {
	// Name stands in messages about the feature.
	Name string
	// Settings are its keys in settings.json. [config.Setting.In] reads one.
	Settings []config.Descriptor
	// Tools are all that it can bring, whether or not a session offers them.
	Tools []Tool
	// Commands are its slash commands.
	Commands []Command
	// Group is where /help lists those of them that name no group of their own.
	Group Group
	// Setup returns its hooks for a session, as [pith.Extension.Setup] does.
	Setup func(ctx context.Context, agent *Agent) (pith.Hooks, error)
	// Subagents says that subagents get the feature too. Otherwise only the user's session does.
	Subagents bool
	// Refresh brings the feature's panels up to date, with [Host.Show]. It is called when a session
	// becomes the current one, when its history is changed in place, and when a setting is saved.
	// It may be called concurrently, so it uses the host's methods and none of its fields.
	Refresh func(agent *Agent)

	// Exposed returns the tools that only other tools can call, through a [Caller]. It may also describe those that the
	// model is offered, or keep one for the model alone. It is asked for each such call, perhaps concurrently.
	Exposed func(agent *Agent) []ExposedTool
	// ToolSources returns the namespaces of which Exposed may have more tools later.
	ToolSources func(agent *Agent) []ToolSource
	// Present returns the tools as the model is told of them. It may reword some, and leave out others, which can still
	// be called. It must not change its argument. It is called once for each loadout, on any goroutine.
	Present func(agent *Agent, offered []tool.Tool) []tool.Tool
	// Shortcuts returns the keys that it takes in the terminal. It may be called concurrently.
	Shortcuts func(agent *Agent) []Shortcut
	Guard     Guard
	Lifecycle Lifecycle
	Input     Input
}

// Shortcut is a key of the terminal, and what it does.
type Shortcut struct {
	Key, Description string
	Run              func(context.Context) error
}

// Guard holds the ways in which a feature restricts the others. All may be called concurrently.
type Guard struct {
	// Secrets returns more values to mask. The agent may have no session.
	Secrets func(agent *Agent) []string
	// Hides reports whether the agent must not be offered a tool.
	Hides func(agent *Agent, tool string) bool
	// PreventsWarming reports whether the next request cannot be foreseen, so
	// that sending it ahead of time could push the real one out of the cache.
	PreventsWarming func(agent *Agent) bool
}

// Lifecycle holds the moments in the life of the user's session, in the order in which they come.
// They are called on the goroutine that drives the app.
type Lifecycle struct {
	// Open comes when pith starts, before the project is read.
	Open func(ctx context.Context, host *Host)
	// Load comes before the model is chosen, and may change [Agent.Options].
	Load func(ctx context.Context, agent *Agent) error
	// Configure comes just before the session is made, and may change [Agent.Options].
	// It is also called for subagents, on their goroutines, if the feature is for them.
	Configure func(agent *Agent)
	// Ready comes once the session is made, and is the last step that can fail.
	Ready func(agent *Agent) error
	// Discard is called in place of all that follows if the session could not be made.
	Discard func(agent *Agent)
	// Enter comes when the agent has become the current one, and [Agent.Previous] is closed.
	Enter func(agent *Agent)
	// Permit is asked before a change of the session. An error, such as [ErrCancelled], prevents it.
	Permit func(ctx context.Context, agent *Agent, change Change) error
	// Changed is told of a change that the session has stayed the current one through.
	Changed func(agent *Agent, change Change)
	// Leave comes before the session closes, in the reverse of the features' order. Next is nil if pith quits.
	Leave func(agent, next *Agent)
	// Close comes when pith quits, after the session has closed. There may never have been a session.
	Close func(host *Host) error

	// Forget removes what the feature keeps for a stored session that the user has deleted.
	Forget func(ctx context.Context, host *Host, session history.Summary) error
}

// Input holds the ways in which a feature takes part in running input.
// They are called on the goroutine that drives the app.
type Input struct {
	// CatchUp returns once the feature has dealt with the events so far.
	CatchUp func(ctx context.Context, agent *Agent)
	// Intercept sees what the user has typed, unless that is a built-in or an extension's command.
	// It may change the text and the attachments, or report that it has handled the input itself.
	Intercept func(ctx context.Context, agent *Agent, typed *Typed) (handled bool, err error)
	// Match returns the command for a kind of input that does not start with a slash, or nil.
	// The command gets the whole input as its arguments.
	Match func(text string) *Command
	// AwaitCommand waits until it is known whether the feature has a command of this name.
	AwaitCommand func(ctx context.Context, agent *Agent, name string) error
	// Due submits an input that nobody has typed, and reports whether it had one. It is called
	// after [Host.Wake], in the reverse of the features' order, until one of them has an input.
	Due func(ctx context.Context, agent *Agent, submit Submit) (found bool, err error)
	// Redoes reports whether the feature has the work of a failed run done again, through Due.
	// A front end that waits for the outcome of the work then takes no notice of that failure.
	Redoes func(agent *Agent, run *pith.Run) bool

	// Busy returns a channel that closes when the feature is done with the session, or nil if it is now.
	Busy func(agent *Agent) <-chan struct{}
	// Pending reports whether a pith without a user must stay for work that is yet to come. The channel
	// closes when it is time to ask again. If the channel is nil, [Host.Wake] will be called then.
	Pending func(agent *Agent) (changed <-chan struct{}, pending bool)
	// Finish comes when a pith without a user is about to end, in the reverse of the features' order.
	// It reports whether it has put a last question to the model.
	Finish func(ctx context.Context, agent *Agent) (asked bool)
}

// Typed is an input on its way to a command or to the model.
type Typed struct {
	Text        string
	Attachments llm.Content
	// IfBusy says what becomes of a prompt while the agent is at work.
	IfBusy pith.IfBusy
}

// Submit carries out an input as if the user had typed it. It reports whether that has given the model work.
type Submit func(text string) (started bool, err error)

// Change is something that happens to the user's session.
type Change struct {
	Kind ChangeKind
	// Path is the file of the session to resume.
	Path string
	// EntryID is the entry to fork before, to clone at, or to move to.
	EntryID string
	// FromID is the entry that a move leaves, and Move has its options, which [Lifecycle.Permit] may change.
	FromID string
	Move   *pith.MoveOptions
	// PreviousModel is the model that the session had before a [ModelChange].
	PreviousModel llm.Model
}

// ChangeKind says what a [Change] does.
type ChangeKind int

// The kinds from Reload to Clone replace the agent. The last two keep it.
const (
	Startup ChangeKind = iota
	Reload
	New
	Resume
	Fork
	Clone
	Move
	ModelChange
)

// ErrCancelled is the error for a change that a feature has called off.
var ErrCancelled = errors.New("an extension has cancelled that")
