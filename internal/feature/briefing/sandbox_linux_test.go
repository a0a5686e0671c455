package briefing_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
	"github.com/pith/pith/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelper()
	os.Exit(m.Run())
}

const offline = "Commands run in a sandbox on Linux, with no network."

func TestTheModelIsToldOfTheSandboxAndOfEachChange(t *testing.T) {
	Need(t, "bubblewrap", exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true").Run())
	script := StartScript(t).Always(Say("ok"))
	opts := apptest.Options(t, script, `{"sandbox": "local"}`)
	write(t, opts.Dir, "package.json", `{"scripts": {"test": "jest"}}`)
	user := apptest.NewUser(t, opts)
	user.Enter("first")
	system := script.Last().System()
	Equal(t, strings.HasSuffix(system, "\n\nTest command: npm test\n"+offline), true)

	// after returns the end of the next request, which must have the first system prompt.
	after := func(command, settings string) string {
		write(t, opts.User.Dir, "settings.json", settings)
		user.Enter(command)
		user.Enter("next")
		Equal(t, script.Last().System(), system)
		return script.Last().Latest()
	}
	Equal(t, after("/reload", `{"sandbox": "local"}`), "next")
	Contains(t, after("/reload", `{}`), "without a sandbox")
	Equal(t, after("/reload", `{}`), "next")
	Contains(t, after("/compact 0", `{}`), "without a sandbox")
	Contains(t, after("/reload", `{"sandbox": {"use": "local", "allowedHosts": ["example.com"]}}`), "proxy that is set: example.com.")
	Contains(t, after("/reload", `{"sandbox": "local"}`), offline)
}

func TestARemoteSandboxIsAskedForItsSystemAndItsFiles(t *testing.T) {
	// This ssh runs its last argument on this machine.
	programs := t.TempDir()
	client := "#!/bin/sh\nfor last; do :; done\nexec sh -c \"$last\"\n"
	NoError(t, os.WriteFile(programs+"/ssh", []byte(client), 0o700))
	t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	remote := t.TempDir()
	write(t, remote, "Cargo.toml", "[workspace]\n")

	script := StartScript(t, Say("ok"))
	opts := apptest.Options(t, script, "{}")
	opts.Sandbox = "ssh://host.test" + remote
	write(t, opts.Dir, "go.mod", "")
	apptest.NewUser(t, opts).Enter("go")
	Contains(t, script.Last().System(), "Test command: cargo test --workspace\nCommands run in a sandbox on Linux, with the network of that remote machine.")
}
