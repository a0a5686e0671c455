package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/feature"
)

// Work is what the last run or the whole session has changed.
type Work struct {
	*engine.Changes

	// wholeSession says which of the two it is.
	wholeSession bool
	// root is the project's folder, and dir the working directory.
	root, dir string
}

// WorkOf compares the work of the current session with the files as they are.
func WorkOf(c *feature.Call, wholeSession bool) (Work, error) {
	agent := c.Agent()
	keeper := keeperOf(agent)
	switch {
	case keeper == nil:
		return Work{}, errors.New("pith keeps no record of changes, since " + WhyNone(agent) + "; git diff may show them")
	case keeper.Passive:
		return Work{}, errors.New("a one-shot run keeps no record of changes unless it has a session; leave out --no-session")
	case keeper.Disabled():
		return Work{}, errors.New("pith keeps no record of changes, since the project is too large for checkpoints; git diff may show them")
	}
	c.UI.Busy("Comparing the files")
	changes, err := keeper.Changes(c.Context(), engine.Span{
		Session: wholeSession,
		Prompts: timestampsOf(agent.Log.Prompts()),
		Created: creationTime(agent.Log),
	})
	return Work{Changes: changes, wholeSession: wholeSession, root: keeper.Root, dir: agent.Project.Dir}, err
}

// owner returns "the last run" or "this session".
func (w Work) owner() string {
	if w.wholeSession {
		return "this session"
	}
	return "the last run"
}

// Under returns the changed files that a path of the user's names, or that are in the folder which it names.
// The path is from the working directory. Only if it names nothing there is it from the project's root, as pith shows it.
// An empty path names all.
func (w Work) Under(typed string) []engine.File {
	if typed == "" {
		return w.Files
	}
	spellings := []string{typed, feature.PathArgument(typed)}
	for _, spelling := range spellings {
		if files := w.from(w.dir, spelling); len(files) > 0 {
			return files
		}
	}
	if slices.ContainsFunc(spellings, w.isFromWorkingDirectory) {
		return nil
	}
	for _, spelling := range spellings {
		if files := w.from(w.root, spelling); len(files) > 0 {
			return files
		}
	}
	for _, file := range w.Files {
		if file.Name() == typed { // An odd name is shown with escapes.
			return []engine.File{file}
		}
	}
	return nil
}

// isFromWorkingDirectory reports whether a path names something there, or says with a dot that it starts there.
func (w Work) isFromWorkingDirectory(spelling string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(spelling), "/")
	_, err := os.Lstat(filepath.Join(w.dir, spelling))
	return first == "." || first == ".." || err == nil
}

// from returns the changed files at a path that is absolute or starts from a folder.
func (w Work) from(folder, spelling string) []engine.File {
	if !filepath.IsAbs(spelling) {
		spelling = filepath.Join(folder, spelling)
	}
	name, err := filepath.Rel(w.root, spelling)
	if err != nil {
		return nil
	}
	return w.within(filepath.ToSlash(name))
}

func (w Work) within(name string) (files []engine.File) {
	holds := func(other string) bool { return strings.HasPrefix(other+"/", path.Clean(name)+"/") }
	for _, file := range w.Files {
		if name == "." || holds(file.Path) || holds(file.From) {
			files = append(files, file)
		}
	}
	return files
}

// Remarks returns a line for each reason why there may be more changes than the files show.
func (w Work) Remarks() (lines []string) {
	if w.Incomplete {
		lines = append(lines, "pith missed the end of a call, so there may be more changes.")
	}
	for _, task := range w.LostTasks {
		lines = append(lines, "pith missed the end of "+task+", so there may be more changes.")
	}
	if len(w.Unclaimed.Files) > 0 {
		lines = append(lines, unclaimedRemark(w.Unclaimed))
	}
	return lines
}

// ShowRemarks tells the user the remarks, if there are any.
func (w Work) ShowRemarks(c *feature.Call) {
	if remarks := w.Remarks(); len(remarks) > 0 {
		c.UI.Show(c.Mask(strings.Join(remarks, "\n")))
	}
}

// Nothing says that the work has no change at a path, which may be empty. The sentence starts in lower case, has
// the given ending, and is followed by the remarks.
func (w Work) Nothing(typed, ending string) string {
	if remarks := w.Remarks(); len(remarks) > 0 {
		return fmt.Sprintf("pith cannot tell whether %s changed %s%s\n%s", w.owner(), cmp.Or(typed, "a file"), ending, strings.Join(remarks, "\n"))
	}
	if typed != "" {
		return fmt.Sprintf("there is no change to %s by %s%s", typed, w.owner(), ending)
	}
	return "there is no change by " + w.owner() + ending
}

// CutWord takes a word from the start of a command's arguments, and reports whether it was there.
func CutWord(args, word string) (rest string, found bool) {
	rest, found = strings.CutPrefix(args, word)
	trimmed := strings.TrimLeftFunc(rest, unicode.IsSpace)
	if !found || (rest != "" && trimmed == rest) {
		return args, false
	}
	return trimmed, true
}

// same returns the change to a file that an earlier comparison has found, if there still is one.
func (w Work) same(earlier engine.File) []engine.File {
	for _, file := range w.Files {
		if file.Path == earlier.Path {
			return []engine.File{file}
		}
	}
	return nil
}
