package callhelp

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
)

// announcesAction reports whether a reply ends by saying what the model is about to do, as in "Let me now edit the file:".
func announcesAction(reply string) bool {
	const fillers = " now next first then so ok okay alright great also just quickly finally go ahead and try to start begin by proceed take a "
	const actions = " read open look check inspect examine search find list run rerun re-run test verify edit fix update change modify " +
		"write create add remove delete replace rename apply implement make use call see view install build correct rewrite refactor move adjust " +
		"reading looking checking examining running "
	sentences := sentencesOf(strings.ToLower(ownWords(reply)))
	if len(sentences) == 0 {
		return false
	}
	last := sentences[len(sentences)-1]
	// After a colon, a block of code is what was announced, and may be all that the user wanted.
	endsInCode := strings.HasSuffix(strings.TrimSpace(reply), "```")
	// A reply that ends in a colon has left out what it announces, whatever its words are.
	endsInColon := strings.HasSuffix(strings.TrimRight(reply, "* \r\n"), ":")
	waits := phrase.AnyIn(last, "?", "if you", "once ", "when ", "after you", "unless ", "later", "from now on", "next time", "in future")
	if endsInCode || waits && !endsInColon {
		return false
	}
	for _, opening := range []string{"let me ", "i'll ", "i will ", "i'm going to ", "i am going to ", "i need to ", "let's "} {
		_, promise, found := strings.Cut(" "+last, " "+opening)
		if !found {
			continue
		}
		if endsInColon {
			return !strings.HasPrefix(promise, "know")
		}
		for _, word := range wordsOf(promise) {
			if !isIn(fillers, word) {
				return isIn(actions, word)
			}
		}
	}
	return false
}

// showsWork reports whether a reply gives the user a change to make, or claims to have made it.
func showsWork(reply string) bool {
	reply = strings.ToLower(reply)
	return phrase.AnyIn(reply, "```", "you can change", "you can edit", "you can add", "you need to ", "you should ", "to fix this",
		"i have updated", "i've updated", "i have fixed", "i've fixed", "i have added", "i've added", "i have changed", "i've changed")
}

// asksUser reports whether a reply ends with a question that no tool could answer.
func asksUser(reply string) bool {
	sentences := sentencesOf(strings.ToLower(reply))
	// One more sentence may follow the question, such as "Let me know."
	last := sentences[max(len(sentences)-2, 0):]
	asks := slices.ContainsFunc(last, func(sentence string) bool { return strings.HasSuffix(sentence, "?") })
	return asks && !phrase.AnyIn(strings.Join(last, " "), "provide", "share", "paste", "show me", "content")
}
