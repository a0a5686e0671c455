package permission

import (
	"context"
	"path/filepath"

	"github.com/pith/pith/sandbox"
)

func hostPlace(host sandbox.Sandbox, root string) *place {
	return &place{
		ctx:      context.Background(),
		box:      host,
		dir:      filepath.ToSlash(host.Dir()),
		root:     filepath.ToSlash(root),
		resolved: map[string]string{},
	}
}

// Denials returns the rules that deny files, in the form in which a sandbox on this machine enforces them.
// The working directory is that of host, in the project at root. The order is that of the rules.
func (r Rules) Denials(host sandbox.Sandbox, root string) []sandbox.Denial {
	at := hostPlace(host, root)
	var denials []sandbox.Denial
	for _, rule := range r.Deny {
		if !rule.isAboutFiles() {
			continue
		}
		denial := sandbox.Denial{Name: rule.String(), Readable: writesFiles(rule.tool)}
		for _, exception := range rule.Except {
			if exception.isAboutFiles() && exception.Names(rule.tool) {
				denial.Except = append(denial.Except, at.anchorFrom(at.dir, exception, Allow).forSandbox())
			}
		}
		for _, a := range at.anchors(rule, Deny) {
			denial.Files = a.forSandbox()
			denials = append(denials, denial)
		}
	}
	return denials
}

func (a anchor) forSandbox() sandbox.Pattern { return sandbox.Pattern{Dir: a.dir, Glob: a.pattern} }
