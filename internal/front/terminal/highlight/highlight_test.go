package highlight

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/front/terminal/cells/cellstest"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/testkit"
)

func system() *theme.Theme {
	t, _ := theme.Load("", theme.Options{Environ: []string{"TERM=xterm"}})
	return t
}

func TestLanguages(t *testing.T) {
	for name, want := range map[string]string{
		"go": "Go", "Python": "Python", "sh": "Bash", "yml": "YAML", "src/a.b/main.rs": "Rust", "x.h": "C", "A.JSON": "JSON",
		"sub/Makefile": "Makefile", "Dockerfile.dev": "Docker", "CMakeLists.txt": "CMake", "notes.txt": "", "nonsense": "", "": "",
	} {
		got := ""
		if lexer := lexerFor(name); lexer != nil {
			got = lexer.Config().Name
		}
		testkit.Equal(t, got, want)
	}
}

func TestLines(t *testing.T) {
	th := system()
	long := "var " + strings.Repeat("x", maxLine)
	got := Lines(th, "a.go", []string{"\treturn 1  ", long, "", "/* cut", "short"})
	testkit.Equal(t, got[0], "\t"+th.Paint(theme.SyntaxKeyword, "return")+" "+th.Paint(theme.SyntaxNumber, "1")+"  ")
	testkit.Equal(t, got[1], long)
	testkit.Equal(t, got[4], th.Paint(theme.SyntaxComment, "short"))
	testkit.Equal(t, Lines(th, "nonsense", []string{"return 1"})[0], "return 1")
}

func TestStreamAgreesWithTheWholeText(t *testing.T) {
	for language, code := range map[string]string{
		"go":     "/* if\n" + strings.Repeat("for 1\n", 30) + "*/ var s = `a\n\nif \"é\n` + x /* b\nfunc */\nfunc f() { return 'x' } // it's\nvar y = 2",
		"python": "def f():\n    \"\"\"It's\n    if 1\n    \"\"\"\n    s = '''\nfor\n'''\n    return f\"{s}\" # done\nx = 1",
		"js":     "const s = `a\n${b} if\n`;\n/**\n * for\n */\nlet r = /a'/;\nreturn 1",
		"ts":     "function f(a: string) {\n  const s = `a\nif\n`;\n  if (a) {\n    return 1;\n  } else {\n    g();\n  }\n}",
		"rust":   "fn f<'a>(x: &'a str) {\n    let s = \"a\n if\";\n    /* x\n    fn */\n    1\n}",
		"c":      "#include <a.h>\n/* a\n int */\nint x = 1;",
		"bash":   "cat <<'EOF'\nit's if\nEOF\necho \"a\nfor\" $x\nif true; then :; fi",
		"json":   "{\n  \"a\": [\n    1,\n    {\"b\": \"c\"}\n  ],\n  \"d\": null\n}",
		"yaml":   "a:\n  b: |\n    c: 1\n    d\n  e: 2",
		"css":    "a {\n  color: red;\n  /* x\n  y */\n  top: 1px;\n}",
		"html":   "<div\n  id=\"a\">\n  <!-- a\n  <b> -->\n  <script>\n    let x = 1;\n  </script>\n</div>",
		"diff":   "--- a\n+++ b\n@@ -1 +1 @@\n-a\n+b\n c",
	} {
		t.Run(language, func(t *testing.T) {
			lines := strings.Split(code, "\n")
			want := Lines(system(), language, lines)
			s := NewStream(system(), language)
			testkit.Equal(t, cellstest.Text(t, want...), code)
			for i, line := range lines {
				s.Peek(line + "/* \"")
				got := s.Line(line)
				// Only the colour of spaces may differ.
				testkit.Equal(t, strings.ReplaceAll(got, " ", ""), strings.ReplaceAll(want[i], " ", ""))
				testkit.Equal(t, cellstest.Text(t, got), line)
			}
		})
	}
}
