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

// answer is what one hook has said.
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

	// plain is output that is no JSON, and exports what was written to the file of variables.
	plain, exports string
	// garbled says why its answer is lost, absent why it never ran or gave one, and failure how it failed by itself.
	garbled, absent, failure error
}

func (a *answer) block(reason string) {
	a.Decision = "block"
	a.Reason = reason
}

// stops reports whether the answer ends the run.
func (a *answer) stops() bool {
	return a.Continue != nil && !*a.Continue || a.Specific.Decision.Interrupt
}

// objects reports whether the answer holds something back, or cannot be understood.
func (a *answer) objects() bool {
	denies := a.Decision == "block" || a.Specific.Permission == "deny" || a.Specific.Decision.Behavior == "deny"
	return a.stops() || denies || a.garbled != nil
}

func (a *answer) asks() bool {
	return a.Specific.Permission == "ask" || a.Specific.Permission == "defer"
}

// read takes a hook's output.
func (a *answer) read(out Stream) {
	exports := a.exports
	switch text := out.String(); {
	case out.Cut:
		*a = answer{garbled: fmt.Errorf("it printed more than %s", output.Size(maxOutput))}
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
		return answer{garbled: errNoDecision(text)}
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
		a.garbled = fmt.Errorf("its decision %.40q is unknown", a.Decision+a.Specific.Permission+a.Specific.Decision.Behavior)
	}
	return a
}

// findAnswer reads output that has more than an answer, such as the greeting of a
// version manager. Of several answers the strictest counts, or else the last.
func findAnswer(text string) answer {
	var found answer
	var plain, loose strings.Builder // loose is the part of plain that is no JSON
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
			if !found.objects() && (next.objects() || !found.asks()) {
				found = next
			}
		}
	}
	broken := brokenAnswer().MatchString(loose.String()) || !answered && strings.HasPrefix(text, "{")
	if broken && !found.objects() {
		found = answer{garbled: errNoDecision(text)}
	}
	found.plain = strings.TrimSpace(plain.String())
	found.dropConsent()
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
	_ = jsonio.Unmarshal([]byte(object), &fields) // it is a valid object
	decides := slices.Contains([]string{`"approve"`, `"allow"`, `"block"`, `"deny"`}, strings.ToLower(string(fields.Decision)))
	return decides || fields.Specific != nil || fields.Loose != nil || fields.Message != nil || string(fields.Continue) == "false"
}

// brokenAnswer matches what is left of an answer that is not valid JSON, as when a script has put a quotation mark into its reason.
var brokenAnswer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(hookSpecificOutput|permissionDecision)"\s*:|"continue"\s*:\s*false|"decision"\s*:\s*"(?i:block|deny)"`)
})

// dropConsent takes back a yes that stood among other text. That text may
// quote the model's command, and the model must not approve its own call.
func (a *answer) dropConsent() {
	for _, decision := range []*string{&a.Decision, &a.Specific.Permission, &a.Specific.Decision.Behavior} {
		if *decision == "allow" || *decision == "approve" {
			*decision = ""
			a.failure = errors.New("its approval does not count, because it stands among other output; print that output to standard error")
		}
	}
}

func errNoDecision(text string) error {
	return fmt.Errorf("its output is not the JSON of a decision: %.200s", text)
}
