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
	maxHops = 4
	// The user's files have one budget for their imports. The project's share another.
	budgetFiles, budgetBytes = 50, 256 << 10
	// maxMentions bounds the names that are looked up for one file.
	maxMentions = 1000
)

type budget struct{ files, bytes int }

// loading is one reading of instructions.
type loading struct {
	*reader
	unreadable func(string) bool
	// seen holds the real paths of what is loaded, and its texts.
	seen    map[string]bool
	files   []InstructionFile
	skipped []string
}

// loaded is a source with its text, and the names that it mentions with "@".
type loaded struct {
	Source
	text     string
	mentions []string
}

func (r *reader) load(sources []Source, reason string) []InstructionFile {
	if len(sources) == 0 {
		return nil
	}
	l := loading{
		reader:     r,
		seen:       map[string]bool{},
		unreadable: r.Permissions.Unreadable(sandbox.NewHost(sandbox.HostOptions{Dir: r.Dir, Env: []string{"HOME=" + r.Home}}), r.Root),
	}
	var tops []loaded
	sharing := 0
	for _, source := range sources {
		if top, ok := l.readTop(source); ok {
			tops = append(tops, top)
			if source.Root != "" && top.mentions != nil {
				sharing++
			}
		}
	}
	user := budget{budgetFiles, budgetBytes}
	project := budget{budgetFiles, budgetBytes}
	for _, top := range tops {
		at := len(l.files)
		share := &user
		if top.text != "" {
			l.files = append(l.files, InstructionFile{Path: top.Path, Content: top.text, Reason: reason})
		}
		if top.Root != "" && top.mentions != nil { // what one leaves is for those after it
			share = &budget{(project.files + sharing - 1) / sharing, project.bytes / sharing}
			project = budget{project.files - share.files, project.bytes - share.bytes}
			sharing = sharing - 1
		}
		l.follow(top, share, 1)
		if share != &user {
			project = budget{project.files + share.files, project.bytes + share.bytes}
		}
		if skipped := l.skipped; skipped != nil {
			l.files[min(at, len(l.files)-1)].Content += "\n\n[Left out, to keep this short: " + plain.Count(len(skipped), "imported file") + ".]"
			l.notef("%s imports more than its budget allows, so these are skipped: %.1000s", top.Path, strings.Join(skipped, ", "))
			l.skipped = nil
		}
	}
	return l.files
}

func (l *loading) readTop(source Source) (top loaded, ok bool) {
	if info, err := os.Stat(source.Path); err != nil || info.IsDir() || !source.pinned && l.excluded(source.Path) {
		return top, false
	}
	target := disk.Canonical(source.Path)
	if why := l.refusal(source.Root, target); why != "" && source.Root != "" && target != source.Path {
		l.notef("skipping %s: it links to %s", source.Path, why)
		return top, false
	}
	var text string
	var err error
	if source.body != nil {
		text = *source.body
	} else if text, err = textfile.Read(target); err != nil {
		l.notef("skipping instructions: %v", err)
		return top, false
	}
	top.Source = source
	if !l.Off && (source.body != nil || strings.HasPrefix(filepath.Base(source.Path), "CLAUDE.")) {
		top.text, top.mentions = scan(text)
	} else {
		top.text = text
	}
	if l.seen[target] || l.seen[text] || strings.TrimSpace(top.text) == "" {
		top.text = "" // its imports may still be new
	}
	l.seen[target], l.seen[text] = true, true
	return top, true
}

func (l *loading) excluded(path string) bool {
	globs := l.excludes[false]
	if !disk.Within(l.user.Dir, path) && !disk.Within(l.managed.Dir, path) {
		globs = slices.Concat(globs, l.excludes[true])
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		return access.ValidGlob(glob) && doublestar.MatchUnvalidated(disk.ExpandHomeInGlob(glob, l.Home), filepath.ToSlash(path))
	})
}

