package callhelp

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// clues are the terms by which the code that a request is about can be found, in lower case, each with its weight.
type clues map[string]float64

// nameWeight is that of a term which is written like a name in code. An ordinary word has a weight of one.
const nameWeight = 4

// vagueWords say what to do, or join a sentence, and so tell nothing of the place.
const vagueWords = " the and for from with that this these those not any all but only its are was were has have had can could would should " +
	"will please you your our when then than there their them what which where why how into out too also just some other instead " +
	"add fix set change update make remove delete rename return returns give gives get use used need needs does doesn don won isn " +
	"file files function method class code line lines project value new old more most call called last recent "

var (
	namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\pL[\pL\d]*([_-][\pL\d]+)*`) })
	// In Go, a receiver can stand before the name.
	definitionPattern = sync.OnceValue(func() *regexp.Regexp {
		const modifiers = `(?:(?:export|default|async|pub|public|private|protected|static|abstract|final|local) )*`
		return regexp.MustCompile(`^\s*` + modifiers + `(?:def|func|function|fn|class|type|struct|sub) (?:\([^)]*\) )?(\w+)`)
	})
	partPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`) })
)

// cluesIn returns the clues that the start of a text gives.
func cluesIn(text string) clues {
	const most = 4000
	text = text[:min(len(text), most)]
	found := clues{}
	for _, at := range namePattern().FindAllStringIndex(text, -1) {
		name := text[at[0]:at[1]]
		term := strings.ToLower(name)
		isCompound := strings.ContainsAny(name, "_-") || strings.LastIndexFunc(name, unicode.IsUpper) > 0
		isMarked := at[1] < len(text) && strings.ContainsRune("(`\"", rune(text[at[1]]))
		switch {
		case isCompound || isMarked:
			found[term] = nameWeight
		case len(term) > 2 && !isIn(vagueWords, term):
			found[term] = max(found[term], 1)
		}
	}
	return found
}

// clueFor returns the clue that one name in code is.
func clueFor(name string) clues { return clues{strings.ToLower(name): nameWeight} }

// names returns the clues that are written like names in code.
func (c clues) names() clues {
	names := maps.Clone(c)
	maps.DeleteFunc(names, func(_ string, weight float64) bool { return weight < nameWeight })
	return names
}

// termsIn yields the names in a text, and the words that each is made of, in lower case.
func termsIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, name := range namePattern().FindAllString(text, -1) {
			for _, term := range append(partPattern().FindAllString(name, -1), name) {
				if !yield(strings.ToLower(term)) {
					return
				}
			}
		}
	}
}

// metBy returns the clues that a text has.
func (c clues) metBy(text string) []string {
	// Most texts have none, which is far cheaper to see than their terms.
	lower := strings.ToLower(text)
	mayHave := false
	for term := range c {
		mayHave = mayHave || strings.Contains(lower, term)
	}
	if !mayHave {
		return nil
	}
	var met []string
	for term := range termsIn(text) {
		if c[term] > 0 && !slices.Contains(met, term) {
			met = append(met, term)
		}
	}
	return met
}

// scores says how well each text fits, given the clues that it has met.
// A clue's weight is shared among the texts that have it, so a rare one counts most.
func (c clues) scores(met [][]string) []float64 {
	counts := map[string]float64{}
	for _, terms := range met {
		for _, term := range terms {
			counts[term]++
		}
	}
	scores := make([]float64, len(met))
	for i, terms := range met {
		for _, term := range terms {
			scores[i] += c[term] / counts[term]
		}
	}
	return scores
}

// isDefinedIn reports whether a line starts the definition of a name that is among the clues.
func (c clues) isDefinedIn(line string) bool { return c[definedIn(line)] == nameWeight }

// definedIn returns the name of the function or type whose definition a line starts, in lower case, or "".
func definedIn(line string) string {
	match := definitionPattern().FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}
