package claude

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/frontmatter"
	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

// frontMatterKeys are those of commands, skills, agents, rules and styles. The last four have
// no effect, and are known so that a description does not run on into them.
var frontMatterKeys = []string{
	"name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable",
	"context", "agent", "paths", "globs", "hooks", "model", "effort", "allowed-tools", "allowedTools", "allowed_tools",
	"tools", "disallowed-tools", "disallowedTools", "permissionMode", "maxTurns", "skills", "mcpServers", "memory",
	"background", "isolation", "keep-coding-instructions", "shell", "color", "version", "license",
}

// document is a Markdown file with front matter. As with a [jsonfile.File], a fault is kept for the end.
type document struct {
	*reader
	from Origin
	// name is its path from the folder that was searched, with slashes and without ".md".
	path, name, body string
	header           frontmatter.Header
	err              error
	// misspeltDenyKeys are the misspelt keys that stand for disallowedTools.
	misspeltDenyKeys []string
}

// documents reads the files of one kind. Of two paths to one file, the first counts.
func (r *reader) documents(kind string, layout disk.Layout, origins []Origin) (all []*document) {
	seen := map[string]bool{}
	for _, from := range existingOrigins(origins...) {
		for _, dir := range append([]string{filepath.Join(from.Dir, kind)}, r.extraPaths(from, kind)...) {
			found := []disk.Found{{Path: dir, Target: disk.Canonical(dir)}}
			if disk.IsMarkdown(dir) {
				dir = filepath.Dir(dir)
			} else {
				found = disk.Walk(dir, r.linkBoundary(from), layout, r.notef)
			}
			for _, file := range found {
				if !seen[file.Target] {
					seen[file.Target] = true
					all = append(all, r.open(file, dir, from))
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(d *document) bool { return !d.isUsable() })
}

// open reads a document that was found in dir.
func (r *reader) open(file disk.Found, dir string, from Origin) *document {
	name, _ := filepath.Rel(dir, file.Path) // The file is beneath dir.
	d := &document{reader: r, from: from, path: file.Path, name: strings.TrimSuffix(filepath.ToSlash(name), ".md")}
	if from.Project && access.LooksSecret(filepath.Base(file.Target)) {
		d.err = errors.New("it links to a file that may hold secrets")
		return d
	}
	var text string
	text, d.err = textfile.Read(file.Target)
	if d.err == nil {
		d.parse(text)
	}
	return d
}

// isUsable reports whether the file can be used, and tells the user if not.
func (d *document) isUsable() bool {
	if d.err != nil {
		d.notef("skipping %s: %v", d.path, d.err)
	}
	return d.err == nil
}

// fail records err as the document's fault, unless it is nil or there is a fault already.
func (d *document) fail(key string, err error) {
	if d.err == nil && err != nil {
		d.err = fmt.Errorf("%s %w", key, err)
	}
}

func (d *document) text(key string) string { return d.header[key].Text() }

func (d *document) flag(key string, otherwise bool) bool {
	value, err := d.header[key].Bool(otherwise)
	d.fail(key, err)
	return value
}

func (d *document) list(key, separators string) []string {
	items, err := d.header[key].List(separators)
	d.fail(key, err)
	return items
}

// qualified returns a name as one word that can be typed. For a plugin's document, it starts with the plugin's name.
func (d *document) qualified(name string) string {
	name = strings.Join(strings.Fields(strings.ReplaceAll(plain.Line(name), "/", ":")), "-")
	if d.from.plugin != "" {
		return d.from.plugin + ":" + name
	}
	return name
}

// allowedTools reads a list of rules from the first of the keys that has one. It is nil without any, or for all tools.
func (d *document) allowedTools(variables map[string]string, keys ...string) []access.Rule {
	at := slices.IndexFunc(keys, func(key string) bool { return d.header[key].IsSet() })
	if at < 0 {
		return nil
	}
	if at > 0 {
		d.notef("%s: %s is read as %s, although Claude Code does not know it", d.path, keys[at], keys[0])
	}
	rules := []access.Rule{}
	for _, text := range d.list(keys[at], ", \t") {
		if text == "*" {
			return nil
		}
		text = withVariables(text, variables)
		rule, err := access.ParseRule(text, access.Allow, d.Tools)
		if !rule.IsKnown() {
			d.notef("%s: %s grants nothing: %v", d.path, text, cmp.Or(err, errors.New("pith has no such tool")))
			// A rule that matches nothing keeps the list from being empty.
			rule, err = access.ParseRule("unknown", access.Allow, d.Tools)
		} else if _, notice := access.Interpret(text, access.Allow, d.from.ruleOrigin(d.path)); notice != "" {
			d.notef("%s: %s", d.path, notice)
		}
		d.fail(keys[at]+": "+text+":", err)
		rule.Source = d.path
		rule.Root = d.from.Root
		rules = append(rules, rule)
	}
	return rules
}

func withVariables(text string, variables map[string]string) string {
	for name, value := range variables {
		text = strings.ReplaceAll(text, "${"+name+"}", value)
	}
	return text
}

func (d *document) hooks(owner string) []Hook {
	if !d.header["hooks"].IsSet() {
		return nil
	}
	data, err := d.header["hooks"].JSON()
	d.fail("hooks", err)
	if err != nil {
		return nil
	}
	f, err := jsonfile.Parse(d.path, string(data))
	d.fail("hooks:", err)
	if err != nil {
		return nil
	}
	all := d.readHooks(f.Root(), d.from, owner)
	d.fail("hooks:", f.Err())
	return all
}

func (d *document) effort() llm.ThinkingLevel {
	level, err := llm.ParseThinkingLevel(d.text("effort"))
	if err != nil {
		return ""
	}
	return level
}

func (d *document) model() string {
	if name := d.text("model"); name != "inherit" {
		return name
	}
	return ""
}

// globs returns the patterns under the key "paths", or nil if there are none. A bad pattern stays, and matches
// nothing.
func (d *document) globs() []string {
	if patterns := d.list("paths", ","); len(patterns) > 0 {
		return patterns
	}
	return nil
}

func (r *reader) pluginOrigins() (origins []Origin) {
	for _, p := range r.plugins {
		origins = append(origins, p.Origin)
	}
	return origins
}

// originsProjectFirst returns all origins in the order in which they win for agents and styles.
func (r *reader) originsProjectFirst() []Origin {
	return slices.Concat([]Origin{r.managed}, r.projects, []Origin{r.user}, r.pluginOrigins())
}
