//go:build unix

package tool_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/pith/pith/tool"
)

func newTree(t *testing.T) *project {
	t.Helper()
	p := newProject(t, files{
		".git/config": "needle", ".gitignore": "dist/\n*.log\n", ".env": "needle\n", "a.log": "needle\n", "dist/out.js": "needle secret\n",
		"Zoo.md": "NEEDLE (x)\r\n", "binary": "needle\x00", "src/main.go": "1\nneedle\n3\nneedle\n5\n6\n7\nneedle\n", "src/sub/b.go": "",
	})
	p.must(os.Symlink("..", p.path("src/loop")), syscall.Mkfifo(p.path("src/pipe"), 0o600))
	return p
}

func TestGrep(t *testing.T) {
	p, grep := newTree(t), tool.Grep()
	p.check(grep, `{"pattern":"needle"}`, ".env:1: needle\nsrc/main.go:2: needle\nsrc/main.go:4: needle\nsrc/main.go:8: needle")
	p.check(grep, `{"pattern":"needle (","literal":"true","ignoreCase":"True"}`, "Zoo.md:1: NEEDLE (x)")
	p.check(grep, `{"pattern":"\\)$","glob":"*.{md,txt}"}`, "Zoo.md:1: NEEDLE (x)")
	p.check(grep, `{"pattern":"needle","glob":"!src/**"}`, ".env:1: needle")
	p.check(grep, `{"pattern":"needle","path":"dist"}`, "out.js:1: needle secret")
	p.check(grep, `{"pattern":"needle","path":"a.log","limit":1}`, "a.log:1: needle")
	p.check(grep, `{"pattern":"secret"}`, "No matches found\n\n[Ignored by git and not searched: a.log, dist/. To search one, give it as path.]")
	result := p.check(grep, `{"pattern":"needle","path":"src","context":1,"limit":2}`,
		"main.go-1- 1\nmain.go:2: needle\nmain.go-3- 3\nmain.go:4: needle\nmain.go-5- 5\n\n[Stopped at the limit of 2; raise limit or narrow the request.]")
	checkDetails(t, result, `{"matchLimitReached":2}`)
	p.checkError(grep, `{"pattern":"needle","path":"binary"}`, "binary file")
	p.checkError(grep, `{"pattern":"needle","path":"src/pipe"}`, "not a regular file")
	p.checkError(grep, `{"pattern":"needle","path":"missing"}`, "does not exist")
	p.checkError(grep, `{"pattern":"("}`, "set literal")
}

func TestGrepKeepsOrderAndCaps(t *testing.T) {
	content := files{"many": strings.Repeat("x\n", 3000), "wide": strings.Repeat("y"+strings.Repeat("é", 600)+"\n", 90)}
	var want []string
	for n := range 300 {
		content[fmt.Sprintf("d/%03d", n)] = "z"
		want = append(want, fmt.Sprintf("d/%03d:1: z", n))
	}
	p := newProject(t, content)
	p.check(tool.Grep(), `{"pattern":"z","limit":300}`, strings.Join(want, "\n"))
	checkDetails(t, p.call(tool.Grep(), `{"pattern":"x","limit":1e9}`), `"truncatedBy":"lines"`)
	result := p.call(tool.Grep(), `{"pattern":"y"}`)
	checkDetails(t, result, `"truncatedBy":"bytes"`)
	checkDetails(t, result, `"linesTruncated":true`)
}

func TestFind(t *testing.T) {
	p, find := newTree(t), tool.Find()
	p.check(find, `{"pattern":"*.go"}`, "src/main.go\nsrc/sub/b.go")
	p.check(find, `{"pattern":"./src/*.go"}`, "src/main.go")
	p.check(find, `{"pattern":"**/*.go","path":"src"}`, "main.go\nsub/b.go")
	p.check(find, `{"pattern":"*/"}`, "src/\nsrc/sub/")
	p.check(find, `{"pattern":"zoo*"}`, "Zoo.md")
	p.check(find, `{"pattern":"ZOO*"}`, "No files found\n\n[Ignored by git and not searched: dist/. To search one, give it as path.]")
	dir, err := p.Sandbox.Resolve(p.ctx, ".")
	p.must(err)
	p.check(find, `{"pattern":"`+dir+`/*.md"}`, "Zoo.md")
	result := p.check(find, `{"pattern":"*","limit":2}`, ".env\n.gitignore\n\n[Stopped at the limit of 2; raise limit or narrow the request.]")
	checkDetails(t, result, `{"resultLimitReached":2}`)
	p.checkError(find, `{"pattern":"../*"}`, "give the folder as path")
	p.checkError(find, `{"pattern":"[a"}`, "not a valid glob")
	p.checkError(find, `{"pattern":"*","path":".env"}`, "must be a folder")
}

func TestLs(t *testing.T) {
	p, ls := newTree(t), tool.Ls()
	p.must(os.Mkdir(p.path("dist/empty"), 0o700))
	p.check(ls, `{}`, ".env\n.gitignore\nbinary\nsrc/\nZoo.md\n\n[3 ignored by git: .git/, a.log, dist/]")
	p.check(ls, `{"directory":"src"}`, "loop/\nmain.go\npipe\nsub/")
	p.check(ls, `{"path":"dist"}`, "empty/\nout.js")
	p.check(ls, `{"path":"dist/empty"}`, "(empty folder)")
	checkDetails(t, p.call(ls, `{"limit":1}`), `{"entryLimitReached":1}`)
	p.checkError(ls, `{"path":".env"}`, "is a file")
}

func TestSearchesNameWhatTheyCouldNotRead(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read everything")
	}
	p := newProject(t, files{"a": "x", "b": "x"})
	p.must(os.Chmod(p.path("a"), 0), os.Mkdir(p.path("locked"), 0))
	p.check(tool.Grep(), `{"pattern":"x"}`, "b:1: x\n\n[Could not read: locked/, a.]")
}

func TestSearchesCanBeCancelled(t *testing.T) {
	p := newTree(t)
	ctx, cancel := context.WithCancel(p.ctx)
	cancel()
	p.ctx = ctx
	for _, each := range []tool.Tool{tool.Grep(), tool.Find()} {
		p.checkError(each, `{"pattern":"a"}`, "canceled")
	}
	p.checkError(tool.Ls(), `{}`, "canceled")
}
