//go:build unix

package coretools_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

// project is a running pith whose folder has a.txt and private/keys.txt.
type project struct {
	*apptest.User
	t      *testing.T
	dir    string
	script *Script
}

func start(t *testing.T, settings string, adjust ...func(*feature.Options)) *project {
	p := &project{t: t, script: StartScript(t)}
	opts := apptest.Options(t, p.script, settings)
	for _, change := range adjust {
		change(&opts)
	}
	p.dir = opts.Dir
	p.save("a.txt", "hay\n")
	p.save("private/keys.txt", "hush\n")
	p.User = apptest.NewUser(t, opts)
	return p
}

func (p *project) save(name, text string) {
	path := filepath.Join(p.dir, name)
	NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	NoError(p.t, os.WriteFile(path, []byte(text), 0o600))
}

// use has the model make one call, and returns its result.
func (p *project) use(name, arguments string) string {
	p.script.Then(Use(name, arguments), Say("Done."))
	p.Enter("go")
	return p.script.Last().Latest()
}

func TestACallByAnotherAgentsNameIsServed(t *testing.T) {
	p := start(t, `{"defaultTools": ["+todo"]}`)
	for _, c := range []struct{ name, arguments, want string }{
		{"ls", `{}`, "a.txt\nprivate/"},
		{"ls", `{"command":"ls -d p*"}`, "private\n"},
		{"list_files", `{"path":"private","recursive":false}`, "keys.txt"},
		{"grep", `{"pattern":"hay"}`, "a.txt:1: hay"},
		{"Grep", `{"pattern":"hay","output_mode":"content","-n":true}`, "a.txt:1: hay"},
		{"search_files", `{"regex":"hay","file_pattern":"*.txt"}`, "a.txt:1: hay"},
		{"glob", `{"pattern":"k*"}`, "private/keys.txt"},
		{"read_file", `{"target_file":"a.txt"}`, "hay"},
		{"cat", `{"file":"a.txt"}`, "hay"},
		{"functions.read", `{"path":"a.txt"}`, "hay"},
		{"shell", `{"command":["bash","-lc","echo $((1+1))"]}`, "2\n"},
		{"container.exec", `{"cmd":["echo","a  $b"]}`, "a  $b\n"},
		{"write_file", `{"file_path":"b.txt","content":"one"}`, "Wrote 3 bytes to b.txt"},
		{"str_replace", `{"path":"b.txt","old_str":"one","new_str":"two"}`, "Made 1 edit"},
		{"str_replace_editor", `{"command":"view","path":"b.txt"}`, "two"},
		{"TodoWrite", `{"nonsense":1}`, "invalid arguments for todo"},
		{"str_replace_editor", `{"command":"undo_edit","path":"b.txt"}`, `no tool named "str_replace_editor"`},
		{"search", `{"query":"hay"}`, `no tool named "search"`},
		{"WebFetch", `{}`, `no tool named "WebFetch"`},
	} {
		t.Run(c.name, func(t *testing.T) { Contains(t, p.use(c.name, c.arguments), c.want) })
	}
	Contains(t, p.script.Last().Prompt(), p.script.Requests()[0].Prompt())
}

func TestAToolThatIsTurnedOffIsNotServed(t *testing.T) {
	for _, c := range []struct {
		name, settings, call string
		flags                feature.ToolFlags
	}{
		{name: "a list of tools", flags: feature.ToolFlags{Select: []string{"read"}}, call: "grep"},
		{name: "a removed tool", flags: feature.ToolFlags{Select: []string{"-grep"}}, call: "rg"},
		{name: "an excluded tool", flags: feature.ToolFlags{Exclude: []string{"bash"}}, call: "shell"},
		{name: "no read", flags: feature.ToolFlags{Exclude: []string{"read"}}, call: "grep"},
		{name: "no tools", flags: feature.ToolFlags{None: true}, call: "grep"},
		{name: "no built-in tools", flags: feature.ToolFlags{NoDefaults: true, Select: []string{"+read"}}, call: "grep"},
		{name: "a list in the settings", settings: `"defaultTools": ["read"]`, call: "grep"},
		{name: "a removal in the settings", settings: `"defaultTools": ["-grep"]`, call: "grep"},
		{name: "a deny rule", settings: `"permissions": {"deny": ["Grep"]}`, call: "grep"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := start(t, "{"+c.settings+"}", func(opts *feature.Options) { opts.Tools = c.flags })
			Contains(t, p.use(c.call, `{"pattern":"hay"}`), " no tool")
		})
	}
}

