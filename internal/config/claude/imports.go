package claude

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
)

const (
	// maxHops bounds a chain of imports.
	maxHops = 4
	// The user's files have one budget of this size for their imports. The project's files share another.
	budgetFiles = 50
	budgetBytes = 256 << 10
	// maxMentions bounds the names that are looked up for one file.
	maxMentions = 1000
)

// budget is how much may still be imported.
type budget struct{ files, bytes int }

// takeShare removes one of n equal shares from the budget, and returns it.
func (b *budget) takeShare(n int) budget {
	share := budget{files: (b.files + n - 1) / n, bytes: b.bytes / n}
	b.files -= share.files
	b.bytes -= share.bytes
	return share
}

func (b *budget) giveBack(unused budget) {
	b.files += unused.files
	b.bytes += unused.bytes
}

// importer reads files of instructions, and the files that they import.
type importer struct {
	*reader
	unreadable func(string) bool
	// seen holds the real paths of the files that are loaded, and their texts.
	seen  map[string]bool
	files []InstructionFile
	// skipped has the imports of the current file that were over the budget.
	skipped []string
}

// sourceText is a source with its text, and the names that it mentions with "@".
type sourceText struct {
	Source
	text     string
	mentions []string
}

// importsForProject reports whether the file needs a share of the project's budget.
func (s sourceText) importsForProject() bool { return s.Root != "" && s.mentions != nil }

// load returns the instructions of the sources, each followed by what it imports.
func (r *reader) load(sources []Source, reason string) []InstructionFile {
	if len(sources) == 0 {
		return nil
	}
	host := sandbox.NewHost(sandbox.HostOptions{Dir: r.Dir, Env: []string{"HOME=" + r.Home}})
	l := importer{reader: r, seen: map[string]bool{}, unreadable: r.Permissions.Unreadable(host, r.Root)}
	var texts []sourceText
	sharesLeft := 0
	for _, source := range sources {
		text, ok := l.readSource(source)
		if !ok {
			continue
		}
		texts = append(texts, text)
		if text.importsForProject() {
			sharesLeft++
		}
	}

	user := budget{files: budgetFiles, bytes: budgetBytes}
	project := budget{files: budgetFiles, bytes: budgetBytes}
	for _, text := range texts {
		if !text.importsForProject() {
			l.addWithImports(text, reason, &user)
			continue
		}
		// What one file leaves of its share is for the files after it.
		share := project.takeShare(sharesLeft)
		l.addWithImports(text, reason, &share)
		project.giveBack(share)
		sharesLeft--
	}
	return l.files
}

// addWithImports adds a file and what it imports. It tells both the model and the user of imports over the budget.
func (l *importer) addWithImports(source sourceText, reason string, left *budget) {
	first := len(l.files)
	if source.text != "" {
		l.files = append(l.files, InstructionFile{Path: source.Path, Content: source.text, Reason: reason})
	}
	l.follow(source, left, 1)
	if l.skipped == nil {
		return
	}
	note := "\n\n[Left out, to keep this short: " + plain.Count(len(l.skipped), "imported file") + ".]"
	l.files[min(first, len(l.files)-1)].Content += note
	l.notef("%s imports more than its budget allows, so these are skipped: %.1000s", source.Path, strings.Join(l.skipped, ", "))
	l.skipped = nil
}

// readSource reads a file that is not imported. It reports false if the file is missing, excluded or refused.
func (l *importer) readSource(source Source) (sourceText, bool) {
	if info, err := os.Stat(source.Path); err != nil || info.IsDir() {
		return sourceText{}, false
	}
	if !source.pinned && l.excluded(source.Path) {
		return sourceText{}, false
	}
	target := disk.Canonical(source.Path)
	isProjectLink := source.Root != "" && target != source.Path
	if why := l.refusal(source.Root, target); why != "" && isProjectLink {
		l.notef("skipping %s: it links to %s", source.Path, why)
		return sourceText{}, false
	}
	text, err := source.read(target)
	if err != nil {
		l.notef("skipping instructions: %v", err)
		return sourceText{}, false
	}

	result := sourceText{Source: source, text: text}
	canImport := source.body != nil || strings.HasPrefix(filepath.Base(source.Path), "CLAUDE.")
	if canImport && !l.Off {
		result.text, result.mentions = scan(text)
	}
	if l.seen[target] || l.seen[text] || strings.TrimSpace(result.text) == "" {
		result.text = "" // The mentions stay, since they may lead to other files from here.
	}
	l.seen[target] = true
	l.seen[text] = true
	return result, true
}

