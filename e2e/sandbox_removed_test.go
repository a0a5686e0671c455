//go:build linux

package e2e

import (
	"os"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// The test's project is under /tmp, where the sandbox has a writable folder of its own that is discarded at exit.
func TestTheSandboxTakesNoWritesForAProjectThatIsGone(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t)
	p := w.start("--sandbox", "local", "--mode", "rpc")
	write := "echo text >" + w.path("a") + " && echo written"
	Equal(t, p.shellOutput("echo started"), "started\n")

	NoError(t, os.RemoveAll(w.dir))
	Contains(t, p.shellOutput(write+" || echo failed"), "failed")
	Contains(t, p.shellOutput("cd /usr && pwd"), "/usr\n")

	NoError(t, os.Mkdir(w.dir, 0o700))
	Equal(t, p.shellOutput(write), "written\n")
	Equal(t, w.has("a"), true)
}
