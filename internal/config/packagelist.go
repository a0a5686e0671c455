package config

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/pkgsource"
)

// PackageList is the setting "packages" in one file.
type PackageList struct {
	Path string
	user *User
}

// PackageList returns the list of the project in this folder, or the user's own for "".
func (u *User) PackageList(project string) PackageList {
	if project != "" {
		return PackageList{filepath.Join(project, projectDirName, settingsFile), u}
	}
	return PackageList{filepath.Join(u.Dir, settingsFile), u}
}

// Parse reads a source that the user has typed in dir.
func (l PackageList) Parse(text, dir string) (Package, error) {
	return newPackage(text, dir, l.user.Home)
}

// Set adds a package, or changes the source of its entry and keeps the filters.
func (l PackageList) Set(p Package) error {
	text := p.Text
	relative, err := filepath.Rel(filepath.Dir(l.Path), p.Name)
	if p.Kind == pkgsource.Local && err == nil {
		text = p.Name
		// A project's file has a relative path, so that it works in every clone.
		if filepath.Base(filepath.Dir(l.Path)) == projectDirName {
			text = filepath.ToSlash(relative)
		}
	}
	_, err = l.change(p, func(entry jsonio.Object) json.RawMessage {
		entry.Set("source", jsonio.MustMarshal(text))
		entry.Delete(scriptsKey)
		if p.Scripts {
			entry.Set(scriptsKey, []byte("true"))
		}
		if len(entry) == 1 {
			return entry[0].Value
		}
		return jsonio.MustMarshal(entry)
	})
	return err
}

// Remove takes a package out of the list, and returns its entry. It returns nil if there is none.
func (l PackageList) Remove(p Package) (*Package, error) {
	f, err := jsonfile.Read(l.Path)
	if err != nil {
		return nil, err
	}
	if _, old := l.find(p, f.Root().Get(packagesKey).Elements()); old == nil {
		return nil, f.Err() // Returning here keeps a missing file from being created.
	}
	return l.change(p, func(jsonio.Object) json.RawMessage { return nil })
}

// find returns the place of a package's entry and what it says, or the end of the list and nil.
func (l PackageList) find(p Package, entries []jsonfile.Value) (int, *Package) {
	for i, v := range entries {
		other, _ := newPackage(sourceOf(v).Text(), filepath.Dir(l.Path), l.user.Home)
		// An entry that cannot be parsed matches no package.
		if other.Name == p.Name {
			return i, &other
		}
	}
	return len(entries), nil
}

// change replaces a package's entry with what rewrite makes of it, or removes it if that is nil. It returns the entry
// as it was, or nil if there was none.
func (l PackageList) change(p Package, rewrite func(jsonio.Object) json.RawMessage) (old *Package, err error) {
	defer l.user.removeLockFile(l.Path)
	err = jsonfile.Update(l.Path, []string{packagesKey}, func(list jsonfile.Value) any {
		values := list.Elements()
		entries := []json.RawMessage{}
		for _, v := range values {
			entries = append(entries, v.Raw())
		}
		var at int
		var entry jsonio.Object
		at, old = l.find(p, values)
		if old != nil {
			_ = jsonio.Unmarshal(entries[at], &entry) // Most entries are a string, which leaves the object empty.
			entries = slices.Delete(entries, at, at+1)
		}
		if written := rewrite(entry); written != nil {
			entries = slices.Insert(entries, at, written)
		}
		return entries
	})
	return old, err
}
