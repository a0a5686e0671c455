package tool_test

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/testkit/tooltest"
	"github.com/pith/pith/tool"
)

func quoted(text string) string { return string(jsonio.MustMarshal(text)) }

func TestAnEditInAnotherShapeIsMade(t *testing.T) {
	const first, second = `"oldText":"one","newText":"1"`, `"oldText":"two","newText":"2"`
	for name, args := range map[string]string{
		"the path in each item":     `{"edits":[{"path":"f",` + first + `},{` + second + `,"file_path":"f"}]}`,
		"the path in one item":      `{"path":null,"edits":[{` + first + `},{` + second + `,"path":"f"}]}`,
		"the path as an item":       `{"edits":[{` + first + `},{` + second + `},{"path":"f"}]}`,
		"a call within a call":      `{"edits":[{"path":"f","edits":[{` + first + `},{` + second + `}]}]}`,
		"parallel arrays":           `{"path":"f","oldText":["one","two"],"newText":["1","2"]}`,
		"parallel arrays in edits":  `{"path":"f","edits":{"old_texts":["one","two"],"new_texts":["1","2"]}}`,
		"pairs":                     `{"path":"f","edits":[["one","1"],["two","2"]]}`,
		"items that are strings":    `{"path":"f","edits":[` + quoted("{"+first+"}") + `,` + quoted("{"+second+"}") + `]}`,
		"before and after":          `{"path":"f","edits":[{"before":"one","after":"1"},{"from":"two","to":"2"}]}`,
		"halves":                    `{"path":"f","edits":[{"oldText":"one"},{"newText":"1"},{` + second + `}]}`,
		"an edit that stands twice": `{"path":"f","edits":[{` + first + `},{` + second + `},{` + first + `}]}`,
		"Anthropic's editor":        `{"command":"str_replace","path":"f","old_str":"one\ntwo","new_str":"1\n2"}`,
		"Gemini CLI":                `{"file_path":"f","instruction":"Count","old_string":"one\ntwo","new_string":"1\n2","expected_replacements":1}`,
		"Windsurf":                  `{"TargetFile":"f","ReplacementChunks":[{"TargetContent":"one\ntwo","ReplacementContent":"1\n2","AllowMultiple":false}]}`,
		"blocks":                    `{"path":"f","diff":"<<<<<<< SEARCH\none\ntwo\n=======\n1\n2\n>>>>>>> REPLACE\n"}`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"f": "one\ntwo\n"})
			if result := p.call(tool.Edit(), args); result.IsError {
				t.Fatal(result.Content.Text())
			}
			p.checkFile("f", "1\n2\n")
			tooltest.CheckSubject(t, tool.Edit(), args, "f")
		})
	}
}

func TestAPlaceIsNotTakenForTheTextToReplace(t *testing.T) {
	for name, args := range map[string]string{
		"an insertion before a line": `{"path":"f","before":"a","content":"new"}`,
		"an insertion after a line":  `{"path":"f","oldText":"a","after":"new"}`,
		"a range of lines":           `{"path":"f","from":1,"to":2}`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"f": "a\n1\n"})
			p.checkError(tool.Edit(), args, "")
			p.checkFile("f", "a\n1\n")
		})
	}
}

