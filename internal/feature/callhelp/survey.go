package callhelp

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/vendored"

	"github.com/pith/pith/internal/base/testfile"
	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/sandbox"
)

const (
	// maxNamed is how many of the files in a request are looked at, and also how many of the project's others.
	maxNamed = 3
	// maxEntries bounds the walk through a project.
	maxEntries = 300
)

// textExtensions are those of the files that a model can be asked to read or to create.
const textExtensions = " py js mjs cjs jsx ts tsx go rs rb php java kt c h cc cpp hpp cs swift lua pl sh bash sql html css scss vue svelte " +
	"md rst txt csv tsv json yaml yml toml ini cfg conf properties xml gitignore dockerignore editorconfig "

// survey is what a request and the project tell of the files that the request is about.
type survey struct {
	// toRead are the files that the model reads first, in order.
	toRead []string
	// choices are the files of which it then picks one to read, if the request names none.
	choices []string
	// toCreate are the files that the request names and wants made.
	toCreate []string
}

// surveyFiles finds the files that a request names. For a change, it adds those that the model has to look for.
func surveyFiles(ctx context.Context, box sandbox.Sandbox, request string, wantsChange bool) survey {
	var s survey
	var missing []string
	for _, name := range pathsIn(request) {
		if info, err := box.Stat(ctx, name); err != nil {
			missing = append(missing, name)
		} else if info.Mode().IsRegular() && len(s.toRead) < maxNamed {
			s.toRead = append(s.toRead, name)
		}
	}
	words := " " + strings.Join(wordsOf(strings.ToLower(ownWords(request))), " ") + " "
	namesSource := slices.ContainsFunc(s.toRead, func(name string) bool { return !testfile.Is(name) })
	reachesFurther := phrase.AnyIn(words, " everywhere ", " callers ", " uses ", " throughout ", " across ", " wherever ")
	if len(missing) == 0 && (!wantsChange || namesSource && !reachesFurther) {
		return s
	}

	files := listFiles(ctx, box)
	creates := phrase.AnyIn(words, " create ", " write ", " generate ", " new ", " add a ", " add an ", " make a ", " save ", " into ", " put ")
	for _, name := range missing {
		// A request often names a file without its folder.
		found := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasSuffix(file, "/"+name) })
		switch {
		case len(found) == 1 && len(s.toRead) < maxNamed:
			s.toRead = append(s.toRead, found[0])
			namesSource = namesSource || !testfile.Is(found[0])
		case creates && wantsChange && isTextFile(name):
			s.toCreate = append(s.toCreate, name)
		}
	}
	if !wantsChange || (namesSource || len(s.toCreate) > 0) && !reachesFurther {
		return s
	}
	others := slices.DeleteFunc(files, func(file string) bool { return testfile.Is(file) || slices.Contains(s.toRead, file) })
	if len(others) <= maxNamed {
		s.toRead = append(s.toRead, others...)
	} else {
		s.choices = others
	}
	return s
}

// listFiles returns the first text files of the project that are neither ignored nor hidden.
func listFiles(ctx context.Context, box sandbox.Sandbox) []string {
	isShown := func(e ignore.Entry) bool {
		return !e.Ignored && !strings.HasPrefix(e.Name(), ".") && !vendored.IsFolder(e.Name())
	}
	var files []string
	count := 0
	for entry, err := range ignore.WalkInto(ctx, box, ".", isShown) {
		if err == nil && isShown(entry) && entry.Type().IsRegular() && isTextFile(entry.Path) {
			files = append(files, entry.Path)
		}
		count++
		if count == maxEntries {
			break
		}
	}
	return files
}

func isTextFile(name string) bool {
	return isIn(textExtensions, strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))) || isIn(" Makefile Dockerfile ", path.Base(name))
}

// pathsIn returns the first words of a request that could be files in the project.
func pathsIn(request string) []string {
	const most = 12
	var paths []string
	for _, word := range wordsOf(ownWords(request)) {
		isPath := (isFileName(word) || isTextFile(word)) && filepath.IsLocal(word)
		if isPath && len(paths) < most && !slices.Contains(paths, path.Clean(word)) {
			paths = append(paths, path.Clean(word))
		}
	}
	return paths
}

// needsCommand reports whether a request is about whole files or packages, as in "Delete old.py", so that no edit can meet it.
func needsCommand(request string) bool {
	words := slices.DeleteFunc(wordsOf(strings.ToLower(ownWords(request))), func(word string) bool { return isIn(" the a an ", word) })
	for i, word := range words[:max(len(words)-1, 0)] {
		object := words[i+1]
		isFile := isTextFile(object) || isIn(" file files folder directory ", object)
		if isIn(" delete remove move rename copy ", word) && isFile || isIn(" install uninstall commit ", word) && i == 0 {
			return true
		}
	}
	return false
}

// asksToRun reports whether a request wants more than a change, as in "Fix it and run the tests".
func asksToRun(request string) bool {
	const verbs = " run rerun execute test verify check commit push build install deploy start restart "
	for _, sentence := range sentencesOf(strings.ToLower(ownWords(request))) {
		for _, clause := range clausesOf(sentence) {
			if verb, _ := openingOf(clause); isIn(verbs, verb) {
				return true
			}
		}
	}
	return needsCommand(request)
}
