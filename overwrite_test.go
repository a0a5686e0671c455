package pith_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// desk is a folder with the file f, in which a model and a user take turns.
type desk struct {
	t       *testing.T
	dir     string
	home    string
	script  *Script
	session *pith.Session
}

const deskSecret = "sk-test-0123456789abcdef"

func newDesk(t *testing.T, text string) *desk {
	d := &desk{t: t, dir: t.TempDir(), home: t.TempDir(), script: StartScript(t)}
	d.userSaves(text)
	d.restart()
	return d
}

// restart goes on in a new session, with nothing but the state of the last one.
func (d *desk) restart() {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.home, "TMPDIR=" + d.t.TempDir()}
	opts := pith.Options{
		Model: llm.Model{ID: "m"}, Provider: provider.ChatCompletions(provider.Endpoint{BaseURL: d.script.URL + "/v1"}),
		Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: d.dir, Env: env}),
		Tools:   []tool.Tool{tool.Read(tool.ReadOptions{}), tool.Bash(), tool.Edit(), tool.Write()},
		Secrets: func() []string { return []string{deskSecret} },
	}
	var err error
	if d.session != nil {
		opts.State, err = d.session.State()
		NoError(d.t, err)
	}
	session, err := pith.New(d.t.Context(), opts)
	NoError(d.t, err)
	d.t.Cleanup(func() { NoError(d.t, session.Close()) })
	d.session = session
}

func (d *desk) userSaves(text string) {
	NoError(d.t, os.WriteFile(filepath.Join(d.dir, "f"), []byte(text), 0o600))
}

// touch gives f a time of change that is after every message so far.
func (d *desk) touch() {
	time.Sleep(2 * time.Millisecond) // Messages have their time in milliseconds.
	NoError(d.t, os.Chtimes(filepath.Join(d.dir, "f"), time.Time{}, time.Now()))
}

func (d *desk) text() string { return ReadFile(d.t, filepath.Join(d.dir, "f")) }

// use has the model make one call, and returns the result as the model gets it.
func (d *desk) use(name, arguments string) string {
	d.script.Then(Use(name, arguments), Say("ok"))
	prompt(d.t, d.session)
	return d.script.Last().Latest()
}

func (d *desk) read()              { d.use("read", `{"path":"f"}`) }
func (d *desk) bash(script string) { d.use("bash", `{"command":`+JSON(script)+`}`) }
func (d *desk) write(text string) string {
	return d.use("write", `{"path":"f","content":`+JSON(text)+`}`)
}

func (d *desk) edit(from, to string) {
	d.use("edit", `{"path":"f","oldText":`+JSON(from)+`,"newText":`+JSON(to)+`}`)
}

func draftIn(t *testing.T, refusal string) string {
	t.Helper()
	name := regexp.MustCompile(`pith://draft/\w+`).FindString(refusal)
	if name == "" {
		t.Fatalf("there is no draft in: %s", refusal)
	}
	return name
}

func numberedLines(count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "line %d\n", n+1)
	}
	return text.String()
}

const (
	threeLines = "one\ntwo\nthree\n"
	modelsText = "The model took a long time to write this text.\n"
)

