// Package tool defines what a model can call, and provides the built-in
// tools: read, bash, edit, write, grep, find and ls.
package tool

import (
	"context"
	"encoding/json"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// Tool is something that a model can call.
type Tool struct {
	Name string
	// Summary is the tool's line in the system prompt: a few words. Without one, the tool is offered but has no line there.
	Summary     string
	Description string
	// Parameters is the JSON Schema of the arguments. It is sent as written. If it has
	// properties, other arguments are refused unless it allows them in so many words.
	Parameters json.RawMessage
	// Run does the work, once the earlier calls of the same reply have ended.
	// The arguments have been checked against Parameters. An error goes to the
	// model as the call's result. Without Run, a call pauses the turn until the
	// session's caller gives it a result.
	Run func(ctx context.Context, call Call) (Result, error)
	// DryRun, if set, is called before the user is asked about a call, with a Sandbox that only pretends
	// to write and runs no commands. The question shows what it writes as a diff. If it fails, nobody is
	// asked, and the call fails likewise. A Run that has no effect but through its Sandbox can be its own DryRun.
	DryRun func(ctx context.Context, call Call) (Result, error)
	// Repair, if set, rewrites arguments that models often give in another
	// shape, before they are checked.
	Repair func(arguments json.RawMessage) json.RawMessage
	// Draft names a parameter whose text takes long to write. When a call fails, the
	// model is told a short name that stands for that text in a later call.
	Draft string
	// ReadOnly says that the tool changes nothing. Neighbouring calls to such
	// tools run side by side.
	ReadOnly bool
	// Group lets a tool that does change things run side by side with
	// neighbouring calls to tools of the same Group.
	Group string
	// Queue orders calls that would otherwise run side by side: those to tools
	// with the same Queue run one by one.
	Queue string

	// Harmless says that the tool reaches nothing outside the session, so that no
	// permission mode asks about it. A rule that names the tool still applies.
	Harmless bool
	// Aliases are the tool's names in other agents, such as Claude Code. Permission
	// rules and hooks match any of them, and a hook is told the first.
	Aliases []string
	// ParameterAliases maps parameters to the names that they have in rules and hooks.
	ParameterAliases map[string]string
	// Batch names an array parameter whose entries rules and hooks judge one by one.
	Batch string
	// Subject, if set, returns what a front end shows beside the name of a call.
	// The arguments are as the model wrote them, and may be invalid.
	Subject func(arguments json.RawMessage) string
}

// Call is one use of a tool, with what the session lends to it.
type Call struct {
	ID, Name  string
	Arguments json.RawMessage
	// Sandbox is the tool's way to files and processes.
	Sandbox sandbox.Sandbox
	// Env holds "NAME=value" pairs that describe the session to a command.
	Env []string
	// MaxBytes is the most text that a result should hold; zero for the usual
	// 50 KB, which it cannot raise. A short note on what was cut may come on top.
	MaxBytes int
	// Progress, if set, shows the result so far. It must not be called after
	// Run has returned.
	Progress func(Result)
	// ReadOnly is that of the call's tool.
	ReadOnly bool
	// Steered is closed once a steering message waits for the reply's calls to
	// end. It is nil if none can come.
	Steered <-chan struct{}
}

// Result is what a call produced.
type Result struct {
	// Content is for the model: text and images.
	Content llm.Content `json:"content"`
	// Details are for front ends.
	Details json.RawMessage `json:"details,omitzero"`
	IsError bool            `json:"isError,omitzero"`
	// Unfinished says that the call's work goes on, although the model expected
	// it to end. The later calls of the reply may depend on it, and do not run.
	Unfinished bool `json:"-"`
}

// Text returns a result that is only text.
func Text(text string) Result { return Result{Content: llm.Content{llm.Text(text)}} }
