//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestASubagentsArgumentIsHonouredOrRefused(t *testing.T) {
	t.Parallel()
	const work = `"agent":"general-purpose","task":"work"`
	for _, test := range []struct {
		name, arguments, want string
		runs                  bool
	}{
		{"a task's cwd", `{"tasks":[{` + work + `,"cwd":"web"}]}`, "cwd", false},
		{"a task's model in a chain", `{"chain":[{` + work + `,"model":"m2"}]}`, "model", false},
		{"a second task", `{` + work + `,"prompt":"other work"}`, "prompt", false},
		{"a second agent", `{` + work + `,"subagent_type":"Explore"}`, "subagent_type", false},
		{"an unknown isolation", `{` + work + `,"isolation":"remote"}`, "isolation", false},
		{"contrary spellings", `{` + work + `,"background":false,"run_in_background":true}`, "run_in_background", false},
		{"a task's description", `{"tasks":[{"subagent_type":"general-purpose","prompt":"work","description":"Some work"}]}`, "Done.", true},
		{"isolation", `{"prompt":"work","isolation":"worktree"}`, "It changed nothing in its worktree", true},
		{"run_in_background", `{"prompt":"work","run_in_background":true}`, "It runs as task", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t, Use("subagent", test.arguments)).withIgnoringRepository()
			w.model.Always(Say("Done."))
			w.pith("-p", "go", "-t", "+subagent")
			var results strings.Builder
			var ran bool
			for _, request := range w.model.Requests() {
				results.WriteString(request.Latest())
				ran = ran || request.Latest() == "work"
			}
			Contains(t, results.String(), test.want)
			Equal(t, ran, test.runs)
		})
	}
}
