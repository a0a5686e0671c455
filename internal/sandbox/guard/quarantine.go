package guard

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// quarantine moves a file out of the way, and returns the sentences that say where it is.
func (g *Guard) quarantine(path string, parent status, before previous) string {
	kept, err := g.move(path, parent, before)
	if kept == "" {
		return fmt.Sprintf("It could NOT be moved away (%v): check it before you use the project.", err)
	}
	notice := "It was moved to " + kept
	if err != nil {
		notice += fmt.Sprintf(" (%v)", err)
	}
	if len(g.restoreCommitted(path, nil)) > 0 {
		return notice + ". What the user has committed there was put back."
	}
	return notice + ". If git tracks it, do not commit its deletion."
}

// move takes a file to quarantine, and puts back the link or configuration that
// it replaced. Commands may be changing the folders meanwhile, so every step
// stays inside the writable folder, and the first one makes the file harmless.
func (g *Guard) move(path string, parent status, before previous) (kept string, err error) {
	_, top := g.rules.find(filepath.Dir(path))
	root, err := os.OpenRoot(top)
	if err != nil {
		return "", err
	}
	defer root.Close()
	dir := relative(top, filepath.Dir(path))
	name := filepath.Base(path)
	aside := "pith-quarantine-" + rand.Text()
	relockTop := unlock(root, ".")
	defer relockTop()
	relockDir := unlock(root, dir)
	defer relockDir()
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
	if before.link != "" {
		restoreErr = within.Symlink(before.link, name)
	} else if before.isConfig {
		restoreErr = within.WriteFile(name, []byte(before.config), 0o666)
	}
	unlock(within, aside)
	if dir != "." {
		if err := root.Rename(filepath.Join(dir, aside), aside); err != nil {
			return filepath.Join(top, dir, aside), errors.Join(err, restoreErr)
		}
	}
	kept, err = g.store(root, aside, relative(top, path))
	if err != nil {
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
