package tool_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/callctx"
)

// functions returns Python in which each function has 8 lines and 512 bytes.
func functions(count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "def f%04d():\n%s    return %037d\n", n, strings.Repeat("    #"+strings.Repeat(" x", 34)+" \n", 6), n)
	}
	return text.String()
}

func TestALargeFileIsReadAsAWindowAndAnOutline(t *testing.T) {
	code := functions(64)
	p := newProject(t, files{
		"large.py": code, "small.py": functions(32), "large.txt": code, "one-line.py": strings.Repeat("x ", 10_000),
		"a/SKILL.md": code, "AGENTS.md": code, "skills/flat.md": code, "skills/b/reference.md": code,
	})
	p.ctx = callctx.WithSkills(p.ctx, func() []string { return []string{p.path("skills/flat.md"), p.path("skills/b/SKILL.md")} })

	t.Run("code", func(t *testing.T) {
		want := functions(16) + "\n[Showing lines 1-128 of 512. Use offset=129 to continue.]\n\n" +
			"[Outline of the rest. To read a part, give its line as offset, and a limit.]"
		var outline strings.Builder
		for n := 16; n < 64; n++ {
			fmt.Fprintf(&outline, "\n%d: def f%04d():", n*8+1, n)
		}
		want += outline.String()
		checkDetails(t, p.check(read(), `{"path":"large.py"}`, want), `"truncated":true`)
	})
	t.Run("text without an outline gets a longer window", func(t *testing.T) {
		p.check(read(), `{"path":"large.txt"}`, functions(32)+"\n[Showing lines 1-256 of 512. Use offset=257 to continue.]")
	})
	t.Run("a range is honoured", func(t *testing.T) {
		p.check(read(), `{"path":"large.py","offset":1}`, code)
		p.check(read(), `{"path":"large.py","limit":600}`, code)
	})
	t.Run("whole files", func(t *testing.T) {
		p.check(read(), `{"path":"small.py"}`, functions(32))
		p.check(read(), `{"path":"one-line.py"}`, strings.Repeat("x ", 10_000))
		for _, name := range []string{"a/SKILL.md", "AGENTS.md", "skills/flat.md", "skills/b/reference.md"} {
			p.check(read(), `{"path":"`+name+`"}`, code)
		}
	})
	t.Run("a small context window", func(t *testing.T) {
		p.MaxBytes = 6144
		got := p.call(read(), `{"path":"small.py"}`).Content.Text()
		Contains(t, got, "[Showing lines 1-32 of 256.", "\n249: def f0031():")
	})
}

func TestReadListsAFolder(t *testing.T) {
	p := newProject(t, files{"a": "", "b": "", "dir/c": ""})
	p.check(read(), `{"path":"."}`, "a\nb\ndir/\n\n[These are the entries of a folder.]")
	p.check(read(), `{"path":".","offset":2,"limit":1}`,
		"b\n\n[These are the entries of a folder. Stopped at the limit of 1; raise limit or narrow the request.]")
	p.checkError(read(), `{"path":"dir","offset":2}`, "past the last entry")
}

// The cap follows the context window, which may be learnt only after the first request.
func TestNoDescriptionNamesTheCap(t *testing.T) {
	for _, each := range builtIn() {
		Lacks(t, each.Description, "KB")
	}
}
