package callhelp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/llm"
)

// commandFor returns a bash tool that can only do what a verb asks, and only to these files. A weak
// model that is made to write any command may follow the right one with others that destroy its result.
func commandFor(verb string, files []string) (bash llm.ToolSpec, ok bool) {
	const destination = `[A-Za-z0-9_][A-Za-z0-9_./-]*`
	var names []string
	for _, name := range files {
		names = append(names, regexp.QuoteMeta(name))
	}
	if len(names) == 0 || slices.ContainsFunc(files, func(name string) bool { return strings.Contains(name, "'") }) {
		return llm.ToolSpec{}, false
	}
	sources := "( (" + strings.Join(names, "|") + "))+"
	var pattern string
	switch verb {
	case "delete", "remove":
		pattern = "rm" + sources
	case "move", "rename":
		pattern = "(mkdir -p " + destination + " && )?mv -n" + sources + " " + destination
	case "copy":
		pattern = "(mkdir -p " + destination + " && )?cp -n" + sources + " " + destination
	default:
		return llm.ToolSpec{}, false
	}
	command := jsonio.Member{Key: "command", Value: jsonio.MustMarshal(map[string]string{"type": "string", "pattern": "^" + pattern + "$"})}
	return llm.ToolSpec{Name: "bash", Parameters: constraint.Object(command)}, true
}
