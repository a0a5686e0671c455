package testcommand

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// maxRead is how much of a file is read.
const maxRead = 256 << 10

// project is a file system whose calls may be slow. It lists each folder and reads each file at most
// once, and asks for nothing that a listing has not shown. What cannot be read counts as missing.
type project struct {
	fsys     fs.FS
	listings map[string][]fs.DirEntry
	texts    map[string]string
}

func newProject(fsys fs.FS) *project {
	return &project{fsys: fsys, listings: map[string][]fs.DirEntry{}, texts: map[string]string{}}
}

func (p *project) list(dir string) []fs.DirEntry {
	entries, known := p.listings[dir]
	if !known && (dir == "." || p.hasDir(dir)) {
		entries, _ = fs.ReadDir(p.fsys, dir)
		p.listings[dir] = entries
	}
	return entries
}

// typeOf returns the type of what a path leads to, which is [fs.ModeIrregular] if that is nothing.
func (p *project) typeOf(name string) fs.FileMode {
	entries := p.list(path.Dir(name))
	at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) })
	if at < 0 {
		return fs.ModeIrregular
	}
	if entries[at].Type() != fs.ModeSymlink {
		return entries[at].Type()
	}
	info, err := fs.Stat(p.fsys, name)
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode().Type()
}

func (p *project) hasDir(name string) bool { return p.typeOf(name).IsDir() }

// has reports whether one of these is a regular file.
func (p *project) has(names ...string) bool { return p.first(names...) != "" }

// first returns the first of these that is a regular file, or "".
func (p *project) first(names ...string) string {
	for _, name := range names {
		if p.typeOf(name).IsRegular() {
			return name
		}
	}
	return ""
}

func (p *project) isExecutable(name string) bool {
	if !p.has(name) {
		return false
	}
	info, err := fs.Stat(p.fsys, name)
	return err == nil && info.Mode()&0o111 != 0
}

// matching returns the paths in a folder whose names match one of the patterns.
func (p *project) matching(dir string, patterns ...string) (paths []string) {
	for _, entry := range p.list(dir) {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, entry.Name())
			return matched
		}
		if !entry.IsDir() && slices.ContainsFunc(patterns, matches) {
			paths = append(paths, path.Join(dir, entry.Name()))
		}
	}
	return paths
}

// text returns the start of a file, without a byte order mark and carriage returns.
func (p *project) text(name string) string {
	text, known := p.texts[name]
	if known || !p.has(name) {
		return text
	}
	if file, err := p.fsys.Open(name); err == nil {
		data, _ := io.ReadAll(io.LimitReader(file, maxRead))
		_ = file.Close() // It was only read.
		text = strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r", "")
	}
	p.texts[name] = text
	return text
}

// hasLine reports whether a line of a file matches. A line comes without its comment, if that starts with "#" or fills it.
func (p *project) hasLine(name string, matches func(line string) bool) bool {
	for line := range strings.SplitSeq(p.text(name), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if !strings.HasPrefix(strings.TrimSpace(line), "//") && matches(line) {
			return true
		}
	}
	return false
}

// mentions reports whether a file has a text outside its comments.
func (p *project) mentions(name, text string) bool {
	return p.hasLine(name, func(line string) bool { return strings.Contains(line, text) })
}

// startsLine reports whether a line of a file starts with one of the prefixes, after its indentation.
func (p *project) startsLine(name string, prefixes ...string) bool {
	return p.hasLine(name, func(line string) bool {
		line = strings.TrimSpace(line)
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	})
}
