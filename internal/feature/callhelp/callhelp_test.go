package callhelp_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
	"github.com/pith/pith/llm"
)

// project is a user with some files, whose model is a script.
type project struct {
	*apptest.User
	t      *testing.T
	script *Script
	// dir is the project, and home is the user's .pith folder.
	dir, home string
	// notices has what pith has told the user, but for the line that names the changed files.
	notices strings.Builder
}

// The kinds of server that a script can stand for.
const (
	unknownServer = ""
	parsingLlama  = `{"total_slots":1,"chat_template_caps":{"supports_tool_calls":true}}`
	// plainLlama has a template from which it cannot learn the notation of calls.
	plainLlama = `{"total_slots":1,"chat_template_caps":{"supports_tool_calls":false}}`
)

const source = "def first():\n    return 1\n\n\ndef second():\n    return 2\n"

func newProject(t *testing.T, props, settings string, replies ...Reply) *project {
	script := StartScript(t, replies...)
	if props != unknownServer {
		script.Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`).Route("/props", props)
	}
	opts := apptest.Options(t, script, `{"defaultThinkingLevel": "off", "cacheWarming": "off", "retry": {"baseDelayMs": 1}`+settings+`}`)
	p := &project{t: t, script: script, dir: opts.Dir, home: filepath.Join(opts.Env("HOME"), ".pith")}
	opts.OnEvent = func(e llm.Event) {
		if e.Type == llm.Notice && !strings.HasPrefix(e.Text, "Changed ") {
			p.notices.WriteString(e.Text)
		}
	}
	p.write("a.py", source)
	p.User = apptest.NewUser(t, opts)
	return p
}

func (p *project) write(name, text string) {
	path := filepath.Join(p.dir, name)
	NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	NoError(p.t, os.WriteFile(path, []byte(text), 0o600))
}

func (p *project) read(name string) string { return ReadFile(p.t, filepath.Join(p.dir, name)) }

// constraints names the constraint of each request so far, and checks that the prompt has only grown.
func (p *project) constraints() string {
	var kinds []string
	previous := ""
	for _, r := range p.script.Requests() {
		Equal(p.t, strings.HasPrefix(r.Prompt(), previous), true)
		schema := r.Field("response_format")
		if strings.Contains(schema, "The user wants me to") {
			kinds = append(kinds, "aim")
			continue
		}
		previous = r.Prompt()
		switch {
		case r.Field("grammar") != "":
			kinds = append(kinds, "files")
		case schema == "":
			kinds = append(kinds, "free")
		case !strings.Contains(schema, `"arguments"`):
			kinds = append(kinds, "answer")
		case strings.Contains(schema, `"answer"`):
			kinds = append(kinds, "call or answer")
		case strings.Contains(schema, `"pattern"`):
			kinds = append(kinds, "command")
		case strings.Contains(schema, `"write"`):
			kinds = append(kinds, "call")
		default:
			kinds = append(kinds, "read")
		}
	}
	return strings.Join(kinds, ", ")
}

// held is a reply as a server sends it that was given a schema.
func held(name, arguments string) Reply {
	return Say(fmt.Sprintf(`{"name": %q, "arguments": %s}`, name, arguments))
}

// aim is a model's reading of an unclear request.
func aim(what string) Reply { return Say(`{"answer": "The user wants me to ` + what + `"}`) }

func block(name, text string) string { return name + "\n```\n" + text + "```" }

var (
	readA    = Use("read", `{"path":"a.py"}`)
	heldRead = held("read", `{"path":"a.py"}`)
	editA    = Use("edit", `{"path":"a.py","edits":[{"oldText":"return 1","newText":"return 3"}]}`)
	broken   = Say(`<tool_call>{"name": "read", "arguments": {"path": "a"b"}}</tool_call>`)
	fixed    = strings.Replace(source, "return 1", "return 3", 1)
	rewrote  = Say("I will return 3.\n\n" + block("a.py", fixed))
	done     = Say("Done.")
)

const fixIt = "Make first in a.py return 3"

func TestAModelThatMakesNoMistakeIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		request string
		replies []Reply
	}{
		"a change":                {fixIt, []Reply{readA, editA, Say("It now has:\n```\nreturn 3\n```")}},
		"a change by a command":   {"Delete a.py", []Reply{Use("bash", `{"command":"rm a.py"}`), done}},
		"a redirection":           {"Create b.py", []Reply{Use("bash", `{"command":"cat a.py > b.py"}`), Say("I have added it.")}},
		"nothing to change":       {fixIt, []Reply{readA, Say("It does that already.")}},
		"a question to the user":  {fixIt, []Reply{Say("Do you mean the number or the string?")}},
		"a question and a plea":   {fixIt, []Reply{Say("Do you mean the number? Let me know.")}},
		"a sentence to correct":   {"Fix the grammar: me and him goes", []Reply{Say("He and I go")}},
		"pasted code to correct":  {"Fix this:\n```\nprin(1)\n```", []Reply{Say("```\nprint(1)\n```")}},
		"an answer with code":     {"How would I fix a.py?", []Reply{Say("You can change it:\n```\nreturn 3\n```")}},
		"code that has no file":   {"Write a function that adds", []Reply{Say("```\ndef add(a, b): return a + b\n```")}},
		"an offer at the end":     {fixIt, []Reply{editA, Say("Done. I'll add a test if you want.")}},
		"a change that is denied": {"Create b.txt", []Reply{Use("write", `{"path":"b.txt","content":""}`), Say("You should create it.")}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, parsingLlama, `, "permissions": {"deny": ["Edit(b.txt)"]}`, c.replies...)
			p.Enter(c.request)
			Equal(t, p.constraints(), strings.TrimSuffix(strings.Repeat("free, ", len(c.replies)), ", "))
		})
	}
}

