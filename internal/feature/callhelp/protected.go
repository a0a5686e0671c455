package callhelp

import (
	"path"
	"slices"
	"strings"
)

// protects reports whether the request forbids a change to a file, as in "don't touch a.py".
func (r *request) protects(name string) bool {
	name = "/" + strings.ToLower(name) + "/"
	return slices.ContainsFunc(r.protected, func(written string) bool { return strings.Contains(name, "/"+path.Clean(written)+"/") })
}

// protectedIn returns the paths that a text forbids a change to, in lower case.
func protectedIn(text string) (paths []string) {
	for _, sentence := range sentencesOf(strings.ToLower(text)) {
		words := wordsOf(sentence)
		for at := 0; at < len(words); at++ {
			listed, length := listAt(words[at:])
			if len(listed) == 0 {
				continue
			}
			before := " " + strings.Join(words[max(at-2, 0):at], " ")
			after := strings.Join(words[at+length:min(at+length+4, len(words))], " ") + " "
			followsOrder := at > 0 && isIn(codingVerbs+changingVerbs, words[at-1])
			switch {
			case forbidsBefore(before), forbidsAfter(after) && !followsOrder:
				paths = append(paths, listed...)
			case forbidsAfter(after) && len(listed) > 1:
				// In "fix a.py, b.py must not change", the last path opens a new clause.
				paths = append(paths, listed[len(listed)-1])
			}
			at += length - 1
		}
	}
	return paths
}

// listAt returns the paths in the list that opens the words, such as "the files a.py or b.py", and the number of its words.
func listAt(words []string) (paths []string, length int) {
	const fillers = " the file files folder directory or nor either any anything in under of "
	for at, word := range words {
		isPath := mayBeFile(word) || strings.Contains(word, "/")
		// In "don't touch a.py, b.py has the bug", the second path opens a new clause.
		opensClause := len(paths) > 0 && at+1 < len(words) && isIn(" is has needs ", words[at+1])
		switch {
		case isPath && !opensClause:
			paths = append(paths, word)
		case !isIn(fillers, word) && (word != "and" || len(paths) == 0):
			return paths, at
		}
	}
	return paths, len(words)
}

// forbidsBefore reports whether a list of paths that follows these words is not to be changed.
func forbidsBefore(words string) bool {
	openings := []string{" except", " except for", " leave", " but not"}
	for _, verb := range []string{"touch", "change", "edit", "modify", "alter", "delete", "remove"} {
		openings = append(openings, " don't "+verb, " not "+verb, " never "+verb, " without "+strings.TrimSuffix(verb, "e")+"ing")
	}
	return slices.ContainsFunc(openings, func(opening string) bool { return strings.HasSuffix(words, opening) })
}

// forbidsAfter reports whether a list of paths that these words follow is not to be changed.
func forbidsAfter(words string) bool {
	endings := []string{"unchanged ", "untouched ", "as is ", "as it is ", "as they are "}
	for _, modal := range []string{"must ", "should ", "may "} {
		endings = append(endings, modal+"not change ", modal+"not be changed ", modal+"not be touched ", modal+"not be modified ",
			modal+"stay ", modal+"remain ")
	}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasPrefix(words, ending) })
}
