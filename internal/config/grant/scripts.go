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

	"github.com/pith/pith/internal/config/disk"
)

// maxScript is how much of a script is hashed, beside its size.
const maxScript = 64 << 20

// Scripts are the project's programs that a command names. The zero value has none.
type Scripts struct {
	// Text is the command, which runs in Dir, in the project at Root.
	Root, Dir, Text string
	// Folder, if set, holds more that it may use.
	Folder string

	pinned *snapshot
}

// snapshot is the state of some scripts at one moment.
type snapshot struct {
	// names are those of the scripts that the command names, from the project's root.
	names  []string
	digest string
}

// Pin reads the scripts as they are now, for the grants that are made from them. It returns a check that they have
// not changed since.
func (s *Scripts) Pin() (verify func() error) {
	names, approved := s.read()
	s.pinned = &snapshot{names, approved}
	return func() error {
		if _, now := s.read(); now != approved {
			return errors.New("a script that it runs has changed since it was approved; /reload asks about that")
		}
		return nil
	}
}

// read returns the names of the scripts that the command names, and a digest of those and of the ones in Folder.
func (s *Scripts) read() (names []string, digest string) {
	if s.Root == "" {
		return nil, ""
	}
	paths, interpreted := s.candidates()
	named := len(paths)
	paths = append(paths, s.folderPaths()...)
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

// folderPaths returns all that is in Folder, except installed dependencies and caches.
func (s *Scripts) folderPaths() []string {
	if s.Folder == "" || !disk.StaysIn(s.Root, s.Folder) {
		return nil
	}
	skipped := []string{"node_modules", ".venv", "venv", "__pycache__"}
	var paths []string
	// Errors are ignored, since what cannot be listed cannot be run.
	_ = filepath.WalkDir(disk.Canonical(s.Folder), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && slices.Contains(skipped, entry.Name()) {
			return filepath.SkipDir
		}
		paths = append(paths, path)
		return nil
	})
	return paths
}

// candidates returns the paths that the command's words may mean, and which of them follow the name of an interpreter.
func (s *Scripts) candidates() (paths []string, interpreted map[string]bool) {
	const maxDirs = 8
	dirs := []string{s.Dir, s.Root}
	interpreted = map[string]bool{}
	// The text is split a second time at quotes only, since a quoted name may have spaces.
	for _, separators := range []string{" \t\n\"'`;&|()<>={},[]\\", `"'`} {
		previous := ""
		for _, word := range strings.FieldsFunc(s.Text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if variable, rest, ok := strings.Cut(word, "/"); ok && strings.HasPrefix(variable, "$") {
				word = rest
			}
			var inDirs []string
			for _, dir := range dirs {
				inDirs = append(inDirs, filepath.Join(dir, word))
			}
			meant := append([]string{filepath.Clean(word)}, inDirs...)
			paths = append(paths, meant...)
			if (previous == "cd" || previous == "pushd") && len(dirs) < maxDirs {
				dirs = append(dirs, inDirs...)
			}
			if isInterpreter(previous) {
				for _, path := range meant {
					interpreted[path] = true
				}
			}
			if !mayPrecedeScript(word) {
				previous = word
			}
		}
	}
	return paths, interpreted
}

func isInterpreter(word string) bool {
	const interpreters = ". source sh bash dash zsh python python3 node bun deno tsx ruby perl php lua"
	return word != "" && slices.Contains(strings.Fields(interpreters), filepath.Base(word))
}

// mayPrecedeScript reports whether a word can stand between an interpreter and its script:
// a flag, a variable, or the key "args" and its colon in an MCP server's JSON.
func mayPrecedeScript(word string) bool {
	return word == "args" || strings.IndexAny(word, "-$:") == 0
}

// hashScript adds a file to a hash, and reports whether it has. It leaves out a file that is not a program, such as
// notes that a hook prints.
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
	_, _ = file.ReadAt(start[:], 0) // A shorter file has no "#!".
	isExecutable := info.Mode()&0o111 != 0 || string(start[:]) == "#!"
	hasExtension := slices.Contains(strings.Fields(extensions), filepath.Ext(path))
	if !interpreted && !isExecutable && !hasExtension {
		return false
	}
	_, _ = fmt.Fprintf(hash, "%s\x00%d\x00", name, info.Size()) // Writing to a hash cannot fail.
	_, _ = io.Copy(hash, io.LimitReader(file, maxScript))
	return true
}
