package codemode_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature/codemode/engine"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

// TestMain lets the test's program be the engine, as pith is.
func TestMain(m *testing.M) {
	engine.RunIfAsked()
	os.Exit(m.Run())
}

// session is a pith that has codemode, in a project with a few files.
type session struct {
	*apptest.User
	t     *testing.T
	model *Script
	dir   string
}

// start takes more keys of settings.json, each with a comma before it.
func start(t *testing.T, settings string) *session {
	model := StartScript(t)
	opts := apptest.Options(t, model, `{"defaultTools": ["+codemode"]`+settings+`}`)
	s := &session{t: t, model: model, dir: opts.Dir}
	s.write("a.txt", "one\ntwo\nthree\n")
	s.write("empty.txt", "")
	s.write("long.txt", strings.Repeat("a line of some length\n", 10_000))
	s.User = apptest.NewUser(t, opts)
	return s
}

func (s *session) write(name, text string) {
	NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *session) read(name string) string { return ReadFile(s.t, filepath.Join(s.dir, name)) }

// use has the model make a call, and returns the result that it gets.
func (s *session) use(name, arguments string) string {
	s.model.Then(Use(name, arguments), Say("Done."))
	s.Enter("Go")
	return s.model.Last().Latest()
}

var header = regexp.MustCompile(`^Script (completed|failed)\nWall time \d+\.\d seconds\nOutput:\n`)

// run returns a script's result, with "completed: " or "failed: " in place of its header.
func (s *session) run(code string) string {
	return header.ReplaceAllString(s.use("codemode", `{"code":`+JSON(code)+`}`), "$1: ")
}

func TestWhatAScriptPutsOut(t *testing.T) {
	s := start(t, "")
	for name, c := range map[string]struct{ code, want string }{
		"a returned value":   {`return {a: [1, "é😀"]}`, `{"a":[1,"é😀"]}`},
		"several texts":      {`console.log("c", {d: 1}); text("a"); return 2`, "==> text 1/2 <==\na\n==> text 2/2 <==\n2\n<console_output>\nc {\"d\":1}\n</console_output>"},
		"an early exit":      {`text("a"); try { exit() } finally { text("b") }`, "a"},
		"nothing":            {`const text = 1`, "(none; to see a value, return it)"},
		"a fence":            {"```js\nreturn 1\n```", "1"},
		"what JSON drops":    {`return [new Error("e"), new Map([["k", 1n]]), new Set([1])]`, `["Error: e",{"k":"1"},[1]]`},
		"a file, exactly":    {`return Promise.all([{path: "empty.txt"}, {path: "a.txt", offset: 2, limit: 1}].map(tools.read))`, `["","two\n"]`},
		"a long file, whole": {`return (await tools.read({path: "long.txt"})).length`, "220000"},
		"a failed command":   {`const r = await tools.Bash({command: "echo hi; exit 3"}); return [r.output, r.exit_code]`, `["hi\n",3]`},
		"long output, whole": {`const r = await tools.bash({command: "cat long.txt"}); return [r.output.length, r.truncated]`, "[220000,false]"},
		"too long output":    {`const r = await tools.bash({command: "seq 400000"}); return [r.output.slice(-7), r.truncated, !!r.full_output_path]`, `["400000\n",true,true]`},
		"a caught failure":   {`return (await Promise.allSettled([tools.read({}), tools.ls({})])).map(r => r.status)`, `["rejected","fulfilled"]`},
		"effects in order": {
			`const [, , text] = await Promise.all([tools.write({path: "n", content: "1"}), tools.bash({command: "echo 2 >>n"}), tools.read({path: "n"})]); return text`,
			"12",
		},
		"many calls": {`return (await Promise.all(Array.from({length: 300}, () => tools.read({path: "a.txt"})))).join("").length`, "4200"},
		"no await":   {`tools.bash({command: "sleep 999"})`, "[The script ended without awaiting 1 call, which may not have run. Use await.]"},
	} {
		Equal(t, name+": "+s.run(c.code), name+": completed: "+c.want)
	}
	Lacks(t, s.model.Last().Chat(), "a line of some length")
	Contains(t, JSON(s.Session().Messages()), `"complete":false,"later":44`)

	capped := s.run(`// @options: {"max_output_tokens": 50}` + "\n" + `return await tools.read({path: "long.txt"})`)
	Equal(t, len(capped) < 500, true)
	saved := regexp.MustCompile(`Full output: (\S+)\]`).FindStringSubmatch(capped)[1]
	Equal(t, ReadFile(t, saved)+"\n", s.read("long.txt"))
}

func TestAFailureNamesItsLineAndKeepsTheOutput(t *testing.T) {
	s := start(t, "")
	Equal(t, s.run("text('so far');\nawait tools.read({path: 'a.txt'});\nnull.x"), "failed: so far\nScript error:\n"+
		"TypeError: cannot read property 'x' of null\n    at line 3: null.x\n\nThese calls were made, and are not undone: read (1 ok)")
	for name, c := range map[string]struct{ code, want string }{
		"bad syntax":         {"1;\nconst a = (;", "at line 2: const a = (;"},
		"a failed call":      {"1;\nawait tools.read({path: 'b'})", "does not exist (the working directory is " + s.dir + ")\n    at line 2"},
		"an unknown tool":    {`await tools.nope()`, `there is no tool named "nope"; the tools are read, bash, edit, write`},
		"another script":     {`await tools.codemode({code: "1"})`, `there is no tool named "codemode"`},
		"Node":               {`require("fs")`, "This is not Node"},
		"an import":          {`await import("fs")`, "cannot import fs"},
		"a missing await":    {`await tools.write({path: "b", content: tools.read({path: "a.txt"})})`, "content is a promise; await it"},
		"no image":           {`image("https://example.com/a.png")`, "image() takes an image block"},
		"no code":            {" ", "the script is empty"},
		"late options":       {"1\n// @options: {}", "from line 2 to the first line"},
		"an unknown option":  {`// @options: {"speed": 1}`, `there is no option "speed"`},
		"a deadline":         {`// @options: {"timeout_ms": 50}` + "\n" + `await tools.bash({command: "sleep 999"})`, "after its timeout_ms of 50"},
		"a promise for ever": {`await new Promise(() => {})`, "nothing can settle"},
		"endless recursion":  {`(function f() { f() })()`, "stack overflow"},
		"deep JSON":          {`JSON.parse("[".repeat(1e6))`, "stack overflow"},
		"endless allocation": {`const all = []; for (;;) all.push(new ArrayBuffer(5e7))`, "out of memory"},
		"endless output":     {`for (;;) text("x".repeat(1e6))`, "may put out 16 MB"},
	} {
		Contains(t, name+": "+s.run(c.code), c.want)
	}
}

