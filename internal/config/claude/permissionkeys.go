package claude

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/permission/access"
)

// The keys of permissions.
const (
	permissionsKey = "permissions"
	denyKey        = "deny"
	askKey         = "ask"
	allowKey       = "allow"
	exceptKey      = "except"
	modeKey        = "defaultMode"
	noBypassKey    = "disableBypassPermissionsMode"
	directoriesKey = "additionalDirectories"
)

// permissionKeys has each key with the other words that people and other agents use for it, as [spelling.Fold] gives them.
var permissionKeys = []struct{ key, others string }{
	{denyKey, "denied denies denylist denyrules deniedtools denytools disallow disallowed disallowedtools block blocked blocklist blacklist forbid forbidden ignorepatterns"},
	{askKey, "asks asklist askrules asktools confirm"},
	{allowKey, "allowed allowlist allowedtools allowtools whitelist"},
	{exceptKey, "exception exceptions"},
	{modeKey, "permissionmode defaultpermissionmode mode"},
	{noBypassKey, ""},
	{directoriesKey, "additionaldirs"},
}

// permissionKeyMeant returns the key of permissions that a name stands for, or "".
func permissionKeyMeant(name string) string {
	for _, known := range permissionKeys {
		near := spelling.IsSlip(name, known.key)
		if known.key == modeKey { // It is one letter away from the setting defaultModel.
			near = spelling.Fold(name) == spelling.Fold(modeKey)
		}
		if near || slices.Contains(strings.Fields(known.others), spelling.Fold(name)) {
			return known.key
		}
	}
	return ""
}

// IsStrayPermission reports whether a key at the top of a settings file is a misspelt "permissions", or belongs in that.
func IsStrayPermission(name string) bool {
	group, _, _ := strings.Cut(name, ".")
	return name != permissionsKey && (spelling.IsSlip(group, permissionsKey) || permissionKeyMeant(name) != "")
}

// ReadStrays reads what a settings file says about permissions anywhere but in its "permissions".
// What restricts is taken as meant, and what allows has no effect. Both get a notice.
func (p *Permissions) ReadStrays(root jsonfile.Value, from Origin) {
	r := permissionReader{from: from, path: root.Path()}
	for name, v := range root.AllFields() {
		group, inner, dotted := strings.Cut(name, ".")
		switch {
		case name == permissionsKey && v.IsSame(root.Get(name)):
		case spelling.IsSlip(group, permissionsKey) && dotted:
			r.readStray(inner, v)
		case spelling.IsSlip(name, permissionsKey) && v.IsObject():
			for key, member := range v.AllFields() {
				r.readStray(key, member)
			}
		case spelling.IsSlip(name, permissionsKey):
			r.warn(`%s has no effect; write "permissions": {"deny": [...]}`, v.Key)
		case IsStrayPermission(name):
			r.readStray(name, v)
		}
	}
	p.Add(r.finish())
}

// readStray reads a key that is misspelt, repeated or in the wrong place.
func (r *permissionReader) readStray(name string, v jsonfile.Value) {
	key := permissionKeyMeant(name)
	switch {
	case key == denyKey && (v.IsList() || v.IsText()):
		r.readRules(access.Deny, v)
	case key == askKey && (v.IsList() || v.IsText()):
		r.readRules(access.Ask, v)
	case key == noBypassKey:
		r.readNoBypass(v)
	case key == modeKey && v.IsText() && isStrictMode(v.Text()):
		r.readMode(v)
	case key != "":
		r.warn(`%s has no effect; write %q once, inside one "permissions"`, v.Key, key)
		return
	default:
		r.readByTool(name, v)
		return
	}
	r.warn(`%s is taken as %s.%s; write %[3]q once, inside one "permissions"`, v.Key, permissionsKey, key)
}

// isStrictMode reports whether a mode lets nothing be changed unless a rule or the user allows it.
func isStrictMode(name string) bool {
	mode, err := access.ParseMode(name)
	return err == nil && mode != access.Open && mode != access.AcceptEdits
}

// readByTool reads the form that other agents have: "edit": "deny", or "bash": {"git push *": "ask"}.
func (r *permissionReader) readByTool(name string, v jsonfile.Value) {
	tool, _, isTool := r.from.Tools.Lookup(name)
	read := func(rule string, verdict jsonfile.Value) {
		switch word := strings.Trim(string(verdict.Raw()), `"`); word {
		case denyKey:
			r.addRule(access.Deny, rule)
			r.warn(`%s is taken as meant; write "deny": [%q]`, verdict.Key, rule)
		case askKey:
			r.addRule(access.Ask, rule)
			r.warn(`%s is taken as meant; write "ask": [%q]`, verdict.Key, rule)
		default:
			r.warn(`%s has no effect; "permissions" has the lists "deny", "ask" and "allow", and a "defaultMode"`, verdict.Key)
		}
	}
	if !isTool || !v.IsObject() {
		read(tool, v)
		return
	}
	for pattern, verdict := range v.AllFields() {
		read(tool+"("+pattern+")", verdict)
	}
}
