//go:build linux

package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	. "github.com/pith/pith/internal/testkit"
)

const cpuArchive = "llama-b100-bin-ubuntu-x64.tar.gz"

// withReleases has a stand-in for GitHub publish the files as the release b100.
func (w *world) withReleases(files map[string][]byte) *MockGitHub {
	github := StartGitHub(w.t)
	github.Publish("b100", files)
	w.env = append(w.env, "PITH_GITHUB_API="+github.URL)
	return github
}

// newestLlamaArchive packs the real newest server, with the libraries beside it, as llama.cpp's releases do.
func newestLlamaArchive(t *testing.T) []byte {
	server, err := filepath.EvalSymlinks(filepath.Join(NewestLlama(t), "bin", "llama-server"))
	NoError(t, err)
	libraries, err := filepath.Glob(filepath.Join(filepath.Dir(server), "lib*.so*"))
	NoError(t, err)
	var entries []TarEntry
	for _, path := range append(libraries, server) {
		entry := TarEntry{Name: "llama-b100/" + filepath.Base(path)}
		entry.Link, err = os.Readlink(path)
		if err != nil {
			entry.Content = ReadFile(t, path)
		}
		entries = append(entries, entry)
	}
	return TarGz(t, entries...)
}

// slowLlamaWorld has conda-forge's llama-server, which lacks AVX2, on PATH, and the newest one on GitHub.
func slowLlamaWorld(t *testing.T) (*world, *MockGitHub) {
	if !cpu.X86.HasAVX2 {
		Need(t, "a CPU with AVX2", errors.New("this one has none"))
	}
	UseLlama(t, OldLlama(t))
	w := freshLocalWorld(t)
	w.env = append(w.env, "GODEBUG=cpu.avx512f=off") // the newest server need not be built for this very processor
	return w, w.withReleases(map[string][]byte{cpuArchive: newestLlamaArchive(t)})
}

// serverProgram returns the file that the running server was started from.
func (w *world) serverProgram() string {
	pid, _ := w.ownServer()
	program, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
	NoError(w.t, err)
	return program
}

func (w *world) installedLlama() string {
	return w.path("~/.pith/llama-builds/llama-b100-bin-ubuntu-x64/llama-server")
}

func TestFirstRunInstallsLlamaCppsOwnBuild(t *testing.T) {
	NeedIsolation(t)
	w, github := slowLlamaWorld(t)
	w.withHub(map[string][]byte{"Qwen3.5-4B-Q4_K_M.gguf": TinyModel()})
	github.Upset(cpuArchive, Stall(newestLlamaArchive(t)[:1000]))
	start := w.withInstaller() + " " + binary + " hello"
	s := w.shell(160, 40)
	install := func() {
		s.shows("Run a model here")
		s.press("Enter")
		s.shows("Install llama.cpp?", "ggml-org/llama.cpp")
		s.enter("y")
	}
	s.enter(start + "; echo code $?")
	install()
	s.shows("Downloading ─", "0% of")
	s.await("the first bytes", func() bool {
		parts, _ := filepath.Glob(w.path("~/.pith/llama-builds/downloads/*"))
		return len(parts) == 1 && len(ReadFile(t, parts[0])) == 1000
	})
	s.press("Escape")
	s.shows("code 0")

	s.enter("clear; " + start)
	install()
	s.shows("Models for this machine")
	s.enter("Qwen3.5 4B")
	s.shows("Download Qwen3.5-4B-Q4_K_M?")
	s.enter("y")
	s.shows(TinyText)
	Equal(t, w.serverProgram(), w.installedLlama())
	Equal(t, github.Archives(), cpuArchive+", "+cpuArchive+" bytes=1000-")
	s.clears("esc stops")
	s.press("C-d")
}

func TestASlowLlamaCppIsReplacedIfTheUserAgrees(t *testing.T) {
	w, github := slowLlamaWorld(t)
	s := w.shell(250, 40)
	s.enter("pith --model tiny.gguf hi")
	s.shows("Install a faster llama.cpp?", "AVX2")
	Equal(t, len(github.Requests()), 0)
	s.enter("y")
	s.shows(TinyText)
	Equal(t, w.serverProgram(), w.installedLlama())
	s.clears("esc stops")
	s.press("C-d")
	Contains(t, w.pith("doctor", "--model", "gguf/tiny").stdout, "ok    llama.cpp: ~/.pith/llama-builds/", "uses the CPU with AVX")
}

