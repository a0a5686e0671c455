package claude

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/shell"
)

var anyDepth = disk.Layout{Recursive: true, TopFiles: true, NestedFiles: true}

// readSkills reads the skills and the commands. Of two with the same name, a skill wins over
// a command, and the user's wins over the project's.
func (r *reader) readSkills() {
	origins := slices.Concat([]Origin{r.managed, r.user}, r.projects, r.pluginOrigins())
	var skills, commands []*document
	if !r.NoSkills {
		skills = r.documents("skills", disk.Layout{SkillFolders: true, Recursive: true}, origins)
	}
	if !r.NoCommands {
		commands = r.documents("commands", anyDepth, origins)
	}
	for _, d := range skills {
		r.addSkill(d, true)
	}
	for _, d := range commands {
		r.addSkill(d, false)
	}
}

// addSkill adds a document unless its name is taken. A skill has a folder of its own, and a command does not.
func (r *reader) addSkill(d *document, hasFolder bool) {
	// A skill in a folder below the usual level can only be named in an agent's "skills".
	nested := hasFolder && strings.Contains(path.Dir(d.name), "/")
	var name string
	switch {
	case nested:
		name = path.Dir(d.name)
	case hasFolder:
		name = d.qualified(filepath.Base(filepath.Dir(d.path)))
	default:
		name = d.qualified(d.name)
	}
	if slices.ContainsFunc(r.Skills, func(s SkillDefinition) bool { return s.Name == name }) {
		return
	}
	s := d.skill(name, hasFolder)
	if nested {
		s.ForUser = false
		s.ForModel = false
	}
	if d.isUsable() {
		r.Skills = append(r.Skills, s)
	}
}

func (d *document) skill(name string, folder bool) SkillDefinition {
	s := SkillDefinition{
		Name:        name,
		Path:        d.path,
		Body:        d.body,
		Folder:      folder,
		Root:        d.linkBoundary(d.from),
		Hint:        plain.Line(d.text("argument-hint")),
		Description: plain.Line(cmp.Or(d.text("description"), firstParagraph(d.body)) + " " + d.text("when_to_use")),
		Arguments:   d.list("arguments", ", "),
		Paths:       d.globs(),
		Model:       d.model(),
		Effort:      d.effort(),
		ForUser:     d.flag("user-invocable", true),
		ForModel:    !d.flag("disable-model-invocation", false),
		Variables:   map[string]string{"CLAUDE_PROJECT_DIR": d.Root, "CLAUDE_SKILL_DIR": filepath.Dir(d.path)},
		Hooks:       d.hooks("/" + name),
	}
	maps.Copy(s.Variables, d.from.variables)
	s.Limit = access.Limit{
		Owner:      "/" + name,
		Allowed:    d.allowedTools(s.Variables, "allowed-tools", "allowedTools", "allowed_tools"),
		Disallowed: d.disallowedTools(s.Variables),
	}
	for _, key := range []string{"tools", "permissionMode"} {
		if d.header[key].IsSet() {
			d.notef("%s: %s has an effect only in an agent; a command or a skill has allowed-tools and disallowed-tools", d.path, key)
		}
	}
	if d.text("context") == "fork" {
		s.Fork = cmp.Or(d.text("agent"), GeneralAgent)
	}
	d.grantAllowedTools(s)
	s.Verify = d.grantSpans(s)
	return s
}

// grantAllowedTools adds the grant for the tools that a skill may use without a question.
func (d *document) grantAllowedTools(s SkillDefinition) {
	var allowed []string
	for _, rule := range s.Limit.Allowed {
		if rule.IsKnown() {
			allowed = append(allowed, rule.Text)
		}
	}
	if allowed != nil {
		d.grant(d.from, "/"+s.Name+" allows", strings.Join(allowed, ", "), grant.Scripts{})
	}
}

// grantSpans adds the grant for the commands in a project's skill.
// It returns the check that their scripts have not changed, or nil if there is no such grant.
func (d *document) grantSpans(s SkillDefinition) (verify func() error) {
	var commands []string
	for _, span := range s.Spans() {
		commands = append(commands, span.Script)
	}
	shown := strings.Join(commands, "\n")
	if shown == "" || !d.from.Project {
		return nil
	}
	running := strings.Join(slices.DeleteFunc(commands, onlyReads), "\n")
	scripts := d.scripts(d.from, strings.ReplaceAll(running, "${CLAUDE_SKILL_DIR}", filepath.Dir(d.path)), "")
	verify = scripts.Pin()
	d.grant(d.from, "/"+s.Name+" runs", shown, scripts)
	return verify
}

// onlyReads reports whether a span runs none of the files that it names.
func onlyReads(span string) bool { return shell.Parse(span, nil).RunsOnlyReaders() }

func firstParagraph(body string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(body), "\n\n")
	return fmt.Sprintf("%.200s", strings.TrimLeft(paragraph, "# "))
}
