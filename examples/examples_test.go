//go:build unix

package examples_test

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

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

// buildElsewhere builds the examples in a folder as another module's programs, which cannot
// import what is internal.
func buildElsewhere(t *testing.T, folder string) (bin string) {
	root, err := filepath.Abs("..")
	NoError(t, err)
	module := t.TempDir()
	bin = t.TempDir()
	NoError(t, os.CopyFS(module, os.DirFS(folder)))
	const ours = "github.com/pith/pith"
	goMod := strings.Replace(ReadFile(t, "../go.mod"), ours, "example.com/other", 1)
	goMod += fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", ours, root)
	NoError(t, os.WriteFile(module+"/go.mod", []byte(goMod), 0o600))
	NoError(t, os.WriteFile(module+"/go.sum", []byte(ReadFile(t, "../go.sum")), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./answer", "./approval", "./subtask", "./service")
	build.Dir = module
	output(t, build)
	return bin
}

type serviceResponse struct {
	State, Pending json.RawMessage
	Answer         string
}

// postOnce starts the service, sends it one request, and stops it.
func postOnce(t *testing.T, service *exec.Cmd, body string) (out serviceResponse) {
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
	NoError(t, json.NewDecoder(resp.Body).Decode(&out))
	return out
}

func TestExamples(t *testing.T) { testExamples(t, ".") }

// The folder has the examples of commit bb0ef3f, which must keep working as they are.
func TestReleasedExamplesStillWork(t *testing.T) { testExamples(t, "testdata/released") }

func testExamples(t *testing.T, folder string) {
	bin := buildElsewhere(t, folder)
	project := t.TempDir()
	NoError(t, os.WriteFile(project+"/notes", []byte("the notes"), 0o600))
	example := func(t *testing.T, name string, model *Script, argument string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, name), model.URL+"/v1", argument)
		cmd.Dir = project
		cmd.Env = []string{"HOME=" + t.TempDir()}
		return cmd
	}

	t.Run("answer", func(t *testing.T) {
		model := StartScript(t, Use("read", `{"path":"notes"}`), Say("Notes."))
		Equal(t, output(t, example(t, "answer", model, "What?")), "Notes.\n")
		Equal(t, model.Last().Latest(), "the notes")
	})

	t.Run("approval", func(t *testing.T) {
		model := StartScript(t, Use("refund", `{"order":"A7","euros":"12"}`), Use("refund", `{"order":"A7","euros":99}`), Say("Done."))
		cmd := example(t, "approval", model, "Refund")
		cmd.Stdin = strings.NewReader("y\nn\n")
		Contains(t, output(t, cmd), "Allow refund", "Done.\n")
		Contains(t, model.Last().Chat(), "Paid 12 euros for A7.", `{"type":"execution-denied","reason":"The operator said no."}`)
	})

	t.Run("subtask", func(t *testing.T) {
		model := StartScript(t, Use("task", `{"prompt":"Read the notes"}`), Use("read", `{"path":"notes"}`), Say("Read."), Say("It is read."))
		Equal(t, output(t, example(t, "subtask", model, "Go")), "It is read.\n")
		child := model.Requests()[2]
		Contains(t, child.Prompt(), "Answer in one sentence.", "user: Read the notes\n", "the notes")
		Equal(t, child.Latest(), "the notes")
		Equal(t, model.Last().Latest(), "Read.")
	})

	t.Run("service", func(t *testing.T) {
		model := StartScript(t, Use("write", `{"path":"haiku","content":"frog"}`), Say("Written."), Say("A frog."))
		// Each request has a process of its own.
		post := func(body string) serviceResponse {
			return postOnce(t, example(t, "service", model, "127.0.0.1:0"), body)
		}
		paused := post(`{"prompt":"A <haiku>"}`)
		Equal(t, string(paused.Pending), `[{"id":"call_0","name":"write","arguments":{"path":"haiku","content":"frog"}}]`)
		_, err := os.Stat(project + "/haiku")
		ErrorContains(t, err, "no such file")
		done := post(`{"state":` + string(paused.State) + `,"answers":[{"id":"call_0","approved":true}]}`)
		Equal(t, done.Answer+ReadFile(t, project+"/haiku"), "Written.frog")
		Equal(t, post(`{"state":`+string(done.State)+`,"prompt":"About?"}`).Answer, "A frog.")
		Contains(t, model.Last().Prompt(), model.Requests()[1].Prompt())
	})
}
