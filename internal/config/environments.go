package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/config/grant"
)

// Environments returns the store of the user's environments and those of the project around dir. Dir must be free of
// links.
func (u *User) Environments(dir string) envfile.Store {
	return envfile.Store{AgentDir: u.Dir, Dir: dir, Root: u.rootOf(dir)}
}

// addEnvironment makes an approval cover a project's environment. It is shown whole, since any key of it can run something.
func (a *Approval) addEnvironment(entry envfile.Entry, text string) {
	if entry.Project != a.Dir {
		a.Dir = a.root
	}
	name, _ := filepath.Rel(a.Dir, entry.Path) // Both paths are absolute.
	a.Files = append(a.Files, name)
	scripts := grant.Scripts{Root: a.root, Dir: entry.Project, Text: text}
	a.allGrants = append(a.allGrants, grant.File("environment "+entry.Name, text, scripts))
}

// AdmitEnvironment takes a project's environment through the trust gate. Ask is nil if nobody can be asked.
func (u *User) AdmitEnvironment(dir string, entry envfile.Entry, text string, ask func(Approval) (bool, error)) error {
	l, approval := u.inspect(dir)
	approval.addEnvironment(entry, text)
	l.opts.Ask = ask
	trusted, err := l.decideTrust(approval)
	if err == nil && !trusted {
		err = errors.New(cmp.Or(strings.Join(l.Notices, " "), entry.Path+" is not used, since this project is not trusted; "+trustRemedy))
	}
	return err
}

// loadOverlay puts the folder that an environment has generated on top of the user's layers.
func (l *loader) loadOverlay() error {
	if l.opts.Overlay == "" {
		return nil
	}
	if !disk.Exists(l.opts.Overlay) {
		return errors.New("--overlay: there is no folder " + l.opts.Overlay)
	}
	overlay, err := l.user.loadLayer(l.opts.Overlay, scopeUser, l.layers[0].settings)
	l.layers = slices.Insert(l.layers, 0, overlay)
	l.Notices = append(l.Notices, overlay.notices...)
	return err
}

// overlayInstructions puts the overlay's instructions.md before the other additions to the system prompt.
func (l *loader) overlayInstructions() error {
	if l.opts.Overlay == "" {
		return nil
	}
	text, err := textfile.Read(filepath.Join(l.opts.Overlay, "instructions.md"))
	if textfile.Missing(err) {
		return nil
	}
	l.AppendSystemPrompt = strings.TrimSpace(strings.TrimSpace(text) + "\n\n" + l.AppendSystemPrompt)
	return err
}
