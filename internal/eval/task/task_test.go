package task

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func taskWith(t *testing.T, more map[string]string) *Task {
	files := map[string]string{"prompt.md": "Do it.\n", "check": "true\n"}
	maps.Copy(files, more)
	tasks, err := Load(folderWith(t, files))
	NoError(t, err)
	return tasks[0]
}

func emptyProject(t *testing.T) *os.Root {
	root, err := os.OpenRoot(t.TempDir())
	NoError(t, err)
	t.Cleanup(func() { NoError(t, root.Close()) })
	return root
}

func TestTheDigestFollowsWhatARunGets(t *testing.T) {
	for _, c := range []struct {
		name, file, content string
		changes             bool
	}{
		{"a prompt saved on Windows", "prompt.md", "\uFEFFDo it.\r\n\r\n", false},
		{"a check saved on Windows", "check", "\uFEFFtrue\r\n", false},
		{"a solution", "solution/a", "1", false},
		{"another prompt", "prompt.md", "Do that.", true},
		{"another check", "check", "false", true},
		{"a file", "files/a", "1", true},
		{"a hidden file", "hidden/a", "1", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			changed := taskWith(t, map[string]string{c.file: c.content})
			Equal(t, changed.Digest != taskWith(t, nil).Digest, c.changes)
		})
	}
}

func TestBadSets(t *testing.T) {
	for _, c := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"no task", map[string]string{"README.md": "x"}, "there is no task in"},
		{"no check", map[string]string{"a/prompt.md": "x"}, "it has no file check"},
		{"no prompt", map[string]string{"a/check": "x"}, "it has no file prompt.md"},
		{"an empty check", map[string]string{"a/prompt.md": "x", "a/check": " \n"}, "check has no text"},
		{"a file for a folder", map[string]string{"prompt.md": "x", "check": "x", "files": "x"}, "must be a folder"},
		{"a path that leaves", map[string]string{"prompt.md": "x", "check": "x", "origin.json": `{"removed": ["../a"]}`}, "not a path inside"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Load(folderWith(t, c.files))
			ErrorContains(t, err, c.want)
		})
	}
}

func TestHiddenFilesReplaceWhatIsInTheirWay(t *testing.T) {
	task := taskWith(t, map[string]string{"hidden/tests/a": "hidden"})
	for name, leave := range map[string]func(project *os.Root, outside string) error{
		"a link to a folder outside": func(p *os.Root, outside string) error { return p.Symlink(outside, "tests") },
		"a link to a folder inside":  func(p *os.Root, _ string) error { return p.Symlink(".", "tests") },
		"a file for the folder":      func(p *os.Root, _ string) error { return p.WriteFile("tests", nil, 0o600) },
		"a folder for the file":      func(p *os.Root, _ string) error { return p.MkdirAll("tests/a/b", 0o700) },
		"a locked folder":            func(p *os.Root, _ string) error { return p.Mkdir("tests", 0) },
		"a link to a file": func(p *os.Root, outside string) error {
			NoError(t, p.Mkdir("tests", 0o700))
			return p.Symlink(filepath.Join(outside, "a"), "tests/a")
		},
		"a hard link": func(p *os.Root, outside string) error {
			NoError(t, p.Mkdir("tests", 0o700))
			return os.Link(filepath.Join(outside, "a"), filepath.Join(p.Name(), "tests/a"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			project := emptyProject(t)
			outside := folderWith(t, map[string]string{"a": "mine"})
			NoError(t, leave(project, outside))
			NoError(t, task.CopyTo(project, Hidden))
			Equal(t, ReadFile(t, filepath.Join(project.Name(), "tests/a")), "hidden")
			Equal(t, ReadFile(t, filepath.Join(outside, "a")), "mine")
			folder, err := project.Lstat("tests")
			NoError(t, err)
			Equal(t, folder.IsDir(), true)
		})
	}
}

func TestTheDiffShowsChangesAndFollowsNoLink(t *testing.T) {
	task := taskWith(t, map[string]string{"files/kept": "same\n", "files/edited": "one\n", "files/gone": "old\n"})
	project := emptyProject(t)
	NoError(t, task.CopyTo(project, Files))
	before := task.List(project)
	NoError(t, project.WriteFile("edited", []byte("three\n"), 0o600))
	NoError(t, project.WriteFile("binary", []byte{0}, 0o600))
	NoError(t, project.Remove("gone"))
	NoError(t, project.Symlink(filepath.Join(folderWith(t, map[string]string{"a": "private"}), "a"), "link"))
	diff := task.Diff(project, before)
	Contains(t, diff, "-one\n+three\n", "--- a/gone\n+++ /dev/null", `"binary" has changed`, "+a link to ")
	Lacks(t, diff, "kept", "private")
}

func TestTheDiffShowsManyChangesLineByLine(t *testing.T) {
	task := taskWith(t, map[string]string{"files/data": strings.Repeat("old\nsame\n", 300)})
	project := emptyProject(t)
	NoError(t, task.CopyTo(project, Files))
	before := task.List(project)
	NoError(t, project.WriteFile("data", []byte(strings.Repeat("newer\nsame\n", 300)), 0o600))
	Equal(t, strings.Count(task.Diff(project, before), "\n-old\n+newer\n same"), 300)
}

func TestOnlyPathsIntoTheRepositoryAreRelocated(t *testing.T) {
	task := &Task{Origin: Origin{Repository: "/app"}}
	for text, want := range map[string]string{
		"#!/app/.venv/bin/python": "#!NEW/.venv/bin/python",
		"PATH=/app/bin:/app":      "PATH=NEW/bin:NEW",
		"{'a': '/app/src'}":       "{'a': 'NEW/src'}",
		"/app2/bin:/srv/app/bin":  "/app2/bin:/srv/app/bin",
	} {
		t.Run(strings.ReplaceAll(text, "/", "_"), func(t *testing.T) { Equal(t, task.Relocate(text, "NEW"), want) })
	}
}
