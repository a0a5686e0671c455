//go:build unix

package sandboxtest_test

import (
	"os"
	"testing"

	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

func TestHostConforms(t *testing.T) {
	sandboxtest.Run(t, func(t *testing.T) sandbox.Sandbox {
		return sandbox.NewHost(sandbox.HostOptions{
			Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()},
		})
	})
}

func BenchmarkHost(b *testing.B) {
	sandboxtest.Benchmark(b, sandbox.NewHost(sandbox.HostOptions{Dir: b.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}}))
}

func TestHostStartsCommandsAboveARemovedFolder(t *testing.T) {
	sandboxtest.RemovedDir(t, sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}}))
}
