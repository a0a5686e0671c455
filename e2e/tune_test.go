//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
)

// tuningWorld runs the llama-server on PATH through a script. That notes the arguments of each start in ~/starts,
// and first runs ~/before if it exists.
func tuningWorld(t *testing.T) *world {
	w := localWorld(t)
	program, err := exec.LookPath("llama-server")
	NoError(t, err)
	w.write("~/bin/llama-server", fmt.Sprintf(`#!/bin/sh
case "$*" in *--port*) echo "$*" >> ~/starts ;; esac
[ -f ~/before ] && . ~/before
exec %q "$@"
`, program))
	NoError(t, os.Chmod(w.path("~/bin/llama-server"), 0o700))
	w.env = append(w.env, "PATH="+w.path("~/bin")+":"+os.Getenv("PATH"))
	return w
}

// serverStarts returns the arguments of the servers that were started since the last call.
func (w *world) serverStarts() []string {
	starts := strings.Split(strings.TrimSpace(w.read("~/starts")), "\n")
	NoError(w.t, os.Remove(w.path("~/starts")))
	return starts
}

// answersWithArguments has a model answer, and returns the arguments of its only start and what pith said.
func (w *world) answersWithArguments(model string) (args, said string) {
	w.t.Helper()
	got := w.pith("--model", model, "-p", "hi")
	Equal(w.t, got.stdout, TinyText+"\n")
	starts := w.serverStarts()
	Equal(w.t, len(starts), 1)
	return starts[0], got.stderr
}

// draftedTokens asks the running server for some tokens, and returns how many of them it drafted.
func (w *world) draftedTokens() int {
	_, state := w.ownServer()
	body := strings.NewReader(`{"prompt": "a", "n_predict": 16}`)
	req, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, "http://"+state.get("address")+"/completion", body)
	NoError(w.t, err)
	req.Header.Set("Authorization", "Bearer "+state.get("key"))
	resp, err := http.DefaultClient.Do(req)
	NoError(w.t, err)
	defer resp.Body.Close()
	Equal(w.t, resp.StatusCode, http.StatusOK)
	var reply struct {
		Timings struct {
			Drafted int `json:"draft_n"`
		} `json:"timings"`
	}
	NoError(w.t, jsonio.Read(resp.Body, &reply))
	return reply.Timings.Drafted
}

func TestDraftingIsOnWhereTheModelHasAHeadOrFile(t *testing.T) {
	for _, row := range []struct {
		name      string
		build     func(testing.TB) string
		model     []byte
		file      string
		draft     []byte
		args, env string
		// want is the only --spec-type, or empty if there is none.
		want   string
		drafts bool
	}{
		{name: "a head", build: NewestLlama, model: TinyModelWithHead(), want: "draft-mtp", drafts: true},
		{name: "a head on the old build", build: OldLlama, model: TinyModelWithHead(), want: "draft-mtp", drafts: true},
		{name: "a head in a file", build: NewestLlama, model: TinyHybridModel(), file: "mtp-tiny.gguf", draft: TinyHeadFile(), want: "draft-mtp", drafts: true},
		{name: "EAGLE-3", build: NewestLlama, model: TinyModel(), file: "eagle3-tiny.gguf", draft: TinyEagle3File(), want: "draft-eagle3", drafts: true},
		{name: "DFlash", build: NewestLlama, model: TinyModel(), file: "dflash-tiny.gguf", draft: TinyDFlashFile(), want: "draft-dflash", drafts: true},
		{name: "a kind that the build lacks", build: OldLlama, model: TinyModel(), file: "dflash-tiny.gguf", draft: TinyDFlashFile()},
		{name: "no head", build: NewestLlama, model: TinyHybridModel()},
		{name: "the user's argument", build: NewestLlama, model: TinyModelWithHead(), args: `"--spec-type", "none"`, want: "none"},
		{name: "the user's variable", build: NewestLlama, model: TinyModel(), file: "eagle3-tiny.gguf", draft: TinyEagle3File(), env: "LLAMA_ARG_SPEC_TYPE=none"},
	} {
		t.Run(row.name, func(t *testing.T) {
			UseLlama(t, row.build(t))
			w := tuningWorld(t).with("tiny.gguf", string(row.model))
			w.write("~/.pith/local-models.json", `{"tiny": {"file": `+JSON(w.path("tiny.gguf"))+`, "args": [`+row.args+`]}}`)
			if row.file != "" {
				w.write(row.file, string(row.draft))
			}
			if row.env != "" {
				w.env = append(w.env, row.env)
			}
			p := w.start("--mode", "rpc", "--model", "gguf/tiny")
			p.answers()
			p.answers()
			Equal(t, w.draftedTokens() > 0, row.drafts)
			var types []string
			for _, match := range regexp.MustCompile(`--spec-type (\S+)`).FindAllStringSubmatch(w.read("~/starts"), -1) {
				types = append(types, match[1])
			}
			Equal(t, strings.Join(types, " "), row.want)
			Equal(t, strings.Contains(w.read("~/starts"), "--spec-draft-model"), row.drafts && row.file != "")
		})
	}
}

