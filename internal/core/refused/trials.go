package refused

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/tool/picture"
	"github.com/pith/pith/llm"
)

// The placeholders are stored with what they replace, so a change here costs no session its cache.
const (
	imageRefused = "(An image was left out: the server refused it.)"
	imageCrowded = "(An image was left out: the server takes only so many at once. Read it again if you need it.)"
	textRefused  = "(A text was left out: the server refused it.)"
)

const (
	// maxSingles bounds the trials that each leave out one piece.
	maxSingles = 8
	// Providers take every sound image within these sizes.
	safeSide   = 2000
	safeBase64 = 5 << 20
)

// evidence is what is known of a request that failed.
type evidence struct {
	req     *llm.Request
	suspect fault.Suspect
	err     *llm.Error
	// failedAt is when the session's last reply began, in Unix milliseconds, if that failed too.
	failedAt int64
}

// trials returns the sets of pieces to leave out in turn, those that lose least first.
// A refusal costs a server next to nothing, and the first success is the reply itself.
func (e evidence) trials() [][]omission {
	images := where(piecesOf(e.req), piece.isImage)
	newImages := e.afterLastReply(images, func(reply *llm.Message) bool {
		return reply.Model == e.req.Model.ID && reply.Provider == e.req.Model.Provider
	})
	var sets [][]piece
	switch e.suspect {
	case fault.AnyImage:
		sets = [][]piece{images}
	case fault.ImageCount:
		sets = append(oldest(images, e.allowedCount(len(images), len(newImages))), images)
	case fault.RequestSize:
		sets = e.sizeTrials(images, newImages)
	case fault.OneImage:
		sets = append(sets, where(images, isUnusual))
		sets = append(sets, singles(newImages)...)
		sets = append(sets, newImages)
		sets = append(sets, oldest(images, len(images)/2)...)
		sets = append(sets, images)
	case fault.OneText:
		suspects := e.textSuspects()
		sets = append(singles(suspects), suspects)
	case fault.Unexplained:
		sets = [][]piece{newImages}
		if e.failedAt != 0 { // One failure is too little to blame images that the server has taken before.
			sets = append(sets, images)
		}
	case fault.Crash:
		sets = [][]piece{newImages}
	}
	var trials [][]omission
	for i, set := range sets {
		isRepeat := slices.ContainsFunc(sets[:i], func(earlier []piece) bool { return slices.Equal(earlier, set) })
		if len(set) > 0 && !isRepeat {
			trials = append(trials, e.withPlaceholders(set, newImages))
		}
	}
	return trials
}

func (e evidence) withPlaceholders(pieces, newImages []piece) []omission {
	omissions := make([]omission, len(pieces))
	for i, p := range pieces {
		makesRoom := e.suspect == fault.RequestSize && !slices.Contains(newImages, p)
		isCrowded := e.suspect == fault.ImageCount || makesRoom
		switch {
		case !p.isImage():
			omissions[i] = omission{p, textRefused}
		case isCrowded:
			omissions[i] = omission{p, imageCrowded}
		default:
			omissions[i] = omission{p, imageRefused}
		}
	}
	return omissions
}

// afterLastReply returns the pieces after the last reply that counts. The server has taken all before it.
func (e evidence) afterLastReply(pieces []piece, counts func(reply *llm.Message) bool) []piece {
	for i, m := range slices.Backward(e.req.Messages) {
		if m.Role == llm.RoleAssistant && counts(m) {
			return where(pieces, func(p piece) bool { return p.messageIndex > i })
		}
	}
	return pieces
}

// sizeTrials blames the new images first if they outweigh all that the server has taken.
func (e evidence) sizeTrials(images, newImages []piece) [][]piece {
	crowded := oldest(images, len(images)/2)
	if size(newImages) <= size(images)/2 {
		return append(crowded, images)
	}
	if len(newImages) == len(images) {
		return slices.Concat(singles(newImages), crowded, [][]piece{images})
	}
	oldImages := images[:len(images)-len(newImages)]
	return slices.Concat([][]piece{oldImages}, singles(newImages), [][]piece{newImages, images})
}

// textSuspects returns the unanswered pieces that may go. What the user has just
// written never does: its refusal is the answer, and only a later prompt goes on without it.
func (e evidence) textSuspects() []piece {
	unanswered := e.afterLastReply(piecesOf(e.req), func(*llm.Message) bool { return true })
	return where(unanswered, func(p piece) bool {
		if slices.Contains([]string{imageRefused, imageCrowded, textRefused}, p.block().Text) {
			return false
		}
		// An error with a status is about the request, and not about the reply.
		if p.Role == llm.RoleToolResult && e.err.Status != 0 {
			return true
		}
		isLast := p.messageIndex == len(e.req.Messages)-1
		return !isLast && p.Timestamp != 0 && p.Timestamp <= e.failedAt
	})
}

// allowedCount returns how many images to keep. The limit is taken to be the greatest
// number in the error that is below the count. A quarter of it stays free, so that the
// next image does not change the prompt's start again.
func (e evidence) allowedCount(count, fresh int) int {
	limit := 0
	reason := strings.TrimPrefix(e.err.Message, strconv.Itoa(e.err.Status)+":")
	for _, digits := range regexp.MustCompile(`\b\d+\b`).FindAllString(reason, -1) {
		if n, err := strconv.Atoi(digits); err == nil && n < count {
			limit = max(limit, n)
		}
	}
	if limit == 0 {
		return count / 2
	}
	return max(limit-limit/4, min(fresh, limit))
}

// oldest returns all but the newest keep of the pieces, then all but half as many, and so on down to one.
func oldest(pieces []piece, keep int) [][]piece {
	var sets [][]piece
	for ; keep > 0; keep /= 2 {
		sets = append(sets, pieces[:len(pieces)-keep])
	}
	return sets
}

// singles returns a set for each of the largest pieces.
func singles(pieces []piece) [][]piece {
	var sets [][]piece
	for _, p := range pieces {
		sets = append(sets, []piece{p})
	}
	slices.SortStableFunc(sets, func(a, b []piece) int { return size(b) - size(a) })
	return sets[:min(len(sets), maxSingles)]
}

func size(pieces []piece) int {
	total := 0
	for _, p := range pieces {
		total += len(p.block().Data) + len(p.block().Text)
	}
	return total
}

// isUnusual reports whether an image is other than a PNG or JPEG of ordinary size.
func isUnusual(p piece) bool {
	image := p.block()
	hasUsualType := image.MimeType == "image/png" || image.MimeType == "image/jpeg"
	if !hasUsualType || len(image.Data) > safeBase64 {
		return true
	}
	sides, err := picture.Size(base64.NewDecoder(base64.StdEncoding, strings.NewReader(image.Data)))
	return err != nil || max(sides.X, sides.Y) > safeSide
}
