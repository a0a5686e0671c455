package config

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/config/jsonfile"
	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/packages"
)

// PackageList is the setting "packages" in one file.
type PackageList struct {
	Path string
	user *User
}

// PackageList returns the user's own, or with a project's folder that project's.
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
	if rel, err := filepath.Rel(filepath.Dir(l.Path), p.Name); p.Kind == packages.Local && err == nil {
		if text = p.Name; filepath.Base(filepath.Dir(l.Path)) == projectDirName { // it is for every clone
			text = filepath.ToSlash(rel)
		}
	}
	_, err := l.change(p, func(entry jsonio.Object) json.RawMessage {
		entry.Set("source", jsonio.MustMarshal(text))
		if entry.Delete(scriptsKey); p.Scripts {
			entry.Set(scriptsKey, []byte("true"))
		}
		if len(entry) == 1 {
			return entry[0].Value
		}
		return jsonio.MustMarshal(entry)
	})
	return err
}

// Remove returns the entry that it has taken out, or nil.
func (l PackageList) Remove(p Package) (*Package, error) {
	return l.change(p, func(jsonio.Object) json.RawMessage { return nil })
}

func (l PackageList) change(p Package, rewrite func(jsonio.Object) json.RawMessage) (old *Package, err error) {
	f, err := jsonfile.Read(l.Path)
	if err != nil {
		return nil, err
	}
	var entries []json.RawMessage
	var entry jsonio.Object
	at := -1
	for i, v := range f.Root().Get(packagesKey).Elements() {
		if other, _ := newPackage(sourceOf(v).Text(), filepath.Dir(l.Path), l.user.Home); other.Name == p.Name && at < 0 { // a bad one is no match
			old, at = &other, i
			_ = jsonio.Unmarshal(v.Raw(), &entry) // most are only a source
		} else {
			entries = append(entries, v.Raw())
		}
	}
	if written := rewrite(entry); written != nil {
		entries = slices.Insert(entries, map[bool]int{true: len(entries), false: at}[at < 0], written)
	} else if old == nil {
		return nil, f.Err()
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	defer l.user.tidy(l.Path)
	return old, jsonfile.Set(l.Path, []string{packagesKey}, entries, (*jsonfile.File).Err)
}
