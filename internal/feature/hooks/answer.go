package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/output"
)

// answer is what one hook has said. The exported fields are those of the JSON that Claude Code's hooks print.
type answer struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		Context    string          `json:"additionalContext"`
		Permission string          `json:"permissionDecision"`
		Reason     string          `json:"permissionDecisionReason"`
		Input      jsonio.Object   `json:"updatedInput"`
		Output     json.RawMessage `json:"updatedToolOutput"`
		Decision   struct {
			Behavior  string        `json:"behavior"`
			Input     jsonio.Object `json:"updatedInput"`
			Message   string        `json:"message"`
			Interrupt bool          `json:"interrupt"`
		} `json:"decision"`
	} `json:"hookSpecificOutput"`
	// LoosePermission and LooseReason belong in Specific, and are often written beside it.
	LoosePermission string `json:"permissionDecision"`
	LooseReason     string `json:"permissionDecisionReason"`

	// plain is the part of the output that is not an answer.
	plain string
	// exports is what the hook wrote to $CLAUDE_ENV_FILE.
	exports string

	// parseErr says why the hook's answer cannot be understood.
	parseErr error
	// runErr says why the hook could not run, or could not be reached.
	runErr error
	// warning is a fault that the user is told of, and that blocks nothing.
	warning error
}

func (a *answer) block(reason string) {
	a.Decision = "block"
	a.Reason = reason
}

// stops reports whether the answer ends the run.
func (a *answer) stops() bool {
	if a.Continue != nil && !*a.Continue {
		return true
	}
	return a.Specific.Decision.Interrupt
}

// holdsBack reports whether the answer holds something back, or cannot be understood.
func (a *answer) holdsBack() bool {
	denies := a.Decision == "block" || a.Specific.Permission == "deny" || a.Specific.Decision.Behavior == "deny"
	return a.stops() || denies || a.parseErr != nil
}

func (a *answer) asks() bool {
	return a.Specific.Permission == "ask" || a.Specific.Permission == "defer"
}

// read replaces the answer with the one in a hook's output.
func (a *answer) read(out Stream) {
	exports := a.exports
	switch text := out.String(); {
	case out.Cut:
		*a = answer{parseErr: fmt.Errorf("it printed more than %s", output.Size(maxOutput))}
	case strings.HasPrefix(text, "{") && jsonio.Valid([]byte(text)):
		*a = parseAnswer(text)
	default:
		*a = findAnswer(text)
	}
	a.exports = exports
}

// parseAnswer reads a text that is meant to be one JSON object.
func parseAnswer(text string) (a answer) {
	if jsonio.Unmarshal([]byte(text), &a) != nil {
		return answer{parseErr: errNoDecision(text)}
	}
	// A misplaced decision holds as it was meant, unless it allows.
	if a.LoosePermission != "" && a.LoosePermission != "allow" && a.Specific.Permission != "deny" {
		a.Specific.Permission = a.LoosePermission
		a.Specific.Reason = cmp.Or(a.LooseReason, a.Specific.Reason)
	}
	switch {
	case !slices.Contains([]string{"", "approve", "allow", "block"}, a.Decision),
		!slices.Contains([]string{"", "allow", "ask", "defer", "deny"}, a.Specific.Permission),
		!slices.Contains([]string{"", "allow", "deny"}, a.Specific.Decision.Behavior):
		a.parseErr = fmt.Errorf("its decision %.40q is unknown", a.Decision+a.Specific.Permission+a.Specific.Decision.Behavior)
	}
	return a
}

// findAnswer reads output that has more than an answer, such as the greeting of a
// version manager. Of several answers the strictest counts, or else the last.
func findAnswer(text string) answer {
	var found answer
	var plain, loose strings.Builder // The builder loose gets the part of plain that is not JSON.
	answered := false
	for piece, isObject := range jsonio.Embedded(text) {
		switch {
		case !isObject:
			plain.WriteString(piece)
			loose.WriteString(piece)
		case !isAnswer(piece):
			plain.WriteString(piece)
		default:
			answered = true
			next := parseAnswer(piece)
			if !found.holdsBack() && (next.holdsBack() || !found.asks()) {
				found = next
			}
		}
	}
	startsLikeAnswer := !answered && strings.HasPrefix(text, "{")
	broken := startsLikeAnswer || brokenAnswer().MatchString(loose.String())
	if broken && !found.holdsBack() {
		found = answer{parseErr: errNoDecision(text)}
	}
	found.plain = strings.TrimSpace(plain.String())
	found.dropApproval()
	return found
}

// isAnswer tells an answer from other JSON that a hook may print, such as its input.
func isAnswer(object string) bool {
	var fields struct {
		Specific json.RawMessage `json:"hookSpecificOutput"`
		Message  json.RawMessage `json:"systemMessage"`
		Continue json.RawMessage `json:"continue"`
		Decision json.RawMessage `json:"decision"`
		Loose    json.RawMessage `json:"permissionDecision"`
	}
	_ = jsonio.Unmarshal([]byte(object), &fields) // The caller has found it to be a valid object.
	if fields.Specific != nil || fields.Loose != nil || fields.Message != nil {
		return true
	}
	decisions := []string{`"approve"`, `"allow"`, `"block"`, `"deny"`}
	return slices.Contains(decisions, strings.ToLower(string(fields.Decision))) || string(fields.Continue) == "false"
}

// brokenAnswer matches what is left of an answer that is not valid JSON, as when a script has put a quotation mark into its reason.
var brokenAnswer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(hookSpecificOutput|permissionDecision)"\s*:|"continue"\s*:\s*false|"decision"\s*:\s*"(?i:block|deny)"`)
})

// dropApproval takes back a yes that stood among other text. That text may
// quote the model's command, and the model must not approve its own call.
func (a *answer) dropApproval() {
	for _, decision := range []*string{&a.Decision, &a.Specific.Permission, &a.Specific.Decision.Behavior} {
		if *decision == "allow" || *decision == "approve" {
			*decision = ""
			a.warning = errors.New("its approval does not count, because it stands among other output; print that output to standard error")
		}
	}
}

func errNoDecision(text string) error {
	return fmt.Errorf("its output is not the JSON of a decision: %.200s", text)
}
