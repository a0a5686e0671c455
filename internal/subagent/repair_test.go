package subagent

import (
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func TestRepair(t *testing.T) {
	const task = `{"agent":"a","task":"t"}`
	for _, test := range []struct{ name, given, want string }{
		{"a right call", `{"tasks":[` + task + `]}`, `{"tasks":[` + task + `]}`},
		{"a single task", task, `{"tasks":[` + task + `]}`},
		{"no agent", `{"task":"t"}`, `{"tasks":[{"agent":"default","task":"t"}]}`},
		{"Claude Code's names", `{"subagent_type":"a","prompt":"t"}`, `{"tasks":[` + task + `]}`},
		{"a chain as the list", `{"chain":[` + task + `]}`, `{"chain":true,"tasks":[` + task + `]}`},
		{"the background", `{"tasks":[],"run_in_background":true}`, `{"tasks":[],"background":true}`},
		{"isolation", `{"tasks":[],"isolation":"worktree"}`, `{"tasks":[],"worktree":true}`},
		{"two texts that disagree", `{"tasks":[{"task":"t","prompt":"p"}]}`, `{"tasks":[{"task":"t","prompt":"p"}]}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			testkit.Equal(t, string(repair([]byte(test.given), "default")), test.want)
		})
	}
}
