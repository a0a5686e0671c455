//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// localWorld has llama-server, and the tiny model as tiny.gguf. Its user has declined a faster build of llama.cpp.
func localWorld(t *testing.T) *world {
	return freshLocalWorld(t).with("~/.pith/llama-builds/builds.json", `{"declined":true}`)
}

// freshLocalWorld is [localWorld] before any question about llama.cpp.
func freshLocalWorld(t *testing.T) *world {
	needProgram(t, "llama-server")
	w := emptyWorld(t).with("tiny.gguf", string(TinyModel()))
	w.env = append(w.env, "LLAMA_ARG_THREADS=1")
	t.Cleanup(func() { w.runs(0) })
	return w
}

func (w *world) withHub(files map[string][]byte) *MockHub {
	hub := StartHub(w.t, files)
	w.env = append(w.env, "HF_ENDPOINT="+hub.URL)
	return hub
}

// ownProcesses returns the keepers and servers of this user, which work in ~/.pith.
func (w *world) ownProcesses() (pids []int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); dir == w.path("~/.pith") {
			pid, _ := strconv.Atoi(strings.Split(link, "/")[2])
			pids = append(pids, pid)
		}
	}
	return pids
}

// runs waits until there are so many servers, each with its keeper.
func (w *world) runs(servers int) {
	w.t.Helper()
	for end := time.Now().Add(patience); len(w.ownProcesses()) != 2*servers; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			w.t.Fatalf("want %d servers, got the processes %v", servers, w.ownProcesses())
		}
	}
}

// ownServer returns the only server.
func (w *world) ownServer() (pid int, state record) {
	w.t.Helper()
	paths, _ := filepath.Glob(w.path("~/.pith/servers/*/server.json"))
	if len(paths) != 1 {
		w.t.Fatalf("want one server, got %q", paths)
	}
	state = parseRecords(w.t, ReadFile(w.t, paths[0]))[0]
	return int(state["pid"].(float64)), state
}

func (p *process) answers() {
	p.t.Helper()
	p.prompt("hi")
	Equal(p.t, p.call("get_last_assistant_text", "").get("data.text"), TinyText)
}

func TestFileIsServedAndKept(t *testing.T) {
	NeedIsolation(t)
	w := localWorld(t)
	Equal(t, w.pith("--model", "./tiny.gguf:off", "-p", "hi"),
		outcome{stdout: TinyText + "\n", stderr: "pith: Running gguf/tiny here, with a window of 32768 tokens.\n"})
	Contains(t, ReadFile(t, w.session()), `"thinkingLevel":"off"`)
	Contains(t, w.pith("--list-models").stdout, "gguf      tiny")

	w.write("~/.pith/local-models.json", "\ufeff"+`{"tiny": {"file": `+JSON(w.path("tiny.gguf"))+`, "args": ["-c", "8192", "--host", "127.0.0.2"]}} // mine`)
	Contains(t, w.pith("-c", "-p", "hi").stderr, "8192")
	w.write("other/tiny.gguf", string(TinyModel()))
	Contains(t, w.pith("--mode", "json", "--model", "other/tiny.gguf", "hi").stdout, `"model":"tiny-2"`, TinyText)
	Contains(t, w.read("~/.pith/local-models.json"), "// mine")
	Contains(t, w.pith("-p", "hi").stderr, "gguf/tiny-2")

	// A server that runs already is preferred, and a name of its own is not taken for a file.
	StartScriptAt(t, "127.0.0.1:8080").Always(Say("found")).Route("/v1/models", `{"data":[{"id":"big.gguf","owned_by":"vllm"}]}`)
	Equal(t, w.pith("-p", "hi").stdout+w.pith("--model", "big.gguf", "-p", "hi").stdout, "found\nfound\n")
}