func TestAFileThatTheModelHasSeenIsReplaced(t *testing.T) {
	for name, before := range map[string]func(d *desk){
		"read":                    func(d *desk) { d.read() },
		"read by another path":    func(d *desk) { d.use("read", `{"file_path":`+JSON(d.dir+"/./f")+`}`) },
		"read in parts":           func(d *desk) { d.use("read", `{"path":"f","limit":1}`); d.use("read", `{"path":"f","offset":2}`) },
		"read before a restart":   func(d *desk) { d.read(); d.restart() },
		"read, and saved as is":   func(d *desk) { d.read(); d.touch() },
		"read and edited":         func(d *desk) { d.read(); d.edit("one", "1"); d.edit("two", "2"); d.touch(); d.restart() },
		"read with CRLF":          func(d *desk) { d.userSaves("\uFEFFone\r\ntwo\r\n"); d.bash("cat f") },
		"printed":                 func(d *desk) { d.bash("cat f") },
		"printed among others":    func(d *desk) { d.bash("ls; cat f; echo done") },
		"printed with numbers":    func(d *desk) { d.bash("cat -n f") },
		"printed in parts":        func(d *desk) { d.bash("head -1 f"); d.bash("sed -n 2,3p f") },
		"written":                 func(d *desk) { d.bash("rm f"); d.write("mine\n"); d.touch() },
		"written and edited":      func(d *desk) { d.bash("rm f"); d.write("mine\nall\n"); d.edit("all", "only") },
		"written from the shell":  func(d *desk) { d.bash("cat > f <<'EOF'\n  a\n  b\nEOF") },
		"echoed":                  func(d *desk) { d.bash("echo hello > f") },
		"empty":                   func(d *desk) { d.userSaves("") },
		"shown in a refusal":      func(d *desk) { d.write("x") },
		"shown as a change":       func(d *desk) { d.read(); d.userSaves("one\n"); d.write("x") },
		"printed by the user":     func(d *desk) { _, _ = d.session.Shell(d.t.Context(), "cat f", pith.ShellOptions{}) },
		"read with a future time": func(d *desk) { d.bash("touch -t 209901010000 f; head -1 f"); d.bash("tail -2 f") },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, threeLines)
			before(d)
			Contains(t, d.write(modelsText), "Wrote ")
			Contains(t, d.text(), strings.TrimSpace(modelsText))
		})
	}
}

func TestAWriteOverUnseenTextIsRefusedAndItsTextIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		before func(d *desk)
		shows  string
	}{
		"never read":               {func(*desk) {}, "The file:\n\n" + threeLines},
		"read in part":             {func(d *desk) { d.use("read", `{"path":"f","limit":2}`) }, "three"},
		"searched":                 {func(d *desk) { d.bash("grep -n two f") }, "three"},
		"edited unread":            {func(d *desk) { d.edit("two", "2") }, "three"},
		"printed for the user":     {func(d *desk) { _, _ = d.session.Shell(d.t.Context(), "cat f", pith.ShellOptions{Private: true}) }, "three"},
		"a line was added":         {func(d *desk) { d.read(); d.userSaves(threeLines + "four\n") }, "\n+four\n"},
		"a line was removed":       {func(d *desk) { d.read(); d.userSaves("one\ntwo\n") }, "\n-three\n"},
		"lines were swapped":       {func(d *desk) { d.read(); d.userSaves("two\none\nthree\n") }, "What changed"},
		"a line was indented":      {func(d *desk) { d.read(); d.userSaves("one\n\ttwo\nthree\n") }, "\n+\ttwo\n"},
		"changed during a restart": {func(d *desk) { d.read(); d.restart(); d.userSaves("one\n2\nthree\n") }, "\n-two\n+2\n"},
		"changed after printing":   {func(d *desk) { d.bash("cat f"); d.userSaves("one\ntwo\n"); d.touch() }, "The file:\n\none\ntwo\n"},
		"changed after an edit":    {func(d *desk) { d.read(); d.edit("one", "1"); d.userSaves("1\ntwo\n3\n") }, " 1\n two\n-three\n+3\n"},
		"changed before an edit":   {func(d *desk) { d.read(); d.userSaves("one\ntwo\n3\n"); d.edit("one", "1") }, "\n-three\n+3\n"},
		"the user undid a write":   {func(d *desk) { d.read(); d.write("mine\n"); d.userSaves(threeLines) }, "\n-mine\n+one\n"},
		"changed after a refusal":  {func(d *desk) { d.write("x"); d.userSaves("other\n") }, "other"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, threeLines)
			c.before(d)
			old := d.text()
			refusal := d.write(modelsText)
			Contains(t, refusal, "f was not written", c.shows)
			Equal(t, d.text(), old)

			d.restart()
			Contains(t, d.write(draftIn(t, refusal)), "Wrote ")
			Equal(t, d.text(), modelsText)
		})
	}
}

func TestARefusalShowsManyChangesLineByLine(t *testing.T) {
	old := strings.Repeat("old\nsame\n", 300)
	d := newDesk(t, old)
	d.read()
	d.userSaves(strings.ReplaceAll(old, "old", "new"))
	Equal(t, strings.Count(d.write(modelsText), "\n-old\n+new\n same"), 300)
}

