package access

import (
	"context"
	"path/filepath"

	"github.com/pith/pith/sandbox"
)

func hostPlace(host sandbox.Sandbox, root string) *Place {
	return &Place{
		Ctx:  context.Background(),
		Box:  host,
		Dir:  filepath.ToSlash(host.Dir()),
		Root: filepath.ToSlash(root),
	}
}

// Denials returns the rules that deny files, in the form in which a sandbox on this machine enforces them.
// The working directory is that of host, in the project at root. The order is that of the rules.
func (r Rules) Denials(host sandbox.Sandbox, root string) []sandbox.Denial {
	at := hostPlace(host, root)
	var denials []sandbox.Denial
	for _, rule := range r.Deny {
		if !rule.IsAboutFiles() {
			continue
		}
		denial := sandbox.Denial{Name: rule.String(), Readable: WritesFiles(rule.Tool)}
		for _, exception := range rule.Except {
			if exception.IsAboutFiles() && exception.Names(rule.Tool) {
				denial.Except = append(denial.Except, at.anchorFrom(at.Dir, exception, Allow).forSandbox())
			}
		}
		for _, a := range at.Anchors(rule, Deny) {
			denial.Files = a.forSandbox()
			denials = append(denials, denial)
		}
	}
	return denials
}

func (a Anchor) forSandbox() sandbox.Pattern { return sandbox.Pattern{Dir: a.Dir, Glob: a.Pattern} }
