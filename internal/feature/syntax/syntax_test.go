//go:build unix

package syntax

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/sandbox"
)

// review checks a change in a project whose commands have this PATH.
func review(t *testing.T, dir, searchPath string, change callctx.Change) string {
	t.Helper()
	env := []string{"PATH=" + searchPath, "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	box := sandbox.NewHost(sandbox.HostOptions{Dir: dir, Env: env})
	return checker{box: box, programs: new(programs)}.review(t.Context(), change)
}

func need(t *testing.T, program string) string {
	t.Helper()
	found, err := exec.LookPath(program)
	Need(t, program, err)
	return found
}

func TestABreakIsNamedByItsLine(t *testing.T) {
	for _, c := range []struct{ path, program, good, bad, want string }{
		{"a.go", "", "package a\n\nvar x = 1\n", "package a\n\nvar x = )\n", "line 3: expected operand, found ')'. Fix it.\n3:var x = )"},
		{"end.go", "", "package a\n", "package a\nfunc f() {\n", "line 2:"},
		{"package.json", "", "{}", "{\n\"a\": 1,\n}\n", "line 3:"},
		{"data.json", "", "\uFEFF{}\r\n", "\uFEFF{\r\n\"a\": 1\r\n\"b\": 2}\r\n", "line 3:"},
		{"tsconfig.json", "", "// a\n{\"a\": 1,}", "// a\n{\"a\": 1 2}", "line 2:"},
		{"a.toml", "", "a = 1\n", "a = 1\nb = \n", "line 2:"},
		{"a.yaml", "", "a: 1\n---\nb: ${{ c }}\n", "a: 1\n---\nb: ${{ c }}\n d: 1\n", "line 4:"},
		{"pom.xml", "", "<a>\n<b/></a>", "<a>\n<b></a>", "line 2:"},
		{"a.css", "", "a { content: '}' }\n", "a { top: 0 }\nb { top: 0\n", "line 2: this { is never closed"},
		{"a.js", "", "import a from 'a'\nexport const b = a?.c\n", "import a from 'a'\nexport const b = (a;\n", "line 2:"},
		{"a.sh", "bash", "a=(1 2)\n", "a=(1 2)\nif true; then\n", "line 2:"},
		{"script", "bash", "#!/usr/bin/env bash\n", "#!/usr/bin/env bash\necho 'a\n", "line 2:"},
		{"a.py", "python3", "def f():\n    return 1\n", "def f():\n    a = 1\n  return a\n", "line 3: unindent"},
		{"escaped.py", "python3", "a = 1\n", "a = 1\nif a:\\n    b()\n", `has \n as two characters`},
		{"a.ts", "node", "let a: number = f(1)\n", "let a: number = 1\nlet b = f(1;\n", "line 2:"},
		{"a.rb", "ruby", "a = 1\n", "a = 1\nb = )\n", "line 2:"},
		{"a.php", "php", "<?php\necho 1;\n", "<?php\necho );\n", "line 2:"},
	} {
		t.Run(c.path, func(t *testing.T) {
			if c.program != "" {
				need(t, c.program)
			}
			check := func(before, after string) string {
				return review(t, t.TempDir(), os.Getenv("PATH"), callctx.Change{Path: c.path, Before: before, After: after})
			}
			Contains(t, check(c.good, c.bad), "syntax error at line", c.want)
			Contains(t, check("", c.bad), c.want)
			Equal(t, check(c.bad, c.good), "")
			Equal(t, check(c.bad, c.bad+"\n"), "")
		})
	}
}

func TestADialectRaisesNoAlarm(t *testing.T) {
	for name, text := range map[string]string{
		"comments.json":      "{\n//a\n\"a\": 1}",
		".vscode/tasks.json": `{"a": 1,}`,
		"lines.json":         "{\"a\": 1}\n{\"a\": 2}\n",
		"template.json":      `{"a": {{ value }}}`,
		"empty.json":         "\n",
		"deep.json":          strings.Repeat("[", 100_000),
		"helm.yaml":          "{{- if .Values.a }}\na: 1\n{{- end }}\n",
		"tags.yaml":          "a: !Ref b\nc: *elsewhere\n",
		"jinja.toml":         "{% if a %}\nb = 1\n{% endif %}\n",
		"entity.xml":         `<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>`,
		"latin.xml":          `<?xml version="1.0" encoding="ISO-8859-1"?><a/>`,
		"jsx.js":             "const a = () => (\n  <p>it's {b}</p>\n)\n",
		"decorator.js":       "@sealed\nclass A {}\n",
		"flow.js":            "// @flow\nlet a: number = 1\n",
		"common.js":          "#!/usr/bin/env node\nif (a) return\n",
		"attributes.mjs":     "import a from './a.json' with { type: 'json' }\n",
		"zsh.sh":             "#!/bin/zsh\nfor a (1 2) echo $a\n",
		"subshells.sh":       "echo $((echo a) | cat)\n",
		"newer.py":           "lazy import json\n",
		"notes.md":           "{ ( [",
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, review(t, t.TempDir(), os.Getenv("PATH"), callctx.Change{Path: name, After: text}), "")
		})
	}
}

func TestNothingOfTheProjectRuns(t *testing.T) {
	python := need(t, "python3")
	dir := t.TempDir()
	trace := filepath.Join(dir, "trace")
	leavesTrace := "open(" + JSON(trace) + ", 'w')\n"
	for name, text := range map[string]string{"re.py": leavesTrace, "sitecustomize.py": leavesTrace, "python3": "#!/bin/sh\n: >" + trace + "\n"} {
		NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	searchPath := ".:" + dir + ":" + filepath.Dir(python) + ":" + os.Getenv("PATH")
	Contains(t, review(t, dir, searchPath, callctx.Change{Path: "a.py", Before: leavesTrace, After: leavesTrace + "if\n"}), "line 2")
	if _, err := os.Stat(trace); err == nil {
		t.Error("code of the project has run")
	}
}

func TestAMissingInterpreterIsSilent(t *testing.T) {
	bin := t.TempDir()
	NoError(t, os.Symlink(need(t, "bash"), filepath.Join(bin, "bash")))
	Equal(t, review(t, t.TempDir(), bin, callctx.Change{Path: "a.py", After: "if\n"}), "")
}
