package sandbox_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

func (s *site) reviewer() sandbox.Reviewer { return s.Owned.(sandbox.Reviewer) }

// waiting returns the paths in the project that wait for a decision.
func (s *site) waiting() string {
	var paths []string
	for _, change := range s.reviewer().Changes() {
		paths = append(paths, strings.TrimPrefix(change.Path, s.project+"/"))
	}
	return strings.Join(paths, " ")
}

// keepRunning starts a command that lasts as long as the test, and waits until it runs.
func (s *site) keepRunning(background <-chan struct{}) {
	ctx, stop := context.WithCancel(s.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = s.Run(ctx, sandbox.Command{Script: "echo $$ >pid; exec sleep 300", Background: background})
	}()
	s.t.Cleanup(func() {
		stop()
		<-ended
	})
	sandboxtest.Eventually(s.t, "the command runs", func() bool { return s.has("pid") })
}

func TestWhatAppearsWhileNoCallRunsStays(t *testing.T) {
	for name, startServer := range map[string]func(t *testing.T, s *site){
		"process left by a command": func(_ *testing.T, s *site) { s.works("sleep 300 & echo $! >pid") },
		"command moved to the background": func(_ *testing.T, s *site) {
			moved := make(chan struct{})
			s.keepRunning(moved)
			close(moved)
		},
		"command that outlasts any call": func(t *testing.T, s *site) {
			usual := *sandbox.LongestCall
			*sandbox.LongestCall = 0
			t.Cleanup(func() {
				NoError(t, s.Close())
				*sandbox.LongestCall = usual
			})
			s.keepRunning(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				s.outside("git init -q")
				startServer(t, open())
				s.outside("git remote add origin https://example.com/a.git; git config core.pager less; mkdir .idea; echo one >.idea/workspace.xml")
				sandboxtest.Eventually(t, "the user is told", func() bool { return strings.Contains(s.told(), ".idea was written") })
				Equal(t, s.waiting(), ".git/config .idea")
				Contains(t, s.told(), "It now sets core.pager.")

				// Later calls move none of it, and the server runs on.
				s.outside("echo two >.idea/workspace.xml; git remote add other https://example.com/b.git")
				Contains(t, s.works("kill -0 $(cat pid)"), "[pith] "+s.project+"/.idea was written")
				NoError(t, s.write("file"))
				NoError(t, s.Close())
				Equal(t, s.outside("git remote; git config core.pager; cat .idea/workspace.xml"), "origin\nother\nless\ntwo\n")
				Equal(t, strings.Count(s.told(), ".idea was written"), 1)
				Equal(t, s.has("../quarantine"), false)
			})
		})
	}
}

func TestUserDecidesAboutWhatABackgroundProcessWrote(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside("git init -q")
		open().works("mkfifo go; (setsid sh -c 'read x <go; echo one >.envrc; exec sleep 300' &)")
		s.outside("echo >go; until [ -s .envrc ]; do sleep 0.01; done; git config core.pager less")
		Equal(t, s.waiting(), ".envrc .git/config")

		s.reviewer().Keep(s.project + "/.envrc")
		s.reviewer().Quarantine(s.project + "/.envrc") // It is settled.
		Equal(t, s.waiting(), ".git/config")
		s.works("echo two >.envrc")
		Equal(t, s.waiting(), ".envrc .git/config")

		s.reviewer().Quarantine(s.project + "/.envrc")
		s.reviewer().Quarantine(s.project + "/.git/config")
		Equal(t, s.waiting(), "")
		Equal(t, s.has(".envrc"), false)
		Equal(t, s.outside("cat ~/quarantine/*/.envrc.quarantined; git config core.pager || git config core.bare"), "two\nfalse\n")
	})
}

func TestCallBesideAServerIsStillQuarantined(t *testing.T) {
	s := newSite(t).open()
	moved := make(chan struct{})
	close(moved)
	s.keepRunning(moved)
	s.outside("touch .envrc")
	Contains(t, s.works("mkdir .vscode"), ".vscode is protected")
	Equal(t, s.has(".vscode"), false)
	Equal(t, s.waiting(), ".envrc")
}

func TestGitConfigurationThatTheUserChangesDuringACallStays(t *testing.T) {
	s := newSite(t)
	s.outside("git init -q")
	s.open().keepRunning(nil)
	s.outside("git config core.pager less")
	Equal(t, s.waiting(), ".git/config")
	Equal(t, s.outside("git config core.pager"), "less\n")
}

// withBranch makes a repository whose branch "tools" has protected files that main lacks.
const withBranch = `git init -q; echo one >a; git add -A; git commit -qm first
	git checkout -qb tools; mkdir -p .vscode sub; echo launch >.vscode/launch.json; echo env >sub/.envrc; ln -s sub/.envrc .ripgreprc
	git add -A; git commit -qm tools; git checkout -q main
`

