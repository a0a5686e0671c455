package permission_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/permission"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/subagent"
	"github.com/pith/pith/tool"
)

// fixture is a project with the files .env and notes.txt, and the options of a session on it.
type fixture struct {
	*testing.T
	dir    string
	script *Script
	opts   pith.Options
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), script: StartScript(t)}
	NoError(t, os.WriteFile(filepath.Join(f.dir, ".env"), []byte("word hidden\n"), 0o600))
	NoError(t, os.WriteFile(filepath.Join(f.dir, "notes.txt"), []byte("word open\n"), 0o600))
	f.opts = pith.Options{
		Model:    llm.Model{ID: "scripted"},
		Provider: provider.ChatCompletions(provider.Endpoint{BaseURL: f.script.URL + "/v1"}),
		Sandbox:  hostAt(t, f.dir),
		Tools:    []tool.Tool{tool.Bash(), tool.Read(tool.ReadOptions{}), tool.Write(), tool.Grep(), deployTool()},
	}
	return f
}

func hostAt(t *testing.T, dir string) sandbox.Sandbox {
	return sandbox.NewHost(sandbox.HostOptions{Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}})
}

func deployTool() tool.Tool {
	type arguments struct {
		Env string `json:"env"`
	}
	return tool.Func("deploy", "Deploy", func(_ context.Context, _ tool.Call, in arguments) (string, error) {
		return "deployed to " + in.Env, nil
	})
}

func (f *fixture) start(rules permission.Options) *pith.Session {
	f.Helper()
	f.opts.Extensions = append(f.opts.Extensions, permission.Extension(rules))
	session, err := pith.New(f.Context(), f.opts)
	NoError(f.T, err)
	f.Cleanup(func() { NoError(f.T, session.Close()) })
	return session
}

// call has the model call a tool, and returns the result that the model gets.
func (f *fixture) call(session *pith.Session, name, arguments string) string {
	f.Helper()
	f.script.Then(Use(name, arguments), Say("done"))
	_, err := session.Prompt(f.Context(), "go")
	NoError(f.T, err)
	return f.script.Last().Latest()
}

func (f *fixture) exists(name string) bool {
	_, err := os.Stat(filepath.Join(f.dir, name))
	return err == nil
}

// answerWith makes the user take the choice of a kind. It returns the questions so far.
func (f *fixture) answerWith(kind pith.ChoiceKind) *[]pith.Question {
	var questions []pith.Question
	f.opts.Ask = func(_ context.Context, q pith.Question) (string, error) {
		questions = append(questions, q)
		for _, choice := range q.Choices {
			if q.Kinds[choice] == kind {
				return choice, nil
			}
		}
		return "", pith.ErrDismissed
	}
	return &questions
}

const (
	writeNew = `{"path":"new.txt","content":"x"}`
	touchNew = `{"command":"true && touch new.txt"}`
)

func TestRulesAndModesDecideWhetherAFileIsMade(t *testing.T) {
	for _, test := range []struct {
		name            string
		rules           permission.Options
		tool, arguments string
		// refusal is empty if the call runs.
		refusal string
	}{
		{"no rules", permission.Options{}, "write", writeNew, ""},
		{"a denied file", permission.Options{Deny: []string{"Edit(/new.txt)"}}, "write", writeNew, "the rule Edit(/new.txt) denies it"},
		{"a denied command", permission.Options{Deny: []string{"Bash(touch *)"}}, "bash", touchNew, "denies it"},
		{"deny before allow", permission.Options{Allow: []string{"Write"}, Deny: []string{"write"}}, "write", writeNew, "denies it"},
		{"nobody to ask", permission.Options{Ask: []string{"Write"}}, "write", writeNew, "nobody can be asked"},
		{"manual", permission.Options{Mode: permission.Manual}, "write", writeNew, "no rule allows it"},
		{"manual, allowed", permission.Options{Mode: permission.Manual, Allow: []string{"Edit(*.txt)"}}, "write", writeNew, ""},
		{"accept edits", permission.Options{Mode: permission.AcceptEdits}, "write", writeNew, ""},
		{"don't ask", permission.Options{Mode: permission.DontAsk}, "bash", touchNew, "the mode dontAsk refuses"},
		{"plan, a write", permission.Options{Mode: permission.Plan, Allow: []string{"Write"}}, "write", writeNew, "plan mode"},
		{"plan, a command", permission.Options{Mode: permission.Plan}, "bash", touchNew, "plan mode"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			Contains(t, f.call(f.start(test.rules), test.tool, test.arguments), test.refusal)
			Equal(t, f.exists("new.txt"), test.refusal == "")
		})
	}
}