func TestAModelThatOnlyTalksGetsOneNudge(t *testing.T) {
	advice := Say("You should change the 1 to a 3.")
	t.Run("and acts", func(t *testing.T) {
		p := newProject(t, unknownServer, "", readA, advice, editA, done)
		p.Enter(fixIt)
		Contains(t, p.script.Requests()[2].Latest(), "No file has changed")
		Equal(t, p.read("a.py"), fixed)
	})
	t.Run("after commands that only look around", func(t *testing.T) {
		p := newProject(t, unknownServer, "", Use("bash", `{"command":"ls 2>/dev/null && cat a.py | head"}`), advice, editA, done)
		p.Enter(fixIt)
		Equal(t, p.read("a.py"), fixed)
	})
	t.Run("and talks again", func(t *testing.T) {
		p := newProject(t, unknownServer, "", advice, advice)
		p.Enter(fixIt)
		Equal(t, p.constraints(), "free, free")
		Equal(t, p.notices.String(), "The model has changed no file.")
	})
	for _, command := range []string{"sh a.py; true", "pytest -q | tail; true", "make test; true"} {
		t.Run("after "+command, func(t *testing.T) {
			p := newProject(t, unknownServer, "", Use("bash", `{"command":"`+command+`"}`), advice, editA, done)
			p.Enter(fixIt)
			Equal(t, p.read("a.py"), fixed)
		})
	}
	t.Run("and declines", func(t *testing.T) {
		p := newProject(t, parsingLlama, "", advice, Say(`{"answer": "It is \"right\"."}`))
		p.Enter(fixIt)
		Equal(t, p.constraints(), "free, call or answer")
		Equal(t, p.Answers[0], `It is "right".`)
	})
	t.Run("not in plan mode", func(t *testing.T) {
		p := newProject(t, unknownServer, "", advice)
		p.Enter("/plan " + fixIt)
		Equal(t, p.constraints(), "free")
	})
	t.Run("not if the help is off", func(t *testing.T) {
		p := newProject(t, plainLlama, `, "callHelp": "off"`, advice)
		p.Enter(fixIt)
		Equal(t, p.constraints(), "free")
	})
}

