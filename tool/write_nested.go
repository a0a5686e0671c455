package tool

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
)

// What a script has read, the model has not seen, so a script can replace no more than the model can. The exception is
// a text that a script has itself written to that file. Without it, no script that makes a file could be run twice.

// writtenMark stands for a file with a text.
func writtenMark(file textFile) string {
	return markSeen(file.locate(file.name) + "\x00" + file.text).Digest
}

// withWrittenMark adds to the details of a nested write the mark that its caller's record keeps.
func withWrittenMark(ctx context.Context, details json.RawMessage, written textFile) json.RawMessage {
	var object jsonio.Object
	if callctx.NestedFrom(ctx) == nil || jsonio.Unmarshal(details, &object) != nil {
		return details
	}
	object.Set("written", jsonio.MustMarshal(writtenMark(written)))
	return jsonio.MustMarshal(object)
}

// replacesNestedWrite reports whether a nested call is about to replace what another one has written.
func replacesNestedWrite(ctx context.Context, view callctx.Conversation, file textFile) bool {
	nested := callctx.NestedFrom(ctx)
	if nested == nil {
		return false
	}
	mark := writtenMark(file)
	if slices.Contains(nested.Written(), mark) {
		return true
	}
	for _, m := range view.Messages() {
		if slices.Contains(callctx.RecordOf(m).Written, mark) {
			return true
		}
	}
	return false
}
