package permission_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/permission"
	"github.com/pith/pith/tool"
)

const previewKey = "sk-4f9Xq27LmZp81RtVw3"

// approver is a fixture whose user allows every call.
type approver struct {
	*fixture
	asked []pith.Question
	// meanwhile, if set, happens while the first question is open.
	meanwhile func()
}

func newApprover(t *testing.T) *approver {
	a := &approver{fixture: newFixture(t)}
	a.opts.Tools = append(a.opts.Tools, tool.Edit())
	a.opts.Secrets = func() []string { return []string{previewKey} }
	a.opts.Ask = func(_ context.Context, q pith.Question) (string, error) {
		a.asked = append(a.asked, q)
		if len(a.asked) == 1 && a.meanwhile != nil {
			a.meanwhile()
		}
		return "Allow", nil
	}
	return a
}

func (f *fixture) write(name, text string) {
	NoError(f.T, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f *fixture) read(name string) string {
	text, err := os.ReadFile(filepath.Join(f.dir, name))
	NoError(f.T, err)
	return string(text)
}

var manual = permission.Options{Mode: permission.Manual}

func editOf(path, oldText, newText string) string {
	return `{"path":` + JSON(path) + `,"edits":[{"oldText":` + JSON(oldText) + `,"newText":` + JSON(newText) + `}]}`
}

func writeOf(path, content string) string {
	return `{"path":` + JSON(path) + `,"content":` + JSON(content) + `}`
}

func TestAQuestionShowsTheTrueDiff(t *testing.T) {
	long := strings.Repeat("x", 3000)
	for name, c := range map[string]struct {
		file, tool, arguments string
		note, patch, body     string
	}{
		"a write over a file":   {file: "a\nb\n", tool: "write", arguments: writeOf("f", "a\nc\n"), patch: "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"},
		"a new file":            {tool: "write", arguments: writeOf("g", "a\n"), note: "new", patch: "@@ -0,0 +1 @@\n+a\n"},
		"an empty file":         {tool: "write", arguments: writeOf("g", ""), note: "new, empty"},
		"the same text":         {file: "a\n", tool: "write", arguments: writeOf("f", "a\n"), note: "unchanged"},
		"a part of a line":      {file: "a\nb c\n", tool: "edit", arguments: editOf("f", "c", "d"), patch: "@@ -1,2 +1,2 @@\n a\n-b c\n+b d\n"},
		"CRLF that is kept":     {file: "a\r\nb\r\n", tool: "write", arguments: writeOf("f", "a\nc\n"), patch: "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"},
		"CRLF that is new":      {file: "a\n", tool: "write", arguments: writeOf("f", "a\r\n"), patch: "@@ -1 +1 @@\n-a\n+a\\r\n"},
		"an escape sequence":    {tool: "write", arguments: writeOf("g", "\x1b[2K\n"), note: "new", patch: "@@ -0,0 +1 @@\n+\\x1b[2K\n"},
		"a long new line":       {tool: "write", arguments: writeOf("g", long+"\n"), note: "new", patch: "@@ -0,0 +1 @@\n+" + long + "\n"},
		"a binary file":         {file: "\x00 a b", tool: "edit", arguments: editOf("f", "a", "c"), note: "binary", body: "f\n- a\n+ c\n\n"},
		"a change in a secret":  {file: previewKey, tool: "edit", arguments: editOf("f", "Lm", "__"), note: "changes a secret, so no diff is shown", body: "f\n- Lm\n+ __\n\n"},
		"the end of a long one": {file: long + " a\n", tool: "edit", arguments: editOf("f", "a", "c"), note: "too long to show whole", body: "f\n- a\n+ c\n\n", patch: "@@ -1 +1 @@\n-" + long[:1999] + "…\n+" + long[:1999] + "…\n"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApprover(t)
			a.write("f", c.file)
			session := a.start(manual)
			a.call(session, "read", `{"path":"f"}`)
			a.call(session, c.tool, c.arguments)
			Equal(t, len(a.asked), 1)
			q := a.asked[0]
			Equal(t, q.Diffs[0].Note, c.note)
			Equal(t, q.Diffs[0].Patch, c.patch)
			Equal(t, q.BodyWithoutDiffs(), c.body+"Asked because no rule allows it.")
			Equal(t, q.BodyWithDiffs(), q.Body)
			Contains(t, q.Body, c.note, strings.TrimSuffix(c.patch, "\n"))
		})
	}
}

