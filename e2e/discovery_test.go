//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const vllmModels = `{"data":[{"id":"qwen","owned_by":"vllm","max_model_len":40960}]}`

func TestNoModelSaysHowToGetOne(t *testing.T) {
	NeedIsolation(t)
	for _, args := range [][]string{{"-p", "hi"}, {"--mode", "rpc"}, {"--list-models"}, {"--model", "x", "hi"}} {
		w := emptyWorld(t)
		Contains(t, w.fails("no model", args...).stderr, "llama-server", "LLAMA_BASE_URL", "models.json")
		entries, err := os.ReadDir(w.home)
		NoError(t, err)
		Equal(t, len(entries), 0)
	}
}

func TestOwnServerIsFoundOnEachUsualPort(t *testing.T) {
	NeedIsolation(t)
	for _, port := range []int{8080, 9931, 11434, 1234, 8000, 30000, 5001} {
		address := fmt.Sprint("127.0.0.1:", port)
		server := StartScriptAt(t, address, Say("Hi")).Route("/v1/models", vllmModels)
		Equal(t, emptyWorld(t).pith("--offline", "-p", "hi"),
			outcome{stdout: "Hi\n", stderr: "pith: Using vllm/qwen at http://" + address + ", with a window of 40960 tokens.\n"})
		server.Close()
	}
}

func TestCloudDoesNotStandInForAServerThatWasFound(t *testing.T) {
	NeedIsolation(t)
	server := StartScriptAt(t, "127.0.0.1:8000", Say("Hi")).Route("/v1/models", vllmModels)
	w := emptyWorld(t)
	w.env = append(w.env, "ANTHROPIC_API_KEY=a")
	w.pith("hi")
	server.Close()
	w.fails("pith --model anthropic/", "hi")
	w.fails("The session's model vllm/qwen is not available.", "-c", "hi")
}

func TestPortsAreLeftAloneWhenAModelIsConfigured(t *testing.T) {
	NeedIsolation(t)
	StartScriptAt(t, "127.0.0.1:8080").Handle("/v1/models", func(http.ResponseWriter, *http.Request) { t.Error("the port was searched") })
	newWorld(t, Say("ok")).pith("hi")
}

func TestOllamaModelThatCallsToolsIsPreferred(t *testing.T) {
	NeedIsolation(t)
	server := StartScriptAt(t, "127.0.0.1:11434", Say("ok")).Route("/api/ps", `{"models":[]}`)
	server.Route("/v1/models", `{"data":[{"id":"chatty:latest"},{"id":"coder:7b"}]}`)
	server.Handle("/api/show", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		Raw(map[string]string{`{"model":"chatty:latest"}`: `{"capabilities":["completion"]}`, `{"model":"coder:7b"}`: `{"capabilities":["tools"]}`}[string(body)])(w, nil)
	})
	Contains(t, emptyWorld(t).pith("hi").stderr, "Using ollama/coder:7b")
}

// startAsUser starts a server whose socket belongs to another user.
func startAsUser(t *testing.T, uid int, address string) *Script {
	if os.Getuid() != 0 {
		Need(t, "root, to act as another user", errors.New("not root"))
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	NoError(t, syscall.Setfsuid(uid))
	defer func() { NoError(t, syscall.Setfsuid(0)) }()
	return StartScriptAt(t, address).Route("/v1/models", vllmModels).Always(Say("ok"))
}

func TestAnotherUsersServerNeedsOneConfirmation(t *testing.T) {
	NeedIsolation(t)
	server := startAsUser(t, 4242, "127.0.0.1:8000")
	w := emptyWorld(t)
	Contains(t, w.fails("pith trust --port 8000", "secret").stderr, "user 4242")
	Equal(t, len(server.Requests()), 0)
	w.pith("trust", "--port", "8000")
	w.pith("hi")
	server.Close()

	successor := startAsUser(t, 4343, "127.0.0.1:8000")
	w.fails("user 4343", "secret")
	Equal(t, len(successor.Requests()), 0)
}

func TestLlamaBaseURLIsWaitedFor(t *testing.T) {
	w := emptyWorld(t)
	loading := 2
	server := StartScript(t, Say("ok")).Handle("/v1/models", func(rw http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("Authorization"), "Bearer k")
		loading--
		if loading >= 0 {
			Fail(503, "Loading model")(rw, nil)
			return
		}
		Raw(`{"data":[{"id":"tiny","owned_by":"llamacpp","meta":{"n_ctx":4096,"n_ctx_train":131072}}]}`)(rw, nil)
	})
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1}}`)
	w.env = append(w.env, "LLAMA_BASE_URL="+server.URL+"/v1/", "LLAMA_API_KEY=k", "PI_OFFLINE=1")
	Contains(t, w.pith("hi").stderr, "Loading model; retry 2", "Using llama.cpp/tiny", "4096")
}

func TestSlowServerIsRecognizedBesideTheFirstRequest(t *testing.T) {
	gated, asked, open := Gate(Say("ok"))
	w := newWorld(t, gated)
	w.model.Handle("/v1/models", func(rw http.ResponseWriter, _ *http.Request) {
		<-asked // a pith that waited long for this answer would never ask
		Raw(`{"data":[{"id":"m1","owned_by":"vllm","max_model_len":8192}]}`)(rw, nil)
	})
	p := w.start("--mode", "rpc")
	p.call("prompt", `"message":"hi"`)
	for p.call("get_state", "").get("data.model.contextWindow") != "8192" {
		runtime.Gosched()
	}
	open()
	p.until("type", "agent_settled")
}

func TestProviderWithoutModelsIsAskedForThem(t *testing.T) {
	w := newWorld(t, Say("ok"))
	w.model.Route("/v1/models", vllmModels)
	down := StartScript(t)
	down.Close()
	w.write("~/.pith/models.json", `{"providers":{"down":{"baseUrl":"`+down.URL+`/v1"},"box":{"baseUrl":"`+w.model.URL+`/v1"},
		"other":{"baseUrl":"`+down.URL+`","api":"pi-messages","models":[{"id":"x"}]}}}`)
	Contains(t, w.pith("--list-models").stdout, "box       qwen   40960")
	Contains(t, w.pith("hi").stderr, "cannot list the models of down", "Using box/qwen")
	w.fails("pi-messages", "--model", "other/x", "hi")
}