func TestARefusalOpensNoWayForTheSameReply(t *testing.T) {
	const write = `{"path":"f","content":"new"}`
	d := newDesk(t, threeLines)
	d.script.Then(Stream(Call(0, "write", write), Call(1, "write", write)), Say("ok"))
	prompt(t, d.session)
	Equal(t, d.text(), threeLines)
}

func TestADraftIsHeldToTheSameRules(t *testing.T) {
	d := newDesk(t, threeLines)
	draft := draftIn(t, d.write(modelsText))
	d.userSaves("newer\n")
	Contains(t, d.write(draft), "f was not written", "newer", draft)
	Contains(t, d.write("pith://draft/00000000"), "there is no draft")
	Equal(t, d.text(), "newer\n")
}

func TestEveryFailedWriteKeepsItsText(t *testing.T) {
	for name, arguments := range map[string]string{
		"an unknown argument": `"path":"new","mode":"0644"`,
		"a folder":            `"path":"folder/"`,
		"no path":             `"reason":"forgotten"`,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "")
			failure := d.use("write", `{`+arguments+`,"file_text":`+JSON(modelsText)+`}`)
			d.write(draftIn(t, failure))
			Equal(t, d.text(), modelsText)
		})
	}
}

func TestALongFileMustBeReadToItsEnd(t *testing.T) {
	old := numberedLines(3000)
	d := newDesk(t, old)
	refusal := d.write(modelsText)
	Contains(t, refusal, "read on from offset=1981", "line 1980\n")
	Contains(t, d.write(draftIn(t, refusal)), "The file from line 1981", "line 3000\n")
	Equal(t, d.text(), old)
	Contains(t, d.write(draftIn(t, refusal)), "Wrote ")
}

func TestARefusalDoesNotAdviseReadingALineThatIsTooLong(t *testing.T) {
	old := strings.Repeat("word ", 20_000) + "\n"
	d := newDesk(t, old)
	refusal := d.write(modelsText)
	Contains(t, refusal, "Line 1 is too long to be shown", "remove it with bash first")
	Lacks(t, refusal, "read on")
	Equal(t, d.text(), old)
}

func TestWhatIsWithheldFromTheModelIsNeverOverwritten(t *testing.T) {
	for name, c := range map[string]struct{ hidden, cause string }{
		"a secret":     {deskSecret, "it holds a secret"},
		"encoded data": {strings.Repeat("iVBORw0KGgo1", 100), "it holds encoded data"},
	} {
		t.Run(name, func(t *testing.T) {
			old := "port=80\nvalue: " + c.hidden + "\n"
			d := newDesk(t, old)
			d.read()
			refusal := d.write(modelsText)
			Contains(t, refusal, c.cause, "port=80")
			Lacks(t, refusal, c.hidden)
			Contains(t, d.write(draftIn(t, refusal)), c.cause)
			Equal(t, d.text(), old)
		})
	}
}

func TestAPlaceholderIsNotWrittenUnawares(t *testing.T) {
	old := numberedLines(43)
	for _, line := range []string{
		"// ... rest unchanged ...",
		"# ... existing code ...",
		"<!-- Rest of the page is the same -->",
		"/* remaining cases… */",
	} {
		t.Run(line, func(t *testing.T) {
			d := newDesk(t, old)
			d.read()
			refusal := d.write("line one\n" + line + "\n")
			Contains(t, refusal, "would be written as it is")
			Equal(t, d.text(), old)
			Contains(t, d.write(draftIn(t, refusal)), "Wrote ")
		})
	}
	t.Run("over unread lines", func(t *testing.T) {
		d := newDesk(t, old)
		Contains(t, d.write("line one\n// ... rest unchanged ...\n"), "would be written as it is", "line 43")
		Equal(t, d.text(), old)
	})
	t.Run("code with dots", func(t *testing.T) {
		d := newDesk(t, old)
		d.read()
		Contains(t, d.write("const { a,\n  ...rest\n} = props\n[...existing, b]\n"), "Wrote ")
	})
}