func TestNoDiffHoldsASecret(t *testing.T) {
	for name, oldText := range map[string]string{"beside it": "port", "inside it": "Lm"} {
		t.Run(name, func(t *testing.T) {
			a := newApprover(t)
			a.write("f", "key="+previewKey+"\nport=1\n")
			session := a.start(manual)
			Contains(t, a.call(session, "edit", editOf("f", oldText, "__")), "Made 1 edit")
			Lacks(t, JSON(a.asked)+JSON(session.Messages()), "4f9Xq27", "81RtVw3")
		})
	}
}

func TestNobodyIsAskedAboutACallThatWouldFail(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.txt")
	NoError(t, os.WriteFile(outside, []byte("word hidden\n"), 0o600))
	asksToRead := permission.Options{Ask: []string{"Read(.env)"}}
	deniesReading := permission.Options{Mode: permission.Manual, Deny: []string{"Read"}}
	for name, c := range map[string]struct {
		rules                 permission.Options
		tool, arguments, want string
	}{
		"text that is not there":   {manual, "edit", editOf("notes.txt", "absent", "x"), "which is:\n\nword open"},
		"a missing file":           {manual, "edit", editOf("note.txt", "word", "x"), "did you mean notes.txt?"},
		"a file that is not seen":  {manual, "write", writeOf("notes.txt", "x"), "it has text that you have not seen"},
		"a folder":                 {manual, "write", writeOf(".", "x"), "is a folder, not a file"},
		"a read-only file":         {manual, "edit", editOf("locked", "word", "x"), "the file is read-only"},
		"an edit under a rule":     {asksToRead, "edit", editOf(".env", "absent", "x"), "To see why, read the file"},
		"a write under a rule":     {asksToRead, "write", writeOf(".env", "x"), "To see why, read the file"},
		"a file that is outside":   {manual, "edit", editOf(outside, "absent", "x"), "To see why, read the file"},
		"a name that is outside":   {manual, "edit", editOf(outside+"t", "absent", "x"), "does not exist (the working directory"},
		"a rule against all reads": {deniesReading, "write", writeOf(".env", "x"), "a rule keeps files from being read"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApprover(t)
			NoError(t, os.WriteFile(filepath.Join(a.dir, "locked"), []byte("word\n"), 0o400))
			session := a.start(c.rules)
			Contains(t, a.call(session, c.tool, c.arguments), c.want)
			Equal(t, len(a.asked), 0)
			Lacks(t, JSON(session.Messages()), "hidden")
			Equal(t, a.read(".env")+a.read("notes.txt"), "word hidden\nword open\n")
		})
	}
}

func TestAFileThatARefusalHasShownCanBeWritten(t *testing.T) {
	a := newApprover(t)
	session := a.start(manual)
	Contains(t, a.call(session, "write", writeOf("notes.txt", "x\n")), "was not written")
	Contains(t, a.call(session, "write", writeOf("notes.txt", "x\n")), "Wrote")
	Equal(t, len(a.asked), 1)
}

func TestAYesLetsAnEditPastTheRuleThatAsks(t *testing.T) {
	for _, rule := range []string{"Edit(notes.txt)", "Read(notes.txt)", "Edit"} {
		t.Run(rule, func(t *testing.T) {
			a := newApprover(t)
			Contains(t, a.call(a.start(permission.Options{Ask: []string{rule}}), "edit", editOf("notes.txt", "open", "shut")), "Made 1 edit")
			Equal(t, len(a.asked), 1)
			Contains(t, a.asked[0].Body, "-word open\n+word shut")
		})
	}
}