// refusal says what is wrong with a file for instructions whose bound is root, or returns "".
func (l *loading) refusal(root, path string) string {
	own := func(dir string) bool {
		return dir != "" && (disk.Within(dir, path) || disk.Within(disk.Canonical(dir), path))
	}
	switch {
	case root != "" && (!disk.Within(root, path) || disk.Within(filepath.Join(root, ".git"), path)):
		return "a place outside the project"
	case root == "" && !own(l.user.Dir) && !own(l.managed.Dir) && !slices.ContainsFunc(l.OwnDirs, own):
		return "a place outside your configuration folders"
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(strings.TrimPrefix(path, root)), "/"), access.LooksSecret), l.unreadable(path),
		root != "" && disk.Within(root, l.Home) && l.Home != "" && strings.Contains(filepath.ToSlash(strings.TrimPrefix(path, root)), "/."):
		return "a file that may hold secrets"
	}
	return ""
}

// follow adds what a file imports. A name outside its bounds is refused without a look at whether it exists.
func (l *loading) follow(from loaded, left *budget, hop int) {
	for _, name := range from.mentions {
		path := disk.Resolve(name, filepath.Dir(from.Path), l.Home)
		if !disk.Exists(path) {
			path = strings.TrimRight(path, ".,;:!?)")
		}
		target := disk.Canonical(path)
		if why := cmp.Or(l.refusal(from.Root, path), l.refusal(from.Root, target)); why != "" {
			l.notef("%s: @%.200s is not imported: it leads to %s", from.Path, name, why)
			continue
		}
		if info, err := os.Stat(target); err != nil || info.IsDir() || l.seen[target] || hop > maxHops {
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
		next := loaded{Source: Source{Path: path, Root: from.Root}}
		next.text, next.mentions = scan(text)
		if !disk.IsMarkdown(path) {
			next.text = text
		}
		if len(next.text) > left.bytes {
			next.text = output.Prefix(next.text, left.bytes) + "\n[The rest of this file is left out.]"
			l.notef("%s imports more than its budget allows, so %s is cut", from.Path, name)
		}
		left.files = left.files - 1
		left.bytes = max(left.bytes-len(next.text), 0)
		l.files = append(l.files, InstructionFile{Path: path, Content: next.text, Reason: "include"})
		l.follow(next, left, hop+1)
	}
}

// scan returns Markdown without its block comments, and the names after "@" that are outside code.
func scan(markdown string) (text string, mentions []string) {
	var b strings.Builder
	fence, commented := "", false
	for line := range strings.Lines(markdown) {
		trimmed := strings.TrimSpace(line)
		if fence == "" && (commented || strings.HasPrefix(trimmed, "<!--")) {
			var closed bool
			_, line, closed = strings.Cut(line, "-->")
			commented = !closed
			trimmed = strings.TrimSpace(line)
			if trimmed == "" {
				continue
			}
		}
		b.WriteString(line)
		marks := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`~"))]
		switch {
		case fence != "" && marks == trimmed && strings.HasPrefix(marks, fence):
			fence = ""
		case fence != "":
		case len(marks) >= 3 && !strings.Contains(trimmed[len(marks):], "`"):
			fence = marks
		case len(mentions) < maxMentions && strings.Contains(line, "@"):
			mentions = append(mentions, mentionsIn(line)...)
		}
	}
	return b.String(), mentions[:min(len(mentions), maxMentions)]
}

func mentionsIn(line string) (names []string) {
	const space = "\x00" // stands for an escaped one
	span := ""
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, `\ `, space)) {
		if name, ok := strings.CutPrefix(word, "@"); ok && span == "" && name != "" && !strings.Contains(name, "`") {
			name, _, _ = strings.Cut(name, "#")
			names = append(names, strings.ReplaceAll(name, space, " "))
		}
		for _, ticks := range strings.FieldsFunc(word, func(r rune) bool { return r != '`' }) {
			switch span {
			case "":
				span = ticks
			case ticks:
				span = ""
			}
		}
		if strings.HasPrefix(word, "<!--") && span == "" {
			span = "-->"
		}
		if span == "-->" && strings.HasSuffix(word, span) {
			span = ""
		}
	}
	return names
}
