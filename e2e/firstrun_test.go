//go:build linux

package e2e

import (
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func TestFirstRunInstallsDownloadsAndAnswers(t *testing.T) {
	NeedIsolation(t)
	w := localWorld(t)
	model := TinyModel()
	hub := w.withHub(map[string][]byte{"Qwen3.5-4B-Q4_K_M.gguf": model})
	hub.Upset(Stall(model[:1000]))
	w.withReleases(nil) // there is no build for this machine
	start := w.withInstaller() + " " + binary + " hello"
	s := w.shell(100, 30)
	chooseSmallest := func() {
		s.shows("Models for this machine", "GB")
		s.enter("Qwen3.5 4B")
		s.shows("Download Qwen3.5-4B-Q4_K_M?", "/unsloth/Qwen3.5-4B-MTP-GGUF")
		s.enter("y")
	}
	s.enter(start + "; echo code $?")
	s.shows("Run a model here", "Point at a server", "Sign in")
	s.press("Enter")
	s.shows("Install llama.cpp?")
	s.enter("y")
	s.shows("has no such build", "Install llama.cpp with micromamba?", "micromamba create")
	s.enter("y")
	s.shows("Proceed?")
	s.enter("y")
	chooseSmallest()
	s.shows("Downloading ─", "0% of")
	s.press("Escape")
	s.shows("goes on from there", "code 0")

	s.enter("clear; " + start)
	s.shows("Run a model here")
	s.press("Enter")
	chooseSmallest()
	s.shows(TinyText)
	Equal(t, hub.Downloads(), "Qwen3.5-4B-Q4_K_M.gguf, Qwen3.5-4B-Q4_K_M.gguf bytes=1000-")
	Contains(t, w.read("~/.pith/local-models.json"), "--ctx-size", "--top-k")
	s.clears("esc stops")
	s.press("C-d")
	w.runs(0)

	StartScriptAt(t, "127.0.0.1:8080").Handle("/v1/models", func(http.ResponseWriter, *http.Request) { t.Error("the port was searched") })
	Equal(t, w.pith("-p", "hi").stdout, TinyText+"\n")
}

func TestFirstRunPointsAtAServer(t *testing.T) {
	NeedIsolation(t)
	const key = "key-1234"
	llama := StartLlama(t, "--api-key", key)
	w := emptyWorld(t)
	s := w.shell(100, 30)
	s.enter("pith")
	point := func(address string) {
		s.shows("pith needs a model")
		s.enter("Point")
		s.shows("The server's address")
		s.enter(address)
	}
	point("127.0.0.1:1")
	s.shows("cannot reach")
	point(llama.URL)
	s.shows("The server's API key")
	s.enter("wrong")
	s.shows("refuses that key")
	point(strings.TrimPrefix(llama.URL, "http://") + "/")
	s.shows("The server's API key")
	s.typeIn(key)
	s.press("End")
	Lacks(t, s.all(), key)
	s.press("Enter")
	s.shows("Using llama.cpp/tiny")
	s.asks("hi", TinyText)
	Lacks(t, w.read("~/.pith/models.json"), "1234")
	Equal(t, w.pith("-p", "hi").stdout, TinyText+"\n")
}

// startRouter runs a real router with the models one and two, and points pith at it. It has no
// broken one: b9222 can miss that a load has failed at once, and then reports it as loading for ever.
func (w *world) startRouter() {
	w.write("~/models/one.gguf", string(TinyModel()))
	w.write("~/models/two.gguf", string(TinyModel()))
	router := w.command("llama-server", "--models-dir", w.path("~/models"), "--no-models-autoload", "--port", "9931", "-c", "8192", "--offline")
	router.Dir = os.TempDir()
	router.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	router.Cancel = func() error { return syscall.Kill(-router.Process.Pid, syscall.SIGKILL) }
	NoError(w.t, router.Start())
	w.t.Cleanup(func() { _ = router.Wait() })
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:9931"); err == nil {
			NoError(w.t, conn.Close())
			return
		}
	}
	w.t.Fatal("the router did not start")
}

func TestLlamaLoadsAndUnloadsOnARouter(t *testing.T) {
	NeedIsolation(t)
	w := localWorld(t)
	w.startRouter()
	Contains(t, w.pith("-p", "/llama").stdout, "one  unloaded")
	w.fails("no model \"three\"", "-p", "/llama load three")
	w.fails("/llama load ID", "-p", "/llama load")
	Equal(t, w.pith("--model", "one", "-p", "/llama load one", "hi").stdout, TinyText+"\n")

	s := w.shell(100, 30)
	s.enter("pith")
	s.shows("Using llama.cpp/one")
	s.enter("/llama")
	s.shows("Models of llama.cpp", "unloaded")
	s.enter("two")
	s.shows("Unload the other models?")
	s.press("Down", "Enter")
	s.shows("one is unloaded", "two is loaded")
	s.enter("/model two")
	s.shows("The model is llama.cpp/two")
	s.asks("hi", TinyText)
	Contains(t, w.pith("-p", "/llama unload two", "/llama list").stdout, "one  unloaded", "two  unloaded")
}

func TestLlamaReportsALoadThatFailed(t *testing.T) {
	w := emptyWorld(t)
	const models = `{"data":[{"id":"broken","owned_by":"llamacpp","status":{"value":"unloaded","failed":true,"exit_code":1}}]}`
	router := StartScript(t).Route("/props", `{"role":"router"}`).Route("/models", models).Route("/v1/models", models).Route("/models/load", `{}`)
	w.env = append(w.env, "LLAMA_BASE_URL="+router.URL)
	w.fails("could not load broken (exit code 1)", "-p", "/llama load broken")
	Contains(t, w.pith("-p", "/llama").stdout, "broken  failed")
}

func TestLlamaWithoutARouterSaysHowToGetOne(t *testing.T) {
	w := emptyWorld(t)
	w.env = append(w.env, "LLAMA_BASE_URL="+StartLlama(t).URL)
	w.fails("--models-dir", "-p", "/llama")
}
