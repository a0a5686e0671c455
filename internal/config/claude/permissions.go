package claude

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
	"github.com/pith/pith/internal/permission/access"
)

// Permissions are pooled from the "permissions" of all settings, pith's too.
type Permissions struct {
	access.Rules
	// Mode is "" if none is chosen.
	Mode access.Mode
	// NoBypass forbids the mode in which all calls run.
	NoBypass bool
	Dirs     []string
	Notices  []string

	// modeRank says where Mode comes from. The machine's wins over a project's, and that over the user's.
	modeRank int
	grants   []grant.Grant
}

// These are the values of modeRank. The user's own files have zero.
const (
	rankProject = 1
	rankManaged = 2
)

// Add joins other permissions with these. Of two modes from the same kind of origin, the one of other wins.
func (p *Permissions) Add(other Permissions) {
	p.Rules = p.With(other.Rules)
	p.NoBypass = p.NoBypass || other.NoBypass
	p.Dirs = append(p.Dirs, other.Dirs...)
	p.Notices = append(p.Notices, other.Notices...)
	p.grants = append(p.grants, other.grants...)
	if other.Mode != "" && other.modeRank >= p.modeRank {
		p.Mode = other.Mode
		p.modeRank = other.modeRank
	}
}

// ReadFile adds all that a settings file says about permissions.
func (p *Permissions) ReadFile(root jsonfile.Value, from Origin) {
	p.ReadStrays(root, from)
	p.Read(root.Get(permissionsKey), from)
}

// Read adds what the "permissions" of one file say.
func (p *Permissions) Read(v jsonfile.Value, from Origin) {
	r := permissionReader{from: from, path: v.Path(), exceptions: maps.Collect(v.Get(exceptKey).Fields())}
	for name, member := range v.AllFields() {
		if permissionKeyMeant(name) != name || !member.IsSame(v.Get(name)) {
			r.readStray(name, member)
		}
	}
	r.readRules(access.Deny, v.Get(denyKey))
	r.readRules(access.Ask, v.Get(askKey))
	for text := range v.Get(exceptKey).Fields() {
		if !slices.Contains(r.written, text) {
			r.warn("the exceptions to %.100q have no effect: no rule of this file that denies or asks is spelt that way", text)
		}
	}
	r.readNoBypass(v.Get(noBypassKey))
	r.readMode(v.Get(modeKey))
	if !from.Unvetted {
		r.readRules(access.Allow, v.Get(allowKey))
		r.readDirectories(v.Get(directoriesKey))
	}
	p.Add(r.finish())
}

// NeedsTrust reports whether a project's permissions have anything that takes effect only with trust.
func (p *Permissions) NeedsTrust() bool { return len(p.grants) > 0 || p.NoBypass }

// permissionReader collects the permissions of one file.
type permissionReader struct {
	Permissions
	from Origin
	path string
	// exceptions has the lists of "except", by the text of their rule. written has the texts of the rules read so
	// far.
	exceptions map[string]jsonfile.Value
	written    []string
}

// finish returns what has been read.
func (r *permissionReader) finish() Permissions {
	if r.from.Project {
		r.modeRank = rankProject
	} else if r.from.managed {
		r.modeRank = rankManaged
	}
	return r.Permissions
}

func (r *permissionReader) warn(format string, args ...any) {
	r.Notices = append(r.Notices, r.path+": "+fmt.Sprintf(format, args...))
}

// addGrant lists something in the question about a project's trust.
func (r *permissionReader) addGrant(kind, value string) {
	if r.from.Project {
		r.grants = append(r.grants, grant.New(kind, value, grant.Scripts{}))
	}
}

// oneOrMany reads a list of texts, or one text in its place.
func oneOrMany(v jsonfile.Value) []string {
	if v.IsText() {
		return []string{v.Text()}
	}
	return v.Texts()
}

func (r *permissionReader) readRules(kind access.Kind, list jsonfile.Value) {
	for _, text := range oneOrMany(list) {
		r.addRule(kind, text)
	}
}

func (r *permissionReader) addRule(kind access.Kind, text string) {
	rules := r.interpret(kind, text)
	var exceptions []access.Rule
	if list, ok := r.exceptions[text]; ok && kind != access.Allow {
		for _, exception := range oneOrMany(list) {
			exceptions = append(exceptions, r.interpret(access.Allow, exception)...)
		}
	}
	for _, rule := range rules {
		rule.Unvetted = r.from.Unvetted
		rule.Except = exceptions
		*r.List(kind) = append(*r.List(kind), rule)
	}
	if kind != access.Allow {
		r.written = append(r.written, text)
	} else if len(rules) > 0 {
		r.addGrant("allow", text)
	}
}

func (r *permissionReader) interpret(kind access.Kind, text string) []access.Rule {
	rules, notice := access.Interpret(text, kind, r.from.ruleOrigin(r.path))
	if notice != "" {
		r.warn("%s", notice)
	}
	return rules
}

func (o Origin) ruleOrigin(path string) access.Origin {
	return access.Origin{Source: path, Root: o.Root, Home: o.Home, Own: !o.Project, Tools: o.Tools}
}

func (r *permissionReader) readDirectories(list jsonfile.Value) {
	for _, dir := range oneOrMany(list) {
		dir = disk.Resolve(dir, r.from.Root, r.from.Home)
		r.Dirs = append(r.Dirs, dir)
		r.addGrant("treat as part of the project", disk.Canonical(dir))
	}
}

func (r *permissionReader) readNoBypass(v jsonfile.Value) {
	switch word := spelling.Fold(strings.Trim(string(v.Raw()), `"`)); {
	case v.IsNull(), r.from.Unvetted:
	case slices.Contains([]string{"disable", "disabled", "true", "yes"}, word):
		r.NoBypass = true
	default:
		r.warn(`%s has no effect, since it is not "disable"`, v.Key)
	}
}

func (r *permissionReader) readMode(v jsonfile.Value) {
	if r.from.Unvetted {
		return
	}
	name := v.Text()
	switch mode, err := access.ParseMode(name); {
	case name == "":
	case err != nil:
		r.warn("%v. The mode ask is used", err)
		r.Mode = access.Default
		r.addGrant("mode", string(r.Mode))
	case mode == access.Open && r.from.Project:
		r.warn("a project cannot choose the mode %s", mode)
	default:
		r.Mode = mode
		r.addGrant("mode", name)
	}
}
