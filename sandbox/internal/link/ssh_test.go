//go:build linux

package link_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

type writerFunc func()

func (f writerFunc) Write(data []byte) (int, error) { f(); return len(data), nil }

func TestSSHConforms(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	sandboxtest.Run(t, func(t *testing.T) sandbox.Sandbox {
		return open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env})
	})
	Equal(t, server.cut(), 1)
}

func TestSSHTakesUserPortAndOptions(t *testing.T) {
	t.Parallel()
	server, dir := startSSH(t), t.TempDir()
	me, err := user.Current()
	NoError(t, err)
	NoError(t, os.Mkdir(dir+"/it's here", 0o700))
	NoError(t, os.Symlink("/bin/sh", server.home+"/shell"))
	box := open(t, fmt.Sprintf("ssh://%s@127.0.0.1:%d%s/it's%%20here/", me.Username, server.port, dir), sandbox.RemoteOptions{
		Env: server.env, Shell: "~/shell", CommandPrefix: "A=1 # note", Variables: []string{"B=2"},
	})
	Equal(t, box.Dir(), dir+"/it's here")
	Equal(t, sandboxtest.Shell(t, box, `echo "$0 $A$B$PROVIDER_KEY $PWD"`), server.home+"/shell 12 "+box.Dir()+"\n")
}

func TestNothingConnectsBeforeACallOrAfterClose(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	box := open(t, "ssh://box/work", sandbox.RemoteOptions{Env: server.env})
	Equal(t, box.Dir()+" "+box.Description(), "/work ssh://box/work")
	NoError(t, box.Close())
	_, err := box.Stat(t.Context(), ".")
	ErrorContains(t, err, "closed")
	Equal(t, server.cut(), 0)
}

func TestSSHSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	for address, want := range map[string]string{
		"ssh://stranger/":                "Host key verification failed. (check that `ssh stranger` logs in",
		"ssh://nobody-here@box/":         "Permission denied (publickey)",
		"ssh://box" + server.home + "/x": "cannot enter the working directory " + server.home + "/x: no such file",
	} {
		var notices record
		_, err := open(t, address, sandbox.RemoteOptions{Env: server.env, Notify: notices.add}).Stat(t.Context(), ".")
		ErrorContains(t, err, "cannot start the sandbox "+address, want)
		Equal(t, errors.Is(err, fs.ErrNotExist), false)
		Equal(t, notices.String(), err.Error())
	}
}

func TestCancelAndCloseEndAnOpeningThatHangs(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	defer silent.Close()
	box := open(t, "ssh://"+silent.Addr().String()+"/", sandbox.RemoteOptions{Env: server.env})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		end  func()
		want string
	}{{cancel, "canceled"}, {func() { _ = box.Close() }, "closed"}} {
		result := make(chan error)
		go func() { _, err := box.Stat(ctx, "."); result <- err }()
		connection, err := silent.Accept()
		NoError(t, err)
		c.end()
		ErrorContains(t, <-result, c.want)
		_, _ = io.Copy(io.Discard, connection) // It ends with the client.
		NoError(t, connection.Close())
		ctx = t.Context()
	}
}

func TestDroppedLinkEndsItsProcessesAndIsReopened(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	var notices record
	box := open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env, Notify: notices.add})
	gone := sandboxtest.StartServers(t, box)
	_, err := box.Run(t.Context(), sandbox.Command{Script: "echo once >>log; echo up; sleep 300", Stdout: writerFunc(func() { server.cut() })})
	ErrorContains(t, err, "the link dropped", "may have run in part")
	gone()
	Equal(t, sandboxtest.Shell(t, box, "cat log"), "once\n")
	Contains(t, notices.String(), "Reopening the sandbox ssh://box/")

	// A call on a file does not fail, even if it is the one to find the link dead.
	server.cut()
	NoError(t, box.WriteFile(t.Context(), "log", []byte("new")))
	Equal(t, ReadFile(t, box.Dir()+"/log"), "new")
	Equal(t, server.cut(), 3)
}

