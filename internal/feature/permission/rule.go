package permission

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/feature/dialect"
)

// Kind is what a rule says, and what comes of all of them. The stronger is the greater.
type Kind int

// The kinds.
const (
	Undecided Kind = iota
	Allow
	Ask
	Deny
)

func (k Kind) String() string { return [...]string{"", "allow", "ask", "deny"}[k] }

// Rule is a permission rule in Claude Code's form: Tool, or Tool(specifier).
type Rule struct {
	// Text is as it was written, in the file Source.
	Text, Source string
	// Root is where a path that starts with one slash does.
	Root string
	// Unvetted rules are from a project that is not trusted, and are not quoted to the model.
	Unvetted bool
	// Exact rules are in an agent's list of tools, where Read does not stand for Grep, nor Edit for Write.
	Exact bool
	// Except are the cases to which a rule that denies or asks does not apply.
	Except []Rule

	tool, specifier string
	// alsoInProject makes a path with one slash start in the project too, if the rule denies or asks.
	alsoInProject bool
	// reported says that the user has been told how the rule is misspelt.
	reported bool
}

// Rules are pooled from all files.
type Rules struct{ Allow, Ask, Deny []Rule }

// List returns the rules of a kind.
func (r *Rules) List(kind Kind) *[]Rule {
	return map[Kind]*[]Rule{Allow: &r.Allow, Ask: &r.Ask, Deny: &r.Deny}[kind]
}

// With returns both sets of rules together.
func (r Rules) With(more Rules) Rules {
	return Rules{slices.Concat(r.Allow, more.Allow), slices.Concat(r.Ask, more.Ask), slices.Concat(r.Deny, more.Deny)}
}

// ParseRule reads a rule that is to be of this kind.
func ParseRule(text string, kind Kind) (Rule, error) {
	text = strings.TrimSpace(text)
	name, specifier, scoped := strings.Cut(text, "(")
	specifier, closed := strings.CutSuffix(specifier, ")")
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.*", r)
	}
	name = strings.TrimSpace(name)
	if name == "" || scoped && !closed || strings.ContainsFunc(name, foreign) {
		return Rule{}, errors.New("it is neither Tool nor Tool(specifier)")
	}
	r := Rule{Text: text, specifier: strings.TrimSpace(specifier)}
	r.tool, _, _ = dialect.Lookup(name)
	if r.specifier == "*" {
		r.specifier = ""
	}
	server, _, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	switch _, _, ofParameter := r.parameter(); {
	case kind == Allow && strings.Contains(server, "*"):
		return Rule{}, errors.New("only a rule that denies or asks can have a pattern for its tool")
	case kind == Allow && ofParameter:
		return Rule{}, errors.New("only a rule that denies or asks can match a parameter")
	case scoped && strings.TrimSpace(specifier) == "":
		return Rule{}, errors.New("its brackets are empty")
	case r.isAboutFiles():
		return r, checkPattern(r.specifier)
	}
	return r, nil
}

// Tool returns pith's name for the rule's tool, and whether pith knows of such a tool.
func (r Rule) Tool() (name string, known bool) {
	_, name, known = dialect.Lookup(r.tool)
	return name, known || strings.HasPrefix(name, "mcp__") || strings.HasPrefix(name, "executor_") || strings.Contains(name, "_mcp_resource") || name == "*"
}

// Scoped reports whether the rule is about only some of its tool's calls.
func (r Rule) Scoped() bool { return r.specifier != "" }

func (r Rule) String() string {
	if r.Unvetted {
		return "a rule of this project"
	}
	return fmt.Sprintf("the rule %s in %s", r.Text, r.Source)
}

func readsFiles(name string) bool {
	return name == dialect.Read || name == dialect.Grep || name == dialect.Glob || name == dialect.LS
}

func writesFiles(name string) bool { return name == dialect.Edit || name == dialect.Write }

