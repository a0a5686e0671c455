package jsonfile

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func accept(*File) error { return nil }

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.json")
	check(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRead(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     `{}`,
		" \r\n":                                `{}`,
		"// nothing yet":                       `{}`,
		"\xef\xbb\xbf{\"a\": [1,],}\r\n// end": `{"a":[1]}`,
		"// old Mac\r{\"b\": 1, /**/ \"a\":2}": `{"b":1,"a":2}`,
	} {
		f, err := Read(write(t, text))
		check(t, err)
		if got := string(f.Root().Raw()); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n  \"a\": 1\r\n  \"b\": 2\r\n}": "f:3:3: invalid character",
		`{"a": sk-private}`:                  "f:1:7: not a JSON value",
		`{"a": "C:\sk-private"}`:             "f:1:7: not a JSON value",
		`{"a": 1`:                            "f:2:1: the file ends too early",
		"\n [1]":                             "f:2:2: the file must hold one object",
	} {
		_, err := Parse("f", text)
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestInt(t *testing.T) {
	for text, want := range map[string]int{"7": 7, "4096.0": 4096, "1e5": 100000, "0": -1, "1.5": -1, "1e99": -1, `"7"`: -1} {
		f, err := Parse("f", `{"n":`+text+`}`)
		check(t, err)
		if got := f.Root().Get("n").Int(1); (f.Err() != nil) != (want < 0) || got != max(want, 0) {
			t.Errorf("%s: got %d, %v", text, got, f.Err())
		}
	}
}

var edits = []struct{ name, before, keys, after string }{
	{"empty", "", "a", "{\n  \"a\": true\n}\n"},
	{"only a comment", "// hi", "a", "// hi\n{\n  \"a\": true\n}\n"},
	{"new parents", "{}", "a.b", "{\n  \"a\": {\n    \"b\": true\n  }\n}\n"},
	{"null parent", "{\n  \"a\": null\n}\n", "a.b", "{\n  \"a\": {\n    \"b\": true\n  }\n}\n"},
	{"replace", "{/*1*/\"a\" :/*2*/[0]/*3*/, \"b\":2}\n", "a", "{/*1*/\"a\" :/*2*/true/*3*/, \"b\":2}\n"},
	{"last of two", "{\"a\":1,\"a\":2}\n", "a", "{\"a\":1,\"a\":true}\n"},
	{"one line", "{ \"z\": 1 }\n", "a", "{ \"z\": 1, \"a\": true }\n"},
	{"comment stays with its line", "{\n\t\"z\": 1 // why\n}\n", "a", "{\n\t\"z\": 1, // why\n\t\"a\": true\n}\n"},
	{"trailing comma", "{\n \"z\": 1, // why\n}\n", "a", "{\n \"z\": 1, // why\n \"a\": true,\n}\n"},
	{"comment in an empty object", "{ // why\n}\n", "a", "{ // why\n  \"a\": true\n}\n"},
	{"CRLF", "{\r\n  \"z\": 1\r\n}\r\n", "a", "{\r\n  \"z\": 1,\r\n  \"a\": true\r\n}\r\n"},
}

func TestSet(t *testing.T) {
	for _, test := range edits {
		path := write(t, test.before)
		check(t, Set(path, strings.Split(test.keys, "."), true, accept))
		if got := content(t, path); got != test.after {
			t.Errorf("%s: got %q, want %q", test.name, got, test.after)
		}
	}
}

func TestSetLeavesABadFileAlone(t *testing.T) {
	reject := func(*File) error { return errors.New("rejected") }
	for _, test := range []struct {
		before, want string
		check        func(*File) error
	}{
		{`{"a": {} "b": 1}`, "f.json:1:10:", accept},
		{`{"a": 1}`, "f.json:1:7: a must be an object", accept},
		{`{}`, "rejected", reject},
	} {
		path := write(t, test.before)
		err := Set(path, []string{"a", "b", "c"}, 1, test.check)
		if got := content(t, path); err == nil || !strings.Contains(err.Error(), test.want) || got != test.before {
			t.Errorf("%s: got %v, and the file holds %s", test.before, err, got)
		}
	}
}

func TestSetKeepsLinkAndMode(t *testing.T) {
	existing := write(t, "{}")
	for target, mode := range map[string]os.FileMode{existing: 0o640, existing + ".new": 0o600} {
		link := filepath.Join(t.TempDir(), "link.json")
		relative, err := filepath.Rel(filepath.Dir(link), target)
		check(t, err)
		check(t, os.Symlink(relative, link))
		check(t, Set(link, []string{"a"}, 1, accept))

		_, err = os.Readlink(link)
		check(t, err)
		info, err := os.Stat(target)
		check(t, err)
		if got := content(t, target); !strings.Contains(got, `"a": 1`) || info.Mode() != mode {
			t.Errorf("the target has mode %v and holds %s", info.Mode(), got)
		}
	}
}

func TestConcurrentSetsAreAllKept(t *testing.T) {
	const writers = 8
	path := filepath.Join(t.TempDir(), "new", "f.json")
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := Set(path, []string{strconv.Itoa(i)}, true, accept); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := content(t, path); strings.Count(got, "true") != writers {
		t.Errorf("got %s", got)
	}
}

func TestConcurrentUpdatesAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.json")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if err := Update(path, []string{"a", "list"}, func(old Value) any { return append(old.Texts(), "x") }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := content(t, path); strings.Count(got, "x") != 8 {
		t.Errorf("got %s", got)
	}
}

func FuzzEdit(f *testing.F) {
	for _, test := range edits {
		f.Add(test.before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before, err := Parse("f", strings.ReplaceAll(text, "\r", ""))
		if err != nil {
			return
		}
		if a := before.Root().Get("a"); !a.IsNull() && !a.IsObject() {
			return
		}
		after, err := before.with([]string{"a", "b"}, "true")
		check(t, err)
		if !after.Root().Get("a").Get("b").Bool() || string(after.Root().Get("z").Raw()) != string(before.Root().Get("z").Raw()) {
			t.Errorf("%q became %q", text, after.text)
		}
	})
}
