//go:build linux

package e2e

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const makeIgnoredFiles = "echo KEY=1 >.env; mkdir out; echo 1,2 >out/results.csv"

// withIgnoringRepository commits the file "a", and rules that ignore what [makeIgnoredFiles] makes.
func (w *world) withIgnoringRepository() *world {
	w.with("a", "old").with(".gitignore", ".env\nout/\n").with("~/.gitconfig", "[user]\nname=A\nemail=a@example.invalid\n")
	w.git("init", "-q", "-b", "main")
	w.git("add", ".")
	w.git("commit", "-qm", "first")
	return w
}

// keptWorktree returns the folder that a notice names.
func keptWorktree(t *testing.T, notices string) string {
	t.Helper()
	match := regexp.MustCompile(`The worktree (\S+) .*stays: `).FindStringSubmatch(notices)
	if match == nil {
		t.Fatalf("no worktree is said to stay:\n%s", notices)
	}
	return match[1]
}

func TestTheWorktreeOfAnEnvironmentStaysForIgnoredFiles(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t).withIgnoringRepository().withEnvironment("a", "agent: sh -c")
	said := w.pith("env", "up", "a", "--worktree", "fix", "--", makeIgnoredFiles).stderr
	Contains(t, said, "it has ignored files", ".env, out/")
	Equal(t, ReadFile(t, keptWorktree(t, said)+"/out/results.csv"), "1,2\n")
}

func TestTheWorktreeOfASubagentOutlastsPith(t *testing.T) {
	t.Parallel()
	for _, sandbox := range []string{"off", "local"} {
		t.Run(sandbox, func(t *testing.T) {
			w := sandboxWorld(t, handOver(`"worktree":true,`, "general-purpose: Build"), bashCall(makeIgnoredFiles+"; echo new >a"), Say("Built."), Say("ok"))
			w.withIgnoringRepository()
			top := keptWorktree(t, w.pith("-p", "go", "-t", "+subagent", "--sandbox", sandbox).stderr)
			Contains(t, w.model.Last().Latest(), "Its worktree stays in "+top, ".env, out/", "committed on the branch")
			Equal(t, ReadFile(t, top+"/.env")+ReadFile(t, top+"/out/results.csv"), "KEY=1\n1,2\n")
			Equal(t, strings.HasPrefix(top, w.home), true)
			Equal(t, w.git("-C", top, "show", "HEAD:a"), "new\n")
			Lacks(t, w.git("worktree", "list"), "prunable")
		})
	}
}

func TestASubagentsWorktreeIsInTheRepositoryIfTheHomeCannotHoldIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, handOver(`"worktree":true,`, "general-purpose: Build"), bashCall(makeIgnoredFiles), Say("Built."), Say("ok"))
	w.withIgnoringRepository().with("~/.local/state", "a file")
	top := keptWorktree(t, w.pith("-p", "go", "-t", "+subagent").stderr)
	Contains(t, top, w.path(".git/pith-worktrees"))
	Equal(t, ReadFile(t, top+"/.env"), "KEY=1\n")
}

func TestTheWorktreeOfAnInterruptedSubagentStays(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t).withIgnoringRepository()
	w.model.Then(handOver(`"worktree":true,`, "general-purpose: Build"), bashCall(makeIgnoredFiles+"; touch "+w.path("started")+"; sleep 999"))
	p := w.startPrint("-p", "go", "-t", "+subagent", "--sandbox", "local")
	w.awaitFile("started")
	NoError(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.says("it has ignored files")
	p.wait()
	top := strings.Fields(strings.Split(w.git("worktree", "list"), "\n")[1])[0]
	Equal(t, ReadFile(t, top+"/.env"), "KEY=1\n")
}

func TestASubagentThatLeavesItsBranchLosesNoCommit(t *testing.T) {
	t.Parallel()
	const commit = "echo first >a; git commit -qam mine; "
	run := func(t *testing.T, script string) (w *world, report, branch string) {
		w = newWorld(t, handOver(`"worktree":true,`, "general-purpose: Work"), bashCall(script)).withIgnoringRepository()
		w.git("branch", "release")
		report = w.outcomeOf("go", Say("Done."), "-t", "+subagent")
		Equal(t, w.git("rev-parse", "release"), w.git("rev-parse", "main"))
		return w, report, strings.TrimSpace(w.git("branch", "--list", "--format=%(refname:short)", "pith/*"))
	}
	t.Run("for an older branch", func(t *testing.T) {
		w, report, branch := run(t, commit+"git checkout -q release; echo second >a")
		Equal(t, w.git("show", branch+":a"), "first\n")
		Contains(t, report, "it has left that branch", "release", "Its worktree stays", "not committed (a)")
	})
	t.Run("for a branch of the user's at the same commit", func(t *testing.T) {
		w, report, branch := run(t, "git checkout -q release; echo second >a")
		Equal(t, w.git("show", branch+":a"), "second\n")
		Lacks(t, report, "stays")
	})
	t.Run("for a detached head", func(t *testing.T) {
		w, report, branch := run(t, "git checkout -q --detach; "+commit)
		Equal(t, w.git("show", branch+":a"), "first\n")
		Lacks(t, report, "stays")
	})
	t.Run("and takes its commit back", func(t *testing.T) {
		w, _, branch := run(t, commit+"git reset -q --hard main")
		Contains(t, w.git("reflog", branch), "mine")
	})
	t.Run("for a merge with conflicts", func(t *testing.T) {
		w, report, branch := run(t, commit+"git checkout -qb other main; echo second >a; git commit -qam theirs; git checkout -q -; git merge other")
		Equal(t, w.git("show", branch+":a"), "first\n")
		Contains(t, report, "Its worktree stays", "in the middle of a merge")
	})
}
