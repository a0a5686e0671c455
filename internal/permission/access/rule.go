// Package access reads permission rules and modes, which have Claude Code's form. It says which
// tool and which files a rule is about. What comes of a call is for package permission to decide.
package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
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

func (k Kind) String() string {
	switch k {
	case Allow:
		return "allow"
	case Ask:
		return "ask"
	case Deny:
		return "deny"
	default:
		return ""
	}
}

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

	// Tool is the name that rules use for the tool, and Specifier is what stands in the brackets.
	Tool, Specifier string

	// names are those with which the rule was read.
	names ToolNames
	// alsoInProject makes a path with one slash start in the project too, if the rule denies or asks.
	alsoInProject bool
	// reported says that the user has been told how the rule is misspelt.
	reported bool
}

// Rules are pooled from all files.
type Rules struct{ Allow, Ask, Deny []Rule }

// List returns the rules of a kind.
func (r *Rules) List(kind Kind) *[]Rule {
	switch kind {
	case Allow:
		return &r.Allow
	case Ask:
		return &r.Ask
	case Deny:
		return &r.Deny
	default:
		return nil
	}
}

// With returns both sets of rules together.
func (r Rules) With(more Rules) Rules {
	return Rules{
		Allow: slices.Concat(r.Allow, more.Allow),
		Ask:   slices.Concat(r.Ask, more.Ask),
		Deny:  slices.Concat(r.Deny, more.Deny),
	}
}

// ParseRule reads a rule that is to be of this kind.
func ParseRule(text string, kind Kind, names ToolNames) (Rule, error) {
	text = strings.TrimSpace(text)
	name, specifier, scoped := strings.Cut(text, "(")
	specifier, closed := strings.CutSuffix(specifier, ")")
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.*", r)
	}
	name = strings.TrimSpace(name)
	if name == "" || (scoped && !closed) || strings.ContainsFunc(name, foreign) {
		return Rule{}, errors.New("it is neither Tool nor Tool(specifier)")
	}
	r := Rule{Text: text, Specifier: strings.TrimSpace(specifier), names: names}
	r.Tool, _, _ = names.Lookup(name)
	if r.Specifier == "*" {
		r.Specifier = ""
	}
	server, _, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	_, _, ofParameter := r.Parameter()
	switch {
	case kind == Allow && strings.Contains(server, "*"):
		return Rule{}, errors.New("only a rule that denies or asks can have a pattern for its tool")
	case kind == Allow && ofParameter:
		return Rule{}, errors.New("only a rule that denies or asks can match a parameter")
	case scoped && strings.TrimSpace(specifier) == "":
		return Rule{}, errors.New("its brackets are empty")
	case r.IsAboutFiles():
		return r, checkPattern(r.Specifier)
	}
	return r, nil
}

// IsKnown reports whether the rule is about one of pith's tools, or about a server's.
func (r Rule) IsKnown() bool {
	_, name, known := r.names.Lookup(r.Tool)
	ofServer := strings.HasPrefix(name, "mcp__") || strings.Contains(name, "_mcp_resource")
	return known || ofServer || name == "*" || r.names.hasFamily(name)
}

// Scoped reports whether the rule is about only some of its tool's calls.
func (r Rule) Scoped() bool { return r.Specifier != "" }

func (r Rule) String() string {
	if r.Unvetted {
		return "a rule of this project"
	}
	if r.Source == "" {
		return "the rule " + r.Text
	}
	return fmt.Sprintf("the rule %s in %s", r.Text, r.Source)
}

// ReadsFiles reports whether a tool, given by its name in rules, reads the file or folder that it names.
func ReadsFiles(name string) bool {
	return name == Read || name == Grep || name == Glob || name == LS
}

// WritesFiles reports whether a tool, given by its name in rules, changes the file that it names.
func WritesFiles(name string) bool { return name == Edit || name == Write }

// IsAboutFiles reports whether the rule's specifier is a pattern of paths.
func (r Rule) IsAboutFiles() bool {
	_, _, ofParameter := r.Parameter()
	return r.Scoped() && !ofParameter && (ReadsFiles(r.Tool) || WritesFiles(r.Tool))
}

// Parameter reads Tool(name:value). For a tool whose specifier may hold a colon, only its own parameters count.
func (r Rule) Parameter() (name, value string, ok bool) {
	name, value, ok = strings.Cut(r.Specifier, ":")
	switch r.Tool {
	case Bash:
		isTimeout := ok && name == "timeout" && value != "*" // With a star, it is the program of that name.
		ok = isTimeout || name == "run_in_background"
	case Skill, WebFetch:
		ok = false
	case Agent:
		ok = ok && slices.Contains([]string{"worktree", "background", "chain"}, name)
	case Read, Grep, Glob, LS, Edit, Write:
		ok = ok && slices.Contains([]string{"offset", "limit", "glob", "pattern"}, name)
	}
	return name, strings.TrimSpace(value), ok
}

// Names reports whether the rule is about a tool, given by any of its names.
func (r Rule) Names(names ...string) bool {
	pattern := strings.ReplaceAll(r.Tool, "-", "_")
	if server, isMCP := strings.CutPrefix(pattern, "mcp__"); isMCP && !strings.Contains(server, "__") {
		pattern += "__*"
	}
	return slices.ContainsFunc(names, func(name string) bool {
		name, _, _ = r.names.Lookup(name)
		return r.standsFor(name) || MatchStars(pattern, strings.ReplaceAll(name, "-", "_"))
	})
}

// standsFor reports whether the rule also covers another file tool, as Read does Grep.
func (r Rule) standsFor(name string) bool {
	if r.Exact {
		return false
	}
	switch r.Tool {
	case Read:
		return ReadsFiles(name)
	case Edit:
		return WritesFiles(name)
	case Write:
		return r.Scoped() && WritesFiles(name)
	}
	return false
}

// MatchStars takes "*" for any text, and all else as it stands.
func MatchStars(pattern, text string) bool {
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

// Limit is a list of tools in an agent's or a command's file.
type Limit struct {
	// Allowed is nil for all tools. Owner names the file's subject, as in "/commit".
	Allowed, Disallowed []Rule
	Owner               string
}
