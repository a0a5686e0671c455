package tool

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/tool/internal/salvage"
)

func editPathParameter() parameter { return append(pathParameter(), "targetFile") }

func editsParameter() parameter {
	return parameter{"edits", "edit", "changes", "replacements", "replacementChunks", "diff"}
}

func oldTextParameter() parameter {
	return parameter{
		"oldText", "oldTexts", "oldString", "oldStr", "old", "oldContent", "oldCode", "search", "searchText",
		"find", "original", "originalText", "targetContent",
	}
}

func newTextParameter() parameter {
	return parameter{
		"newText", "newTexts", "newString", "newStr", "new", "newContent", "newCode", "replace", "replaceText", "replaceWith",
		"replacement", "updated", "replacementContent",
	}
}

// editSubject also finds a path that the model has put among the edits.
func editSubject(given json.RawMessage) string {
	if name := arguments.Path(given); name != "" {
		return name
	}
	return arguments.Path(repairEdit(given))
}

// repairEdit brings a call into the shape of the schema, as far as it has one reading.
// What it cannot read stays as it is, for the check of the arguments to report on.
func repairEdit(given json.RawMessage) json.RawMessage {
	return arguments.Rewrite(given, func(args *jsonio.Object) {
		nameEditKeys(args)
		dropDefault(args, parameter{"dryRun"}, "false")
		dropDefault(args, parameter{"command"}, "str_replace")
		edits, ok := listOfEdits(args.Get("edits"))
		if !ok {
			return
		}
		if edit := takeTopLevelEdit(args, len(edits) == 0); edit != nil {
			edits = append(edits, splitParallel(edit)...)
		}
		edits = joinHalves(liftPath(args, edits))
		for i := range edits {
			edits[i] = slices.DeleteFunc(edits[i], func(member jsonio.Member) bool {
				return member.Key != "oldText" && member.Key != "newText" && arguments.Harmless(member)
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

// nameEditKeys gives their own names to the keys of a call or of one of its edits.
func nameEditKeys(object *jsonio.Object) {
	replaceAll := parameter{"replaceAll", "all", "allOccurrences", "global", "allowMultiple"}
	rename(*object, editPathParameter(), editsParameter(), oldTextParameter(), newTextParameter(), replaceAll)
	renamePair(*object, "before", "after")
	renamePair(*object, "from", "to")
	if object.Get("oldText") != nil {
		// Without an oldText, these could as well be the whole file.
		rename(*object, parameter{"newText", "content", "text"})
	}
	dropDefault(object, parameter{"expectedReplacements"}, "1")
	if object.Get("oldText") != nil || object.Get("edits") != nil {
		// Gemini CLI's edits come with a sentence on their purpose.
		object.Delete("instruction")
	}
}

// renamePair takes two strings for oldText and newText. Either alone, or a number, may say where to insert.
func renamePair(object jsonio.Object, oldKey, newKey string) {
	isString := func(key string) bool { return bytes.HasPrefix(object.Get(key), []byte(`"`)) }
	if isString(oldKey) && isString(newKey) {
		rename(object, parameter{"oldText", oldKey}, parameter{"newText", newKey})
	}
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

// listOfEdits reads nothing, one edit or an array of them, also from a string. The edits have their keys' own names.
func listOfEdits(value []byte) (edits []jsonio.Object, ok bool) {
	if len(value) == 0 || string(value) == "null" {
		return nil, true
	}
	if jsonio.TooDeep(string(value)) >= 0 {
		return nil, false
	}
	var text string
	var edit jsonio.Object
	var items []json.RawMessage
	switch {
	case jsonio.Unmarshal(value, &text) == nil && text == "":
		return nil, true
	case text != "":
		spelled, ok := salvage.Edits(text, isTextKey, isPathKey)
		if !ok {
			return nil, false
		}
		return listOfEdits(spelled)
	case jsonio.Unmarshal(value, &edit) == nil:
		return editsInObject(edit)
	case jsonio.Unmarshal(value, &items) != nil:
		return nil, false
	}
	for _, item := range items {
		var pair []json.RawMessage
		if jsonio.Unmarshal(item, &pair) == nil && len(pair) == 2 && pair[0][0] == '"' && pair[1][0] == '"' {
			edits = append(edits, jsonio.Object{{Key: "oldText", Value: pair[0]}, {Key: "newText", Value: pair[1]}})
			continue
		}
		more, ok := listOfEdits(item)
		if !ok {
			return nil, false
		}
		edits = append(edits, more...)
	}
	return edits, true
}

func isTextKey(key string) bool {
	return arguments.IsNamed(key, oldTextParameter()...) || arguments.IsNamed(key, newTextParameter()...)
}

func isPathKey(key string) bool { return arguments.IsNamed(key, editPathParameter()...) }

// editsInObject reads an edit, or a whole call that stands in the place of one.
func editsInObject(object jsonio.Object) ([]jsonio.Object, bool) {
	nameEditKeys(&object)
	inner := object.Get("edits")
	if inner == nil {
		return splitParallel(object), true
	}
	edits, ok := listOfEdits(inner)
	object.Delete("edits")
	for i := range edits {
		edits[i] = append(edits[i], object...)
	}
	return edits, ok
}

// splitParallel makes an edit of each pair, if oldText and newText are arrays of one length.
func splitParallel(edit jsonio.Object) []jsonio.Object {
	var olds, news []json.RawMessage
	areArrays := jsonio.Unmarshal(edit.Get("oldText"), &olds) == nil && jsonio.Unmarshal(edit.Get("newText"), &news) == nil
	if !areArrays || len(olds) != len(news) || len(olds) == 0 {
		return []jsonio.Object{edit}
	}
	edits := make([]jsonio.Object, len(olds))
	for i := range edits {
		edits[i] = slices.Clone(edit)
		edits[i].Set("oldText", olds[i])
		edits[i].Set("newText", news[i])
	}
	return edits
}

// liftPath moves the path from the edits to the call, if all that name a file name the same one.
func liftPath(args *jsonio.Object, edits []jsonio.Object) []jsonio.Object {
	var name []byte
	for _, member := range slices.Concat(*args, slices.Concat(edits...)) {
		if member.Key != "path" || arguments.Harmless(member) {
			continue
		}
		value, err := jsonio.Normalize(member.Value)
		if err != nil || name != nil && !bytes.Equal(value, name) {
			return edits
		}
		name = value
	}
	if name == nil {
		return edits
	}
	args.Set("path", name)
	var rest []jsonio.Object
	for _, edit := range edits {
		isOnlyPath := len(edit) == 1 && edit[0].Key == "path"
		edit.Delete("path")
		if !isOnlyPath {
			rest = append(rest, edit)
		}
	}
	return rest
}

// joinHalves makes one edit of an item that has only oldText and a next one that has only newText.
func joinHalves(edits []jsonio.Object) []jsonio.Object {
	hasOnly := func(edit jsonio.Object, key string) bool { return len(edit) == 1 && edit[0].Key == key }
	var joined []jsonio.Object
	for _, edit := range edits {
		last := len(joined) - 1
		if last >= 0 && hasOnly(joined[last], "oldText") && hasOnly(edit, "newText") {
			joined[last] = append(joined[last], edit...)
		} else {
			joined = append(joined, edit)
		}
	}
	return joined
}