func TestNothingOutlivesTheOwnerOverSSH(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	sandboxtest.KillOwner(t, "ssh://box"+t.TempDir(), t.TempDir(), server.env)
	sandboxtest.Eventually(t, "the link's own shells have ended", func() bool { return !runsWith("HOME=" + server.home) })
}

// runsWith reports whether a process has this variable.
func runsWith(pair string) bool {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		if env, _ := os.ReadFile("/proc/" + process.Name() + "/environ"); strings.Contains(string(env), pair+"\x00") {
			return true
		}
	}
	return false
}

func TestCloseAsksFirstAndLeavesNoFiles(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	box := open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env})
	_, temp, err := box.CreateTemp(t.Context(), "")
	NoError(t, err)
	own := sandboxtest.Shell(t, box, `(trap 'rm lock; exit' TERM; : >lock; sleep 300 & wait) >/dev/null 2>&1 &
		until [ -e lock ]; do sleep 0.01; done; ls -d /dev/shm/.pith-${PITH_CALL%%:*}`)
	NoError(t, box.Close())
	for _, name := range []string{temp, strings.TrimSpace(own), box.Dir() + "/lock"} {
		if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	Equal(t, runsWith("HOME="+server.home), false)
}

func TestCommandsThatDamageTheLinkCostOnlyThemselves(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	box := open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env})
	for _, script := range []string{
		"rm -r /dev/shm/.pith-${PITH_CALL%%:*}",
		"kill $PPID",
		`kill -- -$(cut -d ' ' -f 5 /proc/$PPID/stat)`, // what "pkill sh" does to it
	} {
		if strings.HasPrefix(script, "kill") {
			defer sandboxtest.StartServers(t, box)()
		}
		_, _ = box.Run(t.Context(), sandbox.Command{Script: script, Stdout: io.Discard})
		_, err := box.Stat(t.Context(), ".")
		NoError(t, err)
		Equal(t, sandboxtest.Shell(t, box, "echo works"), "works\n")
	}
	NoError(t, box.Close())
}

func TestRunSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	box := open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env, Shell: "no-such-shell"})
	_, err := box.Run(t.Context(), sandbox.Command{})
	ErrorContains(t, err, "cannot start the shell", "no-such-shell")
	_, err = box.Run(t.Context(), sandbox.Command{Env: []string{"a;b=c"}})
	ErrorContains(t, err, `variable "a;b"`)
	NoError(t, os.Remove(box.Dir()))
	_, err = box.Run(t.Context(), sandbox.Command{})
	ErrorContains(t, err, "cannot enter the working directory")
}

func TestBadAddressesAreRefused(t *testing.T) {
	for address, want := range map[string]string{
		"ssh://box":                    "names no working directory",
		"ssh://box/~/src":              "without ~",
		"ssh://box:src":                "is no URL",
		"ssh:///src":                   "invalid host",
		"ssh://-oOption=x/src":         "invalid host",
		"ssh://a$(b)@box/src":          "invalid user",
		"ssh://me:hunter2@box/src":     "holds a password",
		"ssh://box/a#b":                "%23",
		"ssh://box/a?b":                "%3F",
		"ssh://box/a%00":               "NUL",
		"k8s://dev":                    "needs a namespace and a pod",
		"k8s://dev/--all/src":          "needs a namespace and a pod",
		"k8s://dev/web":                "names no working directory",
		"k8s://dev/web/src?kubeconfig": `option "kubeconfig"`,
		"ftp://box/src":                `unknown kind "ftp"`,
	} {
		_, err := sandbox.NewRemote(address, sandbox.RemoteOptions{})
		ErrorContains(t, err, want, "write it as ssh://")
		Lacks(t, err.Error(), "hunter2")
	}
	t.Setenv("PATH", t.TempDir())
	_, err := sandbox.NewRemote("k8s://dev/web/src", sandbox.RemoteOptions{})
	ErrorContains(t, err, "needs kubectl")
}

func BenchmarkSSH(b *testing.B) {
	sandboxtest.Benchmark(b, open(b, "ssh://box"+b.TempDir(), sandbox.RemoteOptions{Env: startSSH(b).env}))
}

func TestSSHStartsCommandsAboveARemovedFolder(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	sandboxtest.RemovedDir(t, open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env}))
}
