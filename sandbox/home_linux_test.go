package sandbox_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// privateFiles are in the home folder. Many stand beside something that a build needs.
var privateFiles = strings.Fields(`.my.cnf .m2/settings.xml .gradle/gradle.properties .npmrc .pypirc .cargo/credentials.toml .config/rclone/rclone.conf
	.config/some-new-tool/token .local/share/some-new-tool/token .local/share/uv/credentials/credentials.toml .cache/tool/session .python_history
	Documents/taxes.txt other/.env other/src/main.go tools/.env go/src/example.com/other/.env .nvm/.npmrc .nvm/versions/node/v24/etc/npmrc
	miniconda3/.condarc .bun/.npmrc .config/git/credentials .yarnrc.yml sdk/other/main.c .nvm/versions/node/v20/etc/npmrc
	miniconda3/envs/work/etc/conda/activate.d/env_vars.sh .virtualenvs/postactivate`)

func (s *site) setVariables(pairs ...string) {
	for _, pair := range pairs {
		s.options.Env = append(s.options.Env, strings.ReplaceAll(pair, "~", s.home))
	}
}

func TestHomeIsHidden(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside(`cd; for f in ` + strings.Join(privateFiles, " ") + `; do mkdir -p $(dirname $f); echo hush >$f; done
			mkdir -p .cargo/bin .m2/repository .local/bin other/bin go/bin .nvm/versions/node/v24/bin`)
		s.setVariables("PATH=~:~/.config:~/.local/bin:~/.cargo/bin:~/other/bin:~/tools:~/go/bin:~/.nvm/versions/node/v24/bin:/usr/bin:/bin")
		open()
		for _, name := range privateFiles {
			t.Run(name, func(t *testing.T) {
				output := s.fails("cat ~/" + name)
				Lacks(t, output, "hush")
				Contains(t, output, "[pith] the sandbox refuses "+s.home+"/"+name, "sandbox.readable")
				err := s.readError("~/" + name)
				ErrorContains(t, err, "sandbox.readable")
				Equal(t, errors.Is(err, fs.ErrPermission), true)
			})
		}
		Lacks(t, s.works("grep -Rs hus. ~ || :"), "hush")
		_, err := s.ReadDir(t.Context(), "~/Documents")
		ErrorContains(t, err, "the home folder is hidden")
		s.fails("touch ~/new")
	})
}

func TestFailureOnAHiddenPathNamesTheRemedy(t *testing.T) {
	for name, script := range map[string]string{
		"usual words":      "cat ../other/notes",
		"words of its own": `echo "error: failed to load ~/other/notes."; exit 1`,
		"no words":         `cat "$HOME"/other/notes 2>/dev/null`,
		"link":             "cat ./link",
		"folder":           "cd ../other && cat notes",
	} {
		t.Run(name, func(t *testing.T) {
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				s.outside("mkdir ~/other; touch ~/other/notes; ln -s ~/other/notes link")
				Contains(t, open().fails(script), "[pith] the sandbox refuses "+s.home+"/other", "sandbox.readable")
				told := s.told()
				Contains(t, told, "the sandbox refuses "+s.home+"/other", "sandbox.readable")
				s.fails(script)
				Equal(t, s.told(), told)
			})
		})
	}
	t.Run("missing on the host too", func(t *testing.T) {
		s := newSite(t).open()
		Lacks(t, s.fails("cat ~/nothing ../no/thing; cd ..; false"), "[pith]")
		Equal(t, s.told(), "")
	})
}

func TestReadableOpensTheHome(t *testing.T) {
	for name, readable := range map[string]string{"a folder": "~/link", "all of it": "~"} {
		t.Run(name, func(t *testing.T) {
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				s.outside("cd; mkdir -p deep/other .ssh; echo open >deep/other/notes; ln -s deep/other link; echo hush >.ssh/id")
				s.options.Policy.Readable = []string{readable}
				Equal(t, open().works("cat ~/link/notes; git config user.name"), "open\nTester\n")
				NoError(t, s.readError("~/link/notes"))
				Lacks(t, s.fails("cat ~/.ssh/id"), "hush")
			})
		})
	}
}

