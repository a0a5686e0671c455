package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool/internal/replace"
)

const maxEditBytes = 16 << 20

// Edit returns the tool that replaces pieces of text in a file.
func Edit() Tool {
	return Tool{
		Name:    "edit",
		Summary: "Replace text in a file that you have read",
		Description: "Replace text in a file. Each oldText must match exactly one place in the file as it is before this call, " +
			"and must not overlap another. Keep it short but unique. If one edit fails, none is made.",
		Parameters: []byte(`{"type":"object","required":["path","edits"],"properties":{` +
			`"path":{"type":"string"},` +
			`"edits":{"type":"array","items":{"type":"object","required":["oldText","newText"],"properties":{` +
			`"oldText":{"type":"string","description":"Text copied from the file"},` +
			`"newText":{"type":"string","description":"Text to put in its place"}}}}}}`),
		Repair: repairEdit,
		Run:    runEdit,
	}
}

func runEdit(ctx context.Context, call Call) (Result, error) {
	args, err := decode[struct {
		Path  string         `json:"path"`
		Edits []replace.Edit `json:"edits"`
	}](call)
	if err != nil {
		return Result{}, err
	}
	if len(args.Edits) == 0 {
		return Result{}, errors.New("edits is empty; give at least one oldText and newText")
	}
	original, err := readForEdit(ctx, call.Sandbox, args.Path)
	if err != nil {
		return Result{}, err
	}
	edited, err := replace.Apply(original, args.Edits)
	if err != nil {
		if notText := checkText(args.Path, []byte(original), int64(len(original))); notText != nil {
			err = notText
		}
		return Result{}, fmt.Errorf("%s was not changed: %w", args.Path, err)
	}
	diff, err := edited.Diff(args.Path, original)
	if err != nil {
		return Result{}, err
	}
	if err := call.Sandbox.WriteFile(ctx, args.Path, []byte(edited.Content)); err != nil {
		return Result{}, err
	}
	text := fmt.Sprintf("Made %s in %s", plural(len(args.Edits), "edit", "edits"), args.Path)
	if edited.Reindented {
		text += ". oldText was indented differently from the file, so newText was re-indented to fit."
	}
	result := Text(text)
	result.Details = jsonio.MustMarshal(diff)
	return result, nil
}

func readForEdit(ctx context.Context, box sandbox.Sandbox, name string) (string, error) {
	if _, err := stat(ctx, box, name); err != nil {
		return "", err
	}
	file, err := box.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, maxEditBytes+1)); err != nil {
		return "", err
	}
	if content.Len() > maxEditBytes {
		return "", fmt.Errorf("%s is over %s, too large to edit; change it with bash", name, output.Size(maxEditBytes))
	}
	return content.String(), nil
}

// repairEdit renames parameters, inside edits too, and moves an oldText and
// newText that stand beside path into edits.
func repairEdit(arguments json.RawMessage) json.RawMessage {
	var args jsonio.Object
	if jsonio.Unmarshal(arguments, &args) != nil {
		return arguments
	}
	oldText := parameter{"oldText", "oldString", "oldStr", "old", "oldContent", "search", "find"}
	newText := parameter{"newText", "newString", "newStr", "new", "newContent", "replace", "replacement"}
	changed := rename(args, pathParameter(), parameter{"edits", "edit", "changes", "replacements"}, oldText, newText)
	if edits, ok := listOfObjects(args.Get("edits")); ok {
		for _, edit := range edits {
			changed = rename(edit, oldText, newText) || changed
		}
		if edit := takeTopLevelEdit(&args, len(edits) == 0); edit != nil {
			edits, changed = append(edits, edit), true
		}
		if list, err := jsonio.Marshal(edits); err == nil && len(edits) > 0 {
			args.Set("edits", list)
		}
	}
	if !changed {
		return arguments
	}
	return encodeOr(args, arguments)
}

// takeTopLevelEdit removes oldText and newText from args and returns them. If
// there are no other edits it takes either alone, so that the error is about the
// missing one.
func takeTopLevelEdit(args *jsonio.Object, alone bool) jsonio.Object {
	var edit jsonio.Object
	for _, key := range []string{"oldText", "newText"} {
		if value := args.Get(key); value != nil && string(value) != "null" {
			edit.Set(key, value)
		}
	}
	if !alone && (len(edit) < 2 || string(edit.Get("oldText")) == `""`) {
		return nil
	}
	for _, member := range edit {
		args.Delete(member.Key)
	}
	return edit
}

// listOfObjects reads nothing, one object or an array of them, also from a
// string of JSON.
func listOfObjects(value []byte) (list []jsonio.Object, ok bool) {
	var text string
	if jsonio.Unmarshal(value, &text) == nil && text != "" {
		var err error
		if value, err = jsonio.Repair([]byte(text)); err != nil {
			return nil, false
		}
	}
	if value == nil || jsonio.Unmarshal(value, &list) == nil {
		return list, true
	}
	list = make([]jsonio.Object, 1)
	return list, jsonio.Unmarshal(value, &list[0]) == nil
}