func TestDownloadedDraftFileIsUsed(t *testing.T) {
	UseLlama(t, NewestLlama(t))
	w := tuningWorld(t)
	w.withHub(map[string][]byte{"tiny-Q4_K_M.gguf": TinyModel(), "eagle3-another-name-Q8_0.gguf": TinyEagle3File()})
	args, _ := w.answersWithArguments("hf:o/r")
	Contains(t, args, "--spec-type draft-eagle3", "eagle3-another-name-Q8_0.gguf")
}

// causeInPreviousLog returns the words that pith should quote from the log of the server that failed.
// They are those of the error, unless llama-server exited before its logging thread had written that.
func (w *world) causeInPreviousLog(words string) string {
	w.t.Helper()
	log := onlyMatch(w.t, w.path("~/.pith/servers/*/previous-server.log"))
	if strings.Contains(ReadFile(w.t, log), words) {
		return words
	}
	return "llama-server ended: exit status 1"
}

func TestProgressIsNotQuotedAsTheCause(t *testing.T) {
	UseLlama(t, OldLlama(t))
	w := tuningWorld(t).with("eagle3-tiny.gguf", string(TinyEagle3File()))
	w.write("~/before", `case "$*" in *--spec-type*) echo "0.00.006.386 I srv    load_model: loading model"; exit 1 ;; esac`)
	got := w.pith("--model", "tiny.gguf", "-p", "hi")
	Contains(t, got.stderr, "so tiny runs without", "llama-server ended: exit status 1")
	Lacks(t, got.stderr, "load_model")
}

func TestServerThatCannotDraftRunsWithout(t *testing.T) {
	// The old build lists EAGLE-3 in its help, and cannot load such a file.
	UseLlama(t, OldLlama(t))
	w := tuningWorld(t).with("eagle3-tiny.gguf", string(TinyEagle3File()))
	for range 2 {
		got := w.pith("--model", "tiny.gguf", "-p", "hi")
		Equal(t, got.stdout, TinyText+"\n")
		Contains(t, got.stderr, "did not start with drafting, so tiny runs without", w.causeInPreviousLog("unknown model architecture"))
		Equal(t, len(w.serverStarts()), 2)

		args, said := w.answersWithArguments("tiny.gguf")
		Lacks(t, args+said, "--spec-", "drafting")
		Contains(t, w.pith("tune", "--show").stdout, "llama-server failed with them: --spec-type draft-eagle3")
		w.pith("tune", "--reset", "tiny")
	}
}

