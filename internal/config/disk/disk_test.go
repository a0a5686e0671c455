package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

// makeTree returns a new folder with these files. A content that starts with "-> " makes a link.
func makeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := Canonical(t.TempDir())
	for name, content := range files {
		path := filepath.Join(root, name)
		testkit.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			testkit.NoError(t, os.Symlink(target, path))
		} else {
			testkit.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return root
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ name, path, home, want string }{
		{name: "a relative path", path: "a/../b", home: "/home/me", want: "/base/b"},
		{name: "an absolute path", path: "/a//b/", home: "/home/me", want: "/a/b"},
		{name: "the home folder", path: "~", home: "/home/me", want: "/home/me"},
		{name: "a path in the home folder", path: "~/a", home: "/home/me", want: "/home/me/a"},
		{name: "another user's home is only a name", path: "~you/a", home: "/home/me", want: "/base/~you/a"},
		{name: "without a home the tilde stays", path: "~/a", want: "/base/~/a"},
	} {
		t.Run(c.name, func(t *testing.T) { testkit.Equal(t, Resolve(c.path, "/base", c.home), c.want) })
	}
}

func TestAFolderIsNoPartOfAPattern(t *testing.T) {
	t.Run("the home folder", func(t *testing.T) {
		testkit.Equal(t, ExpandHomeInGlob("~/*.md", "/home/[me]"), `/home/\[me\]/*.md`)
	})
	t.Run("the folder that is searched", func(t *testing.T) {
		root := makeTree(t, map[string]string{"[a]/x.json": "", "a/y.json": ""})
		found := Glob(filepath.Join(root, "[a]"), "*.json")
		testkit.Equal(t, strings.Join(found, " "), filepath.Join(root, "[a]", "x.json"))
	})
}

func TestStaysIn(t *testing.T) {
	dir := makeTree(t, map[string]string{
		"outside.md":          "",
		"project-two/a.md":    "",
		"project/a.md":        "",
		"project/.git/config": "",
		"project/inner.md":    "-> a.md",
		"project/outer.md":    "-> ../outside.md",
		"project/git.md":      "-> .git/config",
	})
	for _, c := range []struct {
		name, path string
		want       bool
	}{
		{name: "a file of the project", path: "project/a.md", want: true},
		{name: "a link within the project", path: "project/inner.md", want: true},
		{name: "a link out of the project", path: "project/outer.md"},
		{name: "a link into .git", path: "project/git.md"},
		{name: "a folder whose name starts with the project's", path: "project-two/a.md"},
	} {
		t.Run(c.name, func(t *testing.T) {
			testkit.Equal(t, StaysIn(filepath.Join(dir, "project"), filepath.Join(dir, c.path)), c.want)
		})
	}
	t.Run("the empty root has no bounds", func(t *testing.T) {
		testkit.Equal(t, StaysIn("", filepath.Join(dir, "project/outer.md")), true)
	})
}

func TestWorktrees(t *testing.T) {
	dir := makeTree(t, map[string]string{
		"main/.git/worktrees/side/gitdir": "../../../../side/.git\n",
		"side/.git":                       "gitdir: ../main/.git/worktrees/side\n",
		"side/src/a.go":                   "",
		"download/.git":                   "gitdir: ../main/.git/worktrees/side\n",
	})
	checkout := filepath.Join(dir, "main")
	side := filepath.Join(dir, "side")
	gitDir := filepath.Join(checkout, ".git/worktrees/side")

	t.Run("a worktree is a root of its own", func(t *testing.T) { testkit.Equal(t, GitRoot(filepath.Join(side, "src")), side) })
	t.Run("a worktree leads to its checkout", func(t *testing.T) { testkit.Equal(t, MainCheckout(side), checkout) })
	t.Run("a checkout leads to itself", func(t *testing.T) { testkit.Equal(t, MainCheckout(checkout), checkout) })
	t.Run("the checkout knows its worktree", func(t *testing.T) { testkit.Equal(t, LinksBack(gitDir, side), true) })
	t.Run("the checkout does not know a folder that only claims to be one", func(t *testing.T) {
		testkit.Equal(t, LinksBack(gitDir, filepath.Join(dir, "download")), false)
	})
}

// walk returns the names that Walk finds in dir, and its notices.
func walk(dir, root string, layout Layout) (names, notices string) {
	var found, noted []string
	notef := func(format string, args ...any) { noted = append(noted, fmt.Sprintf(format, args...)) }
	for _, file := range Walk(dir, root, layout, notef) {
		found = append(found, strings.TrimPrefix(file.Path, dir+"/"))
	}
	return strings.Join(found, " "), strings.Join(noted, "\n")
}

func TestWalkLayouts(t *testing.T) {
	dir := makeTree(t, map[string]string{
		".gitignore":          "ignored.md\n",
		".hidden.md":          "",
		"ignored.md":          "",
		"node_modules/dep.md": "",
		"notes.txt":           "",
		"skill/SKILL.md":      "",
		"skill/reference.md":  "",
		"sub/nested.md":       "",
		"top.md":              "",
	})
	for _, c := range []struct {
		name   string
		layout Layout
		want   []string
	}{
		{"only the top", Layout{TopFiles: true}, []string{"top.md"}},
		{"only skills", Layout{SkillFolders: true, Recursive: true}, []string{"skill/SKILL.md"}},
		{"a skill hides the rest of its folder", Layout{SkillFolders: true, Recursive: true, NestedFiles: true}, []string{"skill/SKILL.md", "sub/nested.md"}},
		{"any depth", Layout{Recursive: true, TopFiles: true, NestedFiles: true}, []string{"skill/SKILL.md", "skill/reference.md", "sub/nested.md", "top.md"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			names, notices := walk(dir, "", c.layout)
			if !slices.Equal(strings.Fields(names), c.want) {
				t.Errorf("found %q, want %q", names, c.want)
			}
			testkit.Equal(t, notices, "")
		})
	}
}

func TestWalkLinks(t *testing.T) {
	for _, c := range []struct{ name, target, wantNames, wantNotice string }{
		{name: "a link within the project is followed", target: "a.md", wantNames: "a.md link.md"},
		{name: "a loop ends", target: ".", wantNames: "a.md"},
		{name: "a broken link is reported", target: "missing.md", wantNames: "a.md", wantNotice: "broken link"},
		{name: "a link out of the project is reported", target: "../outside.md", wantNames: "a.md", wantNotice: "outside the project"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := makeTree(t, map[string]string{"outside.md": "", "project/a.md": "", "project/link.md": "-> " + c.target})
			project := filepath.Join(dir, "project")
			names, notices := walk(project, project, Layout{Recursive: true, TopFiles: true, NestedFiles: true})
			testkit.Equal(t, names, c.wantNames)
			testkit.Equal(t, notices != "", c.wantNotice != "")
			testkit.Contains(t, notices, c.wantNotice)
		})
	}
}
