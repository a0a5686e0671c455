//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
)

func sandboxWorld(t *testing.T, replies ...Reply) *world {
	needProgram(t, "bwrap")
	return newWorld(t, replies...)
}

func bashCall(script string) Reply { return Use("bash", `{"command":`+JSON(script)+`}`) }

// shellOutput runs a ! command.
func (p *process) shellOutput(script string) string {
	p.t.Helper()
	return p.call("bash", `"command":`+JSON(script)).get("data.output")
}

func TestEveryToolObeysTheSandbox(t *testing.T) {
	w := sandboxWorld(t,
		Use("write", `{"path":"a.txt","content":"one"}`), Use("edit", `{"path":"a.txt","oldText":"one","newText":"two"}`),
		Use("write", `{"path":"~/a.txt","content":"one"}`), Use("write", `{"path":".pi/settings.json","content":"{}"}`),
		Use("read", `{"path":"~/.ssh/id"}`), Use("read", `{"path":"~/.pith/skills/deploy/notes.md"}`),
		Use("grep", `{"pattern":"hus.","path":"~"}`), Use("find", `{"pattern":"*","path":"~"}`), Use("ls", `{"path":"~/.pith"}`),
		bashCall("env; cat ~/.ssh/id ~/.pith/models.json sessions/* AGENTS.md; mkdir .vscode"), bashCall("seq 3000; wc -l /tmp/pith-output-* /dev/null"),
		bashCall("tail -1 /tmp/pith-output-*.log; head -1 /tmp/pith-output-*.log; echo saved"), Say("done"))
	w.with("~/.ssh/id", "hush").with("~/.pith/skills/deploy/notes.md", "skill notes")
	w.write("~/.pith/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploys\n---\n")
	NoError(t, os.Symlink(w.path("~/.ssh/id"), w.path("AGENTS.md")))
	w.env = append(w.env, "OPENAI_API_KEY=hush")
	o := w.pith("--sandbox", "local", "--approve", "--session-dir", "sessions", "-t", "+grep,+find,+ls", "-p", "go")
	chat := w.model.Last().Chat()
	Contains(t, chat, "a.txt: the home folder is hidden", ".pi is protected", ".ssh holds secrets", ".pith holds secrets",
		"skill notes", "AI_AGENT=pith", ".vscode is protected", "\n1\nsaved")
	Lacks(t, chat, "hush", "baseUrl", `"type":"session"`)
	Contains(t, o.stderr, "AGENTS.md: it links to a place outside the project", "was moved to "+w.path("~/.pith/quarantine"))
	Equal(t, w.read("a.txt"), "two")
	Equal(t, w.has("~/a.txt") || w.has(".pi") || w.has(".vscode"), false)
	left, err := filepath.Glob(w.path("../tmp/*"))
	NoError(t, err)
	Equal(t, len(left), 0)
}

func TestSandboxSettings(t *testing.T) {
	const probe = `touch ~/a/file ~/b/file 2>/dev/null; echo "$ONE$TWO" $(cat note 2>/dev/null) $(cd; ls a/file b/file 2>/dev/null)`
	const (
		user    = `{"sandbox":{"use":"local","writable":["~/a"],"variables":["ONE"]}}`
		project = `{"sandbox":{"use":"local","writable":["~/b"],"variables":["TWO"],"denied":["note"]}}`
	)
	for name, c := range map[string]struct{ user, project, flag, want, notice string }{
		"none":                      {`{}`, `{}`, "", "12 note a/file b/file", ""},
		"rules without a sandbox":   {`{"sandbox":{"denied":["note"]}}`, `{}`, "", "12 note a/file b/file", "no sandbox is chosen"},
		"short form":                {`{"sandbox":"local"}`, `{}`, "", " note", ""},
		"user":                      {user, `{}`, "", "1 note a/file", ""},
		"project alone":             {`{}`, project, "", "2 b/file", ""},
		"project only denies":       {user, project, "", "1 a/file", "ignored: sandbox.writable, sandbox.variables."},
		"project against the flag":  {`{}`, project, "local", "", "cannot loosen"},
		"project cannot switch off": {user, `{"sandbox":"off"}`, "", "1 note a/file", "ignored: sandbox.use."},
		"flag switches off":         {user, project, "off", "12 note a/file b/file", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := sandboxWorld(t, bashCall(probe), Say("done"))
			w.with("~/.pith/settings.json", c.user).with(".pi/settings.json", c.project).with("~/a/x", "").with("~/b/x", "").with("note", "note")
			w.env = append(w.env, "ONE=1", "TWO=2")
			args := []string{"--approve", "-p", "go"}
			if c.flag != "" {
				args = append(args, "--sandbox", c.flag)
			}
			stderr := w.pith(args...).stderr
			Contains(t, w.model.Last().Chat(), "tool call_0: "+c.want+"\n")
			Contains(t, stderr, c.notice)
			if c.notice == "" {
				Equal(t, stderr, "")
			}
		})
	}
}

