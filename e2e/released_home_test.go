//go:build linux

package e2e

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

var recordWith = flag.String("record-with", "", "write the fixtures in testdata/released anew, with this released `binary`")

// releasedWorld is a world whose files the release has written. See testdata/released/README.md.
type releasedWorld struct {
	*world
	mcpURL string
}

func newReleasedWorld(t *testing.T) *releasedWorld {
	w := &releasedWorld{world: emptyWorld(t), mcpURL: StartMCP(t, MCPTool{Name: "find"}).URL}
	w.model = StartScript(t)
	return w
}

// releasedFolders maps the folders of the fixtures to those of a world.
func releasedFolders() map[string]string {
	return map[string]string{"dot-pith": "~/.pith", "project": "."}
}

// placeholders pairs each text that differs between runs with what the fixtures have in its place.
func (w *releasedWorld) placeholders() (actual, stored []string) {
	actual = []string{folderName(w.dir), w.dir, w.home, w.mcpURL, w.model.URL}
	stored = []string{"--home-user-project--", "/home/user/project", "/home/user", "http://mcp.invalid", "http://model.invalid"}
	return actual, stored
}

// replaceEach replaces each text of from with the one at the same index of to.
func replaceEach(text string, from, to []string) string {
	var pairs []string
	for i := range from {
		pairs = append(pairs, from[i], to[i])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (w *releasedWorld) fromFixture(text string) string {
	actual, stored := w.placeholders()
	return replaceEach(text, stored, actual)
}

func (w *releasedWorld) toFixture(text string) string {
	actual, stored := w.placeholders()
	return replaceEach(text, actual, stored)
}

// copyTree copies the files of a folder, and converts their names and contents.
func copyTree(t testing.TB, from, to string, convert func(string) string) {
	t.Helper()
	NoError(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := filepath.Join(to, convert(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		return os.WriteFile(target, []byte(convert(ReadFile(t, filepath.Join(from, name)))), 0o600)
	}))
}

func openReleasedWorld(t *testing.T) *releasedWorld {
	w := newReleasedWorld(t)
	for fixture, folder := range releasedFolders() {
		copyTree(t, filepath.Join("testdata/released", fixture), w.path(folder), w.fromFixture)
	}
	return w
}

// releasedSessions returns the ids of the stored sessions.
func releasedSessions() []string { return []string{"tools", "edited", "compacted", "plan"} }

// continueSession has a program continue a session, and returns the body of its request.
func (w *releasedWorld) continueSession(program, id string) string {
	w.t.Helper()
	w.model.Then(Say("Continued."))
	o := w.succeed(w.command(program, "--session", id, "-p", "go on"))
	Equal(w.t, o, outcome{stdout: "Continued.\n"})
	return string(w.model.Last().Body)
}

// conversationIn returns the messages of a request. It leaves out the numbers of the calls, which the release repeated.
func conversationIn(t testing.TB, body string) string {
	var request Request
	NoError(t, json.Unmarshal([]byte(body), &request))
	return regexp.MustCompile(`call_\d+`).ReplaceAllString(request.Chat(), "call")
}

func TestAReleasedHomeStillWorks(t *testing.T) {
	if *recordWith != "" {
		recordRelease(t, *recordWith)
	}
	t.Parallel()

	for _, id := range releasedSessions() {
		t.Run("the session "+id+" continues with the conversation that the release sent", func(t *testing.T) {
			w := openReleasedWorld(t)
			path := onlyMatch(t, w.path("~/.pith/sessions/*/*_"+id+".jsonl"))
			before := ReadFile(t, path)
			body := w.continueSession(binary, id)
			released := w.fromFixture(ReadFile(t, "testdata/released/requests/"+id+".json"))
			Equal(t, conversationIn(t, body), conversationIn(t, released))
			Equal(t, w.model.Last().HTTP.Header.Get("Authorization"), "Bearer "+releasedKey)
			if !strings.HasPrefix(ReadFile(t, path), before) {
				t.Error("the session's old entries have changed")
			}
		})
	}

	t.Run("the todo list is restored", func(t *testing.T) {
		w := openReleasedWorld(t)
		Contains(t, w.pith("--session", "tools", "-p", "/todos").stdout, "Dig the bed", "Sow the beans")
	})

	t.Run("a deleted message can be restored", func(t *testing.T) {
		w := openReleasedWorld(t)
		Lacks(t, w.continueSession(binary, "edited"), "Deleted answer.")
		w = openReleasedWorld(t)
		w.pith("--session", "edited", "-p", "/restore 2")
		Contains(t, w.continueSession(binary, "edited"), "Deleted answer.")
	})

	t.Run("plan mode is still on", func(t *testing.T) {
		w := openReleasedWorld(t)
		Contains(t, w.outcomeOf("go", writeCall("a"), "--session", "plan"), "nothing may be changed in plan mode")
		w.lacksFiles("a")
	})

	t.Run("the settings name the model and the package", func(t *testing.T) {
		w := openReleasedWorld(t)
		w.model.Then(Say("ok"))
		w.pith("-p", "/weed")
		Equal(t, w.model.Last().Model, "m2")
		Equal(t, w.model.Last().Latest(), "Pull the weeds.")
	})

	t.Run("the project and its hook are still trusted", func(t *testing.T) {
		w := openReleasedWorld(t)
		w.model.Then(Say("ok"))
		Equal(t, w.pith("-p", "hi").stderr, "")
		Contains(t, w.model.Last().System(), "Mind the frost.")
		w.hasFiles("~/hook-ran")
	})

	t.Run("a remembered answer still allows its command", func(t *testing.T) {
		w := openReleasedWorld(t)
		w.outcomeOf("go", bashCall("mkdir shed"), "--permission-mode", "dontAsk")
		w.outcomeOf("go", bashCall("touch other"), "--permission-mode", "dontAsk")
		w.hasFiles("shed")
		w.lacksFiles("other")
	})

	t.Run("the MCP server is called", func(t *testing.T) {
		w := openReleasedWorld(t)
		Equal(t, w.outcomeOf("go", Use("tool_call", `{"name":"mcp__shed__find","arguments":{}}`)), "find {}")
	})

	t.Run("the environment is described", func(t *testing.T) {
		w := openReleasedWorld(t)
		Equal(t, w.pith("env", "show", "garden").stdout, w.fromFixture(ReadFile(t, "testdata/released/env-show.txt")))
	})

	t.Run("the doctor finds no fault", func(t *testing.T) {
		w := openReleasedWorld(t)
		w.model.Route("/v1/models", `{"data":[{"id":"m1"},{"id":"m2"}]}`)
		Contains(t, w.pith("doctor").stdout, "ok    configuration", "ok    model: local/m2", "ok    MCP server shed: connected")
	})
}
