package callhelp

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/phrase"
)

// intent is what a request asks for, as far as its wording tells. Only English is understood.
type intent int

const (
	unclear intent = iota
	// question is a request for an answer.
	question
	// change is a request to change files.
	change
)

// Each list of words is one string, with a space around each word.
const (
	// codingVerbs ask for a change by themselves.
	codingVerbs = " fix refactor rename implement debug patch bump upgrade downgrade deduplicate uncomment "
	// changingVerbs ask for one if their object is a certain thing, or if the request names a file.
	changingVerbs = " add append insert remove delete drop replace update change edit modify correct set move swap extract inline " +
		"increase decrease raise lower reduce scale enable disable turn switch pin migrate port document comment clean tidy handle " +
		"support allow extend repair adjust use stop prevent guard get fill strip complete finish "
	// makingVerbs are also used to ask for a text in the answer, so they count only if the request names a file.
	makingVerbs   = " write create make generate put save convert translate rewrite sort format simplify split merge wrap copy "
	questionWords = " what what's why how where which who when is are does did was explain describe summarize summarise " +
		"review tell show list compare suggest propose plan "
	// leadIns can come before the verb of a command.
	leadIns = " please can could would will you kindly now also then and so just next first finally go ahead i i'd we need want like to " +
		"let's lets help me pls ok okay but "
	certainThings = " the this that these those it them its our my all every "
)

func isIn(list, word string) bool { return word != "" && strings.Contains(list, " "+word+" ") }

// intentOf reads a request. It rather finds a change unclear than a question a change.
func intentOf(request string) intent {
	text := strings.ToLower(ownWords(request))
	if forbidsChanges(text) {
		return question
	}
	aboutFiles := mentionsFiles(text)
	asks := false
	demands := false
	for _, sentence := range sentencesOf(text) {
		asksLeave := strings.HasPrefix(sentence, "can i ") || strings.HasPrefix(sentence, "could i ")
		if verb, _ := openingOf(sentence); isIn(questionWords, verb) || asksLeave {
			asks = true
			continue
		}
		for _, clause := range clausesOf(sentence) {
			if commandsChange(clause, aboutFiles) {
				return changeUnlessToText(request, aboutFiles)
			}
			verb, _ := openingOf(clause)
			asks = asks || isIn(questionWords, verb)
		}
		asks = asks || strings.HasSuffix(sentence, "?")
		demands = demands || phrase.AnyIn(sentence, " should ", " shouldn't ", " must ", " needs ", " has to ",
			" is wrong", " is broken", " is missing", " crashes", " typo")
	}
	switch {
	case asks:
		return question
	case demands && aboutFiles:
		return change
	}
	return unclear
}

// changeUnlessToText finds a request unclear that brings its own text to be changed and names no file. The answer may be all that is wanted.
func changeUnlessToText(request string, aboutFiles bool) intent {
	const most = 8000
	request = request[:min(len(request), most)] + "\n" + request[max(len(request)-most, 0):]
	bringsText := strings.Contains(request, fence) || phrase.AnyIn(request, "grammar:", "spelling:", "sentence:", "wording:", "text:")
	if bringsText && !aboutFiles && !slices.ContainsFunc(wordsOf(request), isTextFile) {
		return unclear
	}
	return change
}

func commandsChange(clause string, aboutFiles bool) bool {
	verb, object := openingOf(clause)
	// These verbs mostly say how to go about something, so they need more than a file in the request.
	if isIn(" use get stop ", verb) {
		return phrase.AnyIn(clause, " instead of ", " to pass", " passing", " working")
	}
	switch {
	case verb == "make" && object == "sure":
		return false
	case verb == "make" && strings.Contains(clause, " pass"):
		return true
	case isIn(changingVerbs, verb):
		return aboutFiles || isIn(certainThings, object)
	case isIn(makingVerbs, verb):
		return aboutFiles && object != "me"
	}
	return isIn(codingVerbs, verb)
}

