package codemode

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/feature"
)

func isMCP(name string) bool { return strings.HasPrefix(name, "mcp__") }

// identifier returns a name in the form that can follow "tools." in JavaScript.
func identifier(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '$' || r <= unicode.MaxASCII && isAlphanumeric(r) {
			return r
		}
		return '_'
	}, name)
	if name == "" || unicode.IsDigit(rune(name[0])) {
		return "_" + name
	}
	return name
}

func identifiersOf(tools []feature.ExposedTool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = identifier(t.Name)
	}
	return names
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// fold drops the case and the punctuation of a name, in which models differ.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// toolsNamed returns the tools that a name fits best: exactly, or in another spelling, or with an alias for its namespace.
func toolsNamed(tools []feature.ExposedTool, name string) []feature.ExposedTool {
	folded := fold(name)
	tests := []func(feature.ExposedTool) bool{
		func(t feature.ExposedTool) bool { return t.Name == name },
		func(t feature.ExposedTool) bool { return identifier(t.Name) == name },
		func(t feature.ExposedTool) bool { return fold(t.Name) == folded },
		func(t feature.ExposedTool) bool {
			return slices.ContainsFunc(spellings(t.Namespace), func(prefix string) bool { return prefix+fold(shortName(t)) == folded })
		},
	}
	for _, test := range tests {
		if found := filter(tools, test); len(found) > 0 {
			return found
		}
	}
	return nil
}

func filter(tools []feature.ExposedTool, keep func(feature.ExposedTool) bool) (kept []feature.ExposedTool) {
	for _, t := range tools {
		if keep(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

// shortName returns a tool's name without its namespace.
func shortName(t feature.ExposedTool) string {
	return strings.TrimPrefix(t.Name, t.Namespace.Name+"__")
}

// spellings returns the folded names of a namespace.
func spellings(namespace feature.Namespace) (names []string) {
	for _, name := range append([]string{namespace.Name}, namespace.Aliases...) {
		if folded := fold(name); folded != "" {
			names = append(names, folded)
		}
	}
	return names
}

func isNamed(namespace feature.Namespace, name string) bool {
	return slices.Contains(spellings(namespace), fold(name))
}

// mayHold reports whether a name starts with that of a namespace.
func mayHold(namespace feature.Namespace, name string) bool {
	return slices.ContainsFunc(spellings(namespace), func(prefix string) bool { return strings.HasPrefix(fold(name), prefix) })
}