func TestSandboxThatCannotStartRunsNothing(t *testing.T) {
	w := newWorld(t, bashCall("touch ran"))
	for _, program := range []string{"ssh", "kubectl", "docker"} {
		w.write("~/bin/"+program, "#!/bin/sh\necho no luck with "+program+" >&2; exit 1")
		NoError(t, os.Chmod(w.path("~/bin/"+program), 0o700))
	}
	w.env = append(w.env, "PATH="+w.path("~/bin"))
	for value, reason := range map[string]string{
		"": "--sandbox is empty", "lokal": "use local, docker:IMAGE", "docker": "names no image", "podman:image": "podman",
		"docker:image": "no luck with docker", "ssh://host.test/src": "no luck with ssh", "k8s://space/pod/src": "no luck with kubectl",
	} {
		w.fails(reason, "--sandbox="+value, "-p", "go")
	}
	for settings, reason := range map[string]string{
		`true`: "sandbox must", `""`: "must name a sandbox", `{"use":"local","denied":"a"}`: "sandbox.denied must",
		`{"use":"local","allowedHosts":["http://a.test"]}`: "without a scheme",
		`{"type":"local"}`: "sandbox.type is unknown", `{"use":"local","denied":["*.pem"]}`: "*.pem is a pattern",
	} {
		w.with("~/.pith/settings.json", `{"sandbox":`+settings+`}`).fails(reason, "-p", "go")
	}
	Equal(t, w.has("ran"), false)
}

func TestSandboxEndsWithPith(t *testing.T) {
	for _, signal := range []syscall.Signal{0, syscall.SIGTERM, syscall.SIGKILL} {
		script, count := sandboxtest.Servers(t)
		p := sandboxWorld(t).start("--mode", "rpc", "--sandbox", "local")
		p.shellOutput(script)
		sandboxtest.Eventually(t, "the servers run", func() bool { return count() == sandboxtest.ServerCount })
		if signal == 0 {
			NoError(t, p.stdin.Close())
		}
		NoError(t, p.cmd.Process.Signal(signal))
		p.wait()
		if signal != syscall.SIGKILL {
			Equal(t, count(), 0)
		}
		sandboxtest.Eventually(t, "the servers have ended", func() bool { return count() == 0 })
	}
}

func TestSandboxInTheTerminal(t *testing.T) {
	w := sandboxWorld(t)
	script, count := sandboxtest.Servers(t)
	w.write("serve", script)
	s := w.terminal(200, 40, "--sandbox", "local")
	s.shows("sandbox local (bubblewrap)")
	s.enter("!sh serve; touch ~/file")
	s.shows("Read-only file system", "sandbox.writable")
	s.await("the servers", func() bool { return count() == sandboxtest.ServerCount })
	s.enter("/reload")
	s.shows("eloaded")
	Equal(t, count(), sandboxtest.ServerCount)
	s.enter("/new")
	s.await("the end of the servers", func() bool { return count() == 0 })

	// The remedy that the refusal names works.
	w.with("~/notes/a", "").write("~/.pith/settings.json", `{"sandbox":{"writable":["~/notes"]}}`)
	s.enter("/reload")
	s.enter("!touch ~/notes/b")
	s.await("the file", func() bool { return w.has("~/notes/b") })
}
