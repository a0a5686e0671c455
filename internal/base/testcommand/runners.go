package testcommand

import (
	"slices"
	"strings"
)

// justRecipe passes over a recipe that needs an argument.
func justRecipe(p *project) string {
	isRecipe := func(line string) bool {
		head, _ := ruleHead(strings.TrimPrefix(line, "@"))
		isRequired := func(parameter string) bool { return !strings.ContainsAny(parameter, "*=") }
		return len(head) > 0 && head[0] == "test" && !slices.ContainsFunc(head[1:], isRequired)
	}
	if p.hasLine(p.first("justfile", "Justfile", ".justfile"), isRecipe) {
		return "just test"
	}
	return ""
}

func makeTarget(p *project) string {
	makefile := p.first("GNUmakefile", "makefile", "Makefile")
	targets := []string{"test", "tests"}
	// Outside of C, "check" tends to run the linters.
	if p.has("configure", "configure.ac") || len(p.matching(".", "*.c", "*.cc", "*.cpp")) > 0 {
		targets = append(targets, "check")
	}
	for _, target := range targets {
		isRule := func(line string) bool {
			head, rest := ruleHead(line)
			prerequisites, _, _ := strings.Cut(rest, ";")
			setsVariable := strings.Contains(strings.Join(head, " ")+prerequisites, "=")
			return slices.Contains(head, target) && !setsVariable
		}
		if p.hasLine(makefile, isRule) {
			return "make " + target
		}
	}
	return ""
}

// ruleHead returns the words before the colon of a rule, and the text after it. It returns nothing for any other line.
func ruleHead(line string) (head []string, rest string) {
	before, rest, found := strings.Cut(line, ":")
	isIndented := strings.TrimLeft(line, " \t") != line
	if !found || isIndented || strings.HasPrefix(rest, "=") {
		return nil, ""
	}
	return strings.Fields(before), rest
}

// taskTarget looks for the key "test" directly below the key "tasks".
func taskTarget(p *project) string {
	inTasks := false
	taskIndent := 0
	isTask := func(line string) bool {
		text := strings.TrimLeft(line, " ")
		indent := len(line) - len(text)
		switch {
		case text == "":
			return false
		case indent == 0:
			inTasks = strings.HasPrefix(text, "tasks:")
			return false
		case inTasks && taskIndent == 0:
			taskIndent = indent
		}
		return inTasks && indent == taskIndent && strings.Fields(text + " .")[0] == "test:"
	}
	if p.hasLine(p.first("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"), isTask) {
		return "task test"
	}
	return ""
}

func testScript(p *project) string {
	names := []string{"run_tests.sh", "run-tests.sh", "runtests.sh", "test.sh", "script/test", "scripts/test", "scripts/test.sh", "bin/test"}
	for _, name := range names {
		// A compiled program of such a name is something that the project builds.
		if p.isExecutable(name) && strings.HasPrefix(p.text(name), "#!") {
			return "./" + name
		}
	}
	return ""
}
