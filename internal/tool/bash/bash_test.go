package bash

import (
	"slices"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestRepair(t *testing.T) {
	for _, c := range []struct{ name, given, want string }{
		{"cwd", `{"command":"rm -r out","cwd":"web"}`, `{"command":"cd ./web && rm -r out"}`},
		{"workdir", `{"workdir":"/a b","cmd":"ls"}`, `{"command":"cd '/a b' && ls"}`},
		{"working_directory", `{"command":"a; b","working_directory":"~/x"}`, `{"command":"cd ~/x || exit; a; b"}`},
		{"a folder like an option", `{"command":"ls","dir":"-"}`, `{"command":"cd ./- && ls"}`},
		{"the same folder", `{"command":"ls","cwd":"."}`, `{"command":"ls"}`},
		{"a null folder", `{"command":"ls","cwd":null}`, `{"command":"ls"}`},
		{"a folder for a task", `{"command":"wait t1","cwd":"web"}`, `{"command":"wait t1"}`},
		{"two folders", `{"command":"ls","cwd":"a","workdir":"b"}`, ""},
		{"a folder that is no text", `{"command":"ls","cwd":["a"]}`, ""},
		{"background", `{"command":"x","is_background":true}`, `{"command":"x","run_in_background":true}`},
		{"runInBackground", `{"command":"x","runInBackground":true}`, `{"command":"x","run_in_background":true}`},
		{"two minutes", `{"command":"x","timeout":120000}`, `{"command":"x","timeout":120}`},
		{"two minutes as text", `{"command":"x","timeout":"120000"}`, `{"command":"x","timeout":120}`},
		{"two minutes with a unit", `{"command":"x","timeout":"2m"}`, `{"command":"x","timeout":120}`},
		{"timeout_ms", `{"command":"x","timeout_ms":500}`, `{"command":"x","timeout":0.5}`},
		{"seconds by name", `{"command":"x","timeout_seconds":10000}`, `{"command":"x","timeout":10000}`},
		{"two hours", `{"command":"x","timeout":7200}`, ""},
		{"two timeouts", `{"command":"x","timeout":5,"timeout_ms":9000}`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want == "" {
				c.want = c.given
			}
			Equal(t, string(Repair([]byte(c.given))), c.want)
		})
	}
}

func TestOnlyHarmlessScriptsStartInAnotherFolder(t *testing.T) {
	for script, want := range map[string]bool{
		"ls; mkdir project":        true,
		"git checkout main":        true,
		"cd /elsewhere && rm -r x": true,
		"cd '/a b' || exit; rm x":  true,
		"rm -rf *":                 false,
		"ls;/bin/rm x":             false,
		"git clean -fdx":           false,
		"find . -delete":           false,
		"git checkout -- .":        false,
		"git checkout HEAD *":      false,
		"git restore .":            false,
		"git checkout main; ls":    true,
		"cd /gone; rm -rf *":       false,
		"cd build && rm -rf *":     false,
	} {
		t.Run(script, func(t *testing.T) { Equal(t, Command(script, nil, nil).NearestDir, want) })
	}
}

func TestTheCallersVariablesComeLast(t *testing.T) {
	env := Command("git commit", []string{"GIT_EDITOR=mine"}, nil).Env
	Equal(t, slices.Contains(env, "GIT_EDITOR=true"), true)
	Equal(t, env[len(env)-1], "GIT_EDITOR=mine")
}
