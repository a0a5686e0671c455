package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/frontmatter"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
)

const (
	skillFile     = disk.SkillFile
	skillsDirName = "skills"
	// maxDescription is the limit of the Agent Skills format, in characters.
	maxDescription = 1024
)

// SkillFile is a set of instructions that the model loads when it needs them.
type SkillFile struct {
	// Name is one word, and Description one line.
	Name        string
	Description string
	// Hidden keeps the skill from the model; /skill:name still loads it.
	Hidden bool
	Source Source
}

// Expand returns the user message for /skill:name, from the file as it is now.
func (s SkillFile) Expand(args string) (string, error) {
	_, body, err := readMarkdown(s.Source.Path)
	if err != nil {
		return "", fmt.Errorf("skill %s: %w", s.Name, err)
	}
	message := fmt.Sprintf("<skill name=\"%s\" location=\"%s\">\nRelative paths in this skill start at %s.\n\n%s\n</skill>",
		s.Name, strings.ReplaceAll(s.Source.Path, `"`, "&quot;"), filepath.Dir(s.Source.Path), strings.TrimSpace(body))
	args = strings.TrimSpace(args)
	if args != "" {
		message += "\n\n" + args
	}
	return message, nil
}

func (l *loader) loadSkills() {
	folders := disk.Layout{SkillFolders: true, Recursive: true, TopFiles: true}
	kind := resourceKind{
		noun:         "skill",
		dirName:      skillsDirName,
		list:         func(l layer) pathList { return l.skills },
		standard:     folders,
		listed:       folders,
		flagged:      folders,
		inAgentsDirs: true,
	}
	owners := map[string]string{}
	for _, file := range l.findResources(kind, !l.opts.NoSkills, l.opts.SkillPaths) {
		skill, err := l.readSkill(file.Source)
		if err != nil {
			// Any other Markdown file may be a README, and no skill at all.
			if file.named || filepath.Base(file.Path) == skillFile {
				l.notef("skipping a skill: %v", err)
			}
			continue
		}
		if !l.claim(owners, kind.noun, skill.Name, file.Path) {
			continue
		}
		if n := utf8.RuneCountInString(skill.Description); n > maxDescription && !skill.Hidden {
			l.notef("%s: the description has %d characters and goes into every request: shorten it to %d", file.Path, n, maxDescription)
		}
		l.Skills = append(l.Skills, skill)
	}
}

// hideDuplicateSkills tells the model only once of a skill that is also linked into .claude.
func (l *loader) hideDuplicateSkills() {
	for i, skill := range l.Skills {
		for _, other := range l.Claude.Skills {
			if other.Folder && disk.SameFile(other.Path, skill.Source.Path) {
				l.Skills[i].Hidden = true
			}
		}
	}
}

var errNoDescription = errors.New(`no description: start the file with the lines "---", "description: what it does and when to use it" and "---"`)

func (l *loader) readSkill(source Source) (SkillFile, error) {
	fields, _, err := readMarkdown(source.Path)
	if err != nil {
		return SkillFile{}, err
	}
	if fields["description"] == "" {
		return SkillFile{}, fmt.Errorf("%s: %w", source.Path, errNoDescription)
	}
	l.noteUnusedGuards(source.Path, fields)
	fallback := strings.TrimSuffix(filepath.Base(source.Path), ".md")
	if filepath.Base(source.Path) == skillFile {
		fallback = filepath.Base(filepath.Dir(source.Path))
	}
	return SkillFile{
		Name:        cmp.Or(commandName(fields["name"]), commandName(fallback)),
		Description: oneLine(fields["description"]),
		Hidden:      fields.Bool("disable-model-invocation"),
		Source:      source,
	}, nil
}

func readMarkdown(path string) (fields frontmatter.Fields, body string, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, "", err
	}
	fields, body, err = frontmatter.Parse(text)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	return fields, body, nil
}

// commandName makes name a word that can be typed after a slash and put in
// quotes.
func commandName(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '"'
	}), "-")
}