func TestAnAnnouncedCallGetsOneNudge(t *testing.T) {
	announces := Say("Let me now edit the file:")
	t.Run("and is made", func(t *testing.T) {
		p := newProject(t, unknownServer, "", readA, announces, editA, done)
		p.Enter("Go on")
		Contains(t, p.script.Requests()[2].Latest(), "called no tool")
		Equal(t, p.read("a.py"), fixed)
	})
	t.Run("which uses up no try of a goal", func(t *testing.T) {
		p := newProject(t, unknownServer, `, "goal": {"tries": 1}`, readA, announces, editA, done)
		p.Enter("/goal grep 'return 3' a.py")
		p.Enter(fixIt)
		Equal(t, p.read("a.py"), fixed)
	})
	t.Run("and is announced again", func(t *testing.T) {
		p := newProject(t, unknownServer, "", announces, announces)
		p.Enter("Go on")
		Equal(t, p.constraints(), "free, free")
	})
}

func TestAfterABrokenCallTheModelIsAskedAgain(t *testing.T) {
	t.Run("one slip constrains one reply", func(t *testing.T) {
		p := newProject(t, parsingLlama, "", readA, broken, heldRead, editA, done)
		p.Enter(fixIt)
		Equal(t, p.constraints(), "free, free, call, free, free")
		Equal(t, p.script.Requests()[2].Field("tool_choice"), `"none"`)
		Contains(t, p.script.Requests()[2].Latest(), "no valid tool call")
	})
	t.Run("the server has failed to parse it", func(t *testing.T) {
		p := newProject(t, parsingLlama, "", readA, Fail(500, "Failed to parse input at pos 7"), heldRead, editA, done)
		p.Enter(fixIt)
		Equal(t, p.constraints(), "free, free, call, free, free")
	})
	t.Run("the server refuses the schema", func(t *testing.T) {
		refusal := Fail(http.StatusBadRequest, "JSON schema conversion failed")
		p := newProject(t, parsingLlama, "", readA, broken, refusal, editA, broken, readA, done)
		p.Enter(fixIt)
		Equal(t, p.constraints(), "free, free, call, free, free, free, free")
	})
	t.Run("it never gets one right", func(t *testing.T) {
		p := newProject(t, unknownServer, "")
		p.script.Always(broken)
		_, err := p.Submit(t.Context(), app.Input{Text: fixIt})
		NoError(t, err)
		ErrorContains(t, p.Outcome(), "loop breaker")
	})
}

func TestAModelThatHasShownTheNeedIsGuidedFromThenOn(t *testing.T) {
	for name, first := range map[string]Reply{"by a broken call": broken, "by talk": Say("You should change it.")} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, parsingLlama, "", first, heldRead, rewrote, done)
			p.Enter(fixIt)
			Equal(t, p.read("a.py"), fixed)

			p.Enter("/reload")
			p.script.Then(heldRead, Say("I will undo it.\n\n"+block("a.py", source)), done, aim("chat"), Say("Hello."))
			p.Enter("Change a.py back")
			p.Enter("Hi")
			Equal(t, p.read("a.py"), source)
			Contains(t, p.constraints(), ", files, free, read, files, answer, aim, free")
		})
	}
}

func TestAModelThatCallsByItselfAfterOneSlipIsLeftAloneAgain(t *testing.T) {
	p := newProject(t, parsingLlama, "", broken, heldRead, rewrote, Use("bash", `{"command":"true"}`), done, readA, done)
	p.Enter(fixIt)
	p.Enter("Check a.py")
	Equal(t, p.constraints(), "free, read, files, free, free, free, free")
}

