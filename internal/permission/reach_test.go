//go:build unix

package permission

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// repository is a project in git. Each line with SECRET is in a file that readRules deny.
func repository(t *testing.T, more string) sandbox.Sandbox {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.NoError(t, err)
	dir := filepath.Join(home, "project")
	testkit.NoError(t, os.Mkdir(dir, 0o700))
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	box := sandbox.NewHost(sandbox.HostOptions{Dir: dir, Env: env})
	setUp := `set -e
		git init -q -b main; git config user.name A; git config user.email a@example.invalid
		mkdir -p src/deep private vendor/lib build docs
		echo TOKEN=SECRET0 >old.pem; git add .; git commit -qm first; git rm -q old.pem; git commit -qm only-a-key
		echo TOKEN=SECRET1 >.env; echo TOKEN=SECRET2 >src/deep/.env; echo TOKEN=SECRET3 >private/key; echo TOKEN=SECRET4 >'src/a b[1].pem'
		echo TOKEN open >src/a.go; echo lib >vendor/lib/v.go; echo out >build/o.tmp; echo text >docs/a.md; echo /build >.gitignore
		ln -s ../private docs/folder; ln -s ../.env docs/file
		git add .; git commit -qm second; git branch other
		` + more
	var out bytes.Buffer
	code, err := box.Run(t.Context(), sandbox.Command{Script: setUp, Stdout: &out, Stderr: &out})
	if err != nil || code != 0 {
		t.Fatal(err, out.String())
	}
	return box
}

const readRules = "deny Read(.env); deny Read(/private/**); deny Read(*.pem)"

// attempt judges a script, and runs it if it is allowed.
func attempt(t *testing.T, box sandbox.Sandbox, rules, script string) (v Verdict, output string) {
	t.Helper()
	policy := policyOf(t, box, access.Open, rules)
	j := policy.newJudge(t.Context(), box)
	v = j.decide(useOf(script), false)
	if v.Kind != access.Allow {
		return v, ""
	}
	g := policy.guard(t.Context(), j, true)
	g.hidesAsked = true
	var out bytes.Buffer
	_, err := g.Run(t.Context(), sandbox.Command{Script: script, Stdout: &out, Stderr: &out})
	testkit.NoError(t, err)
	return v, out.String()
}

func TestASearchWorksWithoutTheDeniedFiles(t *testing.T) {
	box := repository(t, "echo TOKEN=SECRET5 >>.env; echo TOKEN open too >>src/a.go; mkdir new; echo TOKEN=SECRET6 >new/.env")
	for _, script := range []string{
		"grep -rn TOKEN .", "grep -rn TOKEN", "grep -R TOKEN .", "grep TOKEN . --recursive", "grep -d recurse TOKEN .",
		"egrep -rh 'TOKEN|x' src docs", "grep -r -e TOKEN -- .", "grep -r TOKEN . --include='*'",
		"grep -rn --include=*.go --include=.env TOKEN .", "grep -r --exclude=.env TOKEN .", "grep -rn TOKEN *",
		"grep -r TOKEN ..", "grep -r TOKEN ~/project/", "grep -rA 2 TOKEN . 2>/dev/null | cut -c 1-99",
		"cd src && grep -r TOKEN .", "cd ./src || exit; grep -r TOKEN", "(cd src; grep -r TOKEN ../)",
		"echo \"$(grep -r TOKEN .)\"", "timeout 20 grep -r TOKEN .", "env LC_ALL=C grep -r TOKEN .",
		"grep -r x docs; grep -r TOKEN src", "grep -rl TOKEN . | xargs cat", `find . -type f -exec cat {} +`,
		`find . -exec grep TOKEN {} \;`, "find -L . -type f -exec grep TOKEN {} +",
		"find src/ -name '*.go' -o -name '.*' | xargs grep TOKEN", "find . -type f -print0 | sort -z | xargs -0 grep -n TOKEN",
		`find . -maxdepth 1 -type d -exec grep -r TOKEN {} \;`, "find . | xargs -I{} cat {}",
		`find . -type f -exec sh -c 'cat {}' \;`, "diff -rN src build", "git grep TOKEN", "git grep -n TOKEN HEAD",
		"git grep TOKEN -- .", "git grep TOKEN src", "cd src && git grep TOKEN", "git -C src grep TOKEN",
		"git grep --untracked TOKEN", "git diff", "git diff -G'TOKEN|s'", "git diff HEAD~2", "cd src && git diff HEAD~1",
		"git --no-pager log -p", "git log -p --all | grep TOKEN", "git show", "git show HEAD -- .",
		"git ls-files | xargs grep TOKEN", "git archive HEAD | tar xO", "git format-patch --stdout HEAD~2", "rg --hidden TOKEN",
		"rg -uuL TOKEN .", "rg TOKEN src -g '*'", "rg --iglob '*' TOKEN", "rg -g '!.env' TOKEN",
	} {
		t.Run(script, func(t *testing.T) {
			if strings.HasPrefix(script, "rg ") {
				_, err := exec.LookPath("rg")
				testkit.Need(t, "ripgrep", err)
			}
			v, output := attempt(t, box, readRules, script)
			testkit.Equal(t, v.Reason, "")
			testkit.Contains(t, output, "TOKEN open", "Left out, since a rule denies reading it")
			testkit.Lacks(t, output, "SECRET")
		})
	}
	t.Run("a rule that asks", func(t *testing.T) {
		_, output := attempt(t, box, "ask Read(.env)", "grep -r TOKEN .")
		testkit.Contains(t, output, "TOKEN open")
		testkit.Lacks(t, output, "SECRET1")
	})
	t.Run("the log keeps a commit that changes only a denied file", func(t *testing.T) {
		_, output := attempt(t, box, readRules, "git log -p; git show HEAD~1")
		testkit.Equal(t, strings.Count(output, "only-a-key"), 2)
	})
	t.Run("a history that is too long to search", func(t *testing.T) {
		s := policyOf(t, box, access.Open, readRules).newJudge(t.Context(), box).newSieve("Read", access.Deny)
		_, output := attempt(t, box, "", "git log -p '"+strings.Join(s.pathspecs("exclude,"), "' '")+"'")
		testkit.Contains(t, output, "TOKEN open")
		testkit.Lacks(t, output, "SECRET")
	})
}

