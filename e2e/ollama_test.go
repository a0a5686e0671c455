//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func (w *world) askOllamaFor(address, window string) {
	w.write("~/.pith/models.json", `{"providers":{"ollama":{"baseUrl":"`+address+`/v1","models":[{"id":"tiny","contextWindow":`+window+`}]}}}`)
}

func TestOllamaGivesTheWindowThatWasAskedFor(t *testing.T) {
	NeedIsolation(t)
	needProgram(t, "ollama")
	w := emptyWorld(t).with("tiny.gguf", string(TinyModel())).with("Modelfile", "FROM ./tiny.gguf\nPARAMETER num_predict 3\nPARAMETER num_thread 1\n"+
		`TEMPLATE "{{ .Tools }}{{ range .Messages }}{{ .Content }}{{ .ToolCalls }}{{ end }}"`)
	ollama := w.command("ollama", "serve")
	ollama.Dir = os.TempDir()
	ollama.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	ollama.Cancel = func() error { return syscall.Kill(-ollama.Process.Pid, syscall.SIGKILL) }
	NoError(t, ollama.Start())
	t.Cleanup(func() { _ = ollama.Wait() })
	for end := time.Now().Add(patience); time.Now().Before(end) && w.finish(w.command("ollama", "list")).code != 0; {
		time.Sleep(50 * time.Millisecond)
	}
	w.succeed(w.command("ollama", "create", "tiny"))
	long := strings.Repeat("x", 9000) + "A"

	Contains(t, w.finish(w.command(binary, "-nt", "-p", long)).stderr, "cut the prompt", "OLLAMA_CONTEXT_LENGTH")

	w.askOllamaFor("http://127.0.0.1:11434", "65536")
	p := w.start("--mode", "rpc", "-nt")
	p.call("prompt", `"message":`+JSON(long))
	reply := p.until("type", "turn_end")
	Equal(t, reply["message"].(map[string]any)["usage"].(map[string]any)["input"].(float64) > 9000, true)
	Equal(t, reply.get("message.model"), "tiny")
	p.until("type", "agent_settled")
	p.says("Ollama runs tiny as tiny:latest-pith-65536")
	Equal(t, p.call("get_state", "").get("data.model.contextWindow"), "65536")

	NoError(t, os.Remove(w.path("~/.pith/models.json")))
	Lacks(t, w.pith("--list-models").stdout, "-pith-")
}

func TestOllamaThatHasOrRefusesTheWindowGetsTheModelsOwnName(t *testing.T) {
	for window, want := range map[string]string{"8192": "", "32768": "OLLAMA_CONTEXT_LENGTH=32768"} {
		w := newWorld(t, Say("ok"))
		w.model.Route("/v1/models", `{"data":[{"id":"tiny:latest"}]}`).Route("/api/ps", `{"models":[{"name":"tiny:latest","context_length":8192}]}`)
		w.model.Handle("/api/create", func(rw http.ResponseWriter, _ *http.Request) { Fail(403, "read only")(rw, nil) })
		w.askOllamaFor(w.model.URL, window)
		stderr := w.pith("hi").stderr
		Contains(t, stderr, want)
		Equal(t, stderr == "", want == "")
		Equal(t, w.model.Last().Model, "tiny")
	}
}

func TestACrampedWindowIsLookedAtAgain(t *testing.T) {
	w := newWorld(t)
	loaded := func(window int) Reply {
		return func(rw http.ResponseWriter, r *Request) {
			w.model.Route("/api/ps", fmt.Sprintf(`{"models":[{"name":"m1","context_length":%d}]}`, window))
			Say("ok")(rw, r)
		}
	}
	w.model.Route("/v1/models", `{"data":[{"id":"m1"}]}`).Route("/api/ps", `{"models":[{"name":"m1","context_length":4096}]}`).Then(loaded(4096), loaded(16384))
	p := w.start("--mode", "rpc")
	window := func() string { return p.call("get_state", "").get("data.model.contextWindow") }
	Equal(t, window(), "4096")
	p.prompt("one")
	p.prompt("two")
	Equal(t, window(), "16384")
}
