package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Most tests take the llama-server on PATH, and CI runs them with each build.
// This file is for those that are about one build, or expect more of the newest.

// NewestLlama returns the folder of the newest build of llama.cpp, which the
// test [Need]s. It holds bin/llama-server, and the build's chat templates in templates.
func NewestLlama(t testing.TB) string {
	t.Helper()
	return llamaBuild(t, "the newest llama.cpp", "PITH_TEST_LLAMA_CPP")
}

// OldLlama returns the folder of conda-forge's build b9222, which the test [Need]s. It holds bin/llama-server.
func OldLlama(t testing.TB) string {
	t.Helper()
	return llamaBuild(t, "conda-forge's llama.cpp b9222", "PITH_TEST_OLD_LLAMA_CPP")
}

func llamaBuild(t testing.TB, what, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	_, err := os.Stat(llamaServerIn(dir))
	Need(t, what+" in $"+variable, err)
	return dir
}

func llamaServerIn(build string) string { return filepath.Join(build, "bin", "llama-server") }

// StartNewestLlama is [StartLlama] with the server of [NewestLlama].
func StartNewestLlama(t testing.TB, args ...string) *Llama {
	t.Helper()
	return startLlama(t, llamaServerIn(NewestLlama(t)), args)
}

// StartOldLlama is [StartLlama] with the server of [OldLlama].
func StartOldLlama(t testing.TB, args ...string) *Llama {
	t.Helper()
	return startLlama(t, llamaServerIn(OldLlama(t)), args)
}

// UseLlama puts the server of [OldLlama] or [NewestLlama] first on PATH until the test ends. The test cannot be parallel.
func UseLlama(t testing.TB, build string) {
	t.Setenv("PATH", filepath.Join(build, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// LlamaIsNewest reports whether the llama-server on PATH, which the test [Need]s, is that of [NewestLlama].
func LlamaIsNewest(t testing.TB) bool {
	t.Helper()
	program, err := exec.LookPath("llama-server")
	Need(t, "llama-server", err)
	onPath, err := os.Stat(program)
	NoError(t, err)
	newest, err := os.Stat(llamaServerIn(os.Getenv("PITH_TEST_LLAMA_CPP")))
	return err == nil && os.SameFile(onPath, newest)
}
