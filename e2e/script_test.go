//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	. "github.com/pith/pith/internal/testkit"
)

// TestScripts runs testdata/script/*.txtar. Each script is in a world like that of [newWorld]: it starts in
// $WORK/project, and its HOME is $WORK/home. Beside the commands of testscript, it has these:
//
//	pith ARG...            Run pith, which must exit with 0. After "!", it must exit with 1.
//	reply REPLY            Have the model give this reply to its next request.
//	always-reply REPLY     Have it give this reply once the others are used up.
//	request PART [WANT]    Print a part of the model's latest request, or check that it equals WANT.
//	requests N             Check how many requests the model has had.
//	sessions N             Check how many sessions are stored.
//
// [scriptedReply] lists the replies, and [requestPart] the parts.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup:               setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"pith":         runPith,
			"reply":        worldCommand(addReply),
			"always-reply": worldCommand(setLastingReply),
			"request":      worldCommand(checkRequest),
			"requests":     worldCommand(checkRequestCount),
			"sessions":     worldCommand(checkSessionCount),
		},
	})
}

// worldKey is the key of a script's world among its values.
type worldKey struct{}

func setUpScript(env *testscript.Env) error {
	t, ok := env.T().(testing.TB)
	if !ok {
		return errors.New("the script does not run in a test")
	}
	w := worldIn(t, env.WorkDir).withModel()
	env.Vars = append(env.Vars, w.env...)
	env.Cd = w.dir
	env.Values[worldKey{}] = w
	return nil
}

func runPith(ts *testscript.TestScript, negated bool, args []string) {
	want := 0
	if negated {
		want = 1
	}
	w := ts.Value(worldKey{}).(*world)
	got := w.finish(w.command(binary, args...))
	_, err := fmt.Fprint(ts.Stdout(), got.stdout)
	ts.Check(err)
	_, err = fmt.Fprint(ts.Stderr(), got.stderr)
	ts.Check(err)
	if got.code != want {
		ts.Fatalf("pith exited with %d; want %d", got.code, want)
	}
}

// worldCommand makes a command that gets the script's world, takes at least one argument, and cannot be negated.
func worldCommand(run func(*testscript.TestScript, *world, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) == 0 {
			ts.Fatalf("this command needs an argument, and takes no !")
		}
		run(ts, ts.Value(worldKey{}).(*world), args)
	}
}

func addReply(ts *testscript.TestScript, w *world, args []string) {
	w.model.Then(scriptedReply(ts, args))
}

func setLastingReply(ts *testscript.TestScript, w *world, args []string) {
	w.model.Always(scriptedReply(ts, args))
}

// scriptedReply reads "say TEXT", "call TOOL ARGUMENTS" or "fail STATUS MESSAGE".
func scriptedReply(ts *testscript.TestScript, args []string) Reply {
	switch kind := args[0]; {
	case kind == "say" && len(args) == 2:
		return Say(args[1])
	case kind == "call" && len(args) == 3:
		return Use(args[1], args[2])
	case kind == "fail" && len(args) == 3:
		status, err := strconv.Atoi(args[1])
		ts.Check(err)
		return Fail(status, args[2])
	}
	ts.Fatalf("a reply is one of: say TEXT, call TOOL ARGUMENTS, fail STATUS MESSAGE")
	return nil
}

func checkRequest(ts *testscript.TestScript, w *world, args []string) {
	requests := w.model.Requests()
	if len(requests) == 0 {
		ts.Fatalf("the model got no request")
	}
	got := requestPart(ts, requests[len(requests)-1], args[0])
	if len(args) == 1 {
		_, err := fmt.Fprint(ts.Stdout(), got)
		ts.Check(err)
		return
	}
	if got != args[1] {
		ts.Fatalf("got %q; want %q", got, args[1])
	}
}

func requestPart(ts *testscript.TestScript, request *Request, part string) string {
	switch part {
	case "model":
		return request.Model
	case "effort":
		return request.Field("reasoning_effort")
	case "tools":
		return request.ToolNames()
	case "system":
		return request.System()
	case "chat":
		return request.Chat()
	case "latest":
		return request.Latest()
	}
	ts.Fatalf("a request has no part %q", part)
	return ""
}

func checkRequestCount(ts *testscript.TestScript, w *world, args []string) {
	checkCount(ts, len(w.model.Requests()), args[0])
}

func checkSessionCount(ts *testscript.TestScript, w *world, args []string) {
	checkCount(ts, len(w.sessions()), args[0])
}

func checkCount(ts *testscript.TestScript, got int, want string) {
	if strconv.Itoa(got) != want {
		ts.Fatalf("there are %d; want %s", got, want)
	}
}
