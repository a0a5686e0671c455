package callhelp

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/llm"
)

// fileVerbs can have whole files as their object.
const fileVerbs = " delete remove move rename copy "

// command is an order about whole files or packages, such as "Delete old.py".
type command struct {
	verb string
	// files are its objects, as they are written. There are none unless the order has only one reading.
	files []string
}

// commandIn returns the first order in a text that no edit can meet, or nil. It must open a sentence.
func commandIn(text string) *command {
	isArticle := func(word string) bool { return isIn(" the a an ", word) }
	for _, sentence := range sentencesOf(text) {
		words := slices.DeleteFunc(wordsOf(sentence), isArticle)
		for len(words) > 0 && isIn(leadIns, strings.ToLower(words[0])) {
			words = words[1:]
		}
		if len(words) < 2 {
			continue
		}
		verb := strings.ToLower(words[0])
		if isIn(" install uninstall commit ", verb) {
			return &command{verb: verb}
		}
		if !isIn(fileVerbs, verb) || !isTextFile(words[1]) && !isIn(" file files folder directory ", words[1]) {
			continue
		}
		files, rest := leadingPaths(words[1:])
		switch {
		case isWholeOrder(verb, rest):
			return &command{verb: verb, files: files}
		case !slices.ContainsFunc(rest, isTextFile):
			return &command{verb: verb}
		}
		// This is an edit of the second file, as in "Remove debug.log from .gitignore".
	}
	return nil
}

func leadingPaths(words []string) (paths, rest []string) {
	for i, word := range words {
		switch {
		case isFileName(word) || isTextFile(word):
			paths = append(paths, path.Clean(word))
		case isIn(" file files ", word):
		case word != "and" || i+1 == len(words) || !isFileName(words[i+1]):
			return paths, words[i:]
		}
	}
	return paths, nil
}

// isWholeOrder reports whether the words after the files leave no doubt that the verb is about those files as a whole.
func isWholeOrder(verb string, rest []string) bool {
	if verb != "delete" && verb != "remove" {
		return len(rest) > 0 && isIn(" to into as under ", rest[0])
	}
	isFromProject := len(rest) == 2 && rest[0] == "from" && isIn(" project repo repository ", rest[1])
	return len(rest) == 0 || isFromProject || isIn(" please it it's they we since because ", rest[0])
}

// tool returns a bash tool that can only carry out the command, and only on those of the read files that it names.
// A weak model that is made to write any command may follow the right one with others that destroy its result.
func (c *command) tool(read []string) (bash llm.ToolSpec, ok bool) {
	// No shell gives a meaning to such a path.
	const plainPath = `[A-Za-z0-9_][A-Za-z0-9_./-]*`
	isPlain := regexp.MustCompile(`^\.?` + plainPath + `$`).MatchString
	var names []string
	for _, name := range read {
		isNamed := slices.Contains(c.files, name) || slices.Contains(c.files, path.Base(name))
		if isNamed && isPlain(name) {
			names = append(names, regexp.QuoteMeta(name))
		}
	}
	if len(names) == 0 || len(names) != len(c.files) {
		return llm.ToolSpec{}, false
	}
	sources := " " + strings.Join(names, " ")
	pattern := "rm" + sources
	switch c.verb {
	case "move", "rename":
		pattern = "(mkdir -p " + plainPath + " && )?mv -n" + sources + ` \.?` + plainPath
	case "copy":
		pattern = "(mkdir -p " + plainPath + " && )?cp -n" + sources + ` \.?` + plainPath
	}
	schema := jsonio.MustMarshal(map[string]string{"type": "string", "pattern": "^" + pattern + "$"})
	return llm.ToolSpec{Name: "bash", Parameters: constraint.Object(jsonio.Member{Key: "command", Value: schema})}, true
}
