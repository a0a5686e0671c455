// Package pith is a coding agent as a library. A [Session] holds a conversation
// with a model and runs its tool calls in a sandbox.
//
// The library reads no files and no variables of its own accord: all that a
// session knows is in its [Options].
package pith

import (
	"context"
	"embed"
	"encoding/json"

	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

//go:embed README.md docs/*.md
var manualPages embed.FS

// Options describe a session. Model, Provider and Sandbox are required.
type Options struct {
	Model    llm.Model
	Provider llm.Provider
	// Thinking is clamped to what the model offers. The default is medium.
	Thinking llm.ThinkingLevel
	// ThinkingBudgets cap each level in tokens, on servers that take a cap.
	ThinkingBudgets map[llm.ThinkingLevel]int

	// Sandbox stays the caller's to close. It gets no call until a tool needs it.
	Sandbox sandbox.Sandbox
	// WorkDir, if set, is made in the sandbox and used in place of its own directory.
	WorkDir string
	// Prepare runs before the sandbox's first use in this session, and again
	// before the next if it fails.
	Prepare func(ctx context.Context, box sandbox.Sandbox) error
	// Paths, if set, confines the file tools.
	Paths *Paths

	// Approve is asked last about each call, with the arguments that it will run
	// with. It returns nil, [ErrAsk], or an error that tells the model why not.
	Approve func(ctx context.Context, call tool.Call) error
	// Ask puts an extension's question to the user, and may be called concurrently.
	// If it is nil, there is nobody to ask, and the answer is no.
	Ask func(ctx context.Context, q Question) (string, error)
	// Secrets returns values that are masked before any text is stored, sent or announced: in
	// the results of tools and their progress, in [Session.Shell], in prompts, instructions, notes,
	// errors and notices, and in saved output. It is called often, may be called concurrently,
	// and must not call the session.
	Secrets func() []string
	// Tools are offered in this order, and then those of extensions by name.
	Tools      []tool.Tool
	Extensions []Extension

	// SystemPrompt replaces pith's own lines; Instructions follow them.
	SystemPrompt string
	Instructions string
	ContextFiles []ContextFile
	// Skills are listed in about a sixteenth of the window. If they need more, the
	// first are described, and the model is told in which folders the others are.
	Skills []Skill
	// Environment ends the system prompt, after the working directory. It is for facts about
	// the place where the tools run. A change for a stored session costs the server's cache.
	Environment string
	// IncomingPrefix goes before each of the user's messages when it is sent. The
	// history keeps what was typed.
	IncomingPrefix string
	// Hints name the program's own commands and manual.
	Hints Hints

	// History is the conversation to continue, for one session at a time. If it
	// is nil, a new one is kept in memory.
	History *History
	// State, in place of a History, is what [Session.State] returned.
	State json.RawMessage

	Behavior Behavior
	// OnEvent gets every event, in order and one at a time; the run waits for it.
	// It may queue messages and abort, but must not wait for the run or call
	// [Session.Close].
	OnEvent func(llm.Event)
}

// Behavior is what [Session.SetBehavior] can change at any time.
type Behavior struct {
	Retry      Retry
	Compaction Compaction
	// SteerAll and FollowUpAll deliver a whole queue in one turn, not one
	// message in each.
	SteerAll, FollowUpAll bool
	// AllowLoops turns the loop breaker off, from the next run on. No reply is
	// then cut for repeating itself, and equal calls in one reply all run.
	AllowLoops bool
	// TemplateThinking lets a chat template drop the thinking of earlier turns. The
	// server must then read each turn again, which [Session.Warm] can have it do early.
	TemplateThinking bool
}

// Retry says how failures that can heal are tried again. The zero value tries
// without limit, after 2 s at first and then twice as long each time, up to 30 s.
// A server that asks for a longer pause gets it. The fields are:
//
//	Disabled   bool          // Nothing is tried again.
//	MaxRetries int           // If above zero, it limits the retries of one request.
//	BaseDelay  time.Duration // The first wait.
//	MaxBackoff time.Duration // The longest wait.
type Retry = retry.Policy

// Hints are what a session tells the model and the user about the program that
// runs it. The zero value mentions no commands and no manual.
type Hints struct {
	// Manual lets the read tool open the manual of the pith command, and says so in the system prompt.
	Manual bool
	// Compact, Continue and Versions are what the user types for [Session.Compact],
	// [Session.Continue] and [Session.Versions]. Errors and notices give them as remedies.
	Compact, Continue, Versions string
}

// Compaction says when older messages are summarized to make room. A size of
// zero is the default: that of the field, or a quarter of the window if less.
type Compaction struct {
	// Manual turns automatic compaction off, so that only [Session.Compact] compacts.
	Manual bool
	// ReserveTokens (16384) is how much of the window is kept free.
	ReserveTokens int
	// KeepRecentTokens (20000) is how much of the end stays as it is.
	KeepRecentTokens int
}

// ContextFile is a file of standing instructions, such as AGENTS.md.
type ContextFile struct {
	Path, Content string
}

// Paths say which files can be reached besides those in the work directory,
// those of skills, and output that the session saved. Links are followed in the
// sandbox before paths are compared. Commands are bound only by the sandbox.
type Paths struct {
	// Writable roots are readable too. Denied ones come before all else.
	Readable, Writable, Denied []string
}
