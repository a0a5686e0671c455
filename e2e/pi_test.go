//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// needPi returns the real Pi's program and the folder of its package.
func needPi(t testing.TB) (program, folder string) {
	NeedIsolation(t)
	program, err := exec.LookPath("pi")
	Need(t, "Pi 1.11 on PATH (npm install @earendil-works/pi-coding-agent)", err)
	script, err := filepath.EvalSymlinks(program)
	NoError(t, err)
	folder, _, _ = strings.Cut(script, "/dist/")
	return program, folder
}

// needPackage returns the folder of one of the packages in .ci/pi-packages.
func needPackage(t testing.TB, name string) string {
	needPi(t)
	folder := filepath.Join(os.Getenv("PITH_TEST_PI_PACKAGES"), name)
	_, err := os.Stat(filepath.Join(folder, "package.json"))
	Need(t, name+" in $PITH_TEST_PI_PACKAGES (. .ci/provide)", err)
	return folder
}

func TestPiAndPithTakeTurnsOnOneSession(t *testing.T) {
	pi, _ := needPi(t)
	w := newWorld(t,
		Stream(Thought("Both at once."), Call(0, "bash", `{"timeout":5,"command":"sleep 0.2; echo slow"}`), Call(1, "bash", `{"command":"echo quick"}`)),
		Say("Done."), Fail(400, "bad"), Say("Pith."), Say("Pi."), Say("Pith again."))
	w.write("~/.pi/agent/models.json", w.modelsJSON())
	w.write("AGENTS.md", "Use tabs.")
	w.write("go.mod", "")
	w.pith("-n", "shared", "one")
	w.fails("bad", "-c", "two")
	w.pith("-c", "three")
	ours := w.model.Last()

	Equal(t, w.succeed(w.command(pi, "--offline", "--session", w.session(), "-p", "four")).stdout, "Pi.\n")
	theirs := w.model.Last()
	Equal(t, merged(theirs.Messages), ours.Chat()+"assistant: Pith.\nuser: four\n")
	Lacks(t, theirs.System(), "pith://", "running in pith", "Test command")
	Equal(t, strings.Count(theirs.System(), "Use tabs."), 1)
	Equal(t, strings.Count(theirs.ToolNames(), ","), 3)

	Equal(t, w.pith("-c", "five").stderr, "")
	Equal(t, w.model.Last().Prompt(), ours.Prompt()+"assistant: Pith.\nuser: four\nassistant: Pi.\nuser: five\n")

	w.model.Then(Say("The gist."), Say("Pi again."))
	w.pith("-c", "-p", "/compact 0")
	w.succeed(w.command(pi, "--offline", "--session", w.session(), "-p", "six"))
	Contains(t, w.model.Last().Chat(), "The gist."+withRequest("five"))
}

func TestPisRPCClientDrivesPith(t *testing.T) {
	_, folder := needPi(t)
	w := newWorld(t, Use("bash", `{"command":"seq 3 | wc -l"}`), Say("Three."), Hang(Text("Once")))
	script, err := filepath.Abs("testdata/rpc-client.mjs")
	NoError(t, err)
	Equal(t, w.succeed(w.command("node", script, folder, binary)).stdout, "driven\n")
}
