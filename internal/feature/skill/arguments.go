package skill

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/tool/shell"
)

// placeholders matches $ARGUMENTS[N], $N, $NAME and ${NAME}, each with a group, and a backslash before them.
var placeholders = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\?\$(?:ARGUMENTS\[(\d+)\]|(\d+)|([A-Za-z_]\w*)|\{(\w+)\})`)
})

// filler puts the arguments into one use of a skill.
type filler struct {
	skill claude.SkillDefinition
	typed string
	words []string
	// first is the number of the first word: 1 in files that are older than the count from 0.
	first     int
	variables map[string]string
	// used says that the text has a place for the arguments.
	used bool
}

func newFiller(s claude.SkillDefinition, typed string, variables map[string]string) *filler {
	f := &filler{skill: s, typed: strings.TrimSpace(typed), words: words.Split(typed), variables: variables}
	hasNewerForm := strings.Contains(s.Body, "$0") || strings.Contains(s.Body, "$ARGUMENTS")
	if s.Hint != "" && strings.Contains(s.Body, "$1") && !hasNewerForm {
		f.first = 1
	}
	return f
}

// placeholder is one match of [placeholders]. At most one of index, number and name is set.
type placeholder struct {
	start, end          int
	escaped             bool
	index, number, name string
}

func findPlaceholders(text string) []placeholder {
	var found []placeholder
	for _, at := range placeholders().FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		found = append(found, placeholder{
			start:   at[0],
			end:     at[1],
			escaped: text[at[0]] == '\\',
			index:   group(1),
			number:  group(2),
			name:    group(3) + group(4),
		})
	}
	return found
}

// fill replaces each placeholder that has a value with what replace makes of that value, unless
// replace reports false. What it puts in is not searched for placeholders again.
func (f *filler) fill(text string, replace func(value string, offset int, numbered bool) (string, bool)) string {
	var b strings.Builder
	copied := 0
	for _, p := range findPlaceholders(text) {
		value, isArgument := f.argument(p)
		if p.escaped {
			if isArgument || p.number != "" {
				b.WriteString(text[copied:p.start])
				copied = p.start + 1 // This drops the backslash.
			}
			continue
		}
		if variable, ok := f.variables[p.name]; ok {
			value = variable
		} else if !isArgument {
			continue
		}
		if replacement, ok := replace(value, p.start, p.number != ""); ok {
			b.WriteString(text[copied:p.start] + replacement)
			copied = p.end
			f.used = f.used || isArgument
		}
	}
	return b.String() + text[copied:]
}

// argument returns the part of the typed arguments that a placeholder stands for, if it stands for any.
func (f *filler) argument(p placeholder) (value string, ok bool) {
	if p.name == "ARGUMENTS" {
		return f.typed, true
	}
	if at := slices.Index(f.skill.Arguments, p.name); at >= 0 {
		if at >= len(f.words) {
			return "", true
		}
		return f.words[at], true
	}
	if p.name != "" {
		return "", false
	}
	n, _ := strconv.Atoi(p.index + p.number) // Too many digits give the largest int.
	if p.number != "" {
		n -= f.first
	}
	if n < 0 || n >= len(f.words) {
		return "", false
	}
	return f.words[n], true
}

func (f *filler) text(text string) string {
	return f.fill(text, func(value string, _ int, _ bool) (string, bool) { return value, true })
}

// script returns a span with variables in the place of its placeholders, so that no argument is read as shell syntax.
func (f *filler) script(source string) (script string, variables map[string]string) {
	variables = map[string]string{}
	inSingleQuotes := shell.SingleQuoted(source)
	script = f.fill(source, func(value string, offset int, numbered bool) (string, bool) {
		// A $1 in single quotes is meant for a program such as awk.
		if inSingleQuotes(offset) && numbered {
			return "", false
		}
		name := fmt.Sprintf("PITH_%d_", len(variables))
		variables[name] = value
		if inSingleQuotes(offset) {
			return `'"${` + name + `}"'`, true
		}
		return "${" + name + "}", true
	})
	return script, variables
}