func TestServerIsSharedAndEndsWithItsLastUser(t *testing.T) {
	w := localWorld(t)
	first := w.start("--mode", "rpc", "--model", "tiny.gguf")
	second := w.start("--mode", "rpc", "--model", "./tiny.gguf")
	first.answers()
	second.answers()
	w.runs(1)
	pid, state := w.ownServer()
	Contains(t, state.get("address"), "127.0.0.1:")
	resp, err := http.Get("http://" + state.get("address") + "/props")
	NoError(t, err)
	defer resp.Body.Close()
	Equal(t, resp.StatusCode, http.StatusUnauthorized)

	second.call("new_session", "")
	second.call("prompt", `"message":"/reload"`)
	NoError(t, first.stdin.Close())
	Equal(t, first.wait(), 0)
	second.answers()
	same, _ := w.ownServer()
	Equal(t, same, pid)

	NoError(t, second.cmd.Process.Kill())
	w.runs(0)
}

func TestServerThatDiesIsStartedAgain(t *testing.T) {
	w := localWorld(t).with("~/.pith/settings.json", `{"retry":{"baseDelayMs":1}}`)
	p := w.start("--mode", "rpc", "--model", "tiny.gguf")
	p.answers()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, stopSignal(t)} {
		pid, _ := w.ownServer()
		NoError(t, syscall.Kill(pid, signal))
		w.runs(0)
		p.answers()
		p.says("loaded again")
	}
	pid, _ := w.ownServer()
	keeper := slices.DeleteFunc(w.ownProcesses(), func(other int) bool { return other == pid })[0]
	NoError(t, syscall.Kill(keeper, syscall.SIGKILL))
	w.runs(0)
	p.answers()

	pid, _ = w.ownServer()
	NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	w.runs(0)
	NoError(t, os.Remove(w.path("tiny.gguf")))
	p.prompt("hi")
	p.says("cannot read the model")
}

func TestServerThatKeepsDyingInItsRepliesIsGivenUp(t *testing.T) {
	w := localWorld(t).with("~/.pith/settings.json", `{"retry":{"baseDelayMs":1},"loopBreaker":{"enabled":false}}`)
	p := w.with("endless.gguf", string(EndlessModel())).start("--mode", "rpc", "--model", "endless.gguf")
	p.call("prompt", `"message":"hi"`)
	for i, signal := range []syscall.Signal{stopSignal(t), syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL} {
		if i > 0 {
			p.until("type", "auto_retry_start")
		}
		p.until("assistantMessageEvent.type", "thinking_delta")
		pid, _ := w.ownServer()
		NoError(t, syscall.Kill(pid, signal))
	}
	Contains(t, p.until("type", "agent_settled").get("errorMessage"), "keeps dying")
}

func TestOneModelOfItsOwnRunsAtATime(t *testing.T) {
	w := localWorld(t).with("two.gguf", string(TinyModel())).with("broken.gguf", "GGUF, but no more")
	w.write("~/.pith/models.json", `{"providers":{"box":{"baseUrl":"`+StartScript(t).URL+`/v1","models":[{"id":"m"}]}}}`)
	p := w.start("--mode", "rpc", "--model", "tiny.gguf")
	p.call("prompt", `"message":"/local two.gguf"`)
	Equal(t, p.call("get_state", "").get("data.model.id"), "two")
	w.runs(1)
	p.refuses("prompt", `"message":"/local broken.gguf"`, "could not load broken")
	p.answers()
	Equal(t, p.call("get_available_models", "").get("data.models.#"), "3")
	p.call("set_model", `"provider":"box","modelId":"m"`)
	w.runs(0)
	p.call("set_model", `"provider":"gguf","modelId":"tiny"`)
	p.answers()
}

func TestHubModelIsDownloadedOnce(t *testing.T) {
	w := localWorld(t)
	hub := w.withHub(map[string][]byte{"Tiny-Q4_K_M.gguf": TinyModel(), "Tiny-Q8_0.gguf": []byte("GGUF")})
	w.fails("offline", "--offline", "--model", "hf:o/r", "hi")
	w.fails("has no Q2_K", "--model", "hf:o/r:Q2_K", "hi")
	o := w.pith("--model", "hf:o/r", "hi")
	Equal(t, o.stdout, TinyText+"\n")
	Contains(t, o.stderr, "Downloading Tiny-Q4_K_M", " kB from")
	w.pith("--offline", "--model", "hf:o/r:medium", "hi")
	Equal(t, hub.Downloads(), "Tiny-Q4_K_M.gguf")
}