func TestServerThatKeepsDyingStopsDrafting(t *testing.T) {
	w := tuningWorld(t).with("tiny.gguf", string(TinyModelWithHead())).with("endless.gguf", string(EndlessModel()))
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1},"loopBreaker":{"enabled":false}}`)
	// A server that is told to draft never ends its reply.
	w.write("~/before", `case "$*" in *--spec-type*) set -- $(echo "$*" | sed 's/tiny.gguf/endless.gguf/; s/--spec-type draft-mtp//') ;; esac`)
	p := w.start("--mode", "rpc", "--model", "tiny.gguf")
	p.call("prompt", `"message":"hi"`)
	for range 2 {
		p.until("assistantMessageEvent.type", "thinking_delta")
		pid, _ := w.ownServer()
		NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		p.until("type", "auto_retry_start")
	}
	p.says("keeps dying with drafting, so tiny runs without")
	p.until("type", "agent_settled")
	Equal(t, p.call("get_last_assistant_text", "").get("data.text"), TinyText)
}

func TestTuneMeasuresStoresAndLapses(t *testing.T) {
	w := tuningWorld(t).with("tiny.gguf", string(TinyModelWithHead()))
	written := `{"tiny": {"file": ` + JSON(w.path("tiny.gguf")) + `, "args": ["-c", "2048"]}} // mine`
	w.write("~/.pith/local-models.json", written)
	Contains(t, w.pith("tune", "--show").stdout, "tiny is not tuned", "adds these arguments: --spec-type draft-mtp")

	got := w.pith("tune")
	Contains(t, got.stderr, "Tuning tiny", "a first measurement: reads ", "drafting by the model's MTP head: reads ")
	Lacks(t, got.stderr, "\x1b", "\r")
	Contains(t, got.stdout, "before", "after", "Reading, tokens/s", "Writing an edit", "decide the threads to read, the threads to write.")
	Lacks(t, strings.Join(w.serverStarts(), "\n"), "--threads")
	Equal(t, len(w.ownProcesses()), 0)
	Equal(t, w.read("~/.pith/local-models.json"), written)
	table, _, _ := strings.Cut(got.stdout, "\n\n")
	Contains(t, w.pith("tune", "gguf/tiny", "--show").stdout, "tiny was tuned on", table)

	// Which settings win is a matter of time, so the rest goes on with given ones.
	paths, _ := filepath.Glob(w.path("~/.pith/tuning/*/*.json"))
	Equal(t, len(paths), 1)
	stored := parseRecords(t, ReadFile(t, paths[0]))[0]
	after := stored["result"].(map[string]any)["after"].(map[string]any)
	after["settings"] = map[string]any{"writeThreads": 2, "readThreads": 2, "batch": 256, "ngram": "ngram-simple"}
	NoError(t, os.WriteFile(paths[0], []byte(JSON(stored)), 0o600))
	w.write("~/.pith/local-models.json", strings.Replace(written, "2048", "8192", 1))
	const tuned = "--ubatch-size 256 --spec-type ngram-simple "
	args, _ := w.answersWithArguments("gguf/tiny")
	Contains(t, args, tuned)
	Lacks(t, args, "--threads", "draft-mtp")

	lapses := func(reason string) {
		t.Helper()
		args, said := w.answersWithArguments("gguf/tiny")
		Contains(t, args+said, "--spec-type draft-mtp ", "The tuning of tiny has lapsed, since "+reason)
		args, said = w.answersWithArguments("gguf/tiny")
		Lacks(t, args+said, "--ubatch-size", "lapsed")
		Contains(t, w.pith("tune", "--show").stdout, "lapsed, since "+reason)
	}
	w.write("~/before", `[ "$1" = --version ] && echo "version: 99999 (abcdef0)" && exit`)
	lapses("llama.cpp has changed")
	w.write("~/before", `[ "$1" = --list-devices ] && echo "  CUDA0: New card (24000 MiB, 23000 MiB free)" && exit`)
	lapses("the machine")
	w.write("~/before", "")
	args, _ = w.answersWithArguments("gguf/tiny")
	Contains(t, args, tuned)
	w.write("tiny.gguf", string(TinyModelWithHead())+"\x00")
	lapses("the model or its draft file has changed")

	w.pith("tune", "--reset")
	Contains(t, w.pith("tune", "--show").stdout, "tiny is not tuned")
}

