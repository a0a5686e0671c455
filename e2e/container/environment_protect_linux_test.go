package container

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
)

// awaitUser is for an agent's script. It goes on when the test has made the file "go".
const awaitUser = "touch started; until [ -e go ]; do sleep 0.1; done; "

func (d *desk) has(name string) bool {
	_, err := os.Lstat(d.path(name))
	return err == nil
}

// quarantined returns the text of a file that was moved from this path.
func (d *desk) quarantined(name string) string {
	d.t.Helper()
	paths, _ := filepath.Glob(d.path("~/.pith/quarantine/*/" + name))
	if len(paths) != 1 {
		d.t.Fatalf("want one %s in the quarantine, got %q", name, paths)
	}
	return ReadFile(d.t, paths[0])
}

// launch starts a script as the agent, and returns once that has reached [awaitUser].
func (d *desk) launch(script string, prepare func(*exec.Cmd)) *exec.Cmd {
	cmd := d.command(pith, "env", "up", "a", "--docker", "--", script)
	prepare(cmd)
	NoError(d.t, cmd.Start())
	d.t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context has killed it.
	sandboxtest.Eventually(d.t, "the agent starts", func() bool { return d.has("started") })
	return cmd
}

func TestAnEnvironmentCannotPlantFilesThatTheHostRuns(t *testing.T) {
	const script = `
		for f in .git/config .git/hooks/pre-commit .vscode/tasks.json lib/.git/config githooks/pre-push; do
			(echo changed >>$f) 2>/dev/null && echo WROTE $f
		done
		mv .git old 2>/dev/null && echo WROTE .git
		echo ../elsewhere >.git/commondir
		printf '[core]\nfsmonitor=planted\n' >.git/config.worktree
		mkdir -p new/.git/hooks deep/er; echo planted >new/.git/hooks/post-checkout
		echo planted >deep/er/.envrc
		echo 2 >a`
	for name, definition := range map[string]string{
		"at its own path": "agent: sh -c",
		"at another path": "agent: {command: [sh, -c], mounts: [{source: ., target: /work, writable: true}]}",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, definition)
			d.write(".vscode/tasks.json", "{}")
			d.run("sh", "-ec", "git init -q lib; mkdir githooks; git config core.hooksPath githooks")
			said := d.run(pith, "env", "up", "a", "--docker", "--", script)
			Lacks(t, said, "WROTE", "sandbox.writable")
			for _, name := range []string{".git/commondir", ".git/config.worktree", "new/.git/hooks", "deep/er/.envrc"} {
				Equal(t, d.has(name), false)
				Contains(t, said, d.path(name)+" is protected")
			}
			Equal(t, d.quarantined("deep/er/.envrc.quarantined"), "planted\n")
			Contains(t, d.run("git", "status", "--short"), "M a")
		})
	}
}

func TestAnEnvironmentInAWorktreeCannotPlantFilesInTheRepository(t *testing.T) {
	d := newDesk(t, "agent: sh -c")
	said := d.run(pith, "env", "up", "a", "--docker", "-w", "b", "--", `own=$(cut -c9- .git)
		for f in .git "$own/commondir" "$own/gitdir" "$own/../../config" "$own/../../hooks/pre-commit"; do
			(echo changed >>"$f") 2>/dev/null && echo WROTE $f
		done
		printf '[core]\nfsmonitor=planted\n' >"$own/config.worktree"; echo elsewhere >"$own/../../commondir"; touch "$own/writable" new`)
	Lacks(t, said, "WROTE")
	Equal(t, d.has(".git/commondir") || d.has(".git/worktrees/my-project-b/config.worktree"), false)
	Equal(t, d.has(".git/worktrees/my-project-b/writable"), true)
	Contains(t, said, "stays: it has work that is not committed (new)")
}

func TestTheMountsOfAnEnvironmentDecideWhatIsProtected(t *testing.T) {
	d := newDesk(t, "workdir: .\nagent: {command: [sh, -c], mounts: [{source: .vscode, writable: true}, {source: lib}, {source: ../data, target: /data, writable: true}]}")
	d.write(".vscode/tasks.json", "{}")
	d.write("../data/.envrc", "mine")
	d.run("git", "init", "-q", "lib")
	said := d.run(pith, "env", "up", "a", "--docker", "--", `echo allowed >.vscode/tasks.json; echo planted >/data/.mcp.json
		for f in lib/.git/HEAD /data/.envrc; do (echo changed >>$f) 2>/dev/null && echo WROTE $f; done; true`)
	Lacks(t, said, "WROTE")
	Equal(t, ReadFile(t, d.path(".vscode/tasks.json")), "allowed\n")
	Equal(t, d.quarantined(".mcp.json.quarantined"), "planted\n")
}

func TestAnEnvironmentEndsWhenAProtectedFileLosesItsMount(t *testing.T) {
	d := newDesk(t, "agent: sh -c")
	d.write(".envrc", "old")
	var said strings.Builder
	cmd := d.launch(awaitUser, func(cmd *exec.Cmd) { cmd.Stderr = &said })
	d.run("sh", "-c", "echo mine >saved; mv saved .envrc")
	ErrorContains(t, cmd.Wait(), "exit status 1")
	Contains(t, said.String(), ".envrc was replaced from outside the container")
	Equal(t, ReadFile(t, d.path(".envrc"))+d.remains(), "mine\n")
}

// openTerminal returns the user's end of a new terminal, and the program's.
func openTerminal(t *testing.T) (user, program *os.File) {
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	NoError(t, err)
	t.Cleanup(func() { _ = user.Close() })
	NoError(t, unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(user.Fd()), unix.TIOCGPTN)
	NoError(t, err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	NoError(t, err)
	return user, program
}

func TestAnEnvironmentAtATerminalAsksBeforeItMovesWhatMayBeTheUsers(t *testing.T) {
	d := newDesk(t, "agent: sh -c")
	user, program := openTerminal(t)
	// The agent goes on only when its file in .git has been moved.
	cmd := d.launch(awaitUser+"echo planted >.envrc; echo elsewhere >.git/commondir; while [ -e .git/commondir ]; do sleep 0.1; done", func(cmd *exec.Cmd) {
		cmd.Stdin = program
		cmd.Stdout = program
		cmd.Stderr = program
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	})
	NoError(t, program.Close())
	d.write(".idea/workspace.xml", "mine")
	d.run("git", "remote", "add", "origin", "../origin")
	d.write("go", "")

	screen := bufio.NewReader(user)
	answer := func(name, text string) {
		for shown := ""; !strings.Contains(shown, name+" to quarantine? [y/N]"); {
			more, err := screen.ReadString(']')
			shown += more
			if err != nil {
				t.Fatalf("pith did not ask about %s:\n%s", name, shown)
			}
		}
		_, err := io.WriteString(user, text+"\n")
		NoError(t, err)
	}
	answer(".envrc", "y")
	answer(".idea", "")
	NoError(t, cmd.Wait())
	Equal(t, d.quarantined(".envrc.quarantined")+d.quarantined("commondir.quarantined"), "planted\nelsewhere\n")
	Equal(t, ReadFile(t, d.path(".idea/workspace.xml"))+d.run("git", "remote"), "mineorigin\n")
}
