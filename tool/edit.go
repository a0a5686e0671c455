package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool/internal/replace"
)

const maxEditBytes = 16 << 20

type editArguments struct {
	Compact
	Path  string        `json:"path"`
	Edits []replacement `json:"edits"`
}

type replacement struct {
	Compact    `jsonschema:"keywords=required,additionalProperties,properties"`
	OldText    string `json:"oldText" jsonschema:"Text copied from the file"`
	NewText    string `json:"newText" jsonschema:"Text to put in its place"`
	ReplaceAll bool   `json:"replaceAll,omitzero"`
}

// edits returns the edits for a file that has this text.
func (a editArguments) edits(ctx context.Context, text string) []replace.Edit {
	hasSecret := sync.OnceValue(func() bool { return callctx.HasSecret(ctx, text) })
	var edits []replace.Edit
	for _, each := range a.Edits {
		edits = append(edits, replace.Edit{
			Old:      each.OldText,
			New:      each.NewText,
			All:      each.ReplaceAll,
			InCode:   isCode(a.Path),
			Discreet: each.ReplaceAll && hasSecret(),
		})
	}
	return edits
}

// Edit returns the tool that replaces pieces of text in a file.
func Edit() Tool {
	const description = "Replace text in a file. Each oldText must match exactly one place in the file as it is before this call, " +
		"and must not overlap another. Keep it short but unique. If one edit fails, none is made."
	t := Func("edit", description, runEdit)
	t.Aliases = []string{"Edit", "MultiEdit"}
	t.ParameterAliases = map[string]string{"path": "file_path", "oldText": "old_string", "newText": "new_string", "replaceAll": "replace_all"}
	t.Batch = "edits"
	t.Summary = "Replace text in a file that you have read"
	t.Subject = editSubject
	t.Repair = repairEdit
	t.DryRun = t.Run
	return t
}

func runEdit(ctx context.Context, call Call, args editArguments) (Result, error) {
	if len(args.Edits) == 0 {
		return Result{}, errors.New("edits is empty; give at least one oldText and newText")
	}
	info, err := stat(ctx, call.Sandbox, args.Path)
	if errors.Is(err, fs.ErrNotExist) && len(args.Edits) == 1 && args.Edits[0].OldText == "" {
		return createByEdit(ctx, call, args)
	}
	if err != nil {
		return Result{}, err
	}
	file, err := readTextFile(ctx, call.Sandbox, args.Path, info)
	if err != nil {
		return Result{}, err
	}
	original := file.text
	edited, err := replace.Apply(original, args.edits(ctx, original))
	if err != nil || isUTF16(original) {
		if notText := checkText(args.Path, []byte(original), int64(len(original))); notText != nil {
			err = notText
		}
		return refuseEdit(ctx, file, err, call.MaxBytes)
	}
	if err := checkPlaceholders(ctx, args); err != nil {
		return Result{}, err
	}
	if !utf8.ValidString(original) && countMultibyte(edited.Content) > countMultibyte(original) {
		return Result{}, fmt.Errorf("nothing was changed: %w, and newText would add UTF-8 to it. "+
			"Keep to ASCII, or convert the file with iconv if the user wants that", notUTF8(file))
	}
	diff, err := diffOfEdit(ctx, file, edited)
	if err != nil {
		return Result{}, err
	}
	if err := call.Sandbox.WriteFile(ctx, args.Path, []byte(edited.Content)); err != nil {
		return Result{}, err
	}
	text := fmt.Sprintf("Made %s in %s", plural(len(edited.Changes), "edit", "edits"), args.Path)
	text = withNotes(text, edited.Notes...)
	if shown := edited.Shown(); shown != "" && !callctx.HasSecret(ctx, original) {
		text += "\nNow, with line numbers:\n" + shown
	}
	text = withNotes(text, callctx.Review(ctx, callctx.Change{Path: args.Path, Before: original, After: edited.Content}))
	details := changeDetails{Diff: diff}
	view, inSession := callctx.ConversationFrom(ctx)
	if inSession && recall(withoutFreshRefusals(view.Messages()), file).complete() {
		details.seenMark = markSeen(edited.Content)
	}
	result := Text(text)
	result.Details = jsonio.MustMarshal(details)
	return result, nil
}

// createByEdit writes a missing file for an edit with an empty oldText, which is how other agents create one.
func createByEdit(ctx context.Context, call Call, args editArguments) (Result, error) {
	content := args.Edits[0].NewText
	created, err := replace.Apply("", args.edits(ctx, ""))
	if err != nil {
		return Result{}, fmt.Errorf("%s does not exist, and newText is empty; to create an empty file, use write", args.Path)
	}
	diff, err := created.Diff(args.Path, "")
	if err != nil {
		return Result{}, err
	}
	result, err := runWrite(ctx, call, writeArguments{Path: args.Path, Content: content})
	if err != nil || result.IsError {
		return result, err
	}
	result.Details = jsonio.MustMarshal(changeDetails{diff, markSeen(content)})
	return result, nil
}

// countMultibyte counts the characters of a text that are UTF-8 and not ASCII.
func countMultibyte(text string) int {
	count := 0
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		if size > 1 {
			count++
		}
		text = text[size:]
	}
	return count
}

func readTextFile(ctx context.Context, box sandbox.Sandbox, name string, info fs.FileInfo) (textFile, error) {
	file, err := box.Open(ctx, name)
	if err != nil {
		return textFile{}, err
	}
	defer file.Close()
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, maxEditBytes+1)); err != nil {
		return textFile{}, err
	}
	if content.Len() > maxEditBytes {
		return textFile{}, fmt.Errorf("%s is over %s, too large to edit; change it with bash", name, output.Size(maxEditBytes))
	}
	return textFile{name: name, dir: box.Dir(), text: content.String(), modified: info.ModTime()}, nil
}
