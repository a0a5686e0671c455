package callhelp

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature/syntax"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/shell"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// job is the work on the user's latest message.
type job struct {
	// prompt is the message until its first request, since later hooks may change it. It is then read as the request.
	prompt  *llm.Message
	request *request
	// guide is set while the model is led through the job.
	guide *guide

	// callingReplies counts the replies that had calls.
	callingReplies int
	// proposed counts the calls that reached the guards, and ran those that they let through.
	proposed, ran int
	// acted says that a tool which could change something has succeeded.
	acted bool

	// askAgain says that the next reply is another try at a call, and nudged that it follows a nudge.
	askAgain, nudged bool
	// constrained says that the reply on its way is held to a form, and so tells nothing of the model.
	constrained bool
	// nudges counts the nudges, and nudgedAt is callingReplies at the latest one.
	nudges, nudgedAt int
}

// wasRefused reports whether a guard or the user has refused a call. The model must then be free to stop.
func (j *job) wasRefused() bool { return j.ran < j.proposed }

func (j *job) noteResult(ctx context.Context, call tool.Call, result *tool.Result) {
	j.ran++
	hasActed := !result.IsError && mayChange(call)
	j.acted = j.acted || hasActed
	g := j.guide
	if g == nil {
		return
	}
	name := path.Clean(arguments.Path(call.Arguments))
	switch {
	case call.Name == "read":
		g.noteRead(ctx, name, result.IsError)
	case hasActed:
		g.changed = true
	}
	if !changesFiles(call.Name) || result.IsError {
		return
	}
	g.broken[name] = strings.Contains(result.Content.Text(), syntax.Alarm)
	if g.broken[name] {
		g.complain(name, name+" has a syntax error.")
	}
}

// mayChange reports whether a call could change something. A command that only looks around, such as ls, cannot.
func mayChange(call tool.Call) bool {
	if call.Name != "bash" {
		return !call.ReadOnly
	}
	script := shell.Parse(arguments.Display(call.Arguments, "command"), nil)
	writes := slices.ContainsFunc(script.Writes, func(target shell.Word) bool { return target.Text != "/dev/null" })
	return writes || !script.RunsOnlyReaders()
}

func changesFiles(toolName string) bool { return toolName == "edit" || toolName == "write" }