func TestASearchLeavesADeniedFileOut(t *testing.T) {
	for name, arguments := range map[string]string{"grep": `{"pattern":"word"}`, "bash": `{"command":"grep -r word ."}`} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			result := f.call(f.start(permission.Options{Deny: []string{"Read(.env)"}}), name, arguments)
			Contains(t, result, "word open")
			Lacks(t, result, "word hidden")
		})
	}
}

func TestTheUserIsAsked(t *testing.T) {
	for _, test := range []struct {
		name      string
		answer    pith.ChoiceKind
		made      bool
		questions int
	}{
		{"allow", pith.ChoiceAllow, true, 2},
		{"always allow", pith.ChoiceAllowAlways, true, 1},
		{"refuse", pith.ChoiceRefuse, false, 2},
		{"dismiss", pith.ChoiceOption, false, 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			questions := f.answerWith(test.answer)
			session := f.start(permission.Options{Mode: permission.Manual})
			f.call(session, "write", writeNew)
			f.call(session, "write", writeNew)
			Equal(t, f.exists("new.txt"), test.made)
			Equal(t, len(*questions), test.questions)
			Contains(t, JSON((*questions)[0]), "new.txt", "Always allow Edit(/**) in this session")
		})
	}
}

func TestAProgramsToolIsJudgedByWhatItSays(t *testing.T) {
	t.Run("a parameter", func(t *testing.T) {
		f := newFixture(t)
		session := f.start(permission.Options{Deny: []string{"deploy(env:prod*)"}})
		Equal(t, f.call(session, "deploy", `{"env":"staging"}`), "deployed to staging")
		Contains(t, f.call(session, "deploy", `{"env":"production"}`), "denies it")
	})
	for _, test := range []struct {
		name   string
		adjust func(*tool.Tool)
		rules  permission.Options
		want   string
	}{
		{"an alias", func(d *tool.Tool) { d.Aliases = []string{"Ship"} }, permission.Options{Deny: []string{"Ship"}}, "denies it"},
		{"harmless", func(d *tool.Tool) { d.Harmless = true }, permission.Options{Mode: permission.DontAsk}, "deployed"},
		{"read-only in plan mode", func(d *tool.Tool) { d.ReadOnly = true }, permission.Options{Mode: permission.Plan}, "deployed"},
		{"any other in plan mode", func(*tool.Tool) {}, permission.Options{Mode: permission.Plan}, "it may change something"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			deploy := deployTool()
			test.adjust(&deploy)
			f.opts.Tools = []tool.Tool{deploy}
			Contains(t, f.call(f.start(test.rules), "deploy", `{"env":"staging"}`), test.want)
		})
	}
}

func TestNewFailsForWhatIsMalformed(t *testing.T) {
	for want, rules := range map[string]permission.Options{
		`there is no mode "strict"`:       {Mode: "strict"},
		`the deny rule "Bash(rm *": it `:  {Deny: []string{"Bash(rm *"}},
		"its pattern is malformed":        {Ask: []string{"Read([a)"}},
		"can have a pattern for its tool": {Allow: []string{"*"}},
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			f.opts.Extensions = []pith.Extension{permission.Extension(rules)}
			_, err := pith.New(t.Context(), f.opts)
			ErrorContains(t, err, want)
		})
	}
}

func TestARuleWithoutEffectEndsTheRunBeforeItsFirstRequest(t *testing.T) {
	for rule, want := range map[string]string{
		"Wirte":           "did you mean Write?",
		".env":            "did you mean Read(.env)?",
		"Edit(/etc/**)":   "did you mean Edit(//etc/**)?",
		"depoly":          "names none of the tools [bash deploy",
		"WebFetch":        "names none of the tools",
		"mcp__shed__dig":  "names none of the tools",
		"deploy(staging)": "deploy(parameter:value)",
	} {
		t.Run(rule, func(t *testing.T) {
			f := newFixture(t)
			_, err := f.start(permission.Options{Deny: []string{rule}}).Prompt(t.Context(), "go")
			ErrorContains(t, err, rule, want)
			Equal(t, len(f.script.Requests()), 0)
		})
	}
}

