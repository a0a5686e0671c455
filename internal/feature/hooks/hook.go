// Package hooks runs Claude Code's hooks, with its payloads, tool names and
// decisions. A hook that guards a call or a prompt and gives no clear answer never counts as consent.
package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/feature/permission"
)

// The events that are supported.
const (
	sessionStart       = "SessionStart"
	promptSubmit       = "UserPromptSubmit"
	promptExpansion    = "UserPromptExpansion"
	preToolUse         = "PreToolUse"
	permissionRequest  = "PermissionRequest"
	postToolUse        = "PostToolUse"
	postToolUseFailure = "PostToolUseFailure"
	postToolBatch      = "PostToolBatch"
	stop               = "Stop"
	subagentStart      = "SubagentStart"
	subagentStop       = "SubagentStop"
	preCompact         = "PreCompact"
	postCompact        = "PostCompact"
	notification       = "Notification"
	sessionEnd         = "SessionEnd"
	instructionsLoaded = "InstructionsLoaded"
)

var (
	supported = []string{
		sessionStart, promptSubmit, promptExpansion, preToolUse, permissionRequest, postToolUse, postToolUseFailure, postToolBatch,
		stop, subagentStart, subagentStop, preCompact, postCompact, notification, sessionEnd, instructionsLoaded,
	}
	unsupported = []string{
		"PermissionDenied", "Setup", "StopFailure", "ConfigChange", "FileChanged", "CwdChanged", "DirectoryAdded", "TaskCreated", "TaskCompleted",
		"TeammateIdle", "WorktreeCreate", "WorktreeRemove", "Elicitation", "ElicitationResult", "MessageDisplay", "PreModelSwitch", "PostModelSwitch",
	}
)

// IsEvent reports whether Claude Code has an event of this name.
func IsEvent(name string) bool {
	return slices.Contains(supported, name) || slices.Contains(unsupported, name)
}

// Program says how a command from a configuration file is run.
type Program struct {
	// Command is for the shell, unless Args is not nil.
	Command string
	Args    []string
	// Dir, if set, is the folder of the project that brought it, which a sandbox then confines it to.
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
	If *permission.Rule
	// Timeout is zero for the event's own.
	Timeout time.Duration
	// Async hooks decide nothing. With Rewake, exit code 2 wakes the model. Once is for a skill's.
	Async, Rewake, Once bool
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

// name is short enough for a message.
func (h Hook) name() string {
	return fmt.Sprintf("the %s hook `%.80s`", h.Event, strings.Join(strings.Fields(h.Action()), " "))
}

// Lacks says why the hook never runs, or returns "".
func (h Hook) Lacks() string {
	switch {
	case !slices.Contains(supported, h.Event):
		return "pith does not have this event"
	case h.Type != "command" && h.Type != "http" && h.Type != "prompt":
		return "pith has no handlers of the type " + h.Type
	}
	return ""
}

func (h Hook) timeout() time.Duration {
	switch {
	case h.Timeout > 0:
		return h.Timeout
	case h.Event == sessionEnd:
		return 1500 * time.Millisecond
	case h.Type == "prompt", h.Event == promptSubmit:
		return 30 * time.Second
	}
	return 10 * time.Minute
}

// identity is the same for two hooks that would do the same.
func (h Hook) identity() string {
	return fmt.Sprint(h.Event, h.Type, h.Action(), h.Dir, h.Env, h.Headers, h.Async)
}

// repeats reports whether both do the same on the same occasions.
func (h Hook) repeats(other Hook) bool {
	sameCondition := h.If == other.If || h.If != nil && other.If != nil && h.If.Text == other.If.Text
	return h.identity() == other.identity() && h.Matcher == other.Matcher && sameCondition
}

func isList(matcher string) bool {
	return strings.Trim(strings.ToLower(matcher), "abcdefghijklmnopqrstuvwxyz0123456789 _-,|") == ""
}

func compile(matcher string) (*regexp2.Regexp, error) {
	return regexp2.Compile(matcher, regexp2.ECMAScript)
}

// CheckMatcher says why a matcher will match everything although it is not meant to.
func CheckMatcher(matcher string) (err error) {
	if matcher != "*" && !isList(matcher) {
		_, err = compile(matcher)
	}
	return err
}

// IsRuleAsMatcher reports whether a matcher is written as a rule, such as Bash(git push *), and so misses the tool that it names.
func IsRuleAsMatcher(matcher string) bool {
	name, _, hasBrackets := strings.Cut(strings.TrimSpace(matcher), "(")
	takesRules := slices.Contains([]string{"Bash", "Read", "Edit", "Write", "WebFetch", "Agent", "Skill"}, name)
	return hasBrackets && takesRules && !Hook{Matcher: matcher}.matches([]string{name})
}

// matches takes the names of an event's subject: the present one, and others that only a list can name.
func (h Hook) matches(subjects []string) bool {
	matcher := cmp.Or(strings.TrimSpace(h.Matcher), "*")
	if matcher == "*" || len(subjects) == 0 {
		return true
	}
	if isList(matcher) {
		return slices.ContainsFunc(strings.FieldsFunc(matcher, func(r rune) bool { return r == '|' || r == ',' }), func(name string) bool {
			return slices.Contains(subjects, strings.TrimSpace(name))
		})
	}
	pattern, err := compile(matcher)
	if err != nil {
		return true
	}
	pattern.MatchTimeout = time.Second
	matched, err := pattern.MatchString(subjects[0])
	return matched || err != nil
}