// ownWords returns a request without the code and the files that came with it, and without the middle of a long one.
func ownWords(request string) string {
	const most = 2000
	request = withoutBetween(request, "<file name=", "</file>", " file ")
	request = withoutBetween(request, "<skill ", "</skill>", "\n")
	request = withoutBetween(request, "```", "```", "\n")
	if len(request) > 2*most {
		request = request[:most] + "\n" + request[len(request)-most:]
	}
	return strings.ReplaceAll(request, "’", "'")
}

func withoutBetween(text, opening, closing, replacement string) string {
	var kept strings.Builder
	for {
		before, inside, found := strings.Cut(text, opening)
		kept.WriteString(before)
		if !found {
			return kept.String()
		}
		kept.WriteString(replacement + "\n")
		_, text, _ = strings.Cut(inside, closing)
	}
}

func forbidsChanges(text string) bool {
	text = strings.ReplaceAll(text, "do not", "don't")
	for _, verb := range []string{"don't change", "don't edit", "don't modify", "don't touch", "don't write", "don't fix", "don't apply"} {
		for _, object := range []string{" anything", " any file", " any code", " files", " the file", " it.", " it,", " it yet"} {
			_, after, found := strings.Cut(text, verb+object)
			if found && !narrows(strings.TrimPrefix(after, "s")) {
				return true
			}
		}
	}
	return phrase.AnyIn(text, "without editing", "without using tools", "no tools", "make no changes", "just tell me", "just explain",
		"just show me", "only tell me", "only explain", "only show me", "in your answer", "in your reply", "in the chat")
}

// narrows reports whether the text after a prohibition limits it to some of the files, as "in tests/" does.
func narrows(after string) bool {
	const limits = " else other in under inside outside except but besides beyond apart unrelated related that which you "
	words := wordsOf(after)
	if !strings.HasPrefix(after, " ") || len(words) == 0 {
		return false
	}
	isWholeProject := words[0] == "in" && len(words) > 2 && isIn(" repo repository project codebase ", words[2])
	return isFileName(words[0]) || isIn(limits, words[0]) && !isWholeProject
}

// mentionsFiles reports whether a text has the name of a file, or a word for a part of a project.
func mentionsFiles(text string) bool {
	const places = " file files folder directory repo repository project codebase readme makefile dockerfile changelog tests config "
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return isFileName(word) || isIn(places, word) })
}

func isFileName(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	extension := word[dot+1:]
	isExtension := dot >= 0 && extension != "" && len(extension) <= len("gitignore") && unicode.IsLetter(rune(extension[0]))
	return isExtension && word != "e.g" && word != "i.e"
}

// mayBeFile also takes the names of files that have no extension, such as Makefile.
func mayBeFile(word string) bool { return isFileName(word) || isTextFile(word) }

func wordsOf(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/'", r)
	})
	for i, word := range words {
		words[i] = strings.TrimRight(strings.Trim(word, "'-"), ".")
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// openingOf returns the first two words of a clause after its lead-ins and the number of an item.
func openingOf(clause string) (verb, object string) {
	words := wordsOf(clause)
	if len(words) > 2 && words[0] == "in" && isFileName(words[1]) {
		words = words[2:]
	}
	for len(words) > 0 && (isIn(leadIns, words[0]) || unicode.IsDigit(rune(words[0][0]))) {
		words = words[1:]
	}
	words = append(words, "", "")
	return words[0], words[1]
}

func sentencesOf(text string) []string {
	text = strings.NewReplacer(". ", ".\n", "? ", "?\n", "! ", "!\n").Replace(text)
	var sentences []string
	for line := range strings.Lines(text) {
		if sentence := strings.TrimSpace(line); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

func clausesOf(sentence string) []string {
	return strings.Split(strings.NewReplacer(", ", "\n", "; ", "\n", ": ", "\n", " - ", "\n", " and ", "\n", " then ", "\n").Replace(sentence), "\n")
}
