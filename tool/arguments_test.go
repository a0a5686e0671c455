package tool_test

import (
	"strings"
	"testing"

	"github.com/pith/pith/tool"
)

func TestAnArgumentThatCannotBeHonouredIsRefusedByName(t *testing.T) {
	read := tool.Read(tool.ReadOptions{})
	const change = `"oldText":"one","newText":"two"`
	for name, c := range map[string]struct {
		tool       tool.Tool
		args, want string
	}{
		"a dry run of an edit":       {tool.Edit(), `{"path":"f",` + change + `,"dry_run":true}`, "dry_run is not a parameter"},
		"a dry run within an edit":   {tool.Edit(), `{"path":"f","edits":[{` + change + `,"dryRun":true}]}`, "edits[0].dryRun is not a parameter"},
		"an edit of another file":    {tool.Edit(), `{"path":"f","edits":[{` + change + `,"file_path":"g"}]}`, "edits[0].path is not a parameter"},
		"a regular expression":       {tool.Edit(), `{"path":"f",` + change + `,"regex":true}`, "regex is not a parameter"},
		"half an edit beside others": {tool.Edit(), `{"path":"f","edits":[{` + change + `}],"oldText":"x"}`, "oldText is not a parameter"},
		"a dry run of a write":       {tool.Write(), `{"path":"f","content":"x","dry_run":true}`, "would run for real"},
		"no overwriting":             {tool.Write(), `{"path":"f","content":"x","overwrite":false}`, "overwrite is not a parameter"},
		"a mode that appends":        {tool.Write(), `{"path":"f","content":"x","mode":"a"}`, "cannot append"},
		"another encoding":           {tool.Write(), `{"path":"f","content":"eA==","encoding":"base64"}`, "encoding is not a parameter"},
		"a folder to write in":       {tool.Write(), `{"path":"f","content":"x","cwd":"web"}`, "cwd is not a parameter"},
		"two paths":                  {tool.Write(), `{"path":"f","file_path":"g","content":"x"}`, "file_path is not a parameter"},
		"a range that is reversed":   {read, `{"path":"f","start_line":5,"end_line":2}`, "endLine is not a parameter"},
		"an end and a limit":         {read, `{"path":"f","end_line":2,"limit":5}`, "endLine is not a parameter"},
		"an inverted search":         {tool.Grep(), `{"pattern":"one","invert":true}`, "invert is not a parameter"},
		"only folders":               {tool.Find(), `{"pattern":"*","type":"d"}`, "type is not a parameter"},
		"a recursive listing":        {tool.Ls(), `{"recursive":true}`, "recursive is not a parameter"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"f": "one\n"})
			p.checkError(c.tool, c.args, c.want)
			p.checkFile("f", "one\n")
		})
	}
}

func TestAnArgumentThatChangesNothingIsIgnored(t *testing.T) {
	p := newProject(t, nil)
	p.check(tool.Write(), `{"path":"f","content":"one","description":"Start","encoding":"UTF-8","append":false,"overwrite":true,"cwd":null}`, "Wrote 3 bytes to f")
	p.check(tool.Edit(), `{"path":"f","dry_run":false,"edits":[{"path":"f","oldText":"one","newText":"two","reason":"Count on"}]}`, "Made 1 edit in f")
	p.checkFile("f", "two")
}

func TestReadTakesARangeOfLines(t *testing.T) {
	const more = "\n[Showing lines 3-4 of 6. Use offset=5 to continue.]"
	for args, want := range map[string]string{
		`"start_line":3,"end_line":4`:     "3\n4\n" + more,
		`"startLine":"3","endLine":"4"`:   "3\n4\n" + more,
		`"line_start":3,"line_end":4`:     "3\n4\n" + more,
		`"offset":3,"end_line":4`:         "3\n4\n" + more,
		`"view_range":[3,4]`:              "3\n4\n" + more,
		`"view_range":[5,-1]`:             "5\n6\n",
		`"start_line":5,"end_line":99`:    "5\n6\n",
		`"end_line":1`:                    "1\n\n[Showing lines 1-1 of 6. Use offset=2 to continue.]",
		`"start_line":6,"end_line":null`:  "6\n",
		`"start_line":6,"end_line":"6.0"`: "6\n",
	} {
		t.Run(args, func(t *testing.T) {
			newProject(t, files{"f": numbers(1, 6)}).check(tool.Read(tool.ReadOptions{}), `{"path":"f",`+args+`}`, want)
		})
	}
}

func TestEditReplacesEveryMatchOnRequest(t *testing.T) {
	for name, c := range map[string]struct{ file, args, want string }{
		"beside the path":     {"a b a\na\n", `"old_string":"a","new_string":"aa","replace_all":true`, "aa b aa\naa\n"},
		"for a list":          {"a b a b\n", `"edits":[{"oldText":"a","newText":"1"},{"oldText":"b","newText":"2"}],"replace_all":"true"`, "1 2 1 2\n"},
		"for one edit of two": {"a b a\n", `"edits":[{"oldText":"a","newText":"1","replaceAll":true},{"oldText":"b","newText":"2"}]`, "1 2 1\n"},
		"with CRLF":           {"a\r\nb\r\na\r\nb\r\n", `"oldText":"a\nb","newText":"x\ny\nz","replace_all":true`, "x\r\ny\r\nz\r\nx\r\ny\r\nz\r\n"},
		"with one match":      {"a b\n", `"oldText":"a","newText":"c","replace_all":true`, "c b\n"},
		"in a long line":      {strings.Repeat("a,", 100_000), `"oldText":"a","newText":"b","replace_all":true`, strings.Repeat("b,", 100_000)},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"f": c.file})
			if result := p.call(tool.Edit(), `{"path":"f",`+c.args+`}`); result.IsError {
				t.Fatal(result.Content.Text())
			}
			p.checkFile("f", c.want)
		})
	}
	t.Run("not unasked", func(t *testing.T) {
		p := newProject(t, files{"f": "a a"})
		p.checkError(tool.Edit(), `{"path":"f","oldText":"a","newText":"b","replace_all":false}`, "2 places")
	})
}