func TestLocalMistakesAreNamed(t *testing.T) {
	w := localWorld(t).with("page.gguf", "<html>").with("cut.gguf", string(TinyModel()[:9000]))
	NoError(t, syscall.Mkfifo(w.path("pipe.gguf"), 0o600))
	for name, reason := range map[string]string{
		"./gone.gguf": "no such file", "page.gguf": "not a model in GGUF", "pipe.gguf": "not a model in GGUF", "cut.gguf": "server.log", "hf:x": "hf:OWNER/REPO",
	} {
		w.fails(reason, "--model", name, "hi")
	}
	_, err := os.Stat(w.path("~/.pith/local-models.json"))
	Equal(t, os.IsNotExist(err), true)
	w.write("~/.pith/local-models.json", `{"m":{"file":"x.gguf","arg":[]}}`)
	w.fails("local-models.json:1:", "hi")
}

// withInstaller leaves only a shell's tools on PATH, and a micromamba that links llama-server into its prefix.
func (w *world) withInstaller() (path string) {
	program, err := exec.LookPath("llama-server")
	NoError(w.t, err)
	w.write("~/bin/micromamba", fmt.Sprintf("#!/bin/sh\nprintf 'Proceed? '; read yes\n/bin/mkdir -p \"$4/bin\" && /bin/ln -s %q \"$4/bin\"\n", program))
	NoError(w.t, os.Chmod(w.path("~/bin/micromamba"), 0o700))
	return "PATH=" + w.path("~/bin")
}

func TestMissingProgramIsNamedWithItsInstallCommand(t *testing.T) {
	w := localWorld(t)
	hub := w.withHub(map[string][]byte{"m.gguf": TinyModel()})
	w.env = append(w.env, "PATH="+w.path("~/bin"))
	Contains(t, w.fails("llama.app/install.sh", "--model", "tiny.gguf", "hi").stderr, "pith llama install")
	w.withInstaller()
	w.fails("micromamba create --yes --prefix "+w.path("~/.pith/llama.cpp"), "--model", "hf:o/r", "hi")
	Equal(t, hub.Downloads(), "")
}

func TestRetryOfTheOldModelLetsTheNewOneLoad(t *testing.T) {
	w := localWorld(t).with("two.gguf", string(TinyModel())).with("~/.pith/settings.json", `{"retry":{"baseDelayMs":1},"loopBreaker":{"enabled":false}}`)
	w.write("endless.gguf", string(EndlessModel()))
	w.write("~/.pith/local-models.json", fmt.Sprintf(`{"endless":{"file":%q},"slow":{"file":%q}}`, w.path("endless.gguf"), w.path("two.gguf")))
	program, err := exec.LookPath("llama-server")
	NoError(t, err)
	w.write("~/bin/llama-server", "#!/bin/sh\n"+`case "$*" in *slow*) until [ -e ~/go ]; do sleep 0.02; done;; esac; exec `+program+` "$@"`)
	NoError(t, os.Chmod(w.path("~/bin/llama-server"), 0o700))
	w.env = append(w.env, "PATH="+w.path("~/bin")+":"+os.Getenv("PATH"))

	p := w.start("--mode", "rpc", "--model", "gguf/endless")
	p.call("prompt", `"message":"hi"`)
	p.until("assistantMessageEvent.type", "thinking_delta")
	id := p.send("set_model", `"provider":"gguf","modelId":"slow"`)
	for retries := 0; retries < 3; {
		if r := p.next(); r.get("type") == "auto_retry_start" {
			retries++
		} else if r.get("id") == id || r.get("type") == "agent_settled" {
			t.Fatalf("before the model had loaded: %s", JSON(r))
		}
	}
	w.write("~/go", "")
	Equal(t, p.response(id).get("success"), "true")
	Equal(t, p.until("type", "agent_settled").get("errorMessage"), "null")
	Equal(t, p.call("get_last_assistant_text", "").get("data.text"), TinyText)
	w.runs(1)
}
