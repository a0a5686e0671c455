//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// tinyGoTemplate is the tiny model's template for a release of Ollama that runs no Jinja.
const tinyGoTemplate = `TEMPLATE """{{ .Tools }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}{{ .ToolCalls }}<|im_end|>
{{ end }}<|im_start|>assistant
<think>{{ if and .IsThinkSet (not .Think) }}</think>{{ end }}"""
`

func TestRealOllama(t *testing.T) {
	for _, release := range []struct {
		name, program, template string
	}{
		{"old", OldOllama, tinyGoTemplate},
		{"newest", NewestOllama, ""},
	} {
		t.Run(release.name, func(t *testing.T) {
			ollama := StartOllama(t, release.program, "OLLAMA_CONTEXT_LENGTH=16384", "OLLAMA_MAX_LOADED_MODELS=1")
			ollama.Create("tiny", TinyModel(), release.template+"PARAMETER temperature 0.5\nPARAMETER top_p 0.75\n")
			tiny := realServer{url: ollama.URL, model: "tiny", window: 16384}
			tiny.noCacheCount = release.program == OldOllama
			tiny.dropsThinking = release.program == NewestOllama // it does so for every template in Jinja
			tiny.testBasics(t)

			t.Run("the Modelfile's sampling is sent", func(t *testing.T) {
				w, relay := tiny.namedIn(t, "")
				w.pith("-p", "hi")
				Equal(t, samplingOfFirstChat(t, relay), "temperature 0.5, top_p 0.75")
			})

			t.Run("an unknown model", func(t *testing.T) {
				w, _ := tiny.withModel("absent").namedIn(t, "")
				w.failsAtOnce("absent", "hi")
			})

			t.Run("a runner that dies in every reply is not retried without end", func(t *testing.T) {
				ollama.Create("endless", EndlessModel(), release.template)
				p := tiny.user(t).startPrint("--mode", "json", "--model", "endless", "think")
				for range 4 {
					p.until("assistantMessageEvent.type", "thinking_delta")
					pid, _ := ollamaRunner(t, ollama)
					NoError(t, syscall.Kill(pid, syscall.SIGKILL))
					for event := p.next(); event.get("type") != "auto_retry_start"; event = p.next() {
						if event.get("type") == "agent_settled" {
							Equal(t, p.wait(), 1)
							return
						}
					}
				}
				t.Error("pith tries a fifth time")
			})
		})
	}
}

// ollamaRunner returns the process and the port of the only model that Ollama runs.
func ollamaRunner(t *testing.T, ollama *Ollama) (pid int, port string) {
	t.Helper()
	children, err := exec.Command("pgrep", "--list-full", "--parent", strconv.Itoa(ollama.PID)).Output()
	NoError(t, err)
	runner := regexp.MustCompile(`(?m)^(\d+) .*--model .*--port (\d+)`).FindStringSubmatch(string(children))
	if runner == nil {
		t.Fatalf("Ollama has no runner among:\n%s", children)
	}
	pid, err = strconv.Atoi(runner[1])
	NoError(t, err)
	return pid, runner[2]
}

func TestRealOllamaRunsTheModelWithItsOwnSampling(t *testing.T) {
	ollama := StartOllama(t, NewestOllama)
	ollama.Create("tiny", TinyModel(), "PARAMETER temperature 0.5\nPARAMETER top_p 0.75\n")
	emptyWorld(t).pith("-nt", "-p", "hi")

	_, port := ollamaRunner(t, ollama)
	response, err := http.Get("http://127.0.0.1:" + port + "/slots")
	NoError(t, err)
	defer response.Body.Close()
	var slots []record
	NoError(t, json.NewDecoder(response.Body).Decode(&slots))
	Equal(t, slots[0].get("params.temperature"), "0.5")
	Equal(t, slots[0].get("params.top_p"), "0.75")
}

func TestRealOllamaRefusesAPromptOverItsWindowUntilOneIsAskedFor(t *testing.T) {
	ollama := StartOllama(t, NewestOllama)
	ollama.Create("tiny", TinyModel(), "")
	long := strings.Repeat("x", 9000)

	w := emptyWorld(t)
	Contains(t, w.fails("4096", "-nt", "-p", long).stderr, "OLLAMA_CONTEXT_LENGTH")

	w.write("~/.pith/models.json", fmt.Sprintf(`{"providers":{"mine":{"baseUrl":"%s/v1","models":[{"id":"tiny","contextWindow":16384}]}}}`, ollama.URL))
	Equal(t, w.pith("-nt", "-p", long).stdout, TinyText+"\n")
}
