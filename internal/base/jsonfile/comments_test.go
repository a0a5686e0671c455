package jsonfile

import (
	"strings"
	"testing"
)

func TestEditsKeepComments(t *testing.T) {
	const before = `{
  "list": [
    "a", // about a
    // "off",
    {"b": 1 /* inside b */},
    "c", // about c
  ], // about the list
  "gone": 1,
  "last": 2
}
`
	b := map[string]int{"b": 1}
	setList := func(values ...any) func(string) error {
		return func(path string) error { return Set(path, []string{"list"}, values, accept) }
	}
	for _, test := range []struct {
		name string
		edit func(path string) error
		want string
	}{
		{"an element is added", setList("a", b, "c", "d"), `{"list":["a",{"b":1},"c","d"],"gone":1,"last":2}`},
		{"the first element is removed", setList(b, "c"), `{"list":[{"b":1},"c"],"gone":1,"last":2}`},
		{"the last element is removed", setList("a", b), `{"list":["a",{"b":1}],"gone":1,"last":2}`},
		{"an element is replaced", setList("x", b, "c"), `{"list":["x",{"b":1},"c"],"gone":1,"last":2}`},
		{"a member is deleted", func(path string) error { return Delete(path, "gone") }, `{"list":["a",{"b":1},"c"],"last":2}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := write(t, before)
			check(t, test.edit(path))
			f, err := Read(path)
			check(t, err)
			if got := string(f.Root().Raw()); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			for _, comment := range []string{"// about a", `// "off",`, "/* inside b */", "// about c", "// about the list"} {
				if !strings.Contains(content(t, path), comment) {
					t.Errorf("%s is missing from:\n%s", comment, content(t, path))
				}
			}
		})
	}
}