func TestEditsInAStringOfBrokenJSON(t *testing.T) {
	const start = `[{"path": "f", "oldText": "old", "newText": `
	const pathless = `[{"oldText": "old", "newText": "new"`
	// An empty want means that the text has no single reading.
	for name, c := range map[string]struct{ edits, want string }{
		"a raw line break":              {start + "\"a\n\tb\"}]", "a\n\tb"},
		"a stray backslash":             {start + `"if a:\n    b(\"\d\")"}]`, "if a:\n    b(\"\\d\")"},
		"escaped apostrophes":           {start + `"a(\'b\')\nc"}]`, "a('b')\nc"},
		"a backslash of the code":       {start + `"'it\'s'"}}]`, `'it\'s'`},
		"escaped characters":            {start + `"\u00e9\ud83d\ude00\\n"}}]`, "é😀\\n"},
		"unescaped quotes":              {start + `"say("hi", "")"}]`, `say("hi", "")`},
		"unescaped JSON":                {start + `"{"a": "b", "path": "c"}"}]`, `{"a": "b", "path": "c"}`},
		"a surplus brace":               {start + `"new"}}]`, "new"},
		"no closing brackets":           {start + `"new"`, "new"},
		"no comma":                      {`{"path": "f", "oldText": "old" "newText": "new"}`, "new"},
		"Python":                        {`[{'path': 'f', 'oldText': 'old', 'newText': 'it\'s "a"', 'replaceAll': False}]`, `it's "a"`},
		"keys without quotes":           {`[{path: "f", oldText: "old", newText: "new"}]`, "new"},
		"a code fence":                  {"```json\n" + start + "\"new\"}]\n```", "new"},
		"a swallowed path":              {pathless + `}], "path": "f"}`, "new"},
		"a swallowed path as XML":       {pathless + ", \"path>\nf", "new"},
		"a swallowed path, bare":        {pathless + "}, \"path\":\nf\n", "new"},
		"a swallowed path, left open":   {pathless + `, "path": "f`, "new"},
		"a path that is missing":        {pathless + `, "path":`, ""},
		"cut off in a text":             {start + `"ne`, ""},
		"cut off after a quote":         {start + `"say("hi"`, ""},
		"cut off before the next edit":  {start + `"new"}, {`, ""},
		"one unescaped quote":           {start + `"5" wide"}]`, ""},
		"odd quotes in two edits":       {start + `"5" wide"}, {"oldText": "x", "newText": "6" wide"}]`, ""},
		"strings that are added":        {start + `"a" + "b"}]`, ""},
		"strings side by side":          {start + `"a" "b"}]`, ""},
		"triple quotes":                 {start + `"""a"""}]`, ""},
		"a Windows path":                {start + `"C:\new\dir"}]`, ""},
		"a pattern with two readings":   {start + `"\d+\n"  x}]`, ""},
		"an argument that is not known": {start + `"new", "regex": "yes"}}]`, ""},
		"two files":                     {start + `"new"}, {"path": "g", "oldText": "x", "newText": "y"}}]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"f": "old"})
			result := p.call(tool.Edit(), `{"edits":`+quoted(c.edits)+`}`)
			if c.want == "" {
				c.want = "old"
			} else if result.IsError {
				t.Error(result.Content.Text())
			}
			p.checkFile("f", c.want)
		})
	}
}

func FuzzARepairedEditIsJSON(f *testing.F) {
	f.Add(`[{'oldText': 'a\u00', "newText": "b"c"", "path>` + "\nf")
	f.Fuzz(func(t *testing.T, edits string) {
		if repaired := tool.Edit().Repair([]byte(`{"edits":` + quoted(edits) + `}`)); !jsonio.Valid(repaired) {
			t.Errorf("got %s", repaired)
		}
	})
}

func editOf(name, oldText, newText string) string {
	return `{"path":` + quoted(name) + `,"oldText":` + quoted(oldText) + `,"newText":` + quoted(newText) + `}`
}

const program = "def f(a):\n    b = a\n    return b\n"

func TestASlipInTheTextsIsMended(t *testing.T) {
	const want = "def f(a):\n    c = a\n    return c\n"
	for name, c := range map[string]struct{ old, new, says string }{
		"numbers of cat":          {"     2\t    b = a\n     3\t    return b", "     2\t    c = a\n     3\t    return c", "line numbers"},
		"numbers with a space":    {"2:     b = a\n3:     return b", "    c = a\n    return c", "line numbers"},
		"numbers of grep":         {"2:    b = a\n3:    return b", "    c = a\n    return c", "line numbers"},
		"stale numbers":           {"7 |     b = a\n8 |     return b\n", "7 |     c = a\n8 |     return c\n", "line numbers"},
		"diff markers":            {" def f(a):\n-    b = a\n-    return b", " def f(a):\n+    c = a\n+    return c", "of a diff"},
		"both escaped twice":      {`b = a\n    return b`, `c = a\n    return c`, "escaped twice"},
		"oldText escaped twice":   {`b = a\n    return b`, "c = a\n    return c", "escaped twice"},
		"newText escaped twice":   {"b = a\n    return b", `c = a\n    return c`, "got real ones"},
		"indented in another way": {"  b = a\n  return b", "  c = a\n  return c", "re-indented"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"a.py": program})
			got := p.call(tool.Edit(), editOf("a.py", c.old, c.new)).Content.Text()
			if !strings.Contains(got, c.says) || !strings.HasSuffix(got, "\n2:    c = a\n3:    return c") {
				t.Errorf("got %s", got)
			}
			p.checkFile("a.py", want)
		})
	}
}

func TestWhatOnlyLooksLikeASlipIsKept(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new string }{
		"an escape in a string":          {"print(1)\n", "print(1)", `print("a\n  b")`},
		"an escape in a part of one":     {"a = 'Usage'\n", "Usage", `Usage\n  -h`},
		"an escape in a longer string":   {"a = '''\nUsage\n'''\n", "Usage", `Usage\n  -h`},
		"an escape after a quote in one": {"print(1)\n", "print(1)", `print("say \"a\n  b\"")`},
		"an escape in triple quotes":     {"a = 1\n", "a = 1", `a = r"""b\n  c"""`},
		"an escape in a comment":         {"# a\n", "# a", `# splits at \n  and more`},
		"numbers that are in the file":   {"1: a\n2: b\n", "1: a\n2: b", "1: c\n2: d"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"a.py": c.file})
			p.check(tool.Edit(), editOf("a.py", c.old, c.new), "Made 1 edit in a.py")
			p.checkFile("a.py", strings.Replace(c.file, c.old, c.new, 1))
		})
	}
}

