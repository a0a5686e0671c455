package callhelp

import (
	"path"

	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/tool"
)

// job is the work on the user's latest message.
type job struct {
	request string
	// asked is the request's intent, once it has been needed.
	asked *intent

	// callingReplies counts the replies that had calls.
	callingReplies int
	// proposed counts the calls that reached the guards, and ran those that they let through.
	proposed, ran int
	// changed says that a file was edited or written, and acted that any tool which could change something has succeeded.
	changed, acted bool

	// askAgain says that the next reply is another try at a call, and mayDecline that it follows a nudge.
	askAgain, mayDecline bool
	// nudges counts the nudges, and nudgedAt is callingReplies at the latest one.
	nudges, nudgedAt int
}

func (j *job) intent() intent {
	if j.asked == nil {
		j.asked = new(intentOf(j.request))
	}
	return *j.asked
}

// concernsFiles reports whether the request cannot be met without a call.
func (j *job) concernsFiles() bool { return j.intent() == change || len(pathsIn(j.request)) > 0 }

// wasRefused reports whether a guard or the user has refused a call. The model must then be free to stop.
func (j *job) wasRefused() bool { return j.ran < j.proposed }

func (j *job) noteResult(call tool.Call, result *tool.Result) {
	j.ran++
	if result.IsError || call.ReadOnly {
		return
	}
	j.acted = true
	j.changed = j.changed || changesFiles(call.Name)
}

func changesFiles(toolName string) bool { return toolName == "edit" || toolName == "write" }

// fileOf returns the path that a call reads or changes, or "".
func fileOf(call tool.Call) string {
	if call.Name != "read" && !changesFiles(call.Name) {
		return ""
	}
	return path.Clean(arguments.Path(call.Arguments))
}
