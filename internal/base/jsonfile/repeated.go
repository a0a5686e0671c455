package jsonfile

import "iter"

// AllFields is [Value.Fields] with each of several members that have one name, for a reader that pools them.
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
