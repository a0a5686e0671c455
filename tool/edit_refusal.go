package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/tool/internal/replace"
)

// maxShownFile is the size up to which showing a file costs less than the turn in which the model would read it.
const maxShownFile = 4 << 10

// refuseEdit returns the result for edits that do not fit. It shows a small
// file to a model that lacks it, and the file then counts as seen.
func refuseEdit(ctx context.Context, file textFile, cause error, maxBytes int) (Result, error) {
	plain := fmt.Errorf("%s was not changed: %w", file.name, cause)
	refusal, ok := errors.AsType[*replace.RefusalError](cause)
	view, inSession := callctx.ConversationFrom(ctx)
	if !ok || !inSession || len(file.text) > maxShownFile || !utf8.ValidString(file.text) {
		return Result{}, plain
	}
	if strings.TrimSpace(file.text) == "" {
		return Result{}, fmt.Errorf("%s was not changed: it is empty. Use write to fill it", file.name)
	}
	shown := withoutEncodedData(view.Mask(file.text))
	if _, fits := withinCaps(refusal.Brief+shown, maxBytes); !fits {
		return Result{}, plain
	}
	if !refusal.NeedsFile && recall(view.Messages(), file).complete() {
		return Result{}, plain
	}
	text := fmt.Sprintf("%s was not changed: %s\nCopy oldText from the file, which is:\n\n%s", file.name, refusal.Brief, plainLines(shown))
	return *refuseWrite(file, text, shown == file.text), nil
}

// checkPlaceholders refuses, the first time, an edit that would replace text by a line such as "// ... rest unchanged".
func checkPlaceholders(ctx context.Context, args editArguments) error {
	view, inSession := callctx.ConversationFrom(ctx)
	if !inSession {
		return nil
	}
	for _, edit := range args.Edits {
		warning := placeholderWarning(edit.OldText, edit.NewText)
		if warning == "" || !losesLines(edit.OldText, edit.NewText) || wasTold(withoutFreshRefusals(view.Messages()), warning) {
			continue
		}
		return fmt.Errorf("%s was not changed.%s Give in oldText only the lines that change, or repeat the call if you mean it", args.Path, warning)
	}
	return nil
}
