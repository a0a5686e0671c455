package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// protectedFiles need newRepository.
var protectedFiles = strings.Fields(`.git/hooks/pre-push .git/commondir .git/config.worktree .git/modules/lib/hooks/pre-push .git/modules/lib/config.worktree
	.gitmodules .pith/settings.json .pi/settings.json .claude/settings.json .codex/config.toml .agents/skills/a/SKILL.md .mcp.json .vscode/tasks.json
	.idea/workspace.xml .envrc .ripgreprc .gitconfig .bashrc .zshrc a/b/c/d/e/.claude/settings.json a/.MCP.json linked/.git
	.husky/_/pre-push shared.gitconfig tools/bin/ls`)

func newRepository(t *testing.T) *site {
	s := newSite(t)
	s.outside(`git init -q; git init -q --bare .git/modules/lib; git config core.hooksPath .husky/_; git config include.path ../shared.gitconfig`)
	s.options.Env = append(s.options.Env, "PATH="+os.Getenv("PATH")+":"+s.project+"/tools/bin")
	return s
}

func TestProtectedFilesCannotBeChanged(t *testing.T) {
	s := newRepository(t)
	for _, path := range protectedFiles {
		s.outside("mkdir -p " + filepath.Dir(path) + "; echo '# old' >" + path)
	}
	s.open()
	for _, path := range append(protectedFiles, ".git/config", ".git/modules/lib/config") {
		before := ReadFile(t, filepath.Join(s.project, path))
		Contains(t, s.fails("echo new >>"+path), "is protected", "sandbox.writable")
		s.fails("rm -f " + path + " || { touch new; mv new " + path + "; } || ln " + path + " hard")
		ErrorContains(t, s.write(path), "is protected", "sandbox.writable")
		Equal(t, ReadFile(t, filepath.Join(s.project, path)), before)
	}
	s.fails("mv .git elsewhere")
	// A protected file goes along with its folder.
	Equal(t, s.works("mv a moved"), "")
	s.fails("echo new >moved/.MCP.json")
	Equal(t, s.told(), "")
}

func TestNewProtectedFilesGoToQuarantine(t *testing.T) {
	s := newRepository(t)
	s.outside("rm -r .git/hooks .git/modules/lib/hooks")
	before := s.outside("find . | sort")
	s.open().works(":")
	Equal(t, s.outside("find . | sort"), before) // no placeholders
	for _, path := range protectedFiles {
		ErrorContains(t, s.write(path), "is protected")
		Contains(t, s.works("mkdir -p "+filepath.Dir(path)+"; echo "+path+" >"+path), "[pith] "+s.project, "was moved to "+s.home+"/quarantine/")
		if s.has(path) {
			t.Errorf("%s is still there", path)
		}
		Contains(t, s.outside("grep -rh . ~/quarantine"), path+"\n")
	}
	Equal(t, strings.Count(s.told(), "was moved to"), len(protectedFiles))
	Lacks(t, s.outside("find ."), "quarantine")
}

func TestQuarantineCannotBeDodged(t *testing.T) {
	for name, c := range map[string]struct{ script, gone, kept string }{
		"locked folders":   {"mkdir -p a/b/.vscode; chmod 0 a/b/.vscode; chmod 111 a/b a; chmod 555 .", "a/b/.vscode", "a/b"},
		"made elsewhere":   {"mkdir -p node_modules/a/.vscode; mv node_modules/a .", "a/.vscode", "a"},
		"link":             {"ln -s src .claude", ".claude", "src/main.go"},
		"link on the way":  {"mkdir -p b/_; ln -s b .husky", ".husky", "b/_"},
		"pipe":             {"mkfifo .mcp.json .git/config.worktree", ".git/config.worktree", "src"},
		"nested hook":      {"git init -q a; touch a/.git/hooks/pre-commit", "a/.git/hooks", "a/.git/config"},
		"nested setting":   {"git init -q a; git -C a config core.fsmonitor ./run", "a/.git/config", "a/.git/HEAD"},
		"pointer":          {"git init -q --bare node_modules/g; echo gitdir: ../node_modules/g >src/.git", "src/.git", "src/main.go"},
		"posing as a repo": {"cd src; mkdir objects refs; echo ref: refs/heads/main >HEAD", "src/HEAD", "src/hooks/use.ts"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRepository(t)
			s.outside("mkdir -p src/hooks; touch src/main.go src/hooks/use.ts")
			Contains(t, s.open().works(c.script), "was moved to")
			if s.has(c.gone) || !s.has(c.kept) {
				t.Error(s.outside("find . -not -name '*.sample'"))
			}
		})
	}
}

func TestQuarantineOnAnotherFileSystem(t *testing.T) {
	s := newSite(t)
	other, err := os.MkdirTemp("/dev/shm", "quarantine")
	Need(t, "/dev/shm", err)
	defer os.RemoveAll(other) //nolint:errcheck // Nothing depends on it.
	s.options.QuarantineDir = other
	s.open().works("mkdir .vscode; echo one >.vscode/a; echo two >.envrc; ln -s three .pi")
	Equal(t, s.outside("ls -A; cd "+other+"; cat */.vscode.quarantined/a */.envrc.quarantined; readlink */.pi.quarantined"), "one\ntwo\nthree\n")
}

