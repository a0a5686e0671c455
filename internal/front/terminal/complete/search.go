package complete

import (
	"context"
	"slices"
	"strings"
)

// nameBonus puts a match in a file's name before as good a one in its folders.
const nameBonus = 150

// A file is a path, prepared for matching.
type file struct {
	path candidate
	// nameStart is the offset of the path's last element.
	nameStart int
	// letters and nameLetters are the [letterSet] of the path and of that element. They rule out most files quickly.
	letters, nameLetters uint64
	isDir                bool
}

func newFile(path string, isDir bool) file {
	f := file{path: newCandidate(path), nameStart: strings.LastIndexByte(path, '/') + 1, isDir: isDir}
	f.letters = letterSet(f.path.lower)
	f.nameLetters = letterSet(f.path.lower[f.nameStart:])
	return f
}

// letterSet has a bit for each byte of text. Only digits and letters are sure
// to have one of their own.
func letterSet(text string) (set uint64) {
	for _, b := range []byte(text) {
		switch {
		case b >= 'a' && b <= 'z':
			set |= 1 << (b - 'a')
		case b >= '0' && b <= '9':
			set |= 1 << (26 + b - '0')
		default:
			set |= 1 << (36 + b%28)
		}
	}
	return set
}

// search returns the paths that match best. Shorter paths win ties.
func search(ctx context.Context, files []file, query string) []string {
	terms := strings.Fields(lower(query))
	letters := make([]uint64, len(terms))
	var all uint64
	for i, term := range terms {
		letters[i] = letterSet(term)
		all |= letters[i]
	}
	var best ranking[*file]
	for i := range files {
		if i%4096 == 0 && ctx.Err() != nil {
			return nil
		}
		f := &files[i]
		if f.letters&all != all {
			continue
		}
		if score := f.score(terms, letters); score > 0 {
			// The length goes into the low ten bits, where it only breaks ties.
			best.add(score<<10-min(len(f.path.text), 1023), f)
		}
	}
	paths := make([]string, len(best.values))
	for i, f := range best.values {
		paths[i] = f.path.text
		if f.isDir {
			paths[i] += "/"
		}
	}
	return paths
}

// score is zero unless every term matches.
func (f *file) score(terms []string, letters []uint64) (total int) {
	for i, term := range terms {
		score := 0
		if f.nameLetters&letters[i] == letters[i] {
			score = f.path.from(f.nameStart).score(term)
			if score > 0 {
				score += nameBonus
			}
		}
		if f.nameStart > 0 && score < prefixScore {
			score = max(score, f.path.score(term))
		}
		if score == 0 {
			return 0
		}
		total += score
	}
	return total
}

// A ranking keeps the best [maxItems] values. Earlier values win ties.
type ranking[T any] struct {
	scores []int // They are in descending order.
	values []T
}

func (r *ranking[T]) add(score int, value T) {
	i := len(r.scores)
	for i > 0 && r.scores[i-1] < score {
		i--
	}
	if i < maxItems {
		keep := min(len(r.scores), maxItems-1)
		r.scores = slices.Insert(r.scores[:keep], i, score)
		r.values = slices.Insert(r.values[:keep], i, value)
	}
}
