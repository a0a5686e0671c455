package guard

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// Sweep moves the protected files that have appeared since they were last
// accepted to quarantine, and says so. If the host has replaced a file that a
// mount guarded, exposed names it: the sandbox must end, and start with a new plan.
func (g *Guard) Sweep() (notices []string, exposed string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.search()
	defer s.finish()
	s.addNamed()
	maps.DeleteFunc(g.parents, func(path string, _ identity) bool { return !exists(path) })
	for _, path := range s.found {
		st, err := lstat(path)
		parent, parentErr := lstat(filepath.Dir(path))
		if err != nil || parentErr != nil {
			continue // gone already
		}
		_, isConfig := g.configs[path]
		target, _ := os.Readlink(path)
		// Commands cannot replace what is mounted.
		replaced := g.parents[path] == parent.identity
		switch {
		case target != "" && target == g.links[path]:
		case g.holds(st) && (g.Kind != Paths || !isConfig):
		case g.harmless(path, st, s.gitDirs):
			g.adopted[path] = g.adopted[path] || !replaced
		case replaced && !isConfig:
			if g.Kind != Paths {
				exposed = path
			}
		default:
			// A folder that a command made look like a repository keeps its own files.
			if dir := filepath.Dir(path); s.gitDirs[dir] && !g.gitDirs[dir] && !underDotGit(dir) && among(gitNames, filepath.Base(path)) {
				path = filepath.Join(dir, "HEAD")
			}
			if exists(path) {
				notices = append(notices, g.quarantine(path, parent))
			}
		}
	}
	for _, path := range g.hidden() {
		if st, err := lstat(path); err == nil && st.kind != fs.ModeSymlink && !g.holds(st) {
			exposed = path
		}
	}
	return notices, exposed
}

// quarantine moves a file out of the way, and returns the notice.
func (g *Guard) quarantine(path string, parent status) string {
	notice := path + " is protected, and was written while a command ran in the sandbox."
	kept, err := g.move(path, parent)
	if kept == "" {
		return fmt.Sprintf("%s It could NOT be moved away (%v): check it before you use the project.", notice, err)
	}
	notice += " It was moved to " + kept
	if err != nil {
		notice += fmt.Sprintf(" (%v)", err)
	}
	return notice + ". If git tracks it, do not commit its deletion. The user can move it back, or add the path to the setting sandbox.writable."
}

// move takes a file to quarantine, and puts back the link or configuration that
// it replaced. Commands may be changing the folders meanwhile, so every step
// stays inside the writable folder, and the first one makes the file harmless.
func (g *Guard) move(path string, parent status) (kept string, err error) {
	_, top := g.rules.find(filepath.Dir(path))
	root, err := os.OpenRoot(top)
	if err != nil {
		return "", err
	}
	defer root.Close()
	dir, name, aside := relative(top, filepath.Dir(path)), filepath.Base(path), "pith-quarantine-"+rand.Text()
	defer unlock(root, ".")()
	defer unlock(root, dir)()
	within, err := root.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer within.Close()
	if opened, err := within.Stat("."); err != nil || identityOf(opened) != parent.identity {
		return "", errors.New("its folder was moved")
	}
	if err := within.Rename(name, aside); err != nil {
		return "", err
	}
	var restoreErr error
	if target, ok := g.links[path]; ok {
		restoreErr = within.Symlink(target, name)
	} else if text, ok := g.configs[path]; ok {
		restoreErr = within.WriteFile(name, []byte(text), 0o666)
	}
	unlock(within, aside)
	if dir != "." {
		if err := root.Rename(filepath.Join(dir, aside), aside); err != nil {
			return filepath.Join(top, dir, aside), errors.Join(err, restoreErr)
		}
	}
	if kept, err = g.store(root, aside, relative(top, path)); err != nil {
		kept = filepath.Join(top, aside)
	}
	return kept, errors.Join(err, restoreErr)
}

// store moves an entry of root to a new folder of the quarantine.
func (g *Guard) store(root *os.Root, name, as string) (string, error) {
	prefix := "pith-quarantine-"
	if g.QuarantineDir != "" {
		if err := os.MkdirAll(g.QuarantineDir, 0o700); err != nil {
			return "", err
		}
		prefix = time.Now().Format("2006-01-02T15-04-05-")
	}
	dir, err := os.MkdirTemp(g.QuarantineDir, prefix)
	if err != nil {
		return "", err
	}
	// The ending keeps a program that is started there from acting on it.
	kept := filepath.Join(dir, as+".quarantined")
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return "", err
	}
	if os.Rename(filepath.Join(root.Name(), name), kept) == nil {
		return kept, nil
	}
	// The quarantine is on another file system.
	if err := copyOut(root, name, kept); err != nil {
		return "", err
	}
	return kept, root.RemoveAll(name)
}

func copyOut(root *os.Root, name, to string) error {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		sub, err := fs.Sub(root.FS(), name)
		if err != nil {
			return err
		}
		return os.CopyFS(to, sub)
	case info.Mode().IsRegular():
		data, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		return os.WriteFile(to, data, info.Mode().Perm())
	}
	target, err := root.Readlink(name)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}