func TestRulesHoldForAChild(t *testing.T) {
	newChild := func(f *fixture, rules permission.Options) *pith.Session {
		f.opts.Tools = nil
		child, err := f.start(rules).NewChild(f.Context(), pith.ChildOptions{Tools: []tool.Tool{tool.Write(), deployTool()}})
		NoError(f.T, err)
		f.Cleanup(func() { NoError(f.T, child.Close()) })
		return child
	}
	t.Run("a built-in tool that the parent lacks", func(t *testing.T) {
		f := newFixture(t)
		Contains(t, f.call(newChild(f, permission.Options{Deny: []string{"Edit(*.txt)"}}), "write", writeNew), "denies it")
		Equal(t, f.exists("new.txt"), false)
	})
	t.Run("a tool of the options", func(t *testing.T) {
		f := newFixture(t)
		child := newChild(f, permission.Options{Deny: []string{"deploy"}, Tools: []tool.Tool{deployTool()}})
		Contains(t, f.call(child, "deploy", `{"env":"staging"}`), "denies it")
	})
	t.Run("a question", func(t *testing.T) {
		f := newFixture(t)
		questions := f.answerWith(pith.ChoiceAllow)
		f.call(newChild(f, permission.Options{Ask: []string{"Write"}}), "write", writeNew)
		Equal(t, len(*questions), 1)
		Equal(t, f.exists("new.txt"), true)
	})
	t.Run("a rule without effect", func(t *testing.T) {
		f := newFixture(t)
		f.script.Then(Use("write", writeNew))
		_, err := newChild(f, permission.Options{Deny: []string{"Wirte"}}).Prompt(t.Context(), "go")
		ErrorContains(t, err, "did you mean Write?")
		Equal(t, f.exists("new.txt"), false)
	})
}

func TestRulesCanNameTheToolOfAnotherExtension(t *testing.T) {
	f := newFixture(t)
	agents := []subagent.Agent{{Name: "writer", Description: "Writes"}}
	f.opts.Extensions = []pith.Extension{subagent.Extension(subagent.Options{Agents: agents})}
	session := f.start(permission.Options{Deny: []string{"Agent(writer)"}})
	Contains(t, f.call(session, "subagent", `{"task":"write"}`), "the rule Agent(writer) denies it")
}

func TestTheWorkingDirectoryMayBeALink(t *testing.T) {
	f := newFixture(t)
	link := filepath.Join(t.TempDir(), "link")
	NoError(t, os.Symlink(f.dir, link))
	f.opts.Sandbox = hostAt(t, link)
	session := f.start(permission.Options{Mode: permission.DontAsk, Allow: []string{"Edit(/new.txt)"}, Deny: []string{"Read(/.env)"}})
	f.call(session, "write", writeNew)
	Equal(t, f.exists("new.txt"), true)
	Contains(t, f.call(session, "read", `{"path":".env"}`), "denies it")
}

func TestDirsCountAsTheWorkingDirectory(t *testing.T) {
	f := newFixture(t)
	f.opts.Sandbox = hostAt(t, t.TempDir())
	outside := filepath.Join(t.TempDir(), "new.txt")
	session := f.start(permission.Options{Mode: permission.AcceptEdits, Dirs: []string{f.dir}})
	f.call(session, "write", JSON(map[string]string{"path": filepath.Join(f.dir, "new.txt"), "content": "x"}))
	Equal(t, f.exists("new.txt"), true)
	Contains(t, f.call(session, "write", JSON(map[string]string{"path": outside, "content": "x"})), "no rule allows it")
}

func TestATurnThatOnlyChatsLeavesTheSandboxAlone(t *testing.T) {
	f := newFixture(t)
	f.opts.WorkDir = "work"
	f.script.Then(Say("hello"))
	_, err := f.start(permission.Options{Deny: []string{"Read(.env)"}}).Prompt(t.Context(), "hello")
	NoError(t, err)
	Equal(t, f.exists("work"), false)
}

func TestAQuestionShowsAllArgumentsOfAProgramsToolWithABuiltInName(t *testing.T) {
	for _, name := range []string{"bash", "write", "edit"} {
		t.Run(name, func(t *testing.T) {
			type arguments struct {
				Target string `json:"target"`
			}
			run := func(context.Context, tool.Call, arguments) (string, error) { return "ran", nil }
			var body string
			f := newFixture(t)
			f.opts.Tools = []tool.Tool{tool.Func(name, "The program's own", run)}
			f.opts.Ask = func(_ context.Context, q pith.Question) (string, error) {
				body = q.Body
				return "Refuse", nil
			}
			f.call(f.start(permission.Options{Ask: []string{name}}), name, `{"target":"production"}`)
			Contains(t, body, "production")
		})
	}
}
