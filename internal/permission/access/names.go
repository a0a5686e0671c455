package access

import (
	"slices"
	"strings"

	"github.com/pith/pith/tool"
)

// These are Claude Code's names for the tools whose rules have a specifier of their own, such as a path or a command.
const (
	Bash      = "Bash"
	Read      = "Read"
	Edit      = "Edit"
	Write     = "Write"
	Grep      = "Grep"
	Glob      = "Glob"
	LS        = "LS"
	WebFetch  = "WebFetch"
	WebSearch = "WebSearch"
	Agent     = "Agent"
	Skill     = "Skill"
)

// ToolNames has the names by which a rule may call each tool. The tools say what those are.
type ToolNames []toolName

type toolName struct {
	own string
	// aliases has Claude Code's present name first.
	aliases []string
}

// NamesOf collects the names and the aliases of tools.
func NamesOf(tools []tool.Tool) ToolNames {
	names := make(ToolNames, len(tools))
	for i, t := range tools {
		names[i] = toolName{own: t.Name, aliases: t.Aliases}
	}
	return names
}

// Lookup finds a tool by any of its names, in any case. It returns the name that rules use for it, and pith's own.
// For a tool that it does not know, both are the given name.
func (n ToolNames) Lookup(name string) (inRules, own string, known bool) {
	isName := func(other string) bool { return strings.EqualFold(other, name) }
	for _, t := range n {
		if !isName(t.own) && !slices.ContainsFunc(t.aliases, isName) {
			continue
		}
		if len(t.aliases) == 0 {
			return t.own, t.own, true
		}
		return t.aliases[0], t.own, true
	}
	return name, name, false
}

// hasFamily reports whether a pattern such as deploy_* stands for tools that are known.
func (n ToolNames) hasFamily(pattern string) bool {
	prefix, ok := strings.CutSuffix(pattern, "_*")
	return ok && slices.ContainsFunc(n, func(t toolName) bool { return strings.HasPrefix(t.own, prefix+"_") })
}
