package huggingface

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// draftKinds are in llama.cpp's order of preference.
var draftKinds = []string{"mtp", "dspark", "dflash", "eagle3"}

// hints are words that stand in the names of whole models too, as in a model
// that includes its MTP head, or that was quantized with an importance matrix.
var hints = []string{"mtp", "dspark", "draft", "imatrix", "imat", "projector", "vision", "encoder", "lora", "adapter", "vocab"}

// quantPattern finds the bits of a weight in names such as Q4_K_M, IQ2_XS, MXFP4 and BF16.
var quantPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[-._ ])(?:[it]?q|b?f|(?:mx|nv)?fp)(\d{1,2})(?:$|[-._ ]|k)`)
})

// words splits a name or a path, in lower case.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-._/ ", r) })
}

// quantBits returns the bits of a weight that a name states, or zero.
func quantBits(name string) int {
	matches := quantPattern().FindAllStringSubmatch(name, -1)
	if matches == nil {
		return 0
	}
	bits, _ := strconv.Atoi(matches[len(matches)-1][1]) // The pattern takes only digits.
	return bits
}

// kindOf returns the kind of draft that a word names, or "".
func kindOf(word string) string {
	if word == "dflash2" {
		return "dflash"
	}
	if slices.Contains(draftKinds, word) {
		return word
	}
	return ""
}

// draftKind returns "mtp", "dspark", "dflash" or "eagle3" if the name of a file shows it to be a draft, and otherwise "".
func draftKind(name string) string {
	for i, word := range words(path.Base(name)) {
		kind := kindOf(word)
		if kind != "" && (i == 0 || !slices.Contains(hints, word)) {
			return kind
		}
	}
	return ""
}

// isAccessory reports whether a name shows a file to be a projector or an importance matrix.
func isAccessory(name string) bool {
	name = strings.ToLower(name)
	bits := quantBits(name)
	isQuantized := bits > 0 && bits < 16
	return strings.Contains(name, "mmproj") || strings.HasPrefix(name, "imatrix") || strings.Contains(name, "imatrix") && !isQuantized
}

// parameters estimates the number of weights, which is alike for all quants of one model.
func (w Weights) parameters() int64 {
	return w.Size() * 8 / int64(cmp.Or(quantBits(w.Name), 16))
}

// separate sorts the GGUF files of a repository into models and drafts, and leaves out
// what else only assists a model. Where a name leaves that open, the size decides.
func separate(all []Weights) (models, drafts []Weights) {
	var largest int64
	for _, w := range all {
		largest = max(largest, w.parameters())
	}
	isHint := func(word string) bool { return slices.Contains(hints, word) || kindOf(word) != "" }
	for _, w := range all {
		isSmallPart := w.parameters() < largest/3 && slices.ContainsFunc(words(w.Files[0].Path), isHint)
		switch {
		case isAccessory(w.Name):
		case draftKind(w.Name) != "", isSmallPart && w.draftRank() < len(draftKinds):
			drafts = append(drafts, w)
		case !isSmallPart:
			models = append(models, w)
		}
	}
	return models, drafts
}

// draftRank returns the place in draftKinds of the kind that the path names, or else their number.
func (w Weights) draftRank() int {
	for _, word := range slices.Concat([]string{draftKind(w.Name)}, words(w.Files[0].Path)) {
		if kind := kindOf(word); kind != "" {
			return slices.Index(draftKinds, kind)
		}
	}
	return len(draftKinds)
}

// chooseDraft returns the best of the drafts for a model, or nil. A repository can hold
// several models, so a draft that is named after this one comes first.
func chooseDraft(model Weights, drafts []Weights) *Weights {
	if len(drafts) == 0 {
		return nil
	}
	name := strings.ToLower(model.Name)
	if at := quantPattern().FindStringIndex(name); at != nil {
		name = strings.TrimSuffix(name[:at[0]], "-ud")
	}
	nameMismatch := func(draft Weights) int {
		if strings.Contains(strings.ToLower(draft.Name), name) {
			return 0
		}
		return 1
	}
	distance := func(draft Weights) float64 { return math.Abs(float64(quantBits(draft.Name) - quantBits(model.Name))) }
	best := slices.MinFunc(drafts, func(a, b Weights) int {
		return cmp.Or(
			cmp.Compare(nameMismatch(a), nameMismatch(b)),
			cmp.Compare(a.draftRank(), b.draftRank()),
			cmp.Compare(distance(a), distance(b)),
			cmp.Compare(a.Size(), b.Size()),
		)
	})
	return &best
}