func TestOnlyAScriptsOwnTimeCounts(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"a loop that catches":   {`for (;;) try { for (;;); } catch {}`, "stopped after computing for 1s"},
		"a regular expression":  {`/^(a+)+$/.test("a".repeat(99) + "b")`, "stopped after computing for 1s"},
		"a built-in that hangs": {`"a".repeat(1e7).indexOf("a".repeat(1e6) + "b")`, "stopped after computing for 1s"},
		"a slow tool":           {`await tools.bash({command: "sleep 2.5"}); return "waited"`, "completed: waited"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Contains(t, start(t, `, "codemode": {"maxSeconds": 1}`).run(c.code), c.want)
		})
	}
}

func TestTheStoreFollowsTheBranch(t *testing.T) {
	s := start(t, "")
	s.run(`store("kept", {n: 1}); store("gone", 1)`)
	s.run(`store("gone", undefined); load("kept").n = 9`)
	s.run(`store("kept", "from a script that fails"); throw 1`)
	Contains(t, s.run(`store("large", "x".repeat(3e5))`), "RangeError")
	const show = `return [load("kept"), load("gone")]`
	Equal(t, s.run(show), `completed: [{"n":1},null]`)

	s.run(`store("kept", 2)`)
	prompts := s.Log().Prompts()
	_, err := s.Session().MoveTo(t.Context(), prompts[len(prompts)-1].EntryID, pith.MoveOptions{})
	NoError(t, err)
	Equal(t, s.run(show), `completed: [{"n":1},null]`)
}

func TestAScriptReplacesOnlyWhatTheModelHasSeenOrAScriptHasWritten(t *testing.T) {
	s := start(t, "")
	const replace = `await tools.write({path: "a.txt", content: (await tools.read({path: "a.txt"})).toUpperCase()})`
	s.run(`await tools.write({path: "a.txt", content: await tools.read({path: "a.txt"})})`)
	s.run(`try { ` + replace + ` } catch {}`)
	Equal(t, s.read("a.txt"), "one\ntwo\nthree\n")
	Contains(t, s.run(replace), "it has text that you have not seen", "one\ntwo\nthree\n")
	Contains(t, s.run(replace), "completed")
	Equal(t, s.read("a.txt"), "ONE\nTWO\nTHREE\n")

	s.run(`for (const n of [41, 42]) await tools.write({path: "made", content: "n" + n})`)
	s.run(`await tools.write({path: "made", content: await tools.read({path: "made"}) + "!"})`)
	Equal(t, s.read("made"), "n42!")
	Contains(t, s.use("write", `{"path": "made", "content": "blind"}`), "it has text that you have not seen")
}

func TestAScriptCanInsistOnAWriteAfterTheModelWasWarned(t *testing.T) {
	s := start(t, "")
	s.use("read", `{"path": "a.txt"}`)
	const shorten = `await tools.write({path: "a.txt", content: "one\n// ... rest unchanged ...\n"})`
	Contains(t, s.run(shorten), "If you do mean this content, write it again")
	Contains(t, s.run(shorten), "completed")
}

func TestASubagentThatAScriptStartsMakesCallsOfItsOwn(t *testing.T) {
	s := start(t, `, "permissions": {"allow": ["Agent"]}`)
	code := JSON(`return tools.subagent({agent: "general-purpose", task: "Look"})`)
	s.model.Then(Use("codemode", `{"code":`+code+`}`), Use("read", `{"path": "empty.txt"}`), Say("It is empty."), Say("Done."))
	s.Enter("Go")
	Equal(t, s.model.Requests()[2].Latest(), "(empty file)")
	Contains(t, s.model.Last().Latest(), "Script completed", "It is empty.")
}

func TestACompactionKeepsTheFilesThatAFailedScriptHasChanged(t *testing.T) {
	s := start(t, `, "compaction": {"keepRecentTokens": 1}`)
	s.run(`await tools.write({path: "ma" + "de.txt", content: "1"}); throw 1`)
	s.run(`return 1`)
	s.model.Always(Say("A summary."))
	s.Enter("/compact")
	s.Enter("Go on")
	Contains(t, s.model.Last().Chat(), "A summary.", "made.txt")
}

func TestTheModeOnlyLeavesTheModelOneTool(t *testing.T) {
	s := start(t, `, "codemode": {"mode": "only"}`)
	Equal(t, s.run(`await tools.edit({path: "a.txt", edits: [{oldText: "two", newText: "2"}]}); return tools.read({path: "a.txt"})`),
		"completed: one\n2\nthree")
	Equal(t, s.model.Last().ToolNames(), "codemode")
	Contains(t, string(s.model.Last().Tools), "tools.write({path: string, content: string}): Promise<string>")
	Lacks(t, s.model.Last().System(), "- read:")
}
