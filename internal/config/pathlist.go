package config

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
)

// pathList is a setting such as "skills" or "prompts", in one layer.
type pathList struct {
	// paths are the files and folders to load, and only has the globs that narrow what those give.
	paths, only []string

	// The lists below also apply to the standard folders. Each wins over the one before it.
	// Their entries are written as !glob, +path and -path.
	exclude      []string
	forceInclude []string
	forceExclude []string
}

func readPathList(list jsonfile.Value) pathList {
	var l pathList
	for _, v := range list.Elements() {
		entry := strings.TrimSpace(v.Text())
		switch {
		case entry == "":
		case entry[0] == '+':
			l.forceInclude = append(l.forceInclude, entry[1:])
		case entry[0] == '-':
			l.forceExclude = append(l.forceExclude, entry[1:])
		case entry[0] == '!':
			l.exclude = append(l.exclude, checkGlob(v, entry[1:]))
		case strings.ContainsAny(entry, "*?"):
			l.only = append(l.only, checkGlob(v, entry))
		default:
			l.paths = append(l.paths, entry)
		}
	}
	return l
}

func checkGlob(v jsonfile.Value, glob string) string {
	if !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
		v.Failf("is not a valid pattern: close its [ or {")
	}
	return glob
}

// candidate is a file under the names that a [pathList] may know it by.
type candidate struct {
	// paths has the absolute and the relative path.
	paths []string
	// bases has their last elements, which only globs match.
	bases []string
	home  string
}

// newCandidate also names a SKILL.md by its folder.
func newCandidate(file, baseDir, home string) candidate {
	c := candidate{home: home}
	names := []string{file}
	if filepath.Base(file) == skillFile {
		names = append(names, filepath.Dir(file))
	}
	for _, name := range names {
		c.paths = append(c.paths, filepath.ToSlash(name))
		if rel, err := filepath.Rel(baseDir, name); err == nil {
			c.paths = append(c.paths, filepath.ToSlash(rel))
		}
		c.bases = append(c.bases, filepath.Base(name))
	}
	return c
}

func (c candidate) clean(entry string) string {
	return path.Clean(filepath.ToSlash(disk.ExpandHome(entry, c.home)))
}

func (c candidate) is(entry string) bool { return slices.Contains(c.paths, c.clean(entry)) }

func (c candidate) matches(glob string) bool {
	glob = path.Clean(disk.ExpandHomeInGlob(filepath.ToSlash(glob), c.home))
	match := func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }
	return slices.ContainsFunc(c.paths, match) || slices.ContainsFunc(c.bases, match)
}

// allows returns the list's verdict on c, or otherwise if it has none.
func (l pathList) allows(c candidate, otherwise bool) bool {
	switch {
	case slices.ContainsFunc(l.forceExclude, c.is):
		return false
	case slices.ContainsFunc(l.forceInclude, c.is):
		return true
	case slices.ContainsFunc(l.exclude, c.matches):
		return false
	}
	return otherwise
}
