package tool

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
)

// repairEdit renames parameters, inside edits too, and moves what belongs to an edit from beside
// path into edits.
func repairEdit(given json.RawMessage) json.RawMessage {
	oldText := parameter{"oldText", "oldString", "oldStr", "old", "oldContent", "search", "find"}
	newText := parameter{"newText", "newString", "newStr", "new", "newContent", "replace", "replacement"}
	replaceAll := parameter{"replaceAll", "all", "allOccurrences", "global"}
	return arguments.Rewrite(given, func(args *jsonio.Object) {
		rename(*args, pathParameter(), parameter{"edits", "edit", "changes", "replacements"}, oldText, newText, replaceAll)
		dropDefault(args, parameter{"dryRun"}, "false")
		edits, ok := listOfObjects(args.Get("edits"))
		if !ok {
			return
		}
		if edit := takeTopLevelEdit(args, len(edits) == 0); edit != nil {
			edits = append(edits, edit)
		}
		for i := range edits {
			rename(edits[i], pathParameter(), oldText, newText, replaceAll)
			edits[i] = slices.DeleteFunc(edits[i], func(member jsonio.Member) bool {
				repeatsPath := member.Key == "path" && bytes.Equal(member.Value, args.Get("path"))
				return repeatsPath || member.Key != "oldText" && member.Key != "newText" && arguments.Harmless(member)
			})
			if all := args.Get("replaceAll"); all != nil && edits[i].Get("replaceAll") == nil {
				edits[i].Set("replaceAll", all)
			}
		}
		args.Delete("replaceAll")
		if list, err := jsonio.Marshal(edits); err == nil && len(edits) > 0 {
			args.Set("edits", list)
		}
	})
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
		value, err = jsonio.Repair([]byte(text))
		if err != nil {
			return nil, false
		}
	}
	if value == nil || jsonio.Unmarshal(value, &list) == nil {
		return list, true
	}
	list = make([]jsonio.Object, 1)
	return list, jsonio.Unmarshal(value, &list[0]) == nil
}
