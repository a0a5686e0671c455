package tool_test

import (
	"context"
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func TestAMissingPathNamesTheNearestFiles(t *testing.T) {
	p := newProject(t, files{
		"第3章说明.md": "", "README.md": "", "cafe\u0301.txt": "", "src/server/handler.go": "", "src/util.go": "", "lib/util.go": "",
		"web/App.tsx": "", "my_module.py": "", ".gitignore": "dist\n", "dist/bundle.js": "", "dist/handler.go": "",
	})
	for _, c := range []struct{ name, path, want string }{
		{"spaces", "第 3 章 说明.md", "第3章说明.md"},
		{"case", "readme.md", "README.md"},
		{"separators", "my-module.py", "my_module.py"},
		{"the form of an accent", "caf\u00e9.txt", "cafe\u0301.txt"},
		{"a typo", "src/server/hanlder.go", "src/server/handler.go"},
		{"a typo in a folder", "scr/util.go", "src/util.go or lib/util.go"},
		{"a folder", "src/sever", "src/server"},
		{"another extension", "web/App.js", "web/App.tsx"},
		{"another folder", "handler.go", "src/server/handler.go"},
		{"an invented start", "/path/to/src/util.go", "src/util.go"},
		{"an invented project", "/home/user/project/README.md", "README.md"},
		{"an absolute path", p.path("src/handler.go"), "src/server/handler.go"},
		{"backslashes", `src\util.go`, "src/util.go"},
		{"a line number", "src/util.go:12:3", "src/util.go"},
		{"backticks", "`src/util.go`,", "src/util.go"},
		{"in an ignored folder that is named", "dist/bundel.js", "dist/bundle.js"},
		{"nothing like it", "zebra.c", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := c.path + ": file does not exist; did you mean " + c.want + "?"
			if c.want == "" {
				want = c.path + ": file does not exist (the working directory is " + p.Sandbox.Dir() + ")"
			}
			Equal(t, p.call(read(), `{"path":`+JSON(c.path)+`}`).Content.Text(), want)
			Equal(t, p.call(tool.Edit(), `{"path":`+JSON(c.path)+`,"oldText":"a","newText":"b"}`).Content.Text(), want)
		})
	}
}

// endless is a sandbox in which every folder has the same files and more folders.
type endless struct {
	sandbox.Sandbox
	entries []fs.DirEntry
	listed  *int
}

func (e endless) ReadDir(context.Context, string) ([]fs.DirEntry, error) {
	*e.listed++
	return e.entries, nil
}

func TestTheSearchForAMissingPathEndsInAHugeTree(t *testing.T) {
	folder := fstest.MapFS{"z/more": {}}
	for i := range 999 {
		folder[fmt.Sprint("file", i)] = &fstest.MapFile{}
	}
	entries, err := folder.ReadDir(".")
	NoError(t, err)
	p := newProject(t, nil)
	listed := 0
	p.Sandbox = endless{p.Sandbox, entries, &listed}
	p.checkError(read(), `{"path":"zebra.c"}`, "does not exist")
	if listed > 60 {
		t.Errorf("%d folders were listed", listed)
	}
}

func TestWriteMakesNoFileWhoseNameIsASlip(t *testing.T) {
	p := newProject(t, files{"a.txt": "old", "第3章.md": "old", "odd,": ""})
	for path, meant := range map[string]string{
		" a.txt": "a.txt", "a.txt\n": "a.txt", `"a.txt"`: "a.txt", "a.txt'": "a.txt", "`new.txt`:": "new.txt", "a.txt.": "a.txt",
		"\u200ba.txt": "a.txt", "<a.txt>": "a.txt", "a.txt}": "a.txt", "'@src/b.go',": "@src/b.go", "第 3 章.md": "第3章.md",
	} {
		t.Run(path, func(t *testing.T) {
			result := p.call(tool.Write(), `{"path":`+JSON(path)+`,"content":"new"}`)
			Contains(t, result.Content.Text(), "nothing was written: did you mean "+meant+"?")
		})
	}
	for _, path := range []string{"odd,", "[id]", "app/(group)/page.tsx", `the "draft"`, "it's.md", "A.txt.bak", "./.env"} {
		t.Run(path, func(t *testing.T) {
			Contains(t, p.call(tool.Write(), `{"path":`+JSON(path)+`,"content":"new"}`).Content.Text(), "Wrote 3 bytes")
		})
	}
}