func TestASubagentIsServedOnlyTheToolsOfItsList(t *testing.T) {
	p := start(t, `{"defaultTools": ["+subagent"]}`, func(opts *feature.Options) {
		agents := filepath.Join(opts.Env("HOME"), ".claude", "agents")
		NoError(t, os.MkdirAll(agents, 0o700))
		NoError(t, os.WriteFile(filepath.Join(agents, "reader.md"), []byte("---\nname: reader\ndescription: Reads\ntools: Read\n---\nRead."), 0o600))
	})
	calls := Stream(Call(0, "cat", `{"path":"a.txt"}`), Call(1, "grep", `{"pattern":"hay"}`), Call(2, "shell", `{"command":"ls"}`))
	p.script.Then(Use("subagent", `{"agent":"reader","task":"Look."}`), calls, Say("Seen."), Say("Done."))
	p.Enter("go")
	Contains(t, p.script.Requests()[2].Chat(), "hay\n", `no tool named "grep"`, `no tool named "shell"`)
}

func TestPlanModeRefusesAWriteByAnotherName(t *testing.T) {
	p := start(t, `{}`, func(opts *feature.Options) { opts.Plan = true })
	Contains(t, p.use("write_file", `{"path":"b.txt","content":"x"}`), "plan mode")
}

func TestRulesSeeTheRealToolAndPath(t *testing.T) {
	p := start(t, `{"permissions": {"deny": ["Read(keys.txt)", "Bash(touch *)"]}}`)
	for _, c := range []struct{ name, tool, arguments, want string }{
		{"another name for read", "cat", `{"path":"private/keys.txt"}`, "refused"},
		{"another name for bash", "shell", `{"command":["touch","b"]}`, "refused"},
		{"a path in quotes", "read", `{"path":"'private/keys.txt'"}`, "refused"},
		{"a path with a comma", "write", `{"path":"private/keys.txt,","content":""}`, "refused"},
		{"a search", "grep", `{"pattern":"hu"}`, "No matches found"},
		{"a search in a pipe", "bash", `{"command":"grep -r hu . | head"}`, "No matches found\n\n[Left out"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := p.use(c.tool, c.arguments)
			Contains(t, got, c.want)
			Lacks(t, got, "hush")
		})
	}
	t.Run("a hidden file is neither suggested nor listed", func(t *testing.T) {
		Lacks(t, p.use("read", `{"path":"private/key.txt"}`), "keys.txt")
		Lacks(t, p.use("read", `{"path":"private"}`), "keys.txt")
	})
}

func TestAnEditCreatesAFileOnlyIfAWriteCould(t *testing.T) {
	const create = `{"path":"b.txt","oldText":"","newText":"new"}`
	for _, c := range []struct{ name, settings, want string }{
		{"a deny rule", `{"permissions": {"deny": ["Write"]}}`, "write is turned off"},
		{"a deny rule with an exception", `{"permissions": {"deny": ["Write"], "except": {"Write": ["Write(docs/**)"]}}}`, "refused"},
		{"a removed tool", `{"defaultTools": ["-write"]}`, "write is turned off"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := start(t, c.settings)
			Contains(t, p.use("edit", create), c.want)
			if _, err := os.Stat(filepath.Join(p.dir, "b.txt")); err == nil {
				t.Error("the file was made")
			}
			Contains(t, p.use("edit", `{"path":"a.txt","oldText":"","newText":"new"}`), "To insert")
			Contains(t, p.use("edit", `{"path":"a.txt","oldText":"hay","newText":"new"}`), "Made 1 edit")
		})
	}
	t.Run("by default", func(t *testing.T) { Contains(t, start(t, `{}`).use("edit", create), "Wrote 3 bytes") })
}

