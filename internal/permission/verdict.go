package permission

import (
	"slices"

	"github.com/pith/pith/internal/permission/access"
)

// Verdict is what comes of a use.
type Verdict struct {
	Kind access.Kind
	// Reason says why the use is not allowed.
	Reason string
	// firm says that a rule asks, which nothing that allows can overrule.
	firm bool
	// suggested are rules that would allow the use, if the verdict is not firm.
	suggested []string
	// ofFile says that the rule is one against reading a file that the call names, so that a yes is a yes to reading it.
	ofFile bool
}

func denied(reason string) Verdict { return Verdict{Kind: access.Deny, Reason: reason} }

// merge keeps the stronger of two verdicts.
func (v *Verdict) merge(other Verdict) {
	switch {
	case other.Kind < v.Kind:
		return
	case other.Kind > v.Kind, other.firm && !v.firm:
		*v = other
	case v.suggested == nil || other.suggested == nil:
		v.suggested = nil // Rules that would allow only a part of the use are of no help.
	default:
		isKnown := func(rule string) bool { return slices.Contains(v.suggested, rule) }
		v.suggested = append(v.suggested, slices.DeleteFunc(other.suggested, isKnown)...)
	}
}
