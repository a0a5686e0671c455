package pith_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const inventedEdit = `{"path":"f","oldText":"# your code here","newText":"x"}`

func TestAnInventedOldTextShowsASmallFile(t *testing.T) {
	t.Run("which then counts as seen", func(t *testing.T) {
		d := newDesk(t, threeLines)
		Contains(t, d.use("edit", inventedEdit), "f was not changed", "which is:\n\n"+threeLines)
		d.touch()
		Contains(t, d.write(modelsText), "Wrote ")
	})
	t.Run("but not for the same reply", func(t *testing.T) {
		d := newDesk(t, threeLines)
		d.script.Then(Stream(Call(0, "edit", inventedEdit), Call(1, "write", `{"path":"f","content":"new"}`)), Say("ok"))
		prompt(t, d.session)
		Equal(t, d.text(), threeLines)
	})
	t.Run("without its secrets", func(t *testing.T) {
		d := newDesk(t, "port=80\nvalue: "+deskSecret+"\n")
		refusal := d.use("edit", inventedEdit)
		Contains(t, refusal, "port=80")
		Lacks(t, refusal, deskSecret)
		Contains(t, d.write(modelsText), "it holds a secret")
	})
	t.Run("and not a large one", func(t *testing.T) {
		Lacks(t, newDesk(t, numberedLines(1000)).use("edit", inventedEdit), "line 500\n")
	})
	t.Run("nor one that the model has, if it has only slipped", func(t *testing.T) {
		d := newDesk(t, numberedLines(100))
		d.read()
		refusal := d.use("edit", `{"path":"f","oldText":"line 50\nline 5l\nline 52\n","newText":"x"}`)
		Contains(t, refusal, "line 51 differs")
		Lacks(t, refusal, "line 99")
	})
}

func TestARenameQuotesNoPieceOfASecret(t *testing.T) {
	for _, oldText := range []string{"test", "5"} {
		t.Run(oldText, func(t *testing.T) {
			result := newDesk(t, "5 "+deskSecret+"\n").use("edit", `{"path":"f","oldText":"`+oldText+`","newText":"x","replaceAll":true}`)
			Contains(t, result, "Made 1 edit")
			Lacks(t, result, "6789abcdef")
		})
	}
}

func TestAPartDoesNotReplaceAProgramUnawares(t *testing.T) {
	const program = "import os\n\ndef f():\n    a = os.getcwd()\n    return a\n"
	for name, c := range map[string]struct{ content, want string }{
		"a comment":                {"# Fixed the bug\n", "only a comment"},
		"a piece from the middle":  {"    return a + 1\n", "starts indented"},
		"a placeholder":            {"import sys\n... rest unchanged\n", "would be written as it is"},
		"one without dots":         {"import sys\n# rest of the code\n", "would be written as it is"},
		"one in a file that grows": {strings.Repeat("import sys\n", 9) + "# existing code here\n", "would be written as it is"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "")
			write := func(text string) string { return d.use("write", `{"path":"a.py","content":`+JSON(text)+`}`) }
			write(program)
			Contains(t, write(c.content), "a.py was not written", c.want)
			Equal(t, ReadFile(t, filepath.Join(d.dir, "a.py")), program)
			Contains(t, write(c.content), "Wrote ")
		})
	}
	t.Run("a placeholder in an edit", func(t *testing.T) {
		d := newDesk(t, threeLines)
		edit := `{"path":"f","oldText":` + JSON(threeLines) + `,"newText":"1\n// ... rest unchanged\n"}`
		Contains(t, d.use("edit", edit), "would be written as it is")
		Equal(t, d.text(), threeLines)
		Contains(t, d.use("edit", edit), "Made 1 edit")
	})
	t.Run("a file that shrinks is remarked on", func(t *testing.T) {
		d := newDesk(t, numberedLines(40))
		d.read()
		Contains(t, d.write("line 7\n"), "It had 40 lines, and now has 1.")
	})
}

func TestAWriteOutsideTheProject(t *testing.T) {
	writeTo := func(name string) string { return `{"path":` + JSON(name) + `,"content":"x"}` }
	t.Run("makes no invented folder until it is repeated", func(t *testing.T) {
		d := newDesk(t, "")
		folder := filepath.Join(t.TempDir(), "path")
		Contains(t, d.use("write", writeTo(folder+"/to/a.py")), "nothing was written", folder, "a relative path, such as a.py")
		if _, err := os.Stat(folder); err == nil {
			t.Error("the folder was made")
		}
		Contains(t, d.use("write", writeTo(folder+"/to/a.py")), "Wrote ", "That made the folder "+folder)
	})
	t.Run("makes a folder that the user has named", func(t *testing.T) {
		d := newDesk(t, "")
		name := filepath.Join(t.TempDir(), "reports", "a.txt")
		d.script.Then(Use("write", writeTo(name)), Say("ok"))
		_, err := d.session.Prompt(t.Context(), "Write to "+name)
		NoError(t, err)
		Equal(t, ReadFile(t, name), "x")
	})
	t.Run("does not take a piece of another path for its name", func(t *testing.T) {
		d := newDesk(t, "")
		folder := filepath.Join(t.TempDir(), "app")
		d.script.Then(Use("write", writeTo(folder+"/a.txt")), Say("ok"))
		_, err := d.session.Prompt(t.Context(), "Look at copy"+folder+" and "+folder+"les")
		NoError(t, err)
		Contains(t, d.script.Last().Latest(), "nothing was written")
	})
	t.Run("makes a folder that the user has named from home", func(t *testing.T) {
		d := newDesk(t, "")
		name := filepath.Join(d.home, "reports", "a.txt")
		d.script.Then(Use("write", writeTo(name)), Say("ok"))
		_, err := d.session.Prompt(t.Context(), "Write to ~/reports/a.txt")
		NoError(t, err)
		Equal(t, ReadFile(t, name), "x")
	})
	t.Run("says where a new file is", func(t *testing.T) {
		Contains(t, newDesk(t, "").use("write", writeTo(filepath.Join(t.TempDir(), "a"))), "Wrote ", "outside the working directory")
	})
	t.Run("is not one by an absolute path inside", func(t *testing.T) {
		d := newDesk(t, "")
		Lacks(t, d.use("write", writeTo(filepath.Join(d.dir, "new", "a"))), "outside")
	})
}

func TestContentThatIsAnObjectBecomesADraft(t *testing.T) {
	d := newDesk(t, "")
	name := filepath.Join(d.dir, "package.json")
	NoError(t, os.WriteFile(name, []byte(`{"private": true}`), 0o600))
	refusal := d.use("write", `{"path":"package.json","content":{"name":"garden","version":"1.0.0"}}`)
	d.use("write", `{"path":"package.json","content":"`+draftIn(t, refusal)+`"}`)
	Equal(t, ReadFile(t, name), "{\n  \"name\": \"garden\",\n  \"version\": \"1.0.0\"\n}\n")
}