func TestAFailedEditShowsNoFileThatMayNotBeRead(t *testing.T) {
	for _, rule := range []string{"Read", "Read(keys.txt)", "Read(private/**)"} {
		t.Run(rule, func(t *testing.T) {
			p := start(t, `{"permissions": {"deny": [`+JSON(rule)+`]}}`)
			NoError(t, os.Symlink("private/keys.txt", filepath.Join(p.dir, "link")))
			for _, path := range []string{"private/keys.txt", "link", "`private/keys.txt`"} {
				for _, oldText := range []string{"invented", ""} {
					got := p.use("edit", `{"edits":[{"path":`+JSON(path)+`,"oldText":`+JSON(oldText)+`,"newText":"x"}]}`)
					Contains(t, got, "refused")
					Lacks(t, got, "hush")
				}
			}
		})
	}
}

func TestStrayCharactersAroundAPathAreTakenOff(t *testing.T) {
	p := start(t, `{}`)
	p.save("odd,", "odd\n")
	p.save("@types/a.ts", "typed\n")
	for _, path := range []string{" a.txt\n", "`a.txt`", `"a.txt",`, "@a.txt", "a.txt:", "“a.txt”"} {
		t.Run(path, func(t *testing.T) {
			Equal(t, p.use("read", `{"path":`+JSON(path)+`}`), ReadFile(t, filepath.Join(p.dir, "a.txt")))
			Contains(t, p.use("write", `{"path":`+JSON(path)+`,"content":`+JSON("by "+path)+`}`), "Wrote")
			Equal(t, ReadFile(t, filepath.Join(p.dir, "a.txt")), "by "+path)
		})
	}
	t.Run("real names stay", func(t *testing.T) {
		Equal(t, p.use("read", `{"path":"odd,"}`), "odd\n")
		Equal(t, p.use("read", `{"path":"'@types/a.ts'"}`), "typed\n")
	})
}

func TestAWriteByAnotherNameIsGuardedLikeWrite(t *testing.T) {
	p := start(t, `{}`)
	const text = "This text took the model a long time."
	call := `{"path":"a.txt","content":"` + text + `"}`
	again := `{"path":"a.txt","content":"Another text."}`
	p.script.Then(Stream(Call(0, "write_file", call), Call(1, "write_file", again)), Say("Done."))
	p.Enter("go")
	Equal(t, ReadFile(t, filepath.Join(p.dir, "a.txt")), "hay\n")

	draft := regexp.MustCompile(`pith://draft/\w+`).FindString(p.script.Last().Chat())
	p.use("write_file", `{"path":"a.txt","content":"`+draft+`"}`)
	Equal(t, ReadFile(t, filepath.Join(p.dir, "a.txt")), text)
}

func TestAnOutlineDoesNotCountAsHavingSeenTheFile(t *testing.T) {
	p := start(t, `{}`)
	var code strings.Builder
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
		code.WriteString("def " + string(letter) + "():\n    # " + strings.Repeat(string(letter)+" ", 400) + "\n")
	}
	p.save("a.py", code.String())
	Contains(t, p.use("read", `{"path":"a.py"}`), "51: def z():")
	Contains(t, p.use("write", `{"path":"a.py","content":"pass"}`), "text that you have not seen")
}

func TestBothEndsOfALongOutputReachTheModel(t *testing.T) {
	p := start(t, `{}`)
	const build = "echo first error; seq 3000; echo last word"
	t.Run("a command in the background", func(t *testing.T) {
		// The command ends only when the model has been told of its task, so that its report wakes the model.
		release := func(w http.ResponseWriter, r *Request) {
			p.save("go", "")
			Say("Waiting.")(w, r)
		}
		call := `{"command":"` + build + `; until [ -e go ]; do sleep 0.05; done","run_in_background":true}`
		p.script.Then(Use("bash", call), release, Say("Seen."))
		p.Enter("go")
		Contains(t, p.script.Last().Latest(), "t1 has ended", "first error\n1\n", "left out here", "3000\nlast word")
	})
	t.Run("a command of the user's", func(t *testing.T) {
		_, err := p.Session().Shell(t.Context(), build, pith.ShellOptions{})
		NoError(t, err)
		p.script.Then(Say("Seen."))
		p.Enter("look")
		Contains(t, p.script.Last().Chat(), "```\nfirst error\n1\n", "last word\n```\nThat is only the start and the end")
	})
}