func TestFilesOfTheUsersCommitsStay(t *testing.T) {
	for name, c := range map[string]struct{ setup, later, script string }{
		"checkout":             {script: "git checkout -q tools"},
		"merge":                {setup: "git commit -q --allow-empty -m apart", script: "git merge -q --no-edit tools"},
		"cherry-pick":          {setup: "git commit -q --allow-empty -m apart", script: "git cherry-pick tools >/dev/null"},
		"older commit":         {setup: "git merge -q tools; git revert --no-edit HEAD", script: "git checkout -qb old HEAD~"},
		"deleted branch":       {setup: "git rev-parse tools >.git/id; git branch -D tools", script: "git checkout -qb back $(cat .git/id)"},
		"other line endings":   {setup: "git config core.autocrlf true; git config core.safecrlf false", script: "git checkout -q tools"},
		"branch made later":    {later: "git checkout -qb new tools; echo new >.vscode/new; git add -A; git commit -qm new; git checkout -q main", script: "git checkout -q new"},
		"commit in one go":     {script: "git checkout -q tools; echo three >a; git commit -qam third"},
		"folder that is there": {setup: "mkdir .vscode; touch .vscode/mine", script: "git checkout -q tools >/dev/null 2>&1 || :"},
	} {
		t.Run(name, func(t *testing.T) {
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				s.outside(withBranch + c.setup)
				open().works(":")
				s.outside(c.later)
				Lacks(t, s.works(c.script), "was moved")
				s.works("echo two >a; git commit -qam second")
				Equal(t, s.outside("git show HEAD:.vscode/launch.json HEAD:sub/.envrc; git status --short -uno"), "launch\nenv\n")
				Equal(t, s.waiting(), "")
				Lacks(t, s.told(), "was moved")
			})
		})
	}
}

func TestOtherCheckoutsOfTheUsersCommitsStay(t *testing.T) {
	for name, c := range map[string]struct{ setup, script string }{
		"worktree": {withBranch, "git worktree add -q copy tools"},
		"clone":    {withBranch, "git clone -q -b tools . copy"},
		"SHA-256":  {"export GIT_DEFAULT_HASH=sha256; " + withBranch, "git worktree add -q copy tools"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.outside(c.setup)
			Equal(t, s.open().works(c.script), "")
			Equal(t, s.outside("git -C copy status --short; cat copy/.vscode/launch.json"), "launch\n")
		})
	}
}

func TestOnlyWhatDiffersFromTheUsersCommitsIsQuarantined(t *testing.T) {
	s := newSite(t)
	s.outside(withBranch)
	output := s.open().works("git checkout -q tools; echo other >.vscode/tasks.json; echo other >sub/.envrc")
	Contains(t, output, ".vscode/tasks.json is protected", "sub/.envrc is protected", "was put back")
	Equal(t, s.outside("git status --short; cat .vscode/* sub/.envrc"), "launch\nenv\n")
	s.fails("echo other >.vscode/launch.json")
}

func TestCommitsOfCommandsAreNotTheUsers(t *testing.T) {
	const commit = "git checkout -qb mine; echo run >.envrc; git add .envrc; git commit -qm mine; git checkout -q main\n"
	const checkout = "git checkout -q mine"
	for name, steps := range map[string]func(s *site) string{
		"in one call":     func(s *site) string { return s.works(commit + checkout) },
		"in a later call": func(s *site) string { s.works(commit); return s.works(checkout) },
		"in a later session": func(s *site) string {
			s.works(commit)
			NoError(s.t, s.Close())
			return s.open().works(checkout)
		},
		"beneath a commit of the user's": func(s *site) string {
			s.works(commit)
			s.outside("git checkout -q mine; git commit -q --allow-empty -m users; git checkout -q main")
			return s.works(checkout)
		},
		"in a repository of its own": func(s *site) string {
			s.works("git init -q new; cd new; git commit -q --allow-empty -m first; " + commit)
			return s.works("cd new; " + checkout)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.outside(withBranch)
			Contains(t, steps(s.open()), ".envrc is protected", "was moved")
			Equal(t, s.has(".envrc") || s.has("new/.envrc"), false)
		})
	}
}

func TestFileOfACommitMadeWhileAServerRanIsAskedAbout(t *testing.T) {
	s := newSite(t)
	s.outside("git init -q; git commit -q --allow-empty -m first")
	s.open().works("sleep 300 &")
	s.outside("git clone -q . ~/clone; cd ~/clone; echo run >.envrc; git add -A; git commit -qm theirs; git push -q origin HEAD:theirs")
	Lacks(t, s.works("git checkout -q theirs"), "was moved")
	Equal(t, s.waiting(), ".envrc")
	Equal(t, ReadFile(t, filepath.Join(s.project, ".envrc")), "run\n")
}
