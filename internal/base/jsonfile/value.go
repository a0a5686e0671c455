package jsonfile

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// Value is a value in a [File]. Asking it for a type that it does not have
// gives the zero value and sets the file's error.
type Value struct {
	// Key says where the value is, as in "retry.enabled" or "skills[2]".
	Key  string
	file *File
	node *hujson.Value // This is nil if the value is absent.
}

// Path returns the path of the value's file.
func (v Value) Path() string { return v.file.Path }

// Failf records a fault of v. The message continues a sentence that starts
// with v's key.
func (v Value) Failf(format string, args ...any) {
	if v.file.err == nil {
		v.file.err = fmt.Errorf("%s: %s %s", v.file.position(v.node.StartOffset), v.Key, fmt.Sprintf(format, args...))
	}
}

func (v Value) kind() hujson.Kind {
	if v.node == nil {
		return 'n'
	}
	return v.node.Value.Kind()
}

// IsNull reports whether v is null or absent.
func (v Value) IsNull() bool { return v.kind() == 'n' }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v.kind() == '{' }

// IsList reports whether v is a list.
func (v Value) IsList() bool { return v.kind() == '[' }

// IsText reports whether v is a string.
func (v Value) IsText() bool { return v.kind() == '"' }

// expect reports whether v is of one of the kinds, and records a fault if it is neither
// that nor null. The message never quotes the value, which may be a secret.
func (v Value) expect(kinds, want string) bool {
	if strings.IndexByte(kinds, byte(v.kind())) >= 0 {
		return true
	}
	if !v.IsNull() {
		v.Failf("must be %s", want)
	}
	return false
}

func (v Value) literal() hujson.Literal { return v.node.Value.(hujson.Literal) }

// Text returns a string.
func (v Value) Text() string {
	if !v.expect(`"`, "text in double quotes") {
		return ""
	}
	return v.literal().String()
}

// OneOf returns a string that must be among the choices.
func (v Value) OneOf(choices ...string) string {
	want := `one of "` + strings.Join(choices, `", "`) + `"`
	if !v.expect(`"`, want) {
		return ""
	}
	text := v.Text()
	if !slices.Contains(choices, text) {
		v.Failf("must be %s, not %q", want, text)
	}
	return text
}

// Bool returns true or false.
func (v Value) Bool() bool {
	return v.expect("tf", "true or false, without quotes") && v.kind() == 't'
}

// Amount returns a number that is not negative.
func (v Value) Amount() float64 {
	if !v.expect("0", "a number, without quotes") {
		return 0
	}
	n, err := strconv.ParseFloat(string(v.literal()), 64)
	if err != nil || n < 0 {
		v.Failf("must be a number from 0 up, not %s", v.literal())
		return 0
	}
	return n
}

// Int returns a whole number of at least minimum.
func (v Value) Int(minimum int) int {
	if !v.expect("0", "a whole number, without quotes") {
		return 0
	}
	n, err := strconv.ParseFloat(string(v.literal()), 64)
	if err != nil || n != math.Trunc(n) || n < float64(minimum) || n > min(1<<53, math.MaxInt) {
		v.Failf("must be a whole number from %d up, not %s", minimum, v.literal())
		return 0
	}
	return int(n)
}

// Number returns any number that is not too large to compute with.
func (v Value) Number() float64 {
	if !v.expect("0", "a number, without quotes") {
		return 0
	}
	n, err := strconv.ParseFloat(string(v.literal()), 64)
	if err != nil {
		v.Failf("is too large")
		return 0
	}
	return n
}

// IsNegative reports whether v is a number below zero.
func (v Value) IsNegative() bool { return v.kind() == '0' && v.Number() < 0 }

// Raw returns v as standard JSON without spaces, keys in their order.
func (v Value) Raw() []byte {
	if v.node == nil {
		return []byte("null")
	}
	node := v.node.Clone()
	node.Minimize()
	return node.Pack()
}

// Elements returns the values of a list.
func (v Value) Elements() []Value {
	if !v.expect("[", "a list, in [ ]") {
		return nil
	}
	nodes := v.node.Value.(*hujson.Array).Elements
	values := make([]Value, len(nodes))
	for i := range nodes {
		values[i] = Value{Key: v.Key + "[" + strconv.Itoa(i) + "]", file: v.file, node: &nodes[i]}
	}
	return values
}

// Texts returns a list of strings.
func (v Value) Texts() []string {
	texts := []string{}
	for _, element := range v.Elements() {
		if !element.IsNull() {
			texts = append(texts, element.Text())
		}
	}
	return texts
}

// Members yields the names and values of an object, in the file's order. Of two with one name it
// yields the last, so that what is shown for approval and what is loaded cannot differ.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		members := v.members()
		last := make(map[string]int, len(members))
		for i := range members {
			last[nameOf(members[i])] = i
		}
		for i := range members {
			name := nameOf(members[i])
			if last[name] == i && !yield(name, v.member(name, &members[i].Value)) {
				return
			}
		}
	}
}

func (v Value) members() []hujson.ObjectMember {
	if !v.expect("{", "an object, in { }") {
		return nil
	}
	return v.node.Value.(*hujson.Object).Members
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// Fields is [Value.Members] without those that are null.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for name, member := range v.Members() {
			if !member.IsNull() && !yield(name, member) {
				return
			}
		}
	}
}

// Get returns a member of an object; of two with that name, the last.
func (v Value) Get(name string) Value {
	members := v.members()
	for i, m := range slices.Backward(members) {
		if nameOf(m) == name {
			return v.member(name, &members[i].Value)
		}
	}
	return v.member(name, nil)
}

func (v Value) member(name string, node *hujson.Value) Value {
	if v.Key != "" {
		name = v.Key + "." + name
	}
	return Value{Key: name, file: v.file, node: node}
}
