package container

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
)

// desk is a user with a home, a repository, and the environment "a".
type desk struct {
	t         *testing.T
	home, dir string
	env       []string
}

func newDesk(t *testing.T, definition string) *desk {
	root := t.TempDir()
	d := &desk{t: t, home: root + "/home", dir: root + "/my project"}
	d.env = append(needEngine(t), "HOME="+d.home, "PITH_CONTAINER_ENGINE=podman", "TERM=xterm", "MY_KEY=hush", "OTHER_KEY=unrelated")
	d.write("~/.gitconfig", "[user]\nname=Ada\nemail=a@example.invalid\n[credential]\nhelper=store\n")
	d.write("~/.ssh/id", "PRIVATE")
	d.write("a", "1")
	d.define(definition)
	d.run("sh", "-c", "git init -q -b main && git add . && git commit -qm first")
	return d
}

func (d *desk) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(d.home, rest)
	}
	return filepath.Join(d.dir, name)
}

func (d *desk) write(name, content string) {
	NoError(d.t, errors.Join(os.MkdirAll(filepath.Dir(d.path(name)), 0o700), os.WriteFile(d.path(name), []byte(content), 0o600)))
}

func (d *desk) define(definition string) {
	d.write("~/.pith/envs/a/env.yaml", "deps: {base: "+image+"}\n"+definition)
}

func (d *desk) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.t.Context(), program, args...)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

func (d *desk) run(program string, args ...string) string {
	d.t.Helper()
	output, err := d.command(program, args...).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// remains lists the containers, volumes and folders of launches.
func (d *desk) remains() string {
	folders, _ := filepath.Glob(d.path("~/.pith/env-launches/*"))
	return strings.Join(folders, " ") + d.run("sh", "-c", "podman ps -aq --filter label=pith.env 2>/dev/null; podman volume ls -q --filter label=pith.env 2>/dev/null")
}

// The tests of environments take turns, since each looks for what any has left.

func TestAnAgentInAContainerWritesOnlyTheProject(t *testing.T) {
	model := StartScript(t, Use("bash", `{"command":`+JSON(`echo 2 >a; git=$(cat ~/.gitconfig); echo "$git"; cat ~/.pith/auth.json; echo changed >~/.pith/auth.json
		for f in ~/.pith/models.json ~/.gitconfig .git/config .git/hooks/x /data/x; do (echo x >>$f) 2>/dev/null && echo WROTE $f; done
		cat /data/given; ls ~/.ssh $HOST_HOME/.ssh $HOST_HOME/.pith/env-audit; env`)+`}`), Say("done"))
	d := newDesk(t, "")
	d.define("workdir: .\nprompt: STARTER\nagent: {env: {HOST_HOME: env:HOME}, mounts: [{source: '~/my, data', target: /data}]}")
	d.write("~/my, data/given", "GIVEN")
	d.write("~/.pith/auth.json", `{"x":{"type":"api_key","key":"signed-in"}}`)
	d.write("~/.pith/models.json", `{"providers":{"local":{"baseUrl":"`+model.URL+`/v1","api":"openai-completions","apiKey":"$MY_KEY","models":[{"id":"m"}]}}}`)
	Contains(t, d.run(pith, "env", "up", "a", "--docker", "-x", "--", "go"), "Building the image", "done\n")
	last := model.Last()
	Contains(t, last.System()+last.HTTP.Header.Get("Authorization"), "STARTER", d.dir, "Bearer hush")
	Contains(t, last.Latest(), "Ada", `"type":"api_key"`, "GIVEN", "TERM=xterm", ".ssh: No such file", "env-audit: No such file")
	Lacks(t, last.Latest(), "WROTE", "credential", "unrelated")
	Equal(t, ReadFile(t, d.path("a")), "2\n")
	Contains(t, ReadFile(t, d.path("~/.pith/auth.json")), "signed-in")
	Equal(t, d.remains(), "")

	d.define("description: another\n")
	Lacks(t, d.run(pith, "env", "shell", "a", "--", "-c", "true"), "Building")
	d.write("~/.pith/envs/a/env.yaml", "deps: {base: "+image+", custom: ['echo built >/marker']}")
	Contains(t, d.run(pith, "env", "shell", "a", "-w", "b", "--", "-c", "cat /marker $(cut -c9- .git)/HEAD; touch new"), "Building", "built\n", "not committed")
	d.run(pith, "env", "shell", "a", "--", "-c", "rm -rf .git/worktrees/* 2>/dev/null; true")
	Contains(t, d.run("git", "-C", d.dir+"-b", "status", "--short"), "new")
	Equal(t, strings.Count(d.run(pith, "env", "clean"), "pith-env:"), 1)
	d.run(pith, "env", "delete", "a", "-y")
	Lacks(t, d.run(pith, "env", "clean"), "pith-env:")
}

func serveOnLoopback(t *testing.T, text string) string {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, text) }))
	NoError(t, server.Listener.Close())
	server.Listener = listener
	server.Start()
	t.Cleanup(server.Close)
	return listener.Addr().String()
}

func TestNetworkRulesOfAnEnvironment(t *testing.T) {
	allowed := serveOnLoopback(t, "ALLOWED")
	denied := serveOnLoopback(t, "DENIED")
	other := serveOnLoopback(t, "OTHER")
	d := newDesk(t, fmt.Sprintf("agent: sh -c\npermissions: {network: {allow: [%q, %q], deny: [%[2]q]}}", allowed, denied))
	script := fmt.Sprintf("for a in %s %s %s; do wget -qO- http://$a; wget -Y off -qO- http://$a; done; true", allowed, denied, other)
	said := d.run(pith, "env", "up", "a", "--docker", "--engine", "docker", "--", script)
	Equal(t, strings.Count(said, "ALLOWED"), 1)
	Lacks(t, said, "DENIED", "OTHER")
	Contains(t, said, "The proxy refused", `"`+denied, `"`+other)
	logs, _ := filepath.Glob(d.path("~/.pith/env-audit/a/*/network.jsonl"))
	log := ReadFile(t, logs[0])
	Equal(t, fmt.Sprint(strings.Count(log, `"allowed":true`), strings.Count(log, `"allowed":false`)), "1 2")

	d.define("agent: sh -c\nmcp: {far: {url: 'http://" + allowed + "'}}")
	said = d.run(pith, "env", "up", "a", "--docker", "--", script)
	Contains(t, said, `{network: {allow: ["`+allowed+`"]}}`)
	Lacks(t, said, "OTHER")
}

func TestAContainerEndsWithItsLaunch(t *testing.T) {
	d := newDesk(t, "agent: sh -c")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		cmd := d.command(pith, "env", "up", "a", "--docker", "--", "touch started; exec sleep 999")
		NoError(t, cmd.Start())
		sandboxtest.Eventually(t, "the agent starts", func() bool { return os.Remove(d.path("started")) == nil })
		Contains(t, d.run(pith, "env", "clean"), "nothing")
		NoError(t, cmd.Process.Signal(signal))
		if signal == syscall.SIGHUP { // as when a terminal closes
			time.Sleep(20 * time.Millisecond)
			NoError(t, cmd.Process.Signal(signal))
		}
		_ = cmd.Wait()
		if signal != syscall.SIGKILL {
			Equal(t, cmd.ProcessState.ExitCode(), 128+int(signal))
		} else {
			sandboxtest.Eventually(t, "the container ends", func() bool { return containerIn(t, d.dir) == "" })
			Contains(t, d.run(pith, "env", "clean"), "pith-env-", "the files of 1 run")
		}
		Equal(t, d.remains(), "")
	}
}
