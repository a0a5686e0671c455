package callhelp

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
)

// request is a message of the user's, with what its wording tells.
type request struct {
	text   string
	intent intent
	// words are the user's own, in lower case.
	words []string
}

func readRequest(text string) *request {
	return &request{text: text, intent: intentOf(text), words: wordsOf(strings.ToLower(ownWords(text)))}
}

// says reports whether the request has one of the phrases, as whole words.
func (r *request) says(phrases ...string) bool {
	all := " " + strings.Join(r.words, " ") + " "
	return slices.ContainsFunc(phrases, func(wanted string) bool { return phrase.AnyIn(all, " "+wanted+" ") })
}

// isAboutFailure reports whether the request is about something that fails or is to pass, so that its tests are not what must change.
func (r *request) isAboutFailure() bool {
	return r.says("fail", "fails", "failed", "failing", "failure", "failures", "pass", "passes", "passing", "green")
}

// reachesFurther reports whether the request may concern other files than those that it names.
func (r *request) reachesFurther() bool {
	return r.says("everywhere", "caller", "callers", "uses", "usages", "references", "call sites", "throughout", "across", "wherever")
}

// mayCreate reports whether a file that the request names, and that does not exist, is to be made.
func (r *request) mayCreate() bool {
	return r.says("create", "write", "generate", "new", "add a", "add an", "make a", "need a", "want a", "save", "into", "put", "convert")
}

// paths returns the first words of the request that could be files in the project, and then those in its pasted text, such as a traceback.
func (r *request) paths(dir string) (own, pasted []string) {
	own = pathsIn(ownWords(r.text), dir)
	if !strings.Contains(r.text, fence) {
		return own, nil
	}
	const most = 8000
	all := pathsIn(r.text[:min(len(r.text), most)], dir)
	return own, slices.DeleteFunc(all, func(name string) bool { return slices.Contains(own, name) || !isTextFile(name) })
}

func pathsIn(text, dir string) []string {
	const most = 12
	var paths []string
	for _, word := range wordsOf(text) {
		word = strings.TrimPrefix(word, dir+"/")
		isPath := (isFileName(word) || isTextFile(word)) && filepath.IsLocal(word)
		if isPath && len(paths) < most && !slices.Contains(paths, path.Clean(word)) {
			paths = append(paths, path.Clean(word))
		}
	}
	return paths
}

// command returns the verb of a request that is about whole files or packages, as in "Delete old.py", so
// that no edit can meet it. With the verb come the paths that directly follow it.
func (r *request) command() (verb string, objects []string) {
	isFiller := func(word string) bool { return isIn(" the a an please ", strings.ToLower(word)) }
	words := slices.DeleteFunc(wordsOf(ownWords(r.text)), isFiller)
	for i, word := range words[:max(len(words)-1, 0)] {
		verb = strings.ToLower(word)
		isFile := isTextFile(words[i+1]) || isIn(" file files folder directory ", words[i+1])
		if isIn(" delete remove move rename copy ", verb) && isFile || isIn(" install uninstall commit ", verb) && i == 0 {
			return verb, leadingPaths(words[i+1:])
		}
	}
	return "", nil
}

func leadingPaths(words []string) (paths []string) {
	for _, word := range words {
		if isFileName(word) || isTextFile(word) {
			paths = append(paths, path.Clean(word))
		} else if !isIn(" file files and ", word) {
			break
		}
	}
	return paths
}

func (r *request) needsCommand() bool {
	verb, _ := r.command()
	return verb != ""
}

// renamed returns the old name in a request such as "Rename the function a in x.py to b", or "".
func (r *request) renamed() string {
	const kinds = " function method class variable constant parameter argument field key setting helper type "
	words := wordsOf(ownWords(r.text))
	start := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "rename") })
	if start < 0 {
		return ""
	}
	words = words[start+1:]
	end := slices.IndexFunc(words, func(word string) bool { return isIn(" to in as ", word) })
	for _, word := range slices.Backward(words[:max(end, 0)]) {
		if !isIn(kinds, word) {
			return word
		}
	}
	return ""
}

// hasChangingVerb reports whether the request starts with a verb that can ask for a change, or says what is needed.
func (r *request) hasChangingVerb() bool {
	verb, _ := openingOf(strings.Join(r.words, " "))
	return isIn(changingVerbs, verb) && !isIn(" use get stop ", verb) || r.says("need", "needs") && !r.says("need to", "need you")
}

// asksToRun reports whether the request wants more than a change, as in "Fix it and run the tests".
func (r *request) asksToRun() bool {
	const verbs = " run rerun execute test verify check commit push build install deploy start restart "
	for _, sentence := range sentencesOf(strings.ToLower(ownWords(r.text))) {
		for _, clause := range clausesOf(sentence) {
			if verb, _ := openingOf(clause); isIn(verbs, verb) {
				return true
			}
		}
	}
	return false
}