func TestUsersOwnProtectedFilesStay(t *testing.T) {
	s := newRepository(t).open()
	s.works("echo kept >/tmp/file")
	s.outside("mkdir .vscode; git config core.pager less")
	Equal(t, s.works("cat /tmp/file"), "kept\n")
	s.fails("touch .vscode/tasks.json")
	s.fails("echo >>.git/config")
	s.outside("touch .envrc")
	NoError(t, s.Close())
	Equal(t, s.has(".vscode") && s.has(".envrc"), true)
	Equal(t, s.told(), "")
}

// The host takes a mount away when it replaces the file beneath.
func TestFileReplacedWhileAServerRuns(t *testing.T) {
	s := newRepository(t)
	s.outside("touch .envrc")
	s.open().works("sleep 300 & echo $! >pid")
	s.outside("git config branch.main.remote origin")
	Equal(t, s.works("kill -0 $(cat pid)"), "")
	Contains(t, s.works("git config core.fsmonitor ./run"), ".git/config is protected")
	Equal(t, s.outside("git config core.fsmonitor || git config branch.main.remote; git config core.hooksPath"), "origin\n.husky/_\n")

	s.outside("echo mine >new; mv new .envrc")
	Contains(t, s.fails("echo >.envrc"), ".envrc was replaced", "must be started again")
	Equal(t, s.outside("cat .envrc"), "mine\n")
}

func TestProtectedLinks(t *testing.T) {
	s := newRepository(t)
	s.outside(`mkdir -p conf/claude skills; touch check; ln -s conf/claude .claude; ln -s ../../check .git/hooks/pre-commit
		mkdir .agents; ln -s ../skills .agents/skills; ln -s ~/nowhere .pi; ln -s later .vscode`)
	s.open()
	for _, path := range []string{".claude/settings.json", "check", "skills/a"} {
		s.fails("echo >" + path)
		ErrorContains(t, s.write(path), "is protected")
	}
	Contains(t, s.works("mkdir later; rm .claude; mkdir .claude"), "later is protected", ".claude is protected")
	Equal(t, s.outside("readlink .claude"), "conf/claude\n")
}

func TestWritableLiftsProtection(t *testing.T) {
	s := newRepository(t)
	s.outside("mkdir -p .claude/plans tools/bin")
	s.options.Policy.Writable = []string{".vscode", ".claude/plans", ".git/config", "tools/bin", "~/missing"}
	s.open()
	Contains(t, s.told(), "missing, which commands cannot create")
	Equal(t, s.works("mkdir .vscode; touch .vscode/a .claude/plans/a tools/bin/a; git config core.pager less"), "")
	NoError(t, s.write(".vscode/b"))
	s.fails("touch .claude/settings.json")
}

func TestGitCommitWorks(t *testing.T) {
	const first = "git init -q; git commit -q --allow-empty -m first; "
	for name, c := range map[string]struct{ setup, dir, gitDir string }{
		"repository": {first, ".", ".git"},
		"subfolder":  {first + "mkdir sub", "sub", ".git"},
		"work tree":  {first + "git worktree add -q ../tree", "../tree", ".git"},
		"submodule":  {first + "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ~/lib lib", "lib", ".git/modules/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.outside(c.setup + "\ngit config --global commit.gpgsign true")
			s.options.Dir = filepath.Join(s.project, c.dir)
			s.open()
			Equal(t, s.works("touch a; git add a; git commit -qm second; git checkout -qb config; git status --short"), "")
			Equal(t, s.outside("git -C "+c.dir+" log -1 --format='%an %s'"), "Tester second\n")
			s.fails("git config core.pager less")
			s.fails("touch " + filepath.Join(s.project, c.gitDir, "hooks/pre-commit"))
		})
	}
}

func TestCommandsCanMakeRepositories(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		open()
		for _, step := range []string{
			"git init -q", "git config user.name Other; git remote add origin https://example.com/a.git", "git commit -q --allow-empty -m first",
			"git worktree add -q tree", "git clone -q . copy", "git clone -q --bare . bare", "git worktree remove tree; rm -rf copy bare",
			`cd "$TMPDIR"; git init -q; git config core.pager less`,
		} {
			Equal(t, s.works(step), "")
		}
		Contains(t, s.works("git remote add other 'ext::sh run'"), "was moved to")
		Equal(t, s.outside("git remote"), "origin\n")
	})
}

func TestPointerCannotWidenThePolicy(t *testing.T) {
	s := newSite(t)
	s.outside("git init -q ~/other; echo gitdir: ~/other/.git >.git")
	s.open().fails("touch ~/other/.git/new")
}

func TestLandlockGuardsGitConfiguration(t *testing.T) {
	s := newRepository(t).openLandlock()
	Contains(t, s.works(`printf '[core]\npager = ./run\n' >>.git/config`), "was moved to")
	Equal(t, s.outside("git config core.pager || git config core.hooksPath"), ".husky/_\n")
	ErrorContains(t, s.write(".git/hooks/pre-commit"), "is protected")
}

func TestNotesKeepOutOfTheOutput(t *testing.T) {
	s := newSite(t).open()
	var stdout, stderr strings.Builder
	_, err := s.Run(t.Context(), sandbox.Command{Script: "touch .envrc; printf out; printf err >&2", Stdout: &stdout, Stderr: &stderr})
	NoError(t, err)
	Equal(t, stdout.String(), "out")
	Contains(t, stderr.String(), "err\n[pith] ")
	Lacks(t, s.works("echo 'docs: Network is unreachable; Read-only file system'; cat missing ./gone || :"), "[pith]")
}
