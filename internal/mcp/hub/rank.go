package hub

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Rank returns the indexes of the texts that share a term with query, the best first, by BM25.
func Rank(texts []string, query string) []int {
	const (
		saturation   = 1.2  // BM25 calls it k1.
		lengthWeight = 0.75 // BM25 calls it b.
	)
	counts := make([]map[string]float64, len(texts))
	lengths := make([]float64, len(texts))
	total := 0.0
	textsWithTerm := map[string]float64{}
	for i, text := range texts {
		counts[i] = map[string]float64{}
		for _, term := range terms(text) {
			counts[i][term]++
			if counts[i][term] == 1 {
				textsWithTerm[term]++
			}
			lengths[i]++
		}
		total += lengths[i]
	}
	n := float64(len(texts))
	scores := make([]float64, len(texts))
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms(query)))) {
		rarity := math.Log(1 + (n-textsWithTerm[term]+0.5)/(textsWithTerm[term]+0.5))
		for i := range texts {
			if count := counts[i][term]; count > 0 {
				lengthFactor := 1 - lengthWeight + lengthWeight*lengths[i]*n/total
				scores[i] += rarity * count / (count + saturation*lengthFactor)
			}
		}
	}
	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order
}

// stopWords are ignored, because they would match any tool whose description is a sentence.
var stopWords = []string{"a", "an", "and", "for", "from", "in", "is", "of", "or", "that", "the", "to", "with"}

// terms splits text into lower-case words, also at camelCase and around Chinese characters.
// It removes the most common English endings.
func terms(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		startsCamelWord := unicode.IsUpper(r) && unicode.IsLower(previous)
		if startsCamelWord || unicode.Is(unicode.Han, r) || unicode.Is(unicode.Han, previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	found := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	found = slices.DeleteFunc(found, func(term string) bool { return slices.Contains(stopWords, term) })
	for i, term := range found {
		for _, ending := range []string{"ies", "ing", "es", "ed", "s", "e", "y"} {
			if stem, ok := strings.CutSuffix(term, ending); ok && len(stem) >= 3 {
				found[i] = stem
				break
			}
		}
	}
	return found
}
