package jsonfile

import "iter"

// AllFields is like [Value.Fields], but yields every member of a repeated name, for a reader that merges them.
func (v Value) AllFields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		members := v.members()
		for i := range members {
			name := nameOf(members[i])
			member := v.member(name, &members[i].Value)
			if !member.IsNull() && !yield(name, member) {
				return
			}
		}
	}
}

// IsSame reports whether two values are at one place in a file.
func (v Value) IsSame(other Value) bool { return v.node == other.node }
