package hooks

import (
	"slices"
	"testing"
)

func FuzzAnAnswerIsUnderstoodOrGarbled(f *testing.F) {
	f.Add(`{"decision":"block","hookSpecificOutput":{"permissionDecision":"ask","decision":{"behavior":"Deny","updatedInput":{"a":1}}}}`)
	f.Add("\uFEFF {\"continue\":")
	f.Add("Now using node v22\n{\"decision\":\"approve\"}")
	f.Fuzz(func(t *testing.T, printed string) {
		a := readAnswer(printed)
		if a.parseErr != nil {
			return
		}
		for _, word := range []string{a.Decision, a.Specific.Permission, a.Specific.Decision.Behavior} {
			if !slices.Contains([]string{"", "approve", "allow", "ask", "defer", "deny", "block"}, word) || (word == "approve" || word == "allow") && a.plain != "" {
				t.Errorf("%q gives %+v", printed, a)
			}
		}
	})
}