func TestWhereTheServerParsesNoCallsTheModelIsGuidedAtOnce(t *testing.T) {
	t.Run("through a change", func(t *testing.T) {
		p := newProject(t, plainLlama, "", heldRead, rewrote, done)
		p.Enter(fixIt)
		Equal(t, p.constraints(), "read, files, answer")
		Contains(t, p.script.Requests()[0].Field("response_format"), `"enum":["a.py"]`)
		Equal(t, p.read("a.py"), fixed)
		Lacks(t, p.script.Last().Chat(), "    return 3\n")
	})
	t.Run("and is then free to run what it was asked to", func(t *testing.T) {
		p := newProject(t, plainLlama, "", heldRead, rewrote, done)
		p.Enter(fixIt + ", then run it")
		Equal(t, p.constraints(), "read, files, free")
	})
	t.Run("through a question", func(t *testing.T) {
		p := newProject(t, plainLlama, "", heldRead, rewrote)
		p.Enter("What does a.py do?")
		Equal(t, p.constraints(), "read, free")
		Equal(t, p.read("a.py"), source)
	})
	t.Run("to a new file", func(t *testing.T) {
		const text = "# Use\n\n```sh\nrun\n```\n"
		p := newProject(t, plainLlama, "", held("read", `{"path":"."}`), Say("I will write it.\n\n"+block("docs/use.md", text)), done)
		p.Enter("Create docs/use.md")
		Equal(t, p.read("docs/use.md"), text)
	})
	t.Run("to a file that it must find", func(t *testing.T) {
		p := newProject(t, plainLlama, "", held("read", `{"path":"."}`), heldRead, rewrote, done)
		for _, name := range []string{"b.py", "src/c.py", "src/d.py", "test_a.py", ".secret.json", "logo.png"} {
			p.write(name, "")
		}
		p.Enter("Fix the number")
		Contains(t, p.script.Requests()[1].Field("response_format"), `"enum":["a.py","b.py","src/c.py","src/d.py"]`)
		Equal(t, p.read("a.py"), fixed)
	})
	t.Run("to an edit of a large file", func(t *testing.T) {
		p := newProject(t, plainLlama, "", heldRead, held("edit", `{"path":"a.py","edits":[{"oldText":"return 1","newText":"return 3"}]}`), done)
		p.write("a.py", source+strings.Repeat("# A comment.\n", 400))
		p.Enter("Fix the number in a.py")
		Equal(t, p.constraints(), "read, call, free")
		Lacks(t, p.script.Requests()[1].Field("response_format"), "bash")
		Contains(t, p.read("a.py"), fixed)
	})
	t.Run("but not past a rule", func(t *testing.T) {
		p := newProject(t, plainLlama, `, "permissions": {"deny": ["Edit(a.py)"]}`, heldRead, rewrote, Say("I may not."))
		p.Enter(fixIt)
		Equal(t, p.constraints(), "read, files, free")
		Equal(t, p.read("a.py"), source)
	})
}

func TestARewriteThatIsNoUseIsAskedForAgain(t *testing.T) {
	for name, c := range map[string]struct{ reply, complaint string }{
		"it is the same":                       {block("a.py", source), "Nothing has changed"},
		"it drops the rest":                    {block("a.py", "def second():\n    return 3\n"), "def first():"},
		"it has no file":                       {"It is done.", "Nothing has changed"},
		"it never ends":                        {"a.py\n```\ndef first():\n", "Nothing has changed"},
		"it is a call":                         {block("a.py", `{"path": "a.py", "content": "def first(): return 3; def second(): return 2"}`+"\n"), "JSON in place of"},
		"it drops a function for a longer one": {block("a.py", "def second():\n    a = 1\n    b = 2\n    return a + b\n"), "def first():"},
	} {
		t.Run(name, func(t *testing.T) {
			bad := Say("I will change it.\n\n" + c.reply)
			p := newProject(t, plainLlama, "", heldRead, bad, bad, bad)
			p.Enter("Fix the number in a.py")
			Contains(t, p.script.Last().Latest(), c.complaint)
			Equal(t, p.constraints(), "read, files, files, files")
			Equal(t, p.read("a.py"), source)
		})
	}
	t.Run("a copy is left out of the history, and the next try has to reason", func(t *testing.T) {
		p := newProject(t, plainLlama, "", heldRead, Say(block("a.py", "# a.py\n"+source)), rewrote, done)
		p.Enter(fixIt)
		Lacks(t, p.script.Requests()[1].Field("grammar"), "The problem is")
		Contains(t, p.script.Requests()[2].Field("grammar"), "The problem is")
		Contains(t, p.script.Last().Chat(), "I have made no change in a.py.")
		Lacks(t, p.script.Last().Chat(), "# a.py")
	})
	t.Run("it leaves a syntax error in", func(t *testing.T) {
		cut := Say(block("a.json", "{\"port\": 2\n"))
		p := newProject(t, plainLlama, "", held("read", `{"path":"a.json"}`), cut, cut, Say(block("a.json", "{\"port\": 2}\n")), done)
		p.write("a.json", "{\"port\": 1}\n")
		p.Enter("Set the port in a.json to 2")
		Equal(t, p.read("a.json"), "{\"port\": 2}\n")
	})
	t.Run("it breaks the syntax", func(t *testing.T) {
		p := newProject(t, plainLlama, "", held("read", `{"path":"a.json"}`))
		p.script.Then(Say("So.\n\n"+block("a.json", "{\"port\": 2\n")), Say("So.\n\n"+block("a.json", "{\"port\": 2}\n")), done)
		p.write("a.json", "{\"port\": 1}\n")
		p.Enter("Set the port in a.json to 2")
		Equal(t, p.constraints(), "read, files, files, answer")
		Equal(t, p.read("a.json"), "{\"port\": 2}\n")
	})
}