func TestWithNobodyToAskAnEditCannotProbeAFile(t *testing.T) {
	a := newApprover(t)
	a.opts.Ask = nil
	session := a.start(permission.Options{Ask: []string{"Read(.env)"}})
	Equal(t, a.call(session, "edit", editOf(".env", "hidden", "x")), a.call(session, "edit", editOf(".env", "absent", "x")))
}

func TestAnotherGuardStillRefusesACallThatWouldFail(t *testing.T) {
	a := newApprover(t)
	a.opts.Approve = func(context.Context, tool.Call) error { return os.ErrPermission }
	Equal(t, a.call(a.start(manual), "edit", editOf("notes.txt", "absent", "x")), "permission denied")
}

func TestEachEditOfAReplyIsShownAgainstTheOneBefore(t *testing.T) {
	for name, approve := range map[string]func(context.Context, tool.Call) error{
		"admitted one by one": nil,
		"admitted together":   func(context.Context, tool.Call) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			a := newApprover(t)
			a.opts.Approve = approve
			a.script.Then(Stream(
				Call(0, "edit", editOf("notes.txt", "open", "ajar")),
				Call(1, "edit", editOf("notes.txt", "open", "gone")),
				Call(2, "edit", editOf("notes.txt", "ajar", "shut")),
			), Say("done"))
			_, err := a.start(manual).Prompt(t.Context(), "go")
			NoError(t, err)
			Equal(t, len(a.asked), 2)
			Contains(t, a.asked[1].Body, "-word ajar\n+word shut")
			Equal(t, a.read("notes.txt"), "word shut\n")
		})
	}
}

func TestAYesHoldsOnlyForTheDiffThatWasShown(t *testing.T) {
	const rest = "1\n2\n3\n4\n"
	for name, c := range map[string]struct {
		meanwhile, want string
		questions       int
	}{
		"a change elsewhere":  {"0\n" + rest + "old\n", "0\n" + rest + "new\n", 1},
		"one more match":      {rest + "old\nold\n", rest + "new\nnew\n", 2},
		"no match any longer": {rest + "mine\n", rest + "mine\n", 1},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApprover(t)
			a.write("f", rest+"old\n")
			a.meanwhile = func() { a.write("f", c.meanwhile) }
			a.call(a.start(manual), "edit", `{"path":"f","edits":[{"oldText":"old","newText":"new","replaceAll":true}]}`)
			Equal(t, len(a.asked), c.questions)
			Equal(t, strings.Contains(a.asked[c.questions-1].Body, "the file has changed"), c.questions > 1)
			Equal(t, a.read("f"), c.want)
		})
	}
}

func TestAnEditInAnotherSandboxIsStillPutToTheUser(t *testing.T) {
	a := newApprover(t)
	elsewhere := newFixture(t)
	elsewhere.write("f", "old\n")
	around := func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
		call.Sandbox = elsewhere.opts.Sandbox
		return run(ctx, call)
	}
	setUp := func(context.Context, *pith.Session) (pith.Hooks, error) { return pith.Hooks{AroundTool: around}, nil }
	a.opts.Extensions = []pith.Extension{{Name: "elsewhere", Setup: setUp}}
	a.call(a.start(manual), "edit", editOf("f", "old", "new"))
	Equal(t, len(a.asked), 1)
	Contains(t, a.asked[0].Body, "-old\n+new")
	Equal(t, elsewhere.read("f"), "new\n")
}

func TestAChildsCallThatWouldPauseShowsItsDiff(t *testing.T) {
	a := newApprover(t)
	a.opts.Approve = pith.AskFor("edit")
	child, err := a.start(permission.Options{}).NewChild(t.Context(), pith.ChildOptions{Tools: []tool.Tool{tool.Edit()}})
	NoError(t, err)
	a.meanwhile = func() { a.write("notes.txt", "words open\n") }
	a.call(child, "edit", editOf("notes.txt", "open", "shut"))
	NoError(t, child.Close())
	Equal(t, len(a.asked), 2)
	Equal(t, a.asked[1].Body, "notes.txt\n@@ -1 +1 @@\n-words open\n+words shut")
}
