//go:build unix

package ignore_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/sandbox"
)

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=t", "-c", "user.email=t@t", "-c", "core.ignoreCase=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

// walk returns the files under root that are not ignored.
func walk(t *testing.T, dir, root string) []string {
	t.Helper()
	var files []string
	for entry, err := range ignore.Walk(t.Context(), sandbox.NewHost(sandbox.HostOptions{Dir: dir}), root) {
		if err != nil {
			t.Fatal(err)
		}
		if !entry.Ignored && !entry.IsDir() {
			files = append(files, entry.Path)
		}
	}
	return files
}

func compareWithGit(t *testing.T, dir string, about any) {
	t.Helper()
	want := strings.FieldsFunc(git(t, dir, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
	if got := slices.Sorted(slices.Values(walk(t, dir, "."))); !slices.Equal(got, want) {
		t.Fatalf("%q:\ngot  %q\nwant %q", about, got, want)
	}
}

func TestAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "init")
	files := map[string]string{
		".git/info/exclude": "*.tmp\nexcluded\n",
		".gitignore": "\uFEFF*.log\r\n!keep.log\r\n/top\r\nbuild/\r\n# comment\r\n\\#hash\n\\!bang\nspace\\ \ntrim  \n!kept.tmp\n" +
			"doc/**/*.pdf\nall/**\n!all/one\n{a,b}\n[[:digit:]]x\n[]z-]y\n[open\nslash\\\nsub/deep/no\n",
		"sub/.gitignore": "!sub.log\n/here\n",
	}
	for _, folder := range []string{"", "sub/", "sub/deep/"} {
		for name := range strings.SplitSeq("a.log,keep.log,sub.log,top,here,build/x,x/build,#hash,!bang,space ,space,trim,a.tmp,kept.tmp,excluded,"+
			"doc/a.pdf,doc/x/y/a.pdf,all/one,all/two/x,a,1x,ax,]y,-y,ay,[open,slash,slash\\,no,.hidden,# comment", ",") {
			files[folder+name] = ""
		}
	}
	files["{a,b}"] = ""
	write(t, dir, files)
	for _, sub := range []string{".", "sub", "sub/deep"} {
		compareWithGit(t, filepath.Join(dir, sub), sub)
	}
}

func TestAgreesWithGitOnRandomPatterns(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "init")
	for _, folder := range []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/a/"} {
		write(t, dir, map[string]string{folder + "ab": "", folder + "c": "", folder + "a.c": ""})
	}
	r := rand.New(rand.NewPCG(1, 2))
	segments := []string{"a", "b", "c", "*", "**", "?", "a*", "*c", "[ab]", "[!a]", "[a-c]?", `\a`, "*.*"}
	patterns := func() (file string) {
		for range r.IntN(4) {
			file += []string{"", "", "!", "/", "!/"}[r.IntN(5)] + segments[r.IntN(len(segments))]
			for range r.IntN(3) {
				file += "/" + segments[r.IntN(len(segments))]
			}
			file += []string{"\n", "\n", "/\n"}[r.IntN(3)]
		}
		return file
	}
	for range 200 {
		// A folder in which all is ignored would be shown whole.
		files := map[string]string{".gitignore": patterns() + "!/.gitignore", "a/.gitignore": patterns(), ".git/info/exclude": patterns()}
		write(t, dir, files)
		compareWithGit(t, dir, files)
	}
}

func TestLinkedWorkTreeUsesTheSharedExcludes(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "init", "main")
	git(t, dir, "-C", "main", "commit", "--allow-empty", "-m", "first")
	git(t, dir, "-C", "main", "worktree", "add", "../linked")
	write(t, dir, map[string]string{"main/.git/info/exclude": "no\n", "linked/no": "", "linked/yes": ""})
	compareWithGit(t, filepath.Join(dir, "linked"), "linked")
}

func TestWhichRulesApply(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{
		".gitignore": "dist/\n*.js\nout/*\n", "dist/lib/a.js": "", "out/a": "", "src/a.js": "", "src/b": "",
		"venv/.gitignore": "*", "venv/lib/a": "", "inner/.git/HEAD": "", "inner/a.js": "",
	})
	if err := os.Symlink("..", filepath.Join(dir, "src/loop")); err != nil {
		t.Fatal(err)
	}
	for root, want := range map[string]string{
		".":        "[.gitignore inner/a.js src/b src/loop]",
		"src":      "[b loop]",
		"dist":     "[lib/a.js]",
		"dist/lib": "[a.js]",
		"out":      "[a]",
		"venv":     "[.gitignore lib/a]",
		"venv/lib": "[a]",
	} {
		if got := fmt.Sprint(walk(t, dir, root)); got != want {
			t.Errorf("%s: got %s, want %s", root, got, want)
		}
	}
}

func TestWalkEndsWithItsContext(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{"a": "", "b": "", "c": ""})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range ignore.Walk(ctx, sandbox.NewHost(sandbox.HostOptions{Dir: dir}), ".") {
		cancel()
		errs = append(errs, err)
	}
	if !slices.Equal(errs, []error{nil, context.Canceled}) {
		t.Errorf("got %v", errs)
	}
}
