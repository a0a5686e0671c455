package callhelp

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// request is a message of the user's, with what its wording tells.
type request struct {
	text   string
	intent intent
	// own is the text without what is attached or pasted.
	own string
	// words are those of own in lower case, with a space around each.
	words string
	// renamed is the old name, if the request asks for a renaming.
	renamed string
	// protected are the files and folders that the request forbids a change to, in lower case.
	protected []string
	// command is set if the request is about whole files or packages, so that no edit can meet it.
	command *command
}

func readRequest(text string) *request {
	own := ownWords(text)
	return &request{
		text:      text,
		intent:    intentOf(text),
		own:       own,
		words:     " " + strings.Join(wordsOf(strings.ToLower(own)), " ") + " ",
		renamed:   renamedIn(own),
		protected: protectedIn(own),
		command:   commandIn(own),
	}
}

// says reports whether the request has one of the phrases, as whole words.
func (r *request) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(wanted string) bool { return isIn(r.words, wanted) })
}

// isAboutFailure reports whether the request is about something that fails or is to pass, so that its tests are not what must change.
func (r *request) isAboutFailure() bool {
	isToPass := r.says("pass", "passes", "passing", "green") && r.says("make", "get", "so", "should", "until", "not", "don't", "doesn't")
	return isToPass || r.says("fail", "fails", "failed", "failing", "failure", "failures")
}

// reachesFurther reports whether the request may concern other files than those that it names.
func (r *request) reachesFurther() bool {
	return r.says("everywhere", "caller", "callers", "uses", "usages", "references", "call sites", "throughout", "across", "wherever")
}

// mayCreate reports whether a file that the request names, and that does not exist, is to be made.
// NamesOther says that the request also names a file that exists.
func (r *request) mayCreate(namesOther bool) bool {
	// What is added to a file that exists is no file itself.
	isAdded := !namesOther && r.says("add a", "add an", "need a", "want a")
	return isAdded || r.says("create", "write", "generate", "new", "make a", "save", "into", "put", "convert")
}

// paths returns the first words of the request that could be files in the project, and then those in its pasted text, such as a traceback.
func (r *request) paths(dir string) (own, pasted []string) {
	own = pathsIn(r.own, dir)
	if !strings.Contains(r.text, fence) {
		return own, nil
	}
	const most = 8000
	all := pathsIn(r.text[:min(len(r.text), most)], dir)
	return own, slices.DeleteFunc(all, func(name string) bool { return slices.Contains(own, name) || !isTextFile(name) })
}

func pathsIn(text, dir string) []string {
	const most = maxRead * (maxRounds + 1)
	const noFiles = " console.log process.env Node.js Next.js Vue.js React.js Express.js "
	var paths []string
	for _, word := range wordsOf(text) {
		word = strings.TrimPrefix(word, dir+"/")
		isPath := mayBeFile(word) && filepath.IsLocal(word) && !isIn(noFiles, word)
		if isPath && len(paths) < most && !slices.Contains(paths, path.Clean(word)) {
			paths = append(paths, path.Clean(word))
		}
	}
	return paths
}

// renamedIn returns the old name in a request such as "Rename the function a in x.py to b", or "".
func renamedIn(text string) string {
	const kinds = " function method class variable constant parameter argument field key setting helper type "
	words := wordsOf(text)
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

// isAboutSpacing reports whether blank lines may be just what the request wants changed.
func (r *request) isAboutSpacing() bool {
	return r.says("blank line", "blank lines", "empty line", "empty lines", "newline", "newlines")
}

// hasChangingVerb reports whether the request starts with a verb that can ask for a change, or says what is needed.
func (r *request) hasChangingVerb() bool {
	verb, _ := openingOf(r.words)
	return isIn(changingVerbs, verb) && !isIn(" use get stop ", verb) || r.says("need", "needs") && !r.says("need to", "need you")
}

// asksToRun reports whether the request wants more than a change, as in "Fix it and run the tests".
func (r *request) asksToRun() bool {
	const verbs = " run rerun execute test verify check commit push build install deploy start restart "
	for _, sentence := range sentencesOf(strings.ToLower(r.own)) {
		for _, clause := range clausesOf(sentence) {
			verb, object := openingOf(clause)
			if isIn(verbs, verb) || r.command == nil && isIn(fileVerbs, verb) && isTextFile(object) {
				return true
			}
		}
	}
	return false
}
