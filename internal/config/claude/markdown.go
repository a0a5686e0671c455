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
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

// keys are those of commands, skills, agents, rules and styles. The last four have
// no effect, and are known so that a description does not run on into them.
var keys = []string{
	"name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable", "context", "agent", "paths", "globs",
	"hooks", "model", "effort", "allowed-tools", "allowedTools", "allowed_tools", "tools", "disallowed-tools", "disallowedTools", "permissionMode", "maxTurns",
	"skills", "mcpServers", "memory", "background", "isolation", "keep-coding-instructions", "shell", "color", "version", "license",
}

// document is a Markdown file with front matter. As with a [jsonfile.File], a fault is kept for the end.
type document struct {
	*reader
	from Origin
	// name is its path from the folder that was searched, with slashes and without ".md".
	path, name, body string
	header           frontmatter.Header
	err              error
	// strayDenials are the misspelt keys that stand for disallowedTools.
	strayDenials []string
}

// documents reads the files of one kind. Of two paths to one file, the first counts.
func (r *reader) documents(kind string, layout disk.Layout, origins []Origin) (all []*document) {
	seen := map[string]bool{}
	for _, from := range present(origins...) {
		for _, dir := range append([]string{filepath.Join(from.Dir, kind)}, r.extraPaths(from, kind)...) {
			found := []disk.Found{{Path: dir, Target: disk.Canonical(dir)}}
			if disk.IsMarkdown(dir) {
				dir = filepath.Dir(dir)
			} else {
				found = disk.Walk(dir, r.bound(from), layout, r.notef)
			}
			for _, file := range found {
				if !seen[file.Target] {
					seen[file.Target], all = true, append(all, r.open(file, dir, from))
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(d *document) bool { return !d.sound() })
}

func (r *reader) open(file disk.Found, dir string, from Origin) *document {
	name, _ := filepath.Rel(dir, file.Path) // it was found there
	d := &document{reader: r, from: from, path: file.Path, name: strings.TrimSuffix(filepath.ToSlash(name), ".md")}
	var text string
	if from.Project && access.LooksSecret(filepath.Base(file.Target)) {
		d.err = errors.New("it links to a file that may hold secrets")
	} else if text, d.err = textfile.Read(file.Target); d.err == nil {
		d.parse(text)
	}
	return d
}

// sound reports whether the file can be used, and tells the user if not.
func (d *document) sound() bool {
	if d.err != nil {
		d.notef("skipping %s: %v", d.path, d.err)
	}
	return d.err == nil
}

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

// qualified returns a name that can be typed, with that of its plugin.
func (d *document) qualified(name string) string {
	name = strings.Join(strings.Fields(strings.ReplaceAll(oneLine(name), "/", ":")), "-")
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
			rule, err = access.ParseRule("unknown", access.Allow, d.Tools) // it keeps the list from being empty
		} else if _, notice := access.Interpret(text, access.Allow, d.from.ofRules(d.path)); notice != "" {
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

// globs returns the patterns of the key paths. A bad one stays, and matches nothing.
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
