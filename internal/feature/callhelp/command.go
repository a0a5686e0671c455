package callhelp

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// fileVerbs can have whole files as their object.
const fileVerbs = " delete remove move rename copy "

// command is an order about whole files or packages, such as "Delete old.py".
type command struct {
	verb string
	// files are its objects, as they are written. There are none unless the order has only one reading.
	files []string
	// target is the file that a move or a copy is to make, as it is written, or "" if the order names none.
	target string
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
		case isWholeOrder(verb, rest) && !needsJudgement(text):
			return &command{verb: verb, files: files, target: targetIn(rest)}
		case isWholeOrder(verb, rest) || !slices.ContainsFunc(rest, isTextFile):
			return &command{verb: verb}
		}
		// This is an edit of the second file, as in "Remove debug.log from .gitignore".
	}
	return nil
}

func leadingPaths(words []string) (paths, rest []string) {
	for i, word := range words {
		switch {
		case mayBeFile(word):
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

// targetIn returns the file in words such as "to b.py", unless a folder follows that it is to be in.
func targetIn(words []string) string {
	if len(words) < 2 || !mayBeFile(words[1]) || strings.HasSuffix(words[1], "/") {
		return ""
	}
	if slices.ContainsFunc(words[2:], func(word string) bool { return isIn(" in into inside under folder directory ", word) }) {
		return ""
	}
	return path.Clean(words[1])
}

// needsJudgement reports whether a request has a condition, or a path that a forced command could not have.
// Such a command would leave the model no way to decline, or make it choose another place.
func needsJudgement(text string) bool {
	const conditions = " if unless only first before after once when whether provided until "
	isCondition := func(word string) bool { return isIn(conditions, strings.ToLower(word)) }
	isUnusualPath := func(field string) bool {
		field = strings.TrimRight(strings.Trim(field, "`\"'(),;:!?"), "`\"').")
		isPath := strings.ContainsAny(field, `/\~$`) || isFileName(field)
		return isPath && !isPlainPath(strings.TrimPrefix(field, "./"))
	}
	return slices.ContainsFunc(wordsOf(text), isCondition) || slices.ContainsFunc(strings.Fields(text), isUnusualPath)
}

const (
	// plainName has its dot in brackets, since llama.cpp applies a "?" after an escaped character to all the text before it.
	plainName = `[.]?[A-Za-z0-9_][A-Za-z0-9_.-]{0,60}`
	// plainPath describes a path to which no shell gives a meaning, and which cannot lead out of the project.
	// Its length is bounded, so that a model which repeats itself still ends the call.
	plainPath = plainName + `(/` + plainName + `){0,8}/?`
)

var plainPathPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + plainPath + "$") })

func isPlainPath(name string) bool { return plainPathPattern().MatchString(name) }

// tool returns a bash tool that can only carry out the command, and only on those of the read files that it names.
// A weak model that is made to write any command may follow the right one with others that destroy its result.
func (c *command) tool(read []string) (bash llm.ToolSpec, ok bool) {
	var names []string
	for _, name := range read {
		isNamed := slices.Contains(c.files, name) || slices.Contains(c.files, path.Base(name)) && !slices.Contains(read, path.Base(name))
		if isNamed && isPlainPath(name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 || len(names) != len(c.files) {
		return llm.ToolSpec{}, false
	}
	schema := jsonio.MustMarshal(map[string]string{"type": "string", "pattern": "^" + c.pattern(names) + "$"})
	return llm.ToolSpec{Name: "bash", Parameters: constraint.Object(jsonio.Member{Key: "command", Value: schema})}, true
}

// pattern describes the command for these files. The model chooses a destination only if the order has left that open.
func (c *command) pattern(sources []string) string {
	operands := " " + strings.Join(sources, " ")
	program := "mv -n"
	switch c.verb {
	case "delete", "remove":
		return regexp.QuoteMeta("rm" + operands)
	case "copy":
		program = "cp -n"
	}
	if len(sources) > 1 || !isPlainPath(c.target) {
		return "(mkdir -p " + plainPath + " && )?" + regexp.QuoteMeta(program+operands) + " " + plainPath
	}
	target := c.targetFor(sources[0])
	script := program + operands + " " + target
	if folder := path.Dir(target); folder != "." && folder != path.Dir(sources[0]) {
		script = "mkdir -p " + folder + " && " + script
	}
	return regexp.QuoteMeta(script)
}

// targetFor returns the path of the target. A bare new name stays in the folder of
// the source if the order is to rename, or if it gives the source by a bare name too.
func (c *command) targetFor(source string) string {
	isNewName := c.target == path.Base(c.target) && c.target != path.Base(source)
	if isNewName && (c.verb == "rename" || c.files[0] != source) {
		return path.Join(path.Dir(source), c.target)
	}
	return c.target
}

// takenTargets returns the files that a forced mv or cp would have to overwrite. Some
// versions of those programs skip such a file without a word, and exit with 0.
func takenTargets(ctx context.Context, box sandbox.Sandbox, script string) []string {
	words := strings.Fields(script)
	flag := slices.Index(words, "-n")
	if flag < 0 || len(words) < flag+3 {
		return nil
	}
	sources := words[flag+1 : len(words)-1]
	destination := words[len(words)-1]
	info, err := box.Stat(ctx, destination)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		return []string{destination}
	}
	var taken []string
	for _, source := range sources {
		target := path.Join(destination, path.Base(source))
		if _, err := box.Stat(ctx, target); err == nil {
			taken = append(taken, target)
		}
	}
	return taken
}
