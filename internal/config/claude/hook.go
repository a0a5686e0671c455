package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/permission/access"
)

// These are the events for which pith runs hooks.
const (
	OnSessionStart       = "SessionStart"
	OnPromptSubmit       = "UserPromptSubmit"
	OnPromptExpansion    = "UserPromptExpansion"
	OnPreToolUse         = "PreToolUse"
	OnPermissionRequest  = "PermissionRequest"
	OnPostToolUse        = "PostToolUse"
	OnPostToolUseFailure = "PostToolUseFailure"
	OnPostToolBatch      = "PostToolBatch"
	OnStop               = "Stop"
	OnSubagentStart      = "SubagentStart"
	OnSubagentStop       = "SubagentStop"
	OnPreCompact         = "PreCompact"
	OnPostCompact        = "PostCompact"
	OnNotification       = "Notification"
	OnSessionEnd         = "SessionEnd"
	OnInstructionsLoaded = "InstructionsLoaded"
)

var (
	supportedEvents = []string{
		OnSessionStart, OnPromptSubmit, OnPromptExpansion, OnPreToolUse, OnPermissionRequest, OnPostToolUse, OnPostToolUseFailure, OnPostToolBatch,
		OnStop, OnSubagentStart, OnSubagentStop, OnPreCompact, OnPostCompact, OnNotification, OnSessionEnd, OnInstructionsLoaded,
	}
	unsupportedEvents = []string{
		"PermissionDenied", "Setup", "StopFailure", "ConfigChange", "FileChanged", "CwdChanged", "DirectoryAdded", "TaskCreated", "TaskCompleted",
		"TeammateIdle", "WorktreeCreate", "WorktreeRemove", "Elicitation", "ElicitationResult", "MessageDisplay", "PreModelSwitch", "PostModelSwitch",
	}
)

// isHookEvent reports whether Claude Code has an event of this name.
func isHookEvent(name string) bool {
	return slices.Contains(supportedEvents, name) || slices.Contains(unsupportedEvents, name)
}

// Program says how a command from a configuration file is run.
type Program struct {
	// Command is for the shell, unless Args is not nil.
	Command string
	Args    []string
	// Dir, if set, is the folder of the project that defines the program. Such a program runs in the sandbox, if
	// there is one.
	Dir string
	// Env holds "NAME=value" pairs of its own.
	Env []string
	// Verify, if set, says whether its scripts are still those that were approved.
	Verify func() error
}

func (p Program) String() string {
	if p.Args != nil {
		return words.Quote(append([]string{p.Command}, p.Args...)...)
	}
	return p.Command
}

// Hook is one handler for one event.
type Hook struct {
	Event, Matcher string
	// Source is the file that defines it.
	Source string
	// Type is "command", "http" or "prompt"; any other cannot run.
	Type string
	Program
	URL        string
	Headers    map[string]string
	AllowedEnv []string
	Prompt     string
	Model      string

	// If, when set, narrows a tool event.
	If *access.Rule
	// Timeout is zero for the default of the event.
	Timeout time.Duration
	// Async hooks run in the background, and decide nothing. With Rewake, their exit code 2 wakes the model.
	Async, Rewake bool
	// Once makes a skill's or an agent's hook run only the first time.
	Once bool
}

// Action says what the hook runs.
func (h Hook) Action() string {
	switch h.Type {
	case "http":
		return "POST " + h.URL
	case "command":
		return h.String()
	}
	return h.Type + ": " + h.Prompt
}

// Lacks says why the hook never runs, or returns "".
func (h Hook) Lacks() string {
	switch {
	case !slices.Contains(supportedEvents, h.Event):
		return "pith does not have this event"
	case h.Type != "command" && h.Type != "http" && h.Type != "prompt":
		return "pith has no handlers of the type " + h.Type
	}
	return ""
}

// isList reports whether a matcher is a list of names, and not a regular expression.
func isList(matcher string) bool {
	return strings.Trim(strings.ToLower(matcher), "abcdefghijklmnopqrstuvwxyz0123456789 _-,|") == ""
}

func compileMatcher(matcher string) (*regexp2.Regexp, error) {
	return regexp2.Compile(matcher, regexp2.ECMAScript)
}

// checkMatcher returns an error for a regular expression that cannot be compiled. Such a matcher matches everything.
func checkMatcher(matcher string) (err error) {
	if matcher != "*" && !isList(matcher) {
		_, err = compileMatcher(matcher)
	}
	return err
}

// isRuleAsMatcher reports whether a matcher is written as a rule, such as Bash(git push *), and so misses the tool that it names.
func isRuleAsMatcher(matcher string) bool {
	name, _, hasBrackets := strings.Cut(strings.TrimSpace(matcher), "(")
	takesRules := slices.Contains([]string{"Bash", "Read", "Edit", "Write", "WebFetch", "Agent", "Skill"}, name)
	return hasBrackets && takesRules && !Hook{Matcher: matcher}.Matches([]string{name})
}

// Matches reports whether the hook's matcher fits the subject of an event, such as a tool. Subjects has its main name
// first, and then its aliases, which only a list of names can match.
func (h Hook) Matches(subjects []string) bool {
	matcher := cmp.Or(strings.TrimSpace(h.Matcher), "*")
	if matcher == "*" || len(subjects) == 0 {
		return true
	}
	if isList(matcher) {
		names := strings.FieldsFunc(matcher, func(r rune) bool { return r == '|' || r == ',' })
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(subjects, strings.TrimSpace(name)) })
	}
	pattern, err := compileMatcher(matcher)
	if err != nil {
		return true
	}
	pattern.MatchTimeout = time.Second
	matched, err := pattern.MatchString(subjects[0])
	return matched || err != nil
}
