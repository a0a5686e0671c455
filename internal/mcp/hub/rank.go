package hub

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// rank returns the indexes of the texts that share a term with query, the best first, by BM25.
func rank(texts []string, query string) []int {
	const saturation, lengthWeight = 1.2, 0.75
	counts := make([]map[string]float64, len(texts))
	lengths := make([]float64, len(texts))
	total := 0.0
	holders := map[string]float64{}
	for i, text := range texts {
		counts[i] = map[string]float64{}
		for _, term := range terms(text) {
			counts[i][term]++
			if counts[i][term] == 1 {
				holders[term]++
			}
			lengths[i]++
		}
		total += lengths[i]
	}
	n := float64(len(texts))
	scores := make([]float64, len(texts))
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms(query)))) {
		rarity := math.Log(1 + (n-holders[term]+0.5)/(holders[term]+0.5))
		for i := range texts {
			if count := counts[i][term]; count > 0 {
				scores[i] += rarity * count / (count + saturation*(1-lengthWeight+lengthWeight*lengths[i]*n/total))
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

// fillers would make a wrong match of any tool whose description is a sentence.
var fillers = []string{"a", "an", "and", "for", "from", "in", "is", "of", "or", "that", "the", "to", "with"}

// terms splits camelCase too, and takes the commonest English endings off.
func terms(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || unicode.Is(unicode.Han, r) || unicode.Is(unicode.Han, previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	found := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	found = slices.DeleteFunc(found, func(term string) bool { return slices.Contains(fillers, term) })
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