func TestTuneTriesThreadsAndBatches(t *testing.T) {
	w := tuningWorld(t)
	w.env = slices.DeleteFunc(w.env, func(setting string) bool { return strings.HasPrefix(setting, "LLAMA_ARG_THREADS=") })
	w.env = append(w.env, "GOMAXPROCS=2", "LLAMA_ARG_CTX_SIZE=1024", "LLAMA_ARG_SPEC_TYPE=none")
	// To pith this is the server's own default. A batch that fails costs only its trial.
	w.write("~/before", `export LLAMA_ARG_THREADS=1; case "$*" in *--ubatch-size*) echo "error: out of memory"; exit 1 ;; esac`)
	got := w.pith("tune", "tiny.gguf", "--minutes", "60")
	starts := strings.Join(w.serverStarts(), "\n")
	Contains(t, starts, "--threads 2 --threads-batch 2", "--ubatch-size 256")
	Lacks(t, starts, "--spec-type")
	Contains(t, got.stderr, "batch 256: llama-server could not load tiny: error: out of memory")
	Contains(t, got.stdout, "decide the drafting.")
	Lacks(t, got.stdout, "Writing an edit")
	Lacks(t, w.pith("tune", "tiny.gguf", "--show").stdout, "--ubatch-size")
}

func TestInterruptedTuneLeavesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			w := tuningWorld(t)
			NoError(t, syscall.Mkfifo(w.path("~/loading"), 0o600))
			w.write("~/before", `case "$*" in *--port*) echo > ~/loading; exec sleep 1000 ;; esac`)
			p := w.start("tune", "tiny.gguf")
			w.read("~/loading")
			w.fails("pith tune is measuring", "tune", "tiny.gguf")
			w.fails("pith tune is measuring", "--model", "tiny.gguf", "-p", "hi")

			NoError(t, p.cmd.Process.Signal(signal))
			if signal == syscall.SIGINT {
				p.says("nothing was stored")
				Equal(t, p.wait(), 130)
				Equal(t, len(w.ownProcesses()), 0)
			}
			p.wait()
			w.runs(0)
			Contains(t, w.pith("tune", "--show", "tiny.gguf").stdout, "tiny is not tuned")
		})
	}
}

func TestTuneLoadsNoSecondModel(t *testing.T) {
	w := tuningWorld(t)
	p := w.start("--mode", "rpc", "--model", "tiny.gguf")
	p.answers()
	w.fails("another pith is running a model", "tune")
	Equal(t, len(w.serverStarts()), 1)
	p.answers()
}

func TestTuneExplainsBadInput(t *testing.T) {
	w := tuningWorld(t).with("text.gguf", "text").with("damaged.gguf", "GGUF and no more")
	w.fails("no model of its own", "tune")
	w.fails("is not a model in GGUF", "tune", "text.gguf")
	w.fails("could not load damaged", "tune", "damaged.gguf")
	w.fails("is not downloaded", "tune", "hf:owner/repo")
	w.fails("--minutes must be", "tune", "--minutes", "0")
	w.write("~/.pith/local-models.json", fmt.Sprintf(`{"one-a": {"file": %s}, "one-b": {"file": %[1]s}}`, JSON(w.path("tiny.gguf"))))
	w.fails("those are one-a, one-b", "tune", "one")
	Contains(t, w.pith("tune", "--show").stdout, "one-b is")
	Contains(t, w.pith("--model", "e-a", "tune", "--show").stdout, "one-a is")
	w.write("~/.pith/settings.json", `{"defaultProvider": "gguf", "defaultModel": "one-a"}`)
	Contains(t, w.pith("tune", "--show").stdout, "one-a is")
}

func TestTuneDrawsAProgressBar(t *testing.T) {
	w := tuningWorld(t)
	w.write("~/before", `case "$*" in *--port*) exec sleep 1000 ;; esac`)
	s := w.shell(120, 20)
	s.enter("PATH=~/bin:$PATH pith tune tiny.gguf")
	s.shows("Tuning ──", "a first measurement")
	s.press("C-c")
	s.shows("nothing was stored")
}
