//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// releasedKey is the API key that the release has stored.
const releasedKey = "not-a-real-key"

// recordRelease has a released binary fill a home, and keeps the outcome in testdata/released.
func recordRelease(t *testing.T, release string) {
	today := binary
	binary = release
	defer func() { binary = today }()

	w := newReleasedWorld(t)
	w.configure()
	w.holdSessions()
	w.chooseDefaultModel()

	// Checkpoints are stored under a hash of the project's path. TestRewindWithReleasedCheckpoints covers them.
	NoError(t, os.RemoveAll(w.path("~/.pith/checkpoints")))
	for fixture, folder := range releasedFolders() {
		target := filepath.Join("testdata/released", fixture)
		NoError(t, os.RemoveAll(target))
		copyTree(t, w.path(folder), target, w.toFixture)
	}

	keep := func(name, content string) {
		path := filepath.Join("testdata/released", name)
		NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		NoError(t, os.WriteFile(path, []byte(w.toFixture(content)), 0o600))
	}
	keep("env-show.txt", w.pith("env", "show", "garden").stdout)
	for _, id := range releasedSessions() {
		keep("requests/"+id+".json", w.continueSession(release, id))
	}
}

// configure writes by hand only the files that pith has no command for.
func (w *releasedWorld) configure() {
	w.write("~/.pith/models.json", w.modelsJSON())
	w.write("~/.pith/settings.json", `{"defaultTools":["read","bash","edit","write","todo"],"compaction":{"keepRecentTokens":1}}`)
	w.write("pack/prompts/weed.md", "Pull the weeds.")
	w.write(".pi/APPEND_SYSTEM.md", "Mind the frost.")
	w.write(".claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ~/hook-ran"}]}]}}`)

	login := w.command(binary, "auth", "login", "local", "--api-key")
	login.Stdin = strings.NewReader(releasedKey + "\n")
	w.succeed(login)
	w.pith("trust")
	w.pith("install", "./pack")
	w.pith("mcp", "add", "shed", "--url", w.mcpURL, "--description", "The tools in the shed")
	w.pith("env", "create", "garden", "--agent", "pith", "--model", "local/m1", "--description", "For the garden",
		"--prompt", "Be brief.", "--mcp", "shed="+w.mcpURL, "--offline")
}

// holdSessions makes the sessions of [releasedSessions].
func (w *releasedWorld) holdSessions() {
	w.write("main.go.txt", buggy)
	w.write("dot.gif", dotGIF)
	w.model.Then(
		Use("todo", `{"todos":[{"content":"Dig the bed","status":"completed"},{"content":"Sow the beans","status":"in_progress"}]}`),
		Stream(Thought("I should read."), Text("Let me look."), Call(0, "bash", `{"timeout": 5, "command": "echo é; exit 3"}`), Call(1, "read", `{"path":"main.go.txt"}`)),
		Use("edit", `{"path":"main.go.txt","edits":[{"oldText":"a - b","newText":"a + b"}]}`),
		writeCall("notes.txt"),
		Use("tool_call", `{"name":"mcp__shed__find","arguments":{}}`),
		Say("Fixed."))
	w.pith("--session-id", "tools", "--name", "The fix", "--thinking", "high", "-p", "Fix the bug", "@dot.gif")

	w.model.Then(Say("First answer."), Say("Swiped answer."), Say("Second answer."), Say("Deleted answer."))
	w.pith("--session-id", "edited", "-p", "first", `<pi_edit id="0" role="assistant">Edited answer.</pi_edit>`, "second", "/swipe", "third", "/delete 2")

	long := strings.Repeat("word ", 200)
	w.model.Then(Say("One."), Say("Two."), Say("The user has counted words."), Say("Three."))
	w.pith("--session-id", "compacted", "-p", long, long, "/compact", "after the summary")

	w.model.Then(writeCall("a"), Say("A plan."))
	w.pith("--session-id", "plan", "-p", "/plan", "Make a plan")
}

// chooseDefaultModel also answers a permission dialog with "always", since both need the terminal.
func (w *releasedWorld) chooseDefaultModel() {
	s := w.shell(100, 40)
	s.enter(binary + " --no-session --permission-mode default")
	s.shows("❯", "m1")
	w.model.Then(bashCall("mkdir shed"), Say("Made."))
	s.enter("go")
	s.shows("Always allow Bash(mkdir shed)")
	s.press("Down", "Enter")
	s.shows("Made.")
	s.clears("esc stops")
	s.enter("/model")
	s.shows("m2")
	s.press("Down", "C-s")
	s.await("the new default", func() bool { return strings.Contains(w.read("~/.pith/settings.json"), `"m2"`) })
	s.enter("/quit")
	s.await("the shell", func() bool { return s.property("pane_current_command") == "bash" })
}
