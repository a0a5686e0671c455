// Package grant describes what a project's files would run or allow, so that the
// user can be shown it, and asked again when it changes.
package grant

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
)

// maxScript is how much of a script is hashed, beside its size.
const maxScript = 64 << 20

// Grant is one thing that would run or be allowed.
type Grant struct {
	// Text is safe to show. Digest covers it and its scripts.
	Text, Digest string
}

// New returns the grant for a value, such as a command, of some kind.
func New(kind, value string, scripts Scripts) Grant {
	if scripts.pinned == nil {
		scripts.Pin()
	}
	names := scripts.pinned.names
	digest := scripts.pinned.digest
	text := kind + ": " + value
	sum := sha256.Sum256([]byte(text + "\x00" + digest))
	if len(names) > 0 {
		text += " [with the content of " + strings.Join(names, ", ") + "]"
	}
	text = strings.Join(strings.Fields(plain.Visible(strings.ReplaceAll(text, "\n", " ⏎ "))), " ")
	return Grant{text, fmt.Sprintf("%.16x", sum)}
}

// File is [New] for a text whose lines matter. They are shown indented.
func File(kind, text string, scripts Scripts) Grant {
	g := New(kind, text, scripts)
	g.Text = kind + ":\n    | " + strings.ReplaceAll(plain.Visible(strings.TrimSpace(text)), "\n", "\n    | ")
	return g
}

// Pinned is a grant with the check that its scripts are still the same.
type Pinned struct {
	Grant
	Verify func() error
}

// Server returns the grant for an entry of mcpServers, unless that only tunes another.
func Server(name string, entry []byte, root, dir string) (Pinned, bool) {
	var fields jsonio.Object
	_ = jsonio.Unmarshal(entry, &fields) // what is no object starts nothing
	for _, key := range []string{"enabled", "exposure", "toolExposure", "description", "timeout"} {
		fields.Delete(key)
	}
	if len(fields) == 0 || len(fields) == 1 && fields[0].Key == "disabled" {
		return Pinned{}, false
	}
	var cwd string
	_ = jsonio.Unmarshal(fields.Get("cwd"), &cwd) // most have none
	text := string(jsonio.MustMarshal(fields))
	scripts := Scripts{Root: root, Dir: disk.Resolve(cwd, dir, ""), Text: text}
	verify := scripts.Pin()
	return Pinned{New("MCP server "+name, text, scripts), verify}, true
}

// Digests returns those of the grants.
func Digests(grants []Grant) (digests []string) {
	for _, g := range grants {
		digests = append(digests, g.Digest)
	}
	return digests
}

// Besides returns the grants that are not among the approved, each once.
func Besides(grants []Grant, approved []string) (others []Grant) {
	seen := map[string]bool{}
	for _, digest := range approved {
		seen[digest] = true
	}
	for _, g := range grants {
		if !seen[g.Digest] {
			seen[g.Digest] = true
			others = append(others, g)
		}
	}
	return others
}

// Scripts are the project's programs that a command names. The zero value has none.
type Scripts struct {
	// Text is the command, which runs in Dir, in the project at Root.
	Root, Dir, Text string
	// Folder, if set, holds more that it may use.
	Folder string

	pinned *reading
}

type reading struct {
	names  []string
	digest string
}

// Pin reads the scripts, for the grants that are made from them and for a check that they are still the same.
func (s *Scripts) Pin() (verify func() error) {
	names, approved := s.read()
	s.pinned = &reading{names, approved}
	return func() error {
		if _, now := s.read(); now != approved {
			return errors.New("a script that it runs has changed since it was approved; /reload asks about that")
		}
		return nil
	}
}

// read returns the names of those in the text, and a digest of all.
func (s *Scripts) read() (names []string, digest string) {
	if s.Root == "" {
		return nil, ""
	}
	paths, interpreted := s.candidates()
	named := len(paths)
	if s.Folder != "" && disk.StaysIn(s.Root, s.Folder) {
		_ = filepath.WalkDir(disk.Canonical(s.Folder), func(path string, entry fs.DirEntry, _ error) error { // what cannot be listed cannot be run
			if entry != nil && entry.IsDir() && slices.Contains([]string{"node_modules", ".venv", "venv", "__pycache__"}, entry.Name()) {
				return filepath.SkipDir
			}
			paths = append(paths, path)
			return nil
		})
	}
	hash := sha256.New()
	seen := map[string]bool{}
	for i, path := range paths {
		name, err := filepath.Rel(s.Root, path)
		if err != nil || !filepath.IsLocal(name) || seen[name] {
			continue
		}
		seen[name] = true
		if hashScript(hash, name, path, interpreted[path]) && i < named {
			names = append(names, name)
		}
	}
	return names, string(hash.Sum(nil))
}

// candidates returns the paths that the words may mean, and which of them an interpreter is given.
func (s *Scripts) candidates() (paths []string, interpreted map[string]bool) {
	const interpreters = ". source sh bash dash zsh python python3 node bun deno tsx ruby perl php lua"
	const maxDirs = 8
	dirs := []string{s.Dir, s.Root}
	interpreted = map[string]bool{}
	for _, separators := range []string{" \t\n\"'`;&|()<>={},[]\\", `"'`} { // a name in quotes may have spaces
		before := ""
		for _, word := range strings.FieldsFunc(s.Text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if variable, rest, ok := strings.Cut(word, "/"); ok && strings.HasPrefix(variable, "$") {
				word = rest
			}
			meant := []string{filepath.Clean(word)}
			for _, dir := range dirs {
				meant = append(meant, filepath.Join(dir, word))
			}
			paths = append(paths, meant...)
			if (before == "cd" || before == "pushd") && len(dirs) < maxDirs {
				dirs = append(dirs, meant[1:]...)
			}
			for _, path := range meant {
				interpreted[path] = interpreted[path] || before != "" && slices.Contains(strings.Fields(interpreters), filepath.Base(before))
			}
			if !strings.ContainsAny(word[:min(len(word), 1)], "-$:") && word != "args" {
				before = word
			}
		}
	}
	return paths, interpreted
}

// hashScript leaves out what is no program, such as a file of notes that a hook prints.
func hashScript(hash io.Writer, name, path string, interpreted bool) bool {
	const extensions = ".sh .bash .zsh .fish .py .js .mjs .cjs .ts .mts .rb .pl .php .lua .ps1 .bat .cmd .awk .jq .go"
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, _ = file.ReadAt(start[:], 0) // a shorter file is no script
	if !interpreted && info.Mode()&0o111 == 0 && string(start[:]) != "#!" && !slices.Contains(strings.Fields(extensions), filepath.Ext(path)) {
		return false
	}
	_, _ = fmt.Fprintf(hash, "%s\x00%d\x00", name, info.Size()) // a hash takes all
	_, _ = io.Copy(hash, io.LimitReader(file, maxScript))
	return true
}