func TestACommandThatComesUponNoDeniedFileIsNotChanged(t *testing.T) {
	box := repository(t, "")
	for _, script := range []string{
		"grep -r lib vendor", "grep TOKEN src/a.go", "cd vendor && grep -r lib", "echo a | rg a", "find . -name '*.pem'",
		"find vendor | xargs wc", "ls -R", "git log", "git diff --stat", "git show HEAD:src/a.go",
		"git log -p --follow src/a.go", "git status",
	} {
		t.Run(script, func(t *testing.T) {
			changed, note, err := policyOf(t, box, access.Open, readRules).newJudge(t.Context(), box).withoutBarred(script, access.Deny)
			testkit.NoError(t, err)
			testkit.Equal(t, changed+note, script)
		})
	}
}

func TestWhatCannotLeaveADeniedFileOutIsNotRun(t *testing.T) {
	box := repository(t, "")
	for script, want := range map[string]access.Kind{
		"cat *":                             access.Deny,
		"cat .[a-z]*":                       access.Ask,
		"grep -r TOKEN */":                  access.Deny,
		"head src/*":                        access.Deny,
		"grep -r TOKEN private":             access.Deny,
		"grep -r -f .env src":               access.Deny,
		"bash -c 'grep -r TOKEN .'":         access.Deny,
		"eval git log -p":                   access.Deny,
		"sh -c 'find . -exec cat {} +'":     access.Deny,
		"tar cf - .":                        access.Deny,
		"tar -czf ../a.tgz -C src deep":     access.Deny,
		"zip -r ../a.zip src":               access.Deny,
		"cp -r src ../copy":                 access.Deny,
		"cp -rL docs ../copy":               access.Deny,
		"fd -H -x cat":                      access.Deny,
		"git stash show -p":                 access.Deny,
		"git status -vv":                    access.Deny,
		"fd . vendor -x cat":                access.Allow,
		"ag TOKEN":                          access.Deny,
		"git grep --no-index TOKEN":         access.Deny,
		"git diff --no-index src build":     access.Deny,
		"cd $x && grep -r TOKEN":            access.Ask,
		"cat list | xargs grep TOKEN":       access.Ask,
		"find . -printf x | xargs cat":      access.Ask,
		"tar cf - vendor build":             access.Allow,
		"tar -c --exclude=.env src/deep":    access.Allow,
		"cp -r docs ../copy":                access.Allow,
		"bash -c 'grep -r TOKEN vendor'":    access.Allow,
		"find vendor -exec cp -r {} .. \\;": access.Allow,
	} {
		t.Run(script, func(t *testing.T) {
			v := policyOf(t, box, access.Open, readRules).newJudge(t.Context(), box).decide(useOf(script), false)
			testkit.Equal(t, v.Kind, want)
		})
	}
}

