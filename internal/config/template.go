package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config/disk"
)

const (
	promptsDirName = "prompts"
	// summaryLength is how many characters of a template's first line stand
	// in for a missing description.
	summaryLength = 60
)

// Template is a prompt that is sent by typing /name.
type Template struct {
	Name         string
	Description  string
	ArgumentHint string
	// Content is the prompt, before substitution.
	Content string
	Source  Source
}

// Expand returns the prompt with the typed arguments in place of $1, $@, $ARGUMENTS,
// ${1:-default}, ${@:-default}, ${@:N} and ${@:N:L}. What it puts in is not
// expanded again.
func (t Template) Expand(typed string) string {
	args := words.Split(typed)
	placeholder := regexp.MustCompile(`\$(?:(\d+|@|ARGUMENTS)|\{(\d+|@|ARGUMENTS):-([^}]*)\}|\{@:(\d+)(?::(\d+))?\})`)
	return placeholder.ReplaceAllStringFunc(t.Content, func(match string) string {
		groups := placeholder.FindStringSubmatch(match)
		name := groups[1] + groups[2]
		fallback := groups[3]
		from := groups[4]
		length := groups[5]
		switch name {
		case "":
			chosen := args[max(numberUpTo(from, len(args)+1)-1, 0):]
			if length != "" {
				chosen = chosen[:numberUpTo(length, len(chosen))]
			}
			return strings.Join(chosen, " ")
		case "@", "ARGUMENTS":
			return cmp.Or(strings.Join(args, " "), fallback)
		}
		if n := numberUpTo(name, len(args)+1); 1 <= n && n <= len(args) {
			return cmp.Or(args[n-1], fallback)
		}
		return fallback
	})
}

func numberUpTo(digits string, limit int) int {
	n, _ := strconv.Atoi(digits) // Too many digits give the largest int.
	return min(n, limit)
}

func (l *loader) loadTemplates() {
	flat := disk.Layout{TopFiles: true}
	kind := resourceKind{
		noun:     "template",
		dirName:  promptsDirName,
		list:     func(l layer) pathList { return l.prompts },
		standard: flat,
		listed:   disk.Layout{Recursive: true, TopFiles: true, NestedFiles: true},
		flagged:  flat,
	}
	owners := map[string]string{}
	for _, file := range l.findResources(kind, !l.opts.NoTemplates, l.opts.TemplatePaths) {
		fields, body, err := readMarkdown(file.Path)
		if err != nil {
			l.notef("skipping a template: %v", err)
			continue
		}
		name := commandName(strings.TrimSuffix(filepath.Base(file.Path), ".md"))
		if l.claim(owners, kind.noun, name, file.Path) {
			l.noteUnusedGuards(file.Path, fields)
			l.Templates = append(l.Templates, Template{
				Name:         name,
				Description:  oneLine(cmp.Or(fields["description"], summary(body))),
				ArgumentHint: oneLine(fields["argument-hint"]),
				Content:      body,
				Source:       file.Source,
			})
		}
	}
}

func summary(body string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	if runes := []rune(line); len(runes) > summaryLength {
		return string(runes[:summaryLength]) + "..."
	}
	return line
}
