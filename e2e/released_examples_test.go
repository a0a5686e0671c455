//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// buildReleasedExamples builds the examples of the release against today's library, as the programs of another module.
func buildReleasedExamples(t *testing.T) (bin string) {
	const library = "github.com/pith/pith"
	root, err := filepath.Abs("..")
	NoError(t, err)
	module := t.TempDir()
	NoError(t, os.CopyFS(module, os.DirFS("testdata/released/examples")))
	goMod := strings.Replace(ReadFile(t, "../go.mod"), library, "example.com/other", 1)
	goMod += fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", library, root)
	NoError(t, os.WriteFile(filepath.Join(module, "go.mod"), []byte(goMod), 0o600))
	NoError(t, os.WriteFile(filepath.Join(module, "go.sum"), []byte(ReadFile(t, "../go.sum")), 0o600))

	bin = t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./...")
	build.Dir = module
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("the released examples no longer compile: %v\n%s", err, out)
	}
	return bin
}

func TestReleasedExamplesStillWork(t *testing.T) {
	t.Parallel()
	bin := buildReleasedExamples(t)
	example := func(w *world, name, argument string) *exec.Cmd {
		return w.command(filepath.Join(bin, name), w.model.URL+"/v1", argument)
	}

	t.Run("answer", func(t *testing.T) {
		w := newWorld(t, readCall("notes"), Say("Notes.")).with("notes", "the notes")
		Equal(t, w.succeed(example(w, "answer", "What?")), outcome{stdout: "Notes.\n"})
		Equal(t, w.model.Last().Latest(), "the notes")
	})

	t.Run("approval", func(t *testing.T) {
		w := newWorld(t, Use("refund", `{"order":"A7","euros":"12"}`), Use("refund", `{"order":"A7","euros":99}`), Say("Done."))
		cmd := example(w, "approval", "Refund")
		cmd.Stdin = strings.NewReader("y\nn\n")
		o := w.succeed(cmd)
		Contains(t, o.stdout+o.stderr, "Allow refund", "Done.\n")
		Contains(t, w.model.Last().Chat(), "Paid 12 euros for A7.", `{"type":"execution-denied","reason":"The operator said no."}`)
	})

	t.Run("subtask", func(t *testing.T) {
		w := newWorld(t, Use("task", `{"prompt":"Read the notes"}`), readCall("notes"), Say("Read."), Say("It is read."))
		w.write("notes", "the notes")
		Equal(t, w.succeed(example(w, "subtask", "Go")), outcome{stdout: "It is read.\n"})
		child := w.model.Requests()[2]
		Contains(t, child.Prompt(), "Answer in one sentence.", "user: Read the notes\n")
		Equal(t, child.Latest(), "the notes")
		Equal(t, w.model.Last().Latest(), "Read.")
	})

	t.Run("service", func(t *testing.T) {
		w := newWorld(t, Use("write", `{"path":"haiku","content":"frog"}`), Say("Written."), Say("A frog."))
		post := func(body string) serviceResponse { return postToService(t, example(w, "service", "127.0.0.1:0"), body) }

		paused := post(`{"prompt":"A <haiku>"}`)
		Equal(t, string(paused.Pending), `[{"id":"call_0","name":"write","arguments":{"path":"haiku","content":"frog"}}]`)
		w.lacksFiles("haiku")

		done := post(`{"state":` + string(paused.State) + `,"answers":[{"id":"call_0","approved":true}]}`)
		Equal(t, done.Answer, "Written.")
		Equal(t, w.read("haiku"), "frog")

		Equal(t, post(`{"state":`+string(done.State)+`,"prompt":"About?"}`).Answer, "A frog.")
		Contains(t, w.model.Last().Prompt(), w.model.Requests()[1].Prompt())
	})
}

type serviceResponse struct {
	State   json.RawMessage
	Pending json.RawMessage
	Answer  string
}

// postToService starts the example "service" for one request, so that nothing can be kept in its memory.
func postToService(t *testing.T, service *exec.Cmd, body string) serviceResponse {
	t.Helper()
	stderr, err := service.StderrPipe()
	NoError(t, err)
	NoError(t, service.Start())
	defer func() {
		_ = service.Process.Kill()
		_ = service.Wait()
	}()
	line, err := bufio.NewReader(stderr).ReadString('\n')
	NoError(t, err)
	_, address, _ := strings.Cut(strings.TrimSpace(line), "listening on ")

	resp, err := http.Post("http://"+address, "application/json", strings.NewReader(body))
	NoError(t, err)
	defer resp.Body.Close()
	var response serviceResponse
	NoError(t, json.NewDecoder(resp.Body).Decode(&response))
	return response
}
