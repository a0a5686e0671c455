package permission

import (
	"path"
	"strings"

	"github.com/pith/pith/internal/tool/shell"
)

// expand puts the files that a pattern stands for in its place, where they can be told.
func (r *scriptReader) expand(words []shell.Word) (expanded []shell.Word) {
	for _, word := range words {
		names, ok := r.glob(word.Glob)
		if !ok {
			expanded = append(expanded, word)
		}
		for _, name := range names {
			expanded = append(expanded, shell.Word{Text: name, Known: true, End: word.End, Matched: true})
		}
	}
	return expanded
}

func (r *scriptReader) expanded(c shell.Command) shell.Command {
	c.Words = r.expand(c.Words)
	return c
}

// glob returns the files that the shell would find for a pattern, if that can be told.
func (r *scriptReader) glob(pattern string) (names []string, ok bool) {
	if pattern == "" || !r.needsFiles || r.dirs == nil || strings.ContainsAny(pattern, `[\`) {
		return nil, false
	}
	for _, dir := range r.dirs {
		starts := []string{""}
		for segment := range strings.SplitAfterSeq(pattern, "/") {
			starts = r.matchSegment(dir, starts, segment)
			if len(starts) > maxFiles {
				return nil, false
			}
		}
		names = append(names, starts...)
	}
	if len(names) == 0 {
		names = []string{pattern}
	}
	return names, true
}

// matchSegment goes on from each of the starts by one segment of a pattern, with its slash.
func (r *scriptReader) matchSegment(dir string, starts []string, segment string) (next []string) {
	pattern := strings.TrimSuffix(segment, "/")
	for _, start := range starts {
		if !strings.ContainsAny(pattern, "*?") {
			next = append(next, start+segment)
			continue
		}
		entries, _ := r.Box.ReadDir(r.Ctx, r.physical(joined(dir, start+"."))) // The shell finds nothing there either.
		names := []string{".."}                                                // Before version 5.2, bash matches this too.
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		for _, name := range names {
			matched, _ := path.Match(pattern, name)
			isHidden := name[0] == '.' && pattern[0] != '.'
			if matched && !isHidden {
				next = append(next, start+name+segment[len(pattern):])
			}
		}
	}
	return next
}