// read returns the source's text. Target is its path without links.
func (s Source) read(target string) (string, error) {
	if s.body != nil {
		return *s.body, nil
	}
	return textfile.Read(target)
}

// excluded reports whether claudeMdExcludes matches a path. A project cannot exclude the user's or the machine's
// files.
func (l *importer) excluded(path string) bool {
	globs := l.userExcludes
	if !disk.Within(l.user.Dir, path) && !disk.Within(l.managed.Dir, path) {
		globs = slices.Concat(globs, l.projectExcludes)
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		return access.ValidGlob(glob) && doublestar.MatchUnvalidated(disk.ExpandHomeInGlob(glob, l.Home), filepath.ToSlash(path))
	})
}

// refusal says why a file cannot be used as instructions, or returns "". Root is as in [Source].
func (l *importer) refusal(root, path string) string {
	why := l.outOfBounds(root, path)
	if why == "" && l.mayHoldSecrets(root, path) {
		return "a file that may hold secrets"
	}
	return why
}

// outOfBounds is the part of refusal that goes by where a path leads.
func (l *importer) outOfBounds(root, path string) string {
	if root == "" && !l.isInOwnDir(path) {
		return "a place outside your configuration folders"
	}
	if root != "" && (!disk.Within(root, path) || disk.Within(filepath.Join(root, ".git"), path)) {
		return "a place outside the project"
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isInOwnDir reports whether a path is in a configuration folder of the user or of the machine.
func (l *importer) isInOwnDir(path string) bool {
	contains := func(dir string) bool {
		return dir != "" && (disk.Within(dir, path) || disk.Within(disk.Canonical(dir), path))
	}
	return contains(l.user.Dir) || contains(l.managed.Dir) || slices.ContainsFunc(l.OwnDirs, contains)
}

func (l *importer) mayHoldSecrets(root, path string) bool {
	inner := filepath.ToSlash(strings.TrimPrefix(path, root))
	if slices.ContainsFunc(strings.Split(inner, "/"), access.LooksSecret) || l.unreadable(path) {
		return true
	}
	// If the project has the home folder in it, any hidden file may be some program's configuration.
	containsHome := root != "" && l.Home != "" && disk.Within(root, l.Home)
	return containsHome && strings.Contains(inner, "/.")
}

// follow adds what a file imports. A name outside its bounds is refused whether or not it exists.
func (l *importer) follow(from sourceText, left *budget, hop int) {
	for _, name := range from.mentions {
		path := disk.Resolve(name, filepath.Dir(from.Path), l.Home)
		if !disk.Exists(path) {
			path = strings.TrimRight(path, ".,;:!?)")
		}
		target := disk.Canonical(path)
		outside := cmp.Or(l.outOfBounds(from.Root, path), l.outOfBounds(from.Root, target))
		if outside != "" && !LooksLikeFile(name, l.Home) || outside == "" && !isFile(target) {
			continue // The @ is part of the prose.
		}
		if why := cmp.Or(outside, l.refusal(from.Root, path), l.refusal(from.Root, target)); why != "" {
			l.notef("%s: @%.200s is not imported: it leads to %s", from.Path, name, why)
			continue
		}
		if l.seen[target] || hop > maxHops {
			continue
		}
		l.seen[target] = true
		if left.files <= 0 || left.bytes <= 0 {
			l.skipped = append(l.skipped, name)
			continue
		}
		text, err := textfile.Read(target)
		if err != nil || strings.Contains(text, "\x00") {
			l.notef("%s: @%.200s is not imported: %v", from.Path, name, cmp.Or(err, errors.New("it is no text")))
			continue
		}
		next := sourceText{Source: Source{Path: path, Root: from.Root}}
		next.text, next.mentions = scan(text)
		if !disk.IsMarkdown(path) {
			next.text = text
		}
		if len(next.text) > left.bytes {
			next.text = output.Prefix(next.text, left.bytes) + "\n[The rest of this file is left out.]"
			l.notef("%s imports more than its budget allows, so %s is cut", from.Path, name)
		}
		left.files--
		left.bytes = max(left.bytes-len(next.text), 0)
		l.files = append(l.files, InstructionFile{Path: path, Content: next.text, Reason: "include"})
		l.follow(next, left, hop+1)
	}
}
