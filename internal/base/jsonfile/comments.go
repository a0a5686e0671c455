package jsonfile

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// comments returns the text between two values if it has a comment, and otherwise nothing.
func comments(extra hujson.Extra) hujson.Extra {
	if len(bytes.TrimSpace(extra)) == 0 {
		return nil
	}
	return extra
}

// keepComments returns the text that replaces old. If both are lists, it has the
// comments of the old one, and the elements that remain are as they were written.
func keepComments(old *hujson.Value, encoded string) string {
	oldList, wasList := old.Value.(*hujson.Array)
	if !wasList || old.IsStandard() {
		return encoded
	}
	replacement, err := hujson.Parse([]byte(encoded))
	newList, isList := replacement.Value.(*hujson.Array)
	if err != nil || !isList {
		return encoded
	}
	var orphans hujson.Extra
	next := 0
	for _, element := range oldList.Elements {
		bare := element.Clone()
		bare.Minimize()
		offset := slices.IndexFunc(newList.Elements[next:], func(v hujson.Value) bool { return v.String() == bare.String() })
		if offset < 0 {
			orphans = slices.Concat(orphans, comments(element.BeforeExtra), comments(element.AfterExtra))
			continue
		}
		element.BeforeExtra = slices.Concat(orphans, element.BeforeExtra)
		element.AfterExtra = comments(element.AfterExtra)
		newList.Elements[next+offset] = element
		next += offset + 1
		orphans = nil
	}
	// A comment after the last element stays with it, ahead of any new ones.
	rest := slices.Concat(orphans, oldList.AfterExtra)
	if next < len(newList.Elements) {
		newList.Elements[next].BeforeExtra = rest
	} else {
		newList.AfterExtra = rest
	}
	return replacement.String()
}

// deleteMember removes the members of a name. The comments around them stay, since they may be about their neighbours.
func deleteMember(object *hujson.Object, name string) {
	var kept []hujson.ObjectMember
	var orphans hujson.Extra
	for _, member := range object.Members {
		if nameOf(member) == name {
			orphans = slices.Concat(orphans, comments(member.Name.BeforeExtra), comments(member.Value.AfterExtra))
			continue
		}
		member.Name.BeforeExtra = slices.Concat(orphans, member.Name.BeforeExtra)
		kept = append(kept, member)
		orphans = nil
	}
	object.Members = kept
	object.AfterExtra = slices.Concat(orphans, object.AfterExtra)
}