func TestProgramsInTheHomeRun(t *testing.T) {
	const program = `program() { mkdir -p $(dirname $1); printf '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/%s"\n' $2 >$1; chmod +x $1; }
		data() { mkdir -p $(dirname $1); echo ran >$1; }
		cd; mkdir -p .local/bin; `
	for name, c := range map[string]struct{ setup, path string }{
		"folder on PATH":     {"program scripts/tool data; data scripts/data", "~/scripts"},
		"prefix":             {"program opt/a/bin/tool ../share/data; data opt/a/share/data", "~/opt/a/bin"},
		"link to a prefix":   {"program opt/a/bin/tool ../lib/data; data opt/a/lib/data; ln -s ~/opt/a/bin/tool .local/bin", "~/.local/bin"},
		"link to a file":     {"program zig/tool lib/data; data zig/lib/data; ln -s ../../zig/tool .local/bin", "~/.local/bin"},
		"link to a package":  {"program n/node_modules/a/tool ../b/data; data n/node_modules/b/data; ln -s ~/n/node_modules/a/tool .local/bin", "~/.local/bin"},
		"link on the way":    {"program opt/v2/bin/tool ../lib/data; data opt/v2/lib/data; ln -s v2 opt/current; ln -s opt apps", "~/apps/current/bin"},
		"shim of a manager":  {"program .pyenv/shims/tool ../versions/3/data; data .pyenv/versions/3/data", "~/.pyenv/shims"},
		"conda in any place": {"program c/bin/tool ../ssl/data; data c/ssl/data; mkdir c/conda-meta", "~/c/bin"},
	} {
		t.Run(name, func(t *testing.T) {
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				s.setVariables("PATH=" + c.path + ":/usr/bin:/bin")
				open().fails("tool")
				s.outside(program + c.setup)
				Equal(t, s.works("tool"), "ran\n")
			})
		})
	}
}

func TestLinksInTheProjectOpenNothing(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside(`mkdir -p ~/other/bin tools .venv; echo hush >~/other/bin/run; chmod +x ~/other/bin/run
			ln -s ~/other/bin/run tools/run; ln -s ~/other/bin .venv/bin`)
		s.setVariables("PATH=~/project/tools:~/project/.venv/bin:/usr/bin:/bin")
		Lacks(t, open().fails("cat ~/other/bin/run"), "hush")
	})
}

func TestGitKeepsItsSettingsButNoCredentials(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside(`git init -q; touch a a.log; cd; mkdir dotfiles hooks; mv .gitconfig dotfiles/git; ln -s dotfiles/git .gitconfig
			echo '*.log' >.ignored; git config --global core.excludesFile '~/.ignored'
			printf '#!/bin/sh\necho hooked\n' >hooks/pre-commit; chmod +x hooks/pre-commit; git config --global core.hooksPath ~/hooks
			git config --global 'includeIf.gitdir:~/project/.path' '~/work.git'; git config --file work.git user.email work@example.com
			git config --global alias.last 'log -1 --format="%an <%ae>" --name-only'
			git config --global github.token hush; git config --global http.extraHeader 'Authorization: hush'
			git config --global url.https://hush@example.com/.insteadOf https://example.com/; git config --file work.git sendemail.smtpPass hush`)
		Equal(t, open().works("git add -A; git commit -qm first; git last"), "hooked\nTester <work@example.com>\n\na\n")
		Lacks(t, s.works("git config --list; cat ~/.gitconfig ~/work.git || :"), "hush")
		s.outside("git config --global user.name Renamed")
		Equal(t, s.works("git config user.name"), "Renamed\n")
	})
}

func TestGitHasTheFilesThatTheRepositoryNames(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside(`git init -q; touch a .env; mkdir ~/hooks; echo '.env
*.log' >~/.gitignore_work; echo 'a marked' >~/work.attributes
			printf '#!/bin/sh\necho hooked\n' >~/hooks/pre-commit; chmod +x ~/hooks/pre-commit
			git config --file ~/work.git user.email work@example.com; git config --file ~/work.git core.excludesFile '~/.gitignore_work'
			git config include.path '~/work.git'; git config core.hooksPath ~/hooks; git config core.attributesFile ~/work.attributes`)
		got := open().works("touch new.log; git add -A; git commit -qm first; git log --format=%ae --name-only; git check-attr marked a")
		Equal(t, got, "hooked\nwork@example.com\n\na\na: marked: set\n")
		Lacks(t, s.told(), "sandbox.readable")
	})
}

func TestCommitsComeOutAsOnTheHost(t *testing.T) {
	const hook = `mkdir ~/.hooks ~/dotfiles; printf '#!/bin/sh\necho Hooked >$1\n' >~/dotfiles/hook; chmod +x ~/dotfiles/hook
		ln -s ../dotfiles/hook ~/.hooks/commit-msg;`
	const work = `git config --file ~/work user.name Worker;`
	for name, c := range map[string]struct{ setUp, want string }{
		"the user's linked hook":       {hook + `git config --global core.hooksPath ~/.hooks`, "Tester Hooked\n"},
		"the repository's linked hook": {hook + `git config core.hooksPath ~/.hooks`, "Tester Hooked\n"},
		"an include for a remote": {
			work + `git remote add origin https://example.com/a; git config --global 'includeIf.hasconfig:remote.*.url:https://example.com/*.path' ~/work`,
			"Worker first\n",
		},
		"the worktree's include": {work + `git config extensions.worktreeConfig true; git config --worktree include.path ~/work`, "Worker first\n"},
	} {
		t.Run(name, func(t *testing.T) {
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				s.outside("git init -q; " + c.setUp)
				Equal(t, open().works("git commit -q --allow-empty -m first; git log --format='%an %s'"), c.want)
			})
		})
	}
}