const (
	editRules = "deny Edit(/vendor/**); deny Edit(*.lock); deny Read(*.key)"
	// uncommitted leaves work in the protected places, and in others.
	uncommitted = `echo mine >>vendor/lib/v.go; echo mine >vendor/lib/new.go; echo mine >build/a.key; mkdir -p web/sub stage/vendor
		echo mine >web/sub/yarn.lock; git add web; echo x >stage/vendor/x.go; echo more >>docs/a.md; echo x >docs/new.md; git diff vendor >../vendor.patch`
	protectedState = "cat vendor/lib/* build/a.key web/sub/yarn.lock; ls -lR vendor | cut -c 1-10"
)

// Each script is also run without rules, which shows that the refusal is of a real change.
func TestNoCommandChangesADeniedFileThroughItsFolder(t *testing.T) {
	for _, script := range []string{
		"git rm -rf vendor", "git rm -rf .", "git rm -f '*.go'", "git -C vendor rm -rf lib", "cd web && git rm -rf sub",
		"git mv vendor third", "git mv web site", "git mv src/a.go vendor", "git clean -fd", "git clean -fX -- build",
		"git clean -fdx build", "git -C vendor clean -f", "git checkout .", "git checkout -- vendor",
		"git checkout other vendor", "git checkout HEAD -- '*.go'", "git checkout -f", "git switch -f other", "git restore .",
		"git restore -SW :/", "git restore --source=HEAD vendor", "git reset --hard", "cd docs && git reset --hard HEAD",
		"git stash", "git stash push -u -- vendor", "git apply -R ../vendor.patch", "patch -Rp1 <../vendor.patch",
		"git apply <<'E'\n--- /dev/null\n+++ b/vendor/lib/z.go\n@@ -0,0 +1 @@\n+z\nE", "rm -rf web", "rm -r build",
		"rm -rf ../project/web/", "cd web && rm -rf *", "mv web site", "mv -t src web", "chmod -R 700 .", "cp -r stage/. .",
		"cp -aT stage .", "sh -c 'rm -rf web'", "env rm --recursive web", "find . -name '*.go' -delete",
		"find -name '*.lock' -delete", "find . -name sub -exec rm -rf {} +",
		`find . -name '*.go' -exec sed -i s/mine/ours/ {} \;`, "find . -name '*.key' | xargs rm", "git ls-files | xargs rm -f",
		`find src -name a.go -exec cp {} vendor/lib/v.go \;`, "env find . -name v.go -exec rm {} +",
		"find . -path ./vendor -prune -o -name new.go -depth -delete",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			box := repository(t, uncommitted)
			_, before := attempt(t, box, "", protectedState)
			v, _ := attempt(t, box, editRules, script)
			testkit.Equal(t, v.Kind, access.Deny)
			_, after := attempt(t, box, "", protectedState)
			testkit.Equal(t, after, before)

			_, output := attempt(t, box, "", script)
			_, after = attempt(t, box, "", protectedState)
			if after == before {
				t.Errorf("the script changes no protected file:\n%s", output)
			}
		})
	}
}

func TestCommandsThatSpareTheDeniedFilesStillRun(t *testing.T) {
	for _, script := range []string{
		"git rm -rf docs", "git rm -r --cached vendor", "git rm -rn vendor", "git mv docs manual", "git clean -n",
		"git clean -fd docs", "git clean -fd -e vendor", "git checkout docs", "git checkout other", "git checkout -b vendor2",
		"cd docs && git checkout .", "git restore --staged .", "git reset", "git stash push docs", "git stash list",
		"git add . && git commit -qm all", "git apply --check -R ../vendor.patch", "rm -rf docs", "cd docs && rm -rf *",
		"mv docs manual", "cp -r vendor ../copy", "find . -name '*.tmp' -delete", "find . -name '*.md' | xargs rm",
		"find . -name deep -exec rm -rf {} +", "find . -path ./vendor -prune -o -name '*.go' -exec sed -i s/a/b/ {} +",
		"find vendor -exec wc -l {} +",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			box := repository(t, uncommitted)
			_, before := attempt(t, box, "", protectedState)
			v, _ := attempt(t, box, editRules, script)
			testkit.Equal(t, v.Reason, "")
			_, after := attempt(t, box, "", protectedState)
			testkit.Equal(t, after, before)
		})
	}
}

func TestTasksAndFoldersNeedNoPermissionOfTheirOwn(t *testing.T) {
	box := project(t)
	policy := policyOf(t, box, access.Default, "allow Bash(npm test)")
	for script, want := range map[string]access.Kind{
		"wait t1":                    access.Allow,
		"kill -9 t1 t2":              access.Allow,
		"kill 1":                     access.Ask,
		"cd ./src || exit; npm test": access.Allow,
	} {
		t.Run(script, func(t *testing.T) {
			testkit.Equal(t, policy.newJudge(t.Context(), box).decide(useOf(script), false).Kind, want)
		})
	}
}
