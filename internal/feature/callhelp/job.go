package callhelp

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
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
	g := j.guide
	if g != nil && g.forcedCommand && len(g.taken) > 0 {
		result.IsError = true
		result.Content = append(result.Content, llm.Text("\n"+g.describeTaken()+" Tell the user that, in one sentence."))
	}
	hasActed := !result.IsError && mayChange(call, j.request)
	j.acted = j.acted || hasActed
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
	g.redo = slices.DeleteFunc(g.redo, func(other string) bool { return other == name })
	g.broken[name] = strings.Contains(result.Content.Text(), syntax.Alarm)
	if g.broken[name] {
		g.complain(name, name+" has a syntax error.")
	}
}

// mayChange reports whether a call could be the change that was asked for. A command that only looks around or tries the code cannot.
func mayChange(call tool.Call, r *request) bool {
	if call.Name != "bash" {
		return !call.ReadOnly
	}
	script := shell.Parse(arguments.Display(call.Arguments, "command"), nil)
	writes := slices.ContainsFunc(script.Writes, func(target shell.Word) bool { return target.Text != "/dev/null" })
	works := slices.ContainsFunc(script.Commands, func(c shell.Command) bool { return !c.ReadsOnly() && !triesCode(c, r) })
	return writes || works || script.Unsure != ""
}

// triesCode reports whether a command runs tests, or just the program that the request wants changed.
func triesCode(c shell.Command, r *request) bool {
	var words []string
	for _, word := range c.Words {
		words = append(words, word.Text)
	}
	line := " " + strings.Join(words, " ") + " "
	if phrase.AnyIn(line, "update", " -u ", "bless", "--fix") {
		// These options have a test runner write files.
		return false
	}
	program := path.Base(words[0])
	switch {
	case isIn(" pytest jest vitest rspec phpunit ", program):
		return true
	case len(words) == 1:
		return false
	case isIn(" go cargo npm pnpm yarn bun deno make mvn gradle dotnet mix ", program):
		return words[1] == "test"
	case !isIn(" python python3 node ruby php sh bash ", program):
		return false
	}
	isSubject := isTextFile(words[1]) && r.says(strings.ToLower(path.Base(words[1]))) && !r.says("run", "running", "with", "using")
	return isSubject || phrase.AnyIn(line, " -m pytest ", " -m unittest ", " --test ")
}

func changesFiles(toolName string) bool { return toolName == "edit" || toolName == "write" }
