package tool

import (
	"context"
	"encoding/json"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/filediff"
	"github.com/pith/pith/tool/internal/replace"
)

// changeDetails tell front ends what a call has changed in a file.
type changeDetails struct {
	replace.Diff
	seenMark
}

// detailsOfWrite has a diff only if the write replaces text. Otherwise the call's content says all.
func detailsOfWrite(ctx context.Context, old textFile, content string) (json.RawMessage, error) {
	if old.text == "" || old.text == content {
		return jsonio.Marshal(markSeen(content))
	}
	diff, err := maskedDiff(ctx, old, content)
	if err != nil {
		return nil, err
	}
	return jsonio.Marshal(changeDetails{Diff: diff, seenMark: markSeen(content)})
}

func diffOfEdit(ctx context.Context, file textFile, edited replace.Result) (replace.Diff, error) {
	if callctx.HasSecret(ctx, file.text) {
		return maskedDiff(ctx, file, edited.Content)
	}
	return edited.Diff(file.name, file.text)
}

// maskedDiff compares a file with its new content. The diff is empty if it would give a part of a secret away.
func maskedDiff(ctx context.Context, file textFile, content string) (replace.Diff, error) {
	view, inSession := callctx.ConversationFrom(ctx)
	if !inSession {
		return replace.Compare(file.name, file.text, content)
	}
	before, after, ok := filediff.Masked(file.text, content, view.Mask)
	if !ok {
		return replace.Diff{}, nil
	}
	return replace.Compare(file.name, before, after)
}
