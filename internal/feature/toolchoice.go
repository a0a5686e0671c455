package feature

import (
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/wildcard"
)

// ToolFlags are the flags that choose the tools.
type ToolFlags struct {
	// Select holds names and patterns that replace the defaults, or else only
	// +name and -name, which change them.
	Select  []string
	Exclude []string
	// NoDefaults starts without the built-in tools, and None without any.
	NoDefaults, None bool
}

// ToolChoice is what the flags and the settings make of the tools.
type ToolChoice struct {
	// Wanted and Excluded hold names and patterns.
	Wanted, Excluded []string
	// Closed says that a tool is on only if it is wanted, even if the configuration needs it.
	Closed bool
}

func isChange(name string) bool { return strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") }

// Choose applies the flags to the defaults, which are the tools that the settings select.
func (f ToolFlags) Choose(defaults []string) (ToolChoice, error) {
	if len(f.Select) > 0 && !slices.ContainsFunc(f.Select, isChange) {
		return ToolChoice{Wanted: f.Select, Excluded: f.Exclude, Closed: true}, nil
	}
	choice := ToolChoice{Closed: f.None}
	if !f.NoDefaults && !f.None {
		choice.Wanted = slices.Clone(defaults)
	}
	var removed []string
	for _, change := range f.Select {
		if !isChange(change) {
			return choice, errors.New("--tools takes either plain names, or only +name and -name; not both")
		}
		name := change[1:]
		if change[0] == '-' {
			removed = append(removed, name)
			continue
		}
		choice.Wanted = append(choice.Wanted, name)
		removed = slices.DeleteFunc(removed, func(other string) bool { return other == name })
	}
	choice.Excluded = slices.Concat(f.Exclude, removed)
	return choice, nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcard.Match(pattern, name) })
}

// Excludes reports whether the user has turned a tool off.
func (c ToolChoice) Excludes(name string) bool { return matchesAny(c.Excluded, name) }

// Names reports whether a tool is on by its name.
func (c ToolChoice) Names(name string) bool { return matchesAny(c.Wanted, name) && !c.Excludes(name) }

// Allows reports whether a tool is on if the configuration needs it.
func (c ToolChoice) Allows(name string) bool {
	return c.Names(name) || !c.Closed && !c.Excludes(name)
}