func (r Rule) isAboutFiles() bool {
	_, _, ofParameter := r.parameter()
	return r.Scoped() && !ofParameter && (readsFiles(r.tool) || writesFiles(r.tool))
}

func (r Rule) barsAllReading() bool { return r.tool == dialect.Read && !r.Scoped() && r.Except == nil }

// parameter reads Tool(name:value). For a tool whose specifier may hold a colon, only its own parameters count.
func (r Rule) parameter() (name, value string, ok bool) {
	name, value, ok = strings.Cut(r.specifier, ":")
	switch r.tool {
	case dialect.Bash:
		ok = ok && value != "*" && name == "timeout" || name == "run_in_background"
	case dialect.Skill, dialect.WebFetch:
		ok = false
	case dialect.Agent:
		ok = ok && (name == "worktree" || name == "background" || name == "chain")
	default:
		ok = ok && (!readsFiles(r.tool) && !writesFiles(r.tool) || slices.Contains([]string{"offset", "limit", "glob", "pattern"}, name))
	}
	return name, strings.TrimSpace(value), ok
}

// Names reports whether the rule is about a tool, given by any of its names.
func (r Rule) Names(names ...string) bool {
	pattern := strings.ReplaceAll(r.tool, "-", "_")
	if server, isMCP := strings.CutPrefix(pattern, "mcp__"); isMCP && !strings.Contains(server, "__") {
		pattern += "__*"
	}
	return slices.ContainsFunc(names, func(name string) bool {
		name, _, _ = dialect.Lookup(name)
		akin := r.tool == dialect.Read && readsFiles(name) || writesFiles(name) && (r.tool == dialect.Edit || r.tool == dialect.Write && r.Scoped())
		return akin && !r.Exact || matchStars(pattern, strings.ReplaceAll(name, "-", "_"))
	})
}

// matches judges all but the specifiers of commands and files.
func (r Rule) matches(use dialect.Use) bool {
	if !r.Names(append([]string{use.Name}, use.Aliases...)...) {
		return false
	}
	if name, value, ok := r.parameter(); ok {
		return use.Input.Get(name) != nil && matchStars(value, use.Text(name))
	}
	switch {
	case !r.Scoped():
		return true
	case use.Name == dialect.WebFetch:
		return matchHost(strings.TrimPrefix(r.specifier, "domain:"), hostOf(use.Text("url")))
	case use.Name == dialect.Agent:
		return matchStars(strings.ToLower(r.specifier), strings.ToLower(cmp.Or(use.Text("subagent_type"), "general-purpose")))
	case use.Name == dialect.Skill:
		pattern := strings.TrimPrefix(r.specifier, "/")
		name := strings.TrimPrefix(use.Text("skill"), "/")
		return matchStars(pattern, name) || matchCommand(pattern, strings.TrimSpace(name+" "+use.Text("args")))
	}
	return false
}

// matchStars takes "*" for any text, and all else as it stands.
func matchStars(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		var found bool
		_, text, found = strings.Cut(text, part)
		ok = ok && found
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

// matchCommand takes a final " *" or ":*" for any further arguments, or none.
func matchCommand(pattern, text string) bool {
	if stem, open := stemOf(pattern); open {
		return matchStars(stem, text) || matchStars(stem+" *", text)
	}
	return matchStars(pattern, text)
}

func stemOf(pattern string) (stem string, open bool) {
	stem, open = strings.CutSuffix(pattern, ":*")
	if !open {
		stem, open = strings.CutSuffix(pattern, " *")
	}
	return stem, open
}

func hostOf(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

func matchHost(pattern, host string) bool {
	pattern = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(pattern)), ".")
	pattern, subdomains := strings.CutPrefix(pattern, "*.")
	wanted := strings.Split(pattern, ".")
	labels := strings.Split(host, ".")
	if subdomains {
		if len(labels) <= len(wanted) {
			return false
		}
		labels = labels[len(labels)-len(wanted):]
	}
	return pattern == "*" || slices.EqualFunc(wanted, labels, matchStars)
}
