package frontmatter

import (
	"maps"
	"strings"
	"testing"
)

var cases = []struct {
	name, text string
	fields     Fields
	body       string
}{
	{"none", "# Title\n---\na: b\n---\n", nil, "# Title\n---\na: b\n---\n"},
	{"unclosed", "---\na: b\n", nil, "---\na: b\n"},
	{"empty", "---\n---\nbody", nil, "body"},
	{"plain", "---\na: b\nn: 1.10\nnothing:\n---\n\nbody\n---\nmore\n", Fields{"a": "b", "n": "1.10"}, "body\n---\nmore"},
	{"loose fences", "\n--- \na: b\n---\t", Fields{"a": "b"}, ""},
	{"quoted", "---\na: \"x: \\\"y\\\"\" # why\n---\n", Fields{"a": `x: "y"`}, ""},
	{"folded", "---\na: >\n  one\n  two\nb: |\n  one\n  ---x\n---\n", Fields{"a": "one two", "b": "one\n---x"}, ""},
	{"nested", "---\nmeta:\n  a: b\nlist:\n- c\n---\n", nil, ""},
	{"alias", "---\na: &x b\nc: *x\n---\n", Fields{"a": "b", "c": "b"}, ""},
	{"list by accident", "---\nhint: [file]\n---\n", Fields{"hint": "[file]"}, ""},
	{"two lists", "---\nhint: [a] [b]\n---\n", Fields{"hint": "[a] [b]"}, ""},
	{
		"colon in a value",
		"---\n# note\nname: 'x' # why\ndescription: Use when: a\n  or: b\nlist:\n- c\n\nlong: >\n  one\n  two\n---\nbody",
		Fields{"name": "x", "description": "Use when: a or: b", "long": "one two"}, "body",
	},
	{"key twice", "---\na: b\na: c\n---\n", Fields{"a": "c"}, ""},
}

func TestParse(t *testing.T) {
	for _, test := range cases {
		fields, body, err := Parse(test.text)
		if !maps.Equal(fields, test.fields) || body != test.body || err != nil {
			t.Errorf("%s: got %q, %q, %v; want %q, %q", test.name, fields, body, err, test.fields, test.body)
		}
	}
}

func TestErrorNamesTheLine(t *testing.T) {
	_, _, err := Parse("\n---\ndescription: one\nand two\n---\n")
	if err == nil || !strings.Contains(err.Error(), "line 4") {
		t.Errorf("got %v", err)
	}
}

func TestBool(t *testing.T) {
	for value, want := range map[string]bool{"true": true, "True": true, "yes": true, "false": false, "": false} {
		if got := (Fields{"a": value}).Bool("a"); got != want {
			t.Errorf("%q: got %v", value, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range cases {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, body, _ := Parse(text); !strings.Contains(text, body) {
			t.Errorf("the body %q is not part of %q", body, text)
		}
	})
}
