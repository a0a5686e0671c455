package review

import (
	"cmp"
	"slices"
	"strings"

	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/tool/output"
)

const (
	// maxParts bounds the time that a review takes.
	maxParts = 8
	// maxLine is how much is sent of a line. One that is longer was not written by hand.
	maxLine = 1000
)

// partSize returns how many bytes of the diff one reviewer gets. At about three bytes
// a token, two thirds of the window stay free for its reading and its thinking.
func partSize(window int) int {
	const assumedWindow = 32_000
	return min(max(cmp.Or(window, assumedWindow), 4*maxLine), 200_000)
}

// divide cuts the diff of some files into parts of at most size bytes, and names the files for which there is no room.
func divide(files []engine.File, size int) (parts, unread []string) {
	parts, unread = pack(files, size)
	if len(unread) == 0 {
		return parts, nil
	}
	// The largest files go last, since they are the likeliest to be generated.
	bySize := slices.SortedStableFunc(slices.Values(files), func(a, b engine.File) int { return len(a.Hunks) - len(b.Hunks) })
	return pack(bySize, size)
}

func pack(files []engine.File, size int) (parts, unread []string) {
	for _, file := range files {
		for _, piece := range pieces(file, size) {
			last := len(parts) - 1
			if last >= 0 && len(parts[last])+len(piece) <= size {
				parts[last] += piece
				continue
			}
			if len(parts) == maxParts {
				unread = append(unread, file.Name())
				break
			}
			parts = append(parts, piece)
		}
	}
	return parts, unread
}

// pieces returns a file's diff, cut between lines if it is larger than size.
func pieces(file engine.File, size int) (all []string) {
	var piece strings.Builder
	for line := range strings.Lines(engine.Patch([]engine.File{file})) {
		if len(line) > maxLine {
			line = output.Prefix(line, maxLine) + "… [the rest of the line is left out]\n"
		}
		if piece.Len()+len(line) > size {
			all = append(all, piece.String())
			piece.Reset()
			piece.WriteString("# The diff of " + file.Name() + " goes on:\n")
		}
		piece.WriteString(line)
	}
	return append(all, piece.String())
}
