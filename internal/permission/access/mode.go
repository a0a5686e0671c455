package access

import (
	"fmt"
	"slices"

	"github.com/pith/pith/internal/base/spelling"
)

// Mode decides the calls of which no rule speaks.
type Mode string

// The modes. Open, where all of them run, is in force unless another is chosen.
const (
	Open        Mode = "bypassPermissions"
	AcceptEdits Mode = "acceptEdits"
	Default     Mode = "default"
	DontAsk     Mode = "dontAsk"
	Plan        Mode = "plan"
)

// Modes returns them all, the loosest first.
func Modes() []Mode { return []Mode{Open, AcceptEdits, Default, DontAsk, Plan} }

// Label is the mode's name for the user. The name "default" is Claude Code's, and in pith that mode is not the default.
func (m Mode) Label() string {
	if m == Default {
		return "ask"
	}
	return string(m)
}

// ParseMode reads a mode's name. Only the strictest mode may be misspelt.
func ParseMode(name string) (Mode, error) {
	if name == "manual" || name == "ask" {
		return Default, nil
	}
	if spelling.IsSlip(name, string(Plan)) {
		return Plan, nil
	}
	if !slices.Contains(Modes(), Mode(name)) {
		return "", fmt.Errorf("there is no mode %q; the modes are ask (or default), acceptEdits, plan, dontAsk and bypassPermissions", name)
	}
	return Mode(name), nil
}
