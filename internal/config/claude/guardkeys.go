package claude

import (
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/frontmatter"
	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/permission/access"
)

// guardKeys are the keys of front matter that restrict, each with other words for it as [spelling.Fold] gives them.
var guardKeys = []struct{ key, others string }{
	{"disallowedTools", "disallowed disallow deny denied denytools deniedtools blockedtools disabledtools excludetools excludedtools"},
	{"allowed-tools", "allowtools"},
	{"tools", ""},
	{"permissionMode", ""},
	{"disable-model-invocation", ""},
}

// guardKeyMeant returns the one of [guardKeys] that a name is a misspelling or a synonym of, or "".
func guardKeyMeant(name string) string {
	for _, known := range guardKeys {
		if spelling.IsSlip(name, known.key) || slices.Contains(strings.Fields(known.others), spelling.Fold(name)) {
			return known.key
		}
	}
	return ""
}

// parse reads the front matter and the body. A misspelt key that restricts is taken as meant.
func (d *document) parse(text string) {
	var misspelt []string
	for _, name := range frontmatter.Keys(text) {
		if !slices.Contains(frontMatterKeys, name) && guardKeyMeant(name) != "" {
			misspelt = append(misspelt, name)
		}
		if spelling.IsSlip(name, permissionsKey) {
			d.notef("%s: %s has no effect in front matter; write disallowedTools or allowed-tools", d.path, name)
		}
	}
	d.header, d.body, d.err = frontmatter.ParseKnown(text, slices.Concat(frontMatterKeys, misspelt)...)
	if d.err != nil {
		return
	}
	for _, name := range misspelt {
		key := guardKeyMeant(name)
		if d.header[key].IsSet() && key != "disallowedTools" {
			d.notef("%s: %s has no effect, since there is also %s", d.path, name, key)
			continue
		}
		d.notef("%s: %s is taken as %s; write it that way", d.path, name, key)
		if key == "disallowedTools" {
			d.misspeltDenyKeys = append(d.misspeltDenyKeys, name)
		} else {
			d.header[key] = d.header[name]
		}
	}
}

// disallowedTools joins the lists under all spellings of that key. A rule that cannot be read fails the whole file,
// which would otherwise run without that restriction.
func (d *document) disallowedTools(variables map[string]string) (all []access.Rule) {
	for _, key := range append([]string{"disallowedTools", "disallowed-tools"}, d.misspeltDenyKeys...) {
		for _, text := range d.list(key, ", \t") {
			rules, notice := access.Interpret(withVariables(text, variables), access.Deny, d.from.ruleOrigin(d.path))
			if len(rules) == 0 {
				d.fail(key+":", errors.New(notice))
			} else if notice != "" {
				d.notef("%s: %s", d.path, notice)
			}
			all = append(all, rules...)
		}
	}
	return all
}
