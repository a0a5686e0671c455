package packages

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/pkgsource"
)

// fingerprintPath is beside the package's folder, since a package could bring a link of that name.
func (in Installer) fingerprintPath(s pkgsource.Source) string { return in.Folder(s) + ".sum" }

// fingerprint sums up the names, sizes and times of the files in a folder.
func fingerprint(dir string) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		// Git rewrites its index when it only looks at a repository.
		if err != nil || entry.IsDir() || name == ".git/index" {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(sum, "%q %d %d\n", name, info.Size(), info.ModTime().UnixNano())
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// record notes the state of the folder that is about to become the package's.
func (in Installer) record(s pkgsource.Source, dir string) error {
	sum, err := fingerprint(dir)
	if err != nil {
		return err
	}
	return os.WriteFile(in.fingerprintPath(s), []byte(sum), 0o600)
}

// keepChanges moves an installed package out of the way, unless it is known to be as it was
// installed. Users fix packages in place, and some extensions keep their data in their own folder.
func (in Installer) keepChanges(s pkgsource.Source) error {
	folder := in.Folder(s)
	if !disk.Exists(folder) {
		return nil
	}
	recorded, _ := os.ReadFile(in.fingerprintPath(s)) // Without a record, nothing matches.
	if sum, err := fingerprint(folder); err == nil && sum == string(recorded) {
		return nil
	}
	parent := filepath.Join(in.Dir, "replaced")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	kept := filepath.Join(parent, filepath.Base(folder)+time.Now().Format("-2006-01-02T15-04-05.000"))
	if err := os.Rename(folder, kept); err != nil {
		return fmt.Errorf("%s may have changes of yours; move it away yourself: %w", folder, err)
	}
	in.Say("The installed copy of " + s.Text + " may have changes of yours, so it is kept in " + kept + ".")
	return nil
}

// Remove uninstalls a package. If it has been changed, it is kept elsewhere, and Say is told.
func (in Installer) Remove(s pkgsource.Source) error {
	if err := in.keepChanges(s); err != nil {
		return err
	}
	if err := os.RemoveAll(in.Folder(s)); err != nil {
		return err
	}
	return os.RemoveAll(in.fingerprintPath(s))
}
