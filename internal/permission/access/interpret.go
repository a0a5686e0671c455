package access

import (
	"fmt"
	"slices"
	"strings"
)

// Origin says where a rule was written.
type Origin struct {
	// Source is the file. Root is where a path with one slash starts, and Home is the user's folder.
	Source, Root, Home string
	// Own says that the file is the user's own, so that Root is no project.
	Own bool
	// Elsewhere says that Root may be on another machine, so that no file of this one is looked at.
	Elsewhere bool
	// Tools are the tools that the rule may name.
	Tools ToolNames
}

// Interpret reads a rule as a person wrote it. One that denies or asks also holds as it was clearly meant, even
// if it is misspelt. One that allows holds only as it is written. The notice, if any, gives the right spelling.
func Interpret(text string, kind Kind, from Origin) (rules []Rule, notice string) {
	text = strings.TrimSpace(text)
	meant := respeller{from, kind}.all(text)
	misspelt := len(meant) > 0 && !slices.Equal(meant, []string{text})
	written, err := ParseRule(text, kind, from.Tools)
	if err == nil {
		written.reported = misspelt
		rules = append(rules, written)
		err = written.checkEffect()
	}
	subject := fmt.Sprintf("the %s rule %.100q", kind, text)
	spelling := strings.Join(meant, " and ")
	switch {
	case misspelt && kind != Allow:
		notice = fmt.Sprintf("%s is taken as %s; write it that way", subject, spelling)
		rules = append(rules, parseAll(meant, kind, from.Tools)...)
	case misspelt && err != nil:
		notice = fmt.Sprintf("%s has no effect; did you mean %s?", subject, spelling)
	case misspelt:
		notice = fmt.Sprintf("%s allows only what it spells; did you mean %s?", subject, spelling)
	case err != nil:
		notice = fmt.Sprintf("%s has no effect: %v", subject, err)
	}
	for i := range rules {
		rules[i].Source = from.Source
		rules[i].Root = from.Root
		rules[i].alsoInProject = from.Own && !from.hasStartOf(from.Root, rules[i].Specifier)
	}
	return rules, notice
}

// ParseStrictly reads a rule from a program. Where [Interpret] would give a notice, it returns an error.
func ParseStrictly(text string, kind Kind, from Origin) (Rule, error) {
	text = strings.TrimSpace(text)
	meant := respeller{from, kind}.all(text)
	if len(meant) > 0 && !slices.Equal(meant, []string{text}) {
		return Rule{}, fmt.Errorf("it is misspelt; did you mean %s?", strings.Join(meant, " and "))
	}
	rule, err := ParseRule(text, kind, from.Tools)
	if err != nil {
		return Rule{}, err
	}
	return rule, rule.checkEffect()
}

// Spelling returns the right spelling of a rule that is misspelt, and otherwise "".
func Spelling(text string, from Origin) string {
	text = strings.TrimSpace(text)
	if meant := strings.Join(respeller{from, Allow}.all(text), " or "); meant != text {
		return meant
	}
	return ""
}

func parseAll(texts []string, kind Kind, names ToolNames) (rules []Rule) {
	for _, text := range texts {
		if rule, err := ParseRule(text, kind, names); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

// checkEffect says why a rule that is well formed can match no call.
func (r Rule) checkEffect() error {
	_, _, ofParameter := r.Parameter()
	switch {
	case r.IsAboutFiles() && strings.HasPrefix(r.Specifier, "!"):
		return fmt.Errorf(`a pattern cannot be negated; list %s(%s) under "except"`, r.Tool, r.Specifier[1:])
	case !r.Scoped(), ofParameter, !r.IsKnown(), r.IsAboutFiles():
	case !slices.Contains([]string{Bash, WebFetch, Agent, Skill}, r.Tool):
		return fmt.Errorf("write %s for all of its calls, or %[1]s(parameter:value) to deny some or ask about them", r.Tool)
	}
	return nil
}
