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

// guardKeyMeant returns the key that restricts for which a name stands, or "".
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
	var strays []string
	for _, name := range frontmatter.Keys(text) {
		if !slices.Contains(keys, name) && guardKeyMeant(name) != "" {
			strays = append(strays, name)
		}
		if spelling.IsSlip(name, permissionsKey) {
			d.notef("%s: %s has no effect in front matter; write disallowedTools or allowed-tools", d.path, name)
		}
	}
	d.header, d.body, d.err = frontmatter.ParseKnown(text, slices.Concat(keys, strays)...)
	if d.err != nil {
		return
	}
	for _, name := range strays {
		key := guardKeyMeant(name)
		if d.header[key].IsSet() && key != "disallowedTools" {
			d.notef("%s: %s has no effect, since there is also %s", d.path, name, key)
			continue
		}
		d.notef("%s: %s is taken as %s; write it that way", d.path, name, key)
		if key == "disallowedTools" {
			d.strayDenials = append(d.strayDenials, name)
		} else {
			d.header[key] = d.header[name]
		}
	}
}

// disallowedTools pools the lists under all spellings of that key. A rule that cannot be read fails the file, which would run without its guard.
func (d *document) disallowedTools(variables map[string]string) (all []access.Rule) {
	for _, key := range append([]string{"disallowedTools", "disallowed-tools"}, d.strayDenials...) {
		for _, text := range d.list(key, ", \t") {
			rules, notice := access.Interpret(withVariables(text, variables), access.Deny, d.from.ofRules(d.path))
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
