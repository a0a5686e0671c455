package feature

import (
	"context"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/core/store"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/sandbox/ports"
	"github.com/pith/pith/llm"
)

// Options are what the command line and the front end decide.
type Options struct {
	User *config.User
	Env  config.Env
	// Environ is what commands inherit.
	Environ []string
	// Dir is the directory in which pith was started.
	Dir     string
	Version string

	Load    config.ProjectOptions
	Model   models.Flags
	Storage store.Flags
	Tools   ToolFlags
	// Sandbox is the value of --sandbox, or "".
	Sandbox string
	// Publish are the values of --publish.
	Publish []ports.Mapping
	// Mode is the value of --permission-mode, or "". Plan starts in plan mode, on top of it.
	Mode string
	Plan bool
	// MaxTurns is the value of --max-turns, or zero.
	MaxTurns int
	Goal     GoalFlags
	// NoExtensions turns off what Pi has as extensions.
	NoExtensions bool
	// Offline forbids downloads.
	Offline bool
	// Flags are those of the command line that pith does not know.
	Flags []Flag
	// Piped is the standard input that stands before the first prompt. It is material, and no part of what the user asks for.
	Piped string
	// Servers, if set, are more MCP servers: an object as in mcp.json, with nothing to expand.
	Servers []byte
	// Ports are searched for a model server if no model is configured.
	Ports []int
	// Parent is nil unless an extension of another pith has started this one.
	Parent *Parent

	// Interactive is for the terminal, and OneShot for a run that ends with its prompts.
	Interactive, OneShot bool
	// Pinned forbids replacing the session, for an editor that knows it by its id.
	Pinned bool
	// OnEvent gets the events of whichever session is current, and notices from
	// outside any. It may be called concurrently.
	OnEvent func(llm.Event)
	// Ask is [pith.Options.Ask]. A feature calls [Host.AskUser] or [pith.Session.Ask], which mask the question.
	Ask func(ctx context.Context, q pith.Question) (string, error)
	// Confirm asks the user a question of yes or no. It is nil if nobody can be asked.
	Confirm func(ctx context.Context, question string) bool
	// Display, if set, shows a panel. It may be called concurrently.
	Display func(Panel)
	// Warming, if set, shows how far the server is with reading a finished turn again. It may be called concurrently.
	Warming func(llm.Progress)
	Guide   models.Guide
	// SetUp, if set, is called when the first session would have no model, to store one in the configuration.
	SetUp func(context.Context, *Host) error
	// Quit, if set, ends pith in good order.
	Quit func()
	// Screen is what else the front end can do.
	Screen Screen
}

// GoalFlags say when the work on a prompt is done, and how often it may be begun.
type GoalFlags struct {
	// Until is the command that must pass, or "".
	Until string
	// AllowTestChanges lets a pass count even if it needs the model's changes to the tests.
	AllowTestChanges bool
	// Attempts is the value of --attempts, or zero.
	Attempts int
}

// Flag is one of the command line that pith does not know.
type Flag struct {
	Name string
	// Value follows a "=", or else is the next argument, which may be a message.
	Value         *string
	MayBeAMessage bool
	// Refusal is the error if no feature has the flag.
	Refusal error
}

// Screen is what a front end can do outside a command. A function that is nil does nothing.
type Screen struct {
	// Mode is "tui" in the terminal, "rpc" wherever else the user can be asked, and otherwise "print" or "json".
	// Source says where input comes from: "interactive" or "rpc". These are Pi's words.
	Mode, Source string
	// Title names the window, Draft replaces what the user is typing, and Alert calls a user who has turned away.
	Title, Draft, Alert func(string)
	// Paste adds to the draft as a paste does, and ReadDraft returns the draft.
	Paste     func(string)
	ReadDraft func() string
	// OpenCanvas lets components draw until ctx ends, and returns the state of the screen.
	OpenCanvas func(context.Context, Components) (Canvas, CanvasUpdate)
	// Request and Record pass Pi's own records on to an RPC client, in place of all the others.
	Request func(ctx context.Context, fields map[string]any, awaitsAnswer bool) json.RawMessage
	Record  func(any)
	// Themes is nil where nothing is drawn in colour.
	Themes Themes
	// Transcript is nil outside the terminal.
	Transcript Transcript
}

