package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelper()
	sandboxtest.ServeAsServer()
	m.Run()
}

func TestBubblewrapWithoutHelperConforms(t *testing.T) {
	sandboxtest.Run(t, func(t *testing.T) sandbox.Sandbox { return newSite(t).openShell().Owned })
}

func TestProgramThatDoesNotCallRunHelper(t *testing.T) {
	program := filepath.Join(t.TempDir(), "nohelper")
	if output, err := exec.Command("go", "build", "-o", program, "./testdata/nohelper").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	run := func(s *site, path string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir = s.project
		cmd.Env = []string{"HOME=" + s.home, "PATH=" + path, "API_KEY=hush"}
		output, err := cmd.CombinedOutput()
		NoError(s.t, err)
		return string(output)
	}
	const remedy = "call sandbox.RunHelper()"
	path := os.Getenv("PATH")

	t.Run("is not taken over", func(t *testing.T) {
		Contains(t, run(newSite(t), path, "--pith-sandbox-helper", "serve"), "main runs", "there is no sandbox")
	})
	t.Run("is confined by bubblewrap", func(t *testing.T) {
		needBubblewrap(t)
		s := newSite(t)
		s.outside("echo hush >~/notes")
		const script = `cat written; grep -E '^(Seccomp|NoNewPrivs):' /proc/self/status
			cat ~/notes 2>/dev/null; env | grep hush; touch ~/new 2>/dev/null || echo refused`
		Equal(t, run(s, path, "local", script), "main runs\nfrom the program\nNoNewPrivs:\t1\nSeccomp:\t2\nrefused\n")
	})
	t.Run("is told what allowed hosts need", func(t *testing.T) {
		needBubblewrap(t)
		Contains(t, run(newSite(t), path, "local", ":", "example.test"), "allows hosts", remedy)
	})
	t.Run("is told what allowed hosts need in a container", func(t *testing.T) {
		s := newSite(t)
		NoError(t, os.WriteFile(s.home+"/podman", []byte("#!/bin/sh\nexit 1"), 0o755))
		Contains(t, run(s, s.home, "podman:alpine", ":", "example.test"), "allows hosts", remedy)
	})
	t.Run("is told what Landlock needs", func(t *testing.T) {
		needLandlock(t)
		s := newSite(t)
		Contains(t, run(s, s.home, "local", ":"), "bubblewrap is not installed", remedy)
	})
}
