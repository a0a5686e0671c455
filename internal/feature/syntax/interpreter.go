package syntax

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/sandbox"
)

const timeLimit = 5 * time.Second

// interpreter is a program that can parse its standard input without running it.
type interpreter struct {
	program   string
	arguments []string
	// report matches what it prints for a fault, with the groups line and message.
	report string
}

// ownReport is how the scripts below print a fault.
const ownReport = `(?m)^-:(?P<line>\d+): (?P<message>.*)`

// The script gives up on a line that seems to be written for a newer Python than the one that runs it.
const pythonScript = `import sys
source = sys.stdin.buffer.read()
try:
    compile(source, "-", "exec", 0x2000 if sys.version_info >= (3, 8) else 0, True)
except SyntaxError as e:
    import re
    newer = {
        8: r":=", 10: r"^\s*(match|case|with)\b", 11: r"except\s*\*|\[.*\*", 12: r"^\s*(type|def|class) \w+\s*(\[|=)|\b[rR]?[fF][rR]?[\"']",
        13: r"^\s*(type|def|class) \w+\[", 14: r"\b[rR]?[tT][rR]?[\"']|^\s*except [\w.]+,", 15: r"^\s*lazy |[\[{(]\*.* for ",
    }
    line = b"".join(source.splitlines()[(e.lineno or 1) - 1:][:1]).decode("utf-8", "replace")
    if any(sys.version_info < (3, minor) and re.search(form, line) for minor, form in newer.items()):
        sys.exit(2)
    print("-:%d: %s" % (e.lineno or 1, e.msg))
    sys.exit(1)
`

// With -c, Ruby would load the libraries that the file's #! line names.
const rubyScript = `begin
  RubyVM::InstructionSequence.compile(STDIN.read.force_encoding("UTF-8"), "-")
rescue SyntaxError => e
  puts e.message.lines.first.chomp + " (Ruby #{RUBY_VERSION})"
  exit 1
end`

const typeScriptScript = `try {
  require("module").stripTypeScriptTypes(require("fs").readFileSync(0, "utf8"));
} catch (e) {
  const line = /^:(\d+)\n/.exec(e.stack);
  if (line && e.code === "ERR_INVALID_TYPESCRIPT_SYNTAX") console.log("-:" + line[1] + ": " + e.message);
  process.exitCode = 1;
}`

func python() interpreter {
	return interpreter{"python3", []string{"-I", "-S", "-B", "-W", "ignore", "-c", pythonScript}, ownReport}
}

func ruby() interpreter {
	return interpreter{"ruby", []string{"--disable=gems,rubyopt", "-W0", "-e", rubyScript}, ownReport}
}

func typeScript() interpreter {
	return interpreter{"node", []string{"--no-warnings", "-e", typeScriptScript}, ownReport}
}

func php() interpreter {
	const report = `Parse error: +(?P<message>.*) in Standard input code on line (?P<line>\d+)`
	return interpreter{"php", []string{"-n", "-d", "short_open_tag=0", "-l"}, report}
}

func bash() interpreter {
	return interpreter{"bash", []string{"--norc", "-O", "extglob", "-n"}, `line (?P<line>\d+): (?P<message>.*)`}
}

// parserWith returns a parser that runs an interpreter in the sandbox. It runs outside the
// project, since a version manager or the interpreter itself may load files from where it starts.
func (c checker) parserWith(describe func() interpreter) parser {
	return func(ctx context.Context, text string) (*fault, bool) {
		in := describe()
		limited, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		program := c.programs.find(limited, c.box, in.program)
		if program == "" {
			return nil, false
		}
		var printed bytes.Buffer
		code, err := c.box.Run(limited, sandbox.Command{
			Script: "cd / && unset NODE_OPTIONS BASH_ENV && " + words.Quote(program) + " " + words.Quote(in.arguments...),
			Stdin:  strings.NewReader(text),
			Stdout: &printed,
			Stderr: &printed,
		})
		if limited.Err() != nil && ctx.Err() == nil {
			// A program that hangs must not delay every edit.
			c.programs.paths.Store(in.program, "")
		}
		if err != nil || code == 0 {
			return nil, err == nil
		}
		report := regexp.MustCompile(in.report)
		groups := report.FindStringSubmatch(printed.String())
		if groups == nil {
			return nil, false
		}
		line, err := strconv.Atoi(groups[report.SubexpIndex("line")])
		return &fault{line: line, message: strings.TrimSpace(groups[report.SubexpIndex("message")])}, err == nil
	}
}

// programs remembers where the sandbox has each interpreter, or that it has none.
type programs struct{ paths sync.Map }

// find returns the first program of a name on the sandbox's PATH that is no file of the project, or "".
func (p *programs) find(ctx context.Context, box sandbox.Sandbox, name string) string {
	if known, ok := p.paths.Load(name); ok {
		return known.(string)
	}
	var listed bytes.Buffer
	script := `IFS=:; set -f; for folder in $PATH; do if [ -x "$folder/` + name + `" ]; then echo "$folder/` + name + `"; fi; done`
	if _, err := box.Run(ctx, sandbox.Command{Script: script, Stdout: &listed}); err != nil {
		return ""
	}
	found := ""
	for line := range strings.Lines(listed.String()) {
		found = outsideProject(ctx, box, strings.TrimSuffix(line, "\n"))
		if found != "" {
			break
		}
	}
	p.paths.Store(name, found)
	return found
}

// outsideProject returns a path to a program that leads through no file of the project, or "".
// For the link in a virtual environment, that is its target, which has the project's version.
func outsideProject(ctx context.Context, box sandbox.Sandbox, program string) string {
	if !path.IsAbs(program) {
		return ""
	}
	project, projectErr := box.Resolve(ctx, box.Dir())
	folder, folderErr := box.Resolve(ctx, path.Dir(program))
	target, targetErr := box.Resolve(ctx, program)
	inProject := func(name string) bool {
		relative, err := filepath.Rel(project, name)
		return err == nil && filepath.IsLocal(relative)
	}
	switch {
	case projectErr != nil, folderErr != nil, targetErr != nil, inProject(target):
		return ""
	case inProject(folder):
		return target
	}
	// A version manager's link must be called by its own name.
	return program
}