// Sessions are the ways to replace the user's session, or to move within it. The app provides
// them. They stop the run in progress, and are for the goroutine that drives the app.
type Sessions interface {
	// New starts afresh in the same directory. Parent may name the file of the session that led to it.
	New(ctx context.Context, parent string) error
	// Switch goes on with the session in a file, in its own directory.
	Switch(ctx context.Context, path string) error
	// Fork starts a new session from a message. If that is a prompt, it returns its text.
	Fork(ctx context.Context, entryID string) (draft string, err error)
	// Clone starts a new session with the active branch.
	Clone(ctx context.Context) error
	// Import goes on in this directory with a copy of the session in a file.
	Import(ctx context.Context, path string) error
	// MoveTo is [pith.Session.MoveTo].
	MoveTo(ctx context.Context, entryID string, opts pith.MoveOptions) (draft string, err error)
	// Reload reads all configuration again, and goes on with the same conversation.
	// If anything is wrong with it, the old stays in force.
	Reload(ctx context.Context) error
	// Delete removes a stored session, with all that the features keep for it.
	Delete(ctx context.Context, session history.Summary) error
}

// Host is the running pith, as features see it. Its fields are for the goroutine that drives
// the app, since a reload replaces some of them. Its methods may be called concurrently unless they say otherwise.
type Host struct {
	Options
	// Features is the list of all features.
	Features []Feature
	Sessions Sessions
	Models   *models.Manager
	Store    *store.Store
	// HTTP goes through the user's proxy.
	HTTP *http.Client
	// Unclaimed are messages that stood after a flag which has turned out to take no value.
	Unclaimed []string
	// Values holds what features keep for as long as pith runs.
	Values Values

	agent   atomic.Pointer[Agent]
	project atomic.Pointer[config.Project]
	// keys are those of the latest project, for text from outside a session.
	keys atomic.Pointer[secret.Keys]
	// told holds the notices of [Host.NotifyOnce].
	told sync.Map
	// panels holds the lines that are shown, by the ID of their panel.
	panels sync.Map
	wake   chan struct{}
}

// NewHost returns a host that has no project and no agent yet.
func NewHost(opts Options, features []Feature) *Host {
	return &Host{Options: opts, Features: features, wake: make(chan struct{}, 1)}
}

// Agent returns the user's current agent. Before the first session, it is one without a session.
func (h *Host) Agent() *Agent { return h.agent.Load() }

// SetAgent makes an agent the current one, with its project. It is for the app.
func (h *Host) SetAgent(agent *Agent) {
	h.agent.Store(agent)
	h.SetProject(agent.Project)
}

// Session returns the current session, or nil before the first.
func (h *Host) Session() *pith.Session { return h.Agent().Session }

// Log returns the current session's log, for reading.
func (h *Host) Log() *history.Log { return h.Agent().Log }

// Project returns what applies in the current session's directory. Unlike
// [Agent.Project], it has the settings that were saved since the session began.
func (h *Host) Project() *config.Project { return h.project.Load() }

// SetProject replaces what [Host.Project] returns.
func (h *Host) SetProject(project *config.Project) { h.project.Store(project) }

// Settings returns the settings of [Host.Project].
func (h *Host) Settings() config.Settings { return h.Project().Settings }

// Notify tells the user something.
func (h *Host) Notify(text string) { h.OnEvent(llm.Event{Type: llm.Notice, Text: h.Mask(text)}) }

// NotifyOnce tells the user those of the notices that have not been given since the configuration was read.
func (h *Host) NotifyOnce(notices ...string) {
	for _, notice := range notices {
		if _, told := h.told.LoadOrStore(notice, true); !told {
			h.Notify(notice)
		}
	}
}

// ForgetNotices has [Host.NotifyOnce] give each notice once more. It is for the app.
func (h *Host) ForgetNotices() { h.told.Clear() }

// Wake has the app call [Input.Due] soon.
func (h *Host) Wake() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// Woken has a value after [Host.Wake]. It is for the app.
func (h *Host) Woken() <-chan struct{} { return h.wake }

// Abs resolves a path of the user's against the directory in which pith started. It is for the driver.
func (h *Host) Abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && h.User.Home != "" {
		return filepath.Join(h.User.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.Dir, path)
}

// IsOffline reports whether a flag or a variable forbids downloads.
func (h *Host) IsOffline() bool { return h.Offline || h.Env.Offline() }

// ProgramEnv returns the variables for programs on this machine. Under a sandbox,
// it leaves out the project's, which could make those programs run its code.
func (h *Host) ProgramEnv(project *config.Project, confined bool) []string {
	if confined {
		return slices.Concat(h.Environ, project.Claude.UserEnv)
	}
	return slices.Concat(h.Environ, project.Claude.UserEnv, project.Claude.ProjectEnv)
}