func TestASlipWithoutOneReadingIsExplained(t *testing.T) {
	for name, c := range map[string]struct{ old, new, want string }{
		"one wrong number":        {"9:     b = a", "9:     c = a", "leave out line numbers"},
		"a whole hunk":            {"-    b = a\n+    c = a", "", "leave out the + and - of a diff"},
		"the dash of a list":      {"- b = a", "- c = a", "is not in the file"},
		"the removal of an item":  {"- b = a", "", "is not in the file"},
		"escapes of two kinds":    {`b = a\n    return b`, `b = a\n    print("b\n")`, "give real line breaks"},
		"an empty oldText":        {"", "f(1)\n", "give the text from line 3 on as oldText"},
		"an edit that is no edit": {"b = a", "b = a", "oldText and newText are the same"},
		"several matches":         {"b", "c", `set "replaceAll": true`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"a.py": program})
			p.checkError(tool.Edit(), editOf("a.py", c.old, c.new), c.want)
			p.checkFile("a.py", program)
		})
	}
}

func TestAnEmptyOldTextCreatesAFile(t *testing.T) {
	p := newProject(t, nil)
	result := p.check(tool.Edit(), editOf("a/b", "", "new\n"), "Wrote 4 bytes to a/b")
	checkDetails(t, result, `"diff":"+1 new"`)
	p.checkFile("a/b", "new\n")
}

func TestAnEditThatChangesNothingDoesNotStopTheOthers(t *testing.T) {
	p := newProject(t, files{"f": "a a b"})
	p.check(tool.Edit(), `{"path":"f","edits":[["a","a"],["b","c"]]}`,
		"Made 1 edit in f\nedits[0] was left out, since its oldText and newText are the same.")
	p.checkFile("f", "a a c")
}

