//go:build unix

package tool_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pith/pith/tool"
)

func TestAWriteOverAFileHasADiffInItsDetails(t *testing.T) {
	p := newProject(t, files{"f": "a\r\nb\r\n"})
	result := p.check(tool.Write(), `{"path":"f","content":"a\r\nc\r\n"}`, "Wrote 6 bytes to f")
	checkDetails(t, result, `{"diff":" 1 a\n-2 b\n+2 c","patch":"--- f\n+++ f\n@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n","firstChangedLine":2,"seen":`)
	checkDetails(t, p.call(tool.Write(), `{"path":"new","content":"a"}`), `{"seen":`)
}

func TestEditGivesPisDetails(t *testing.T) {
	p := newProject(t, files{"main.go": "package main\n\nreturn a - b\n"})
	result := p.check(tool.Edit(), `{"path":"main.go","edits":[{"oldText":"a - b","newText":"a + b"}]}`, "Made 1 edit in main.go")
	checkDetails(t, result, `{"diff":" 1 package main\n 2 \n-3 return a - b\n+3 return a + b",`+
		`"patch":"--- main.go\n+++ main.go\n@@ -1,3 +1,3 @@\n package main\n \n-return a - b\n+return a + b\n","firstChangedLine":3}`)
}

func TestEditAcceptsTheShapesThatModelsSend(t *testing.T) {
	for _, args := range []string{
		`{"path":"f","oldText":"a\nb","newText":"c"}`,
		`{"file_path":"f","old_string":"a\nb","new_string":"c"}`,
		`{"path":"f","edits":null,"old_str":"a\nb","new_str":"c"}`,
		`{"path":"f","edits":{"old_text":"a\nb","new_text":"c"}}`,
		`{"path":"f","edits":"[{\"oldText\":\"a\nb\",\"newText\":\"c\"}]"}`,
		`{"path":"f","edits":"[{\"search\":\"a\nb\",\"replace\":\"c\"}]"}`,
	} {
		p := newProject(t, files{"f": "a\nb\n# caf\xe9\n"})
		p.check(tool.Edit(), args, "Made 1 edit in f")
		p.checkFile("f", "c\n# caf\xe9\n")
	}
}

func TestEditIsAllOrNothing(t *testing.T) {
	p := newProject(t, files{"f": "a\nb\n", "wide": "\xff\xfea\x00b\x00", "huge": strings.Repeat("a", 16<<20+1)})
	p.checkError(tool.Edit(), `{"path":"f","edits":[{"oldText":"a","newText":"x"},{"oldText":"z","newText":"y"}]}`, "f was not changed: edits[1].oldText")
	p.checkError(tool.Edit(), `{"path":"f","oldText":"a"}`, "edits[0].newText is required")
	p.checkError(tool.Edit(), `{"path":"f"}`, "edits is required (an array of objects with oldText and newText)")
	p.checkError(tool.Edit(), `{"path":"f","edits":[]}`, "edits is empty")
	p.checkError(tool.Edit(), `{"path":"g","oldText":"a","newText":""}`, "does not exist")
	p.checkError(tool.Edit(), `{"path":"wide","oldText":"ab","newText":""}`, "UTF-16")
	p.checkError(tool.Edit(), `{"path":"huge","oldText":"a","newText":""}`, "over 16 MB")
	p.checkFile("f", "a\nb\n")
}

func TestEditThroughALinkChangesTheTarget(t *testing.T) {
	p := newProject(t, files{"script": "\techo a\n"})
	p.must(os.Chmod(p.path("script"), 0o755), os.Symlink("script", p.path("link")))
	if got := p.call(tool.Edit(), `{"path":"link","oldText":"  echo a","newText":"  echo b"}`); !strings.Contains(got.Content.Text(), "re-indented") {
		t.Errorf("got %s", got.Content.Text())
	}
	p.checkFile("script", "\techo b\n")
	if info, err := os.Stat(p.path("link")); err != nil || info.Mode() != 0o755 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestWrite(t *testing.T) {
	p := newProject(t, files{"@types/a": ""})
	p.check(tool.Write(), `{"path":"a/b","content":"x\r\n"}`, "Wrote 3 bytes to a/b")
	p.check(tool.Write(), `{"path":"@types/b","content":""}`, "Wrote 0 bytes to @types/b")
	p.checkError(tool.Write(), `{"path":"@a/b","content":""}`, "drop the @")
	p.checkError(tool.Write(), `{"path":"a/b","content":"y","append":"True"}`, "cannot append")
	p.checkError(tool.Write(), `{"path":"a/b"}`, "content is required")
	p.checkError(tool.Write(), `{"path":"new/","content":""}`, "names a folder")
	p.checkFile("a/b", "x\r\n")
}