func TestAUserWhoDeclinedAFasterLlamaCppIsNotAskedAgain(t *testing.T) {
	w, github := slowLlamaWorld(t)
	w.pith("--model", "tiny.gguf", "-p", "hi") // nobody can be asked, which is no refusal
	Contains(t, w.fails("found 1 fault", "doctor", "--model", "gguf/tiny").stdout, "FAULT llama.cpp:", "SSE3", "AVX2", "pith llama install")

	const line = "pith --model tiny.gguf -p hi"
	s := w.shell(250, 40)
	s.runAfresh(line + " --offline")
	s.shows(TinyText, "code=0")
	s.runAfresh(line)
	s.shows("Install a faster llama.cpp?")
	s.enter("n")
	s.shows("will not ask again", TinyText, "code=0")
	s.runAfresh(line)
	s.shows(TinyText, "code=0")
	Equal(t, len(github.Requests()), 0)
	Contains(t, w.pith("doctor", "--model", "gguf/tiny").stdout, "ok    llama.cpp:", "AVX2", "pith llama install")
}

func TestAFailedDownloadOfLlamaCppLeavesTheSlowOneAndIsOfferedAgain(t *testing.T) {
	w, github := slowLlamaWorld(t)
	github.Upset(cpuArchive, http.NotFound)
	s := w.shell(250, 40)
	for _, stays := range []bool{true, false} {
		s.runAfresh("pith --model tiny.gguf -p hi")
		s.shows("Install a faster llama.cpp?")
		s.enter("y")
		s.shows(TinyText, "code=0")
		Equal(t, strings.Contains(s.all(), "stays in use"), stays)
	}
}

func TestAFastLlamaCppIsLeftAlone(t *testing.T) {
	w, github := slowLlamaWorld(t)
	s := w.shell(250, 40)
	s.runAfresh("PATH=" + filepath.Join(NewestLlama(t), "bin") + " " + binary + " --model tiny.gguf -p hi")
	s.shows(TinyText, "code=0")
	Equal(t, len(github.Requests()), 0)
}

func TestADownloadWithNobodyToAskNamesTheSlowLlamaCpp(t *testing.T) {
	w, github := slowLlamaWorld(t)
	w.withHub(map[string][]byte{"m.gguf": TinyModel()})
	Contains(t, w.pith("--model", "hf:o/r", "-p", "hi").stderr, "AVX2", "pith llama install")
	Equal(t, len(github.Requests()), 0)
}

func TestLlamaCommandInstallsUpdatesAndRemoves(t *testing.T) {
	w, github := slowLlamaWorld(t)
	w.fails("offline", "--offline", "llama", "install")
	w.fails("cuda", "llama", "install", "--backend", "glide")
	Equal(t, len(github.Requests()), 0)
	w.fails("has no release b7", "llama", "install", "b7")
	w.fails("no such build", "llama", "install", "--backend", "vulkan")

	Contains(t, w.pith("llama", "install").stdout, "llama.cpp b100 is installed,", "the CPU with AVX")
	Contains(t, w.pith("llama", "install").stdout, "installed already")
	Equal(t, github.Archives(), cpuArchive)
	p := w.start("--mode", "rpc", "--model", "tiny.gguf")
	p.answers()
	Equal(t, w.serverProgram(), w.installedLlama())

	github.Publish("b200", map[string][]byte{"llama-b200-bin-ubuntu-x64.tar.gz": newestLlamaArchive(t)})
	Contains(t, w.pith("llama", "update").stdout, "b200 is installed,")
	Equal(t, w.has("~/.pith/llama-builds/llama-b100-bin-ubuntu-x64"), false)
	p.answers()
	NoError(t, p.stdin.Close())
	Equal(t, p.wait(), 0)

	Contains(t, w.pith("llama", "install", "b100").stdout, "b100 is installed,")
	Contains(t, w.pith("llama", "remove").stdout, "is removed")
	Contains(t, w.pith("doctor", "--model", "gguf/tiny").stdout, "the CPU with SSE3")
}