func TestARewriteThatBreaksOffKeepsTheRestOfTheFile(t *testing.T) {
	p := newProject(t, plainLlama, "", heldRead, Say("So.\n\n"+block("a.py", "def first():\n    return 3\n")), done)
	p.Enter(fixIt)
	Equal(t, p.read("a.py"), fixed)
}

func TestARewriteKeepsTheFilesForm(t *testing.T) {
	labelled := "# a.py\n\n" + strings.Replace(fixed, "\n\n\n", "\n\n", 1) + "\n# Rest of the file remains the same\n"
	p := newProject(t, plainLlama, "", heldRead, Say("Here is **a.py**:\n\n```python\n"+labelled+"```\nThat is all."), done)
	p.write("a.py", "\uFEFF"+strings.ReplaceAll(source, "\n", "\r\n"))
	p.Enter(fixIt)
	Equal(t, p.read("a.py"), "\uFEFF"+strings.ReplaceAll(fixed, "\n", "\r\n"))
}

func TestARewriteCanAddABlankLine(t *testing.T) {
	spaced := strings.Replace(source, ":\n", ":\n\n", 1)
	p := newProject(t, plainLlama, "", heldRead, Say(block("a.py", spaced)), done)
	p.Enter("Add a blank line after the first line of a.py")
	Equal(t, p.read("a.py"), spaced)
}

func TestTheUserIsToldOfAFileThatGotNoUsableRewrite(t *testing.T) {
	call := block("b.py", `{"path": "b.py", "content": "x"}`+"\n")
	p := newProject(t, plainLlama, "", heldRead, heldReadOf("b.py"), Say(block("a.py", fixed)+"\n"+call), Say(call), Say(call))
	p.write("b.py", source)
	p.Enter("Fix the numbers in a.py and b.py")
	Equal(t, p.read("a.py")+p.read("b.py"), fixed+source)
	Equal(t, p.notices.String(), "The model has given no usable change for b.py.")
}

func TestTheOnlyBlockOfAReplyNeedsNoName(t *testing.T) {
	p := newProject(t, plainLlama, "", heldRead, Say("Sure:\n```python\n"+fixed+"\n\na.py:\n```"), done)
	p.Enter(fixIt)
	Equal(t, p.read("a.py"), fixed)
}

func TestARewriteThatIsAskedForAgainUsesUpNoTryOfAGoal(t *testing.T) {
	p := newProject(t, plainLlama, `, "goal": {"tries": 1}`, heldRead, Say(block("a.py", source)), rewrote, done)
	p.Enter("/goal grep 'return 3' a.py")
	p.Enter(fixIt)
	Equal(t, p.read("a.py"), fixed)
}

func TestAFailedCheckIsGuidedToo(t *testing.T) {
	wrong := strings.Replace(source, "return 1", "return 4", 1)
	p := newProject(t, plainLlama, "", heldRead, Say("So.\n\n"+block("a.py", wrong)), done, heldRead, rewrote, done)
	p.Enter("/goal grep 'return 3' a.py")
	p.Enter(fixIt)
	Equal(t, p.constraints(), "read, files, answer, read, files, answer")
	Equal(t, p.read("a.py"), fixed)
}
