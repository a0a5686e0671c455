package chat

import (
	"errors"
	"strings"

	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/internal/provider/written"
)

// errInventing ends the stream of a model that has written a call into its text and goes on as if it had the result.
var errInventing = errors.New("the model makes up the result of its call")

// isInventing reports whether the text so far has whole calls, and more after them. It looks each
// time that the text has grown by a fifth, so that its cost stays linear.
func (r *reply) isInventing() bool {
	// The margin keeps the start of a further call from being taken for other text.
	const margin = 200
	if r.text == nil || len(r.calls) > 0 || r.request.NoCalls || r.text.Body.Len() < r.nextLook+margin {
		return false
	}
	if r.thinking == nil && r.tags.phase == maybeText && wire.Thinks(r.request) {
		// A closing tag may yet show that the text is a thought, and its calls are drafts.
		return false
	}
	text := r.text.Body.String()
	r.nextLook = len(text) + len(text)/5 - margin/2
	found, ok := written.Find(text, r.request.Tools)
	return ok && len(found.After) >= margin && !strings.ContainsAny(found.After[:1], "{[")
}
