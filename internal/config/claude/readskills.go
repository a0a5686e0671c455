package claude

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/shell"
)

var anyDepth = disk.Layout{Recursive: true, TopFiles: true, NestedFiles: true}

// readSkills gives a name to the first that wants it: a skill before a command, and the user's before the project's.
func (r *reader) readSkills() {
	origins := slices.Concat([]Origin{r.managed, r.user}, r.projects, r.pluginOrigins())
	var files []*document
	if !r.NoSkills {
		files = r.documents("skills", disk.Layout{SkillFolders: true, Recursive: true}, origins)
	}
	folders := len(files)
	if !r.NoCommands {
		files = append(files, r.documents("commands", anyDepth, origins)...)
	}
	for i, d := range files {
		name := d.name
		nested := false
		if i < folders {
			name = filepath.Base(filepath.Dir(d.path))
			nested = strings.Contains(path.Dir(d.name), "/")
		}
		name = d.qualified(name)
		if nested { // only an agent can name it
			name = path.Dir(d.name)
		}
		if slices.ContainsFunc(r.Skills, func(s SkillDefinition) bool { return s.Name == name }) {
			continue
		}
		s := d.skill(name, i < folders)
		s.ForUser = s.ForUser && !nested
		s.ForModel = s.ForModel && !nested
		if d.sound() {
			r.Skills = append(r.Skills, s)
		}
	}
}

func (d *document) skill(name string, folder bool) SkillDefinition {
	s := SkillDefinition{
		Name:        name,
		Path:        d.path,
		Body:        d.body,
		Folder:      folder,
		Root:        d.bound(d.from),
		Hint:        oneLine(d.text("argument-hint")),
		Description: oneLine(cmp.Or(d.text("description"), firstParagraph(d.body)) + " " + d.text("when_to_use")),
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
	var allowed []string
	for _, rule := range s.Limit.Allowed {
		if rule.IsKnown() {
			allowed = append(allowed, rule.Text)
		}
	}
	if allowed != nil {
		d.grant(d.from, "/"+name+" allows", strings.Join(allowed, ", "), grant.Scripts{})
	}
	var all []string
	for _, span := range s.Spans() {
		all = append(all, span.Script)
	}
	if spans := strings.Join(all, "\n"); spans != "" && d.from.Project {
		running := strings.Join(slices.DeleteFunc(all, onlyReads), "\n")
		scripts := d.scripts(d.from, strings.ReplaceAll(running, "${CLAUDE_SKILL_DIR}", filepath.Dir(d.path)), "")
		s.Verify = scripts.Pin()
		d.grant(d.from, "/"+name+" runs", spans, scripts)
	}
	return s
}

// onlyReads reports whether a span runs none of the files that it names.
func onlyReads(span string) bool {
	script := shell.Parse(span, nil)
	return script.Unsure == "" && !slices.ContainsFunc(script.Commands, func(c shell.Command) bool { return !c.ReadsOnly() })
}

func firstParagraph(body string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(body), "\n\n")
	return fmt.Sprintf("%.200s", strings.TrimLeft(paragraph, "# "))
}