func TestIncludeAmongSecretsIsReported(t *testing.T) {
	s := newSite(t)
	s.outside(`git init -q; mkdir ~/.ssh; touch ~/.ssh/work; git config include.path ~/.ssh/work`)
	Contains(t, s.open().told(), "include.path", s.home+"/.ssh/work")
}

func TestIncludedConfigurationLosesItsCredentials(t *testing.T) {
	s := newSite(t)
	s.outside(`git init -q; git config include.path ~/work.git
		git config --file ~/work.git user.email work@example.com; git config --file ~/work.git github.token hush`)
	Equal(t, s.open().works("git config user.email"), "work@example.com\n")
	Lacks(t, s.works("git config --list; cat ~/work.git"), "hush")
}

func TestExcludesOfAnyNameHoldButStayHidden(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside(`git init -q; mkdir out conf; touch a 'my [1].env' out/b conf/b.env; printf 'hush\n*.env\nout\n' >~/mine; git config core.excludesFile '~/mine'`)
		Equal(t, open().works("touch conf/new out/new; git add -A; git ls-files"), "a\nconf/new\n")
		Lacks(t, s.works(`cat ~/mine "$(git config core.excludesFile)" || :`), "hush")
		Contains(t, s.told(), "core.excludesfile", s.home+"/mine", "sandbox.readable")
	})
}

func TestRepositoryCannotNameItsWayToPrivateFiles(t *testing.T) {
	for _, key := range []string{"core.excludesFile", "core.attributesFile", "core.hooksPath", "commit.template", "include.path"} {
		t.Run(key, func(t *testing.T) {
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				s.outside(`git init -q; mkdir ~/ignored-hooks; cp /bin/true ~/ignored-hooks/pre-commit
					printf '[client]\npassword = hush\n' | tee ~/.my.cnf ~/ignored-hooks/notes ~/excluded-clients.csv
					ln -s ~/.my.cnf ignore-attributes
					for path in ~/ignored-hooks ~/project/ignore-attributes ~/excluded-clients.csv ~/.my.cnf; do
						[ -d $path -a ` + key + ` = include.path ] || git config --add ` + key + ` $path
					done`)
				Lacks(t, open().works(`cat ~/.my.cnf ~/*.csv ~/ignored-hooks/notes "$GIT_CONFIG_VALUE_1" || :; git config --list || :`), "hush")
			})
		})
	}
}

func TestToolchainsKeepTheirSettingsButNoCredentials(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside(`cd; mkdir -p .config/pip .config/uv; echo 'offline = true' >.config/uv/uv.toml
			printf '[global]\ntimeout = 7\nindex-url = https://me:hush@example.com/simple\n' >.config/pip/pip.conf`)
		open()
		copies := s.works(`cat "${PIP_CONFIG_FILE:-$HOME/.config/pip/pip.conf}" ~/.config/uv/uv.toml`)
		Equal(t, copies, "[global]\ntimeout = 7\nindex-url = https://example.com/simple\noffline = true\n")
		Lacks(t, s.works("cat ~/.config/pip/pip.conf || :"), "hush")
	})
}

func TestTheRestOfTheRepositoryIsReadable(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside("git init -q; mkdir sub; echo top >top; touch sub/a; git add -A; git commit -qm first; git worktree add -q ../before")
		s.options.Dir += "/sub"
		Equal(t, open().works("cat ../top ~/before/top; git status --short"), "top\ntop\n")
		s.outside("git worktree add -q ../after")
		NoError(t, s.readError("~/after/top"))
		s.fails("touch ~/after/new")
		s.works("git worktree prune")
		Equal(t, s.outside("ls .git/worktrees"), "after\nbefore\n")
	})
}

func TestWorktreeOutOfSightIsNotPruned(t *testing.T) {
	s := newSite(t)
	s.outside("git init -q; git commit -q --allow-empty -m first; git worktree add -q ../tree")
	s.options.Policy.Denied = []string{"~/tree"}
	s.open().works("git worktree prune || :")
	Equal(t, s.outside("git -C ../tree branch --show-current"), "tree\n")
}
