package claude

import (
	"fmt"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
	"github.com/pith/pith/internal/config/jsonfile"
	"github.com/pith/pith/internal/ext/permission"
)

// Permissions are pooled from the "permissions" of all settings, pith's too.
type Permissions struct {
	permission.Rules
	// Mode is "" if none is chosen.
	Mode permission.Mode
	// NoBypass forbids the mode in which all calls run.
	NoBypass bool
	Dirs     []string
	Notices  []string

	// rank is that of the origin of Mode.
	rank   int
	grants []grant.Grant
}

// Add pools other permissions with these. Of two modes from the same kind of origin, theirs wins.
func (p *Permissions) Add(other Permissions) {
	p.Rules, p.NoBypass = p.With(other.Rules), p.NoBypass || other.NoBypass
	p.Dirs, p.Notices, p.grants = append(p.Dirs, other.Dirs...), append(p.Notices, other.Notices...), append(p.grants, other.grants...)
	if other.Mode != "" && other.rank >= p.rank {
		p.Mode, p.rank = other.Mode, other.rank
	}
}

// Read adds what one file says.
func (p *Permissions) Read(v jsonfile.Value, from Origin) {
	var read Permissions
	defer func() { p.Add(read) }()
	warn := func(format string, args ...any) {
		read.Notices = append(read.Notices, v.Path()+": "+fmt.Sprintf(format, args...))
	}
	show := func(kind, value string) {
		if from.Project {
			read.grants = append(read.grants, grant.New(kind, value, grant.Scripts{}))
		}
	}
	for _, kind := range []permission.Kind{permission.Deny, permission.Ask, permission.Allow} {
		if kind == permission.Allow && from.Unvetted {
			return
		}
		for _, text := range v.Get(kind.String()).Texts() {
			rule, err := permission.ParseRule(text, kind)
			if err != nil {
				warn("the %s rule %.100q has no effect: %v", kind, text, err)
				continue
			}
			rule.Source, rule.Root, rule.Unvetted = v.Path(), from.Root, from.Unvetted
			for _, text := range v.Get("except").Get(text).Texts() {
				if exception, err := permission.ParseRule(text, permission.Allow); err == nil { // without it, the rule is only stricter
					exception.Root = from.Root
					rule.Except = append(rule.Except, exception)
				}
			}
			if *read.List(kind) = append(*read.List(kind), rule); kind == permission.Allow {
				show("allow", text)
			}
		}
	}
	for _, dir := range v.Get("additionalDirectories").Texts() {
		read.Dirs = append(read.Dirs, disk.Resolve(dir, from.Root, from.Home))
		show("treat as part of the project", disk.Canonical(read.Dirs[len(read.Dirs)-1]))
	}
	read.NoBypass = v.Get("disableBypassPermissionsMode").Text() == "disable"
	name := v.Get("defaultMode").Text()
	switch mode, err := permission.ParseMode(name); {
	case name == "":
	case err != nil:
		warn("%v. The mode default is used", err)
		read.Mode = permission.Default
		show("mode", string(read.Mode))
	case mode == permission.Open && from.Project:
		warn("a project cannot choose the mode %s", mode)
	default:
		read.Mode = mode
		show("mode", name)
	}
	if from.Project {
		read.rank = 1
	} else if from.managed {
		read.rank = 2
	}
}