func TestARenameSaysWhatItReplaced(t *testing.T) {
	const rename = `{"path":"f","oldText":"id","newText":"key","replace_all":true}`
	t.Run("longer words stay, also the second time", func(t *testing.T) {
		p := newProject(t, files{"f": "id = 1\nvalid = user_id\nf(id, id)\n"})
		p.check(tool.Edit(), rename, "Made 3 edits in f\nLonger words that hold oldText were left as they are: valid, user_id.\n"+
			"Now, with line numbers:\n1:key = 1\n3:f(key, key)")
		p.checkError(tool.Edit(), rename, "done already")
		p.checkFile("f", "key = 1\nvalid = user_id\nf(key, key)\n")
	})
	t.Run("a part that is nowhere a word", func(t *testing.T) {
		p := newProject(t, files{"f": "user_id, group_id"})
		p.check(tool.Edit(), rename, "Made 2 edits in f\noldText was only inside longer words, and these were changed: user_id, group_id.\n"+
			"Now, with line numbers:\n1:user_key, group_key")
	})
	t.Run("one match inside a word", func(t *testing.T) {
		newProject(t, files{"f": "valid"}).check(tool.Edit(), editOf("f", "id", "key"), "Made 1 edit in f\nNow, with line numbers:\n1:valkey")
	})
	t.Run("a script without spaces", func(t *testing.T) {
		p := newProject(t, files{"f": "用户id是 id"})
		p.call(tool.Edit(), rename)
		p.checkFile("f", "用户key是 key")
	})
	t.Run("many lines", func(t *testing.T) {
		p := newProject(t, files{"f": strings.Repeat("id\n", 500)})
		if got := p.call(tool.Edit(), rename).Content.Text(); !strings.HasSuffix(got, "\n12:key\n[and 488 more]") {
			t.Errorf("got %s", got)
		}
	})
}

func TestWriteTurnsItsContentIntoText(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"package.json": {`{"name":"<a>","b":[1.50,{}],"a":null}`, "{\n  \"name\": \"<a>\",\n  \"b\": [\n    1.50,\n    {}\n  ],\n  \"a\": null\n}\n"},
		"list.json":    {`["a"]`, "[\n  \"a\"\n]\n"},
		"lines.json":   {`["{","  \"a\": 1","}"]`, "{\n  \"a\": 1\n}\n"},
		"comment.lua":  {`"-- splits at \\n  and more"`, `-- splits at \n  and more`},
		"string.lua":   {`"a = [[b\\n  c]]"`, `a = [[b\n  c]]`},
		".prettierrc":  {`{}`, "{}\n"},
		"a.jsonl":      {`[{"b":1, "a":2},{"c":3}]`, "{\"b\":1,\"a\":2}\n{\"c\":3}\n"},
		"a.yml":        {`{"z":[{"b":"no","a":"1"},"x y"],"on":{"c":[]},"d":"a: b"}`, "z:\n  - b: \"no\"\n    a: \"1\"\n  - x y\n\"on\":\n  c: []\nd: \"a: b\"\n"},
		"lines.py":     {`["a = 1","","b = 2\n"]`, "a = 1\n\nb = 2\n"},
		"escaped.py":   {`"def f():\\n    return \\\"a\\\"\\n"`, "def f():\n    return \"a\"\n"},
		"one_line.py":  {`"print('a\\n  b')\n"`, "print('a\\n  b')\n"},
		"escaped.txt":  {`"a\\n  b"`, `a\n  b`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.call(tool.Write(), `{"path":"`+name+`","content":`+c.content+`}`)
			p.checkFile(name, c.want)
		})
	}
	t.Run("strings for YAML", func(t *testing.T) {
		newProject(t, nil).checkError(tool.Write(), `{"path":"a.yml","content":["a: 1","b: 2"]}`, "content must be a string")
	})
	t.Run("an object for a program", func(t *testing.T) {
		newProject(t, nil).checkError(tool.Write(), `{"path":"a.py","content":{"code":"a"}}`, "content must be a string")
	})
}
