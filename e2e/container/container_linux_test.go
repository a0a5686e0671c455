package container

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

func forEachClient(t *testing.T, test func(t *testing.T, client string)) {
	t.Parallel()
	for _, client := range []string{"podman", "docker"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			test(t, client)
		})
	}
}

// open returns a sandbox for a new project with these files, and its notices so far.
func open(t testing.TB, client string, policy sandbox.Policy, files ...string) (box sandbox.Owned, notices func() string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my project")
	if client == "podman" { // Its service for the docker client cannot take these.
		dir += `, "a:b"`
	}
	NoError(t, os.Mkdir(dir, 0o700))
	for _, name := range files {
		name = filepath.Join(dir, name)
		NoError(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte("# original\n"), 0o600)))
	}
	var mu sync.Mutex
	var told string
	box, err := sandbox.OpenContainer(t.Context(), client, image, sandbox.Options{
		HostOptions:   sandbox.HostOptions{Dir: dir, Env: append(needEngine(t), "PROVIDER_KEY=secret", "PASSED=yes", "FTP_PROXY=http://me:secret@proxy.invalid")},
		Policy:        policy,
		QuarantineDir: t.TempDir(),
		Notify:        func(text string) { mu.Lock(); defer mu.Unlock(); told += text + "\n" },
	})
	NoError(t, err)
	t.Cleanup(func() { NoError(t, box.Close()) })
	return box, func() string { mu.Lock(); defer mu.Unlock(); return told }
}

// refused runs a script that must fail, and returns its output.
func refused(t *testing.T, box sandbox.Sandbox, script string) string {
	t.Helper()
	var out bytes.Buffer
	code, err := box.Run(t.Context(), sandbox.Command{Script: script, Stdout: &out, Stderr: &out})
	if err != nil || code == 0 {
		t.Errorf("%s: exit code %d, %v: %s", script, code, err, &out)
	}
	return out.String()
}

func TestContainerConforms(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		box, _ := open(t, client, sandbox.Policy{})
		sandboxtest.Run(t, func(*testing.T) sandbox.Sandbox { return box })
		sandboxtest.Eventually(t, "the container is removed", func() bool { return containerIn(t, box.Dir()) == "" })
	})
}

func TestContainerObeysThePolicy(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		outside := t.TempDir()
		for _, name := range []string{"readable", "writable", "unlisted"} {
			NoError(t, errors.Join(os.Mkdir(outside+"/"+name, 0o700), os.WriteFile(outside+"/"+name+"/file", []byte(name), 0o600)))
		}
		box, notices := open(t, client, sandbox.Policy{
			Readable: []string{outside + "/readable"}, Writable: []string{outside + "/writable"},
			Denied: []string{"private", "key"}, Variables: []string{"PASSED"},
		}, ".git/config", ".git/hooks/pre-commit", ".git/HEAD", ".vscode/tasks.json", ".envrc", "private/file", "key")
		Equal(t, containerIn(t, box.Dir()), "")
		NoError(t, os.Remove(box.Dir()+"/.envrc")) // The mounts were planned with it.
		Equal(t, box.Description(), client+":"+image)
		_, err := box.Stat(t.Context(), ".")
		NoError(t, err)

		Equal(t, sandboxtest.Shell(t, box, `echo made >new; : >.git/index; : >/tmp/file; : >~/file; : >`+outside+`/writable/new
			cat `+outside+`/readable/file; ls -A private; cat key; echo " $PASSED"; ls /sys/class/net
			grep -E 'CapEff|NoNewPrivs' /proc/self/status | xargs`), "readable yes\nlo\nCapEff: 0000000000000000 NoNewPrivs: 1\n")
		Lacks(t, sandboxtest.Shell(t, box, "env; cat /proc/1/environ"), "secret", "DOCKER_HOST")
		NoError(t, box.WriteFile(t.Context(), "written", nil))
		for _, name := range []string{"new", "written"} {
			var stat syscall.Stat_t
			NoError(t, syscall.Stat(box.Dir()+"/"+name, &stat))
			Equal(t, [2]int{int(stat.Uid), int(stat.Gid)}, [2]int{os.Getuid(), os.Getgid()})
		}

		for _, name := range []string{".git/config", ".git/hooks/pre-commit", ".git/hooks/new", ".vscode/tasks.json", "private/new", "/etc/new", outside + "/readable/file"} {
			Contains(t, refused(t, box, "echo changed >"+name), "[pith] ", "sandbox.")
			ErrorContains(t, box.WriteFile(t.Context(), name, nil), "sandbox.")
		}
		Equal(t, ReadFile(t, box.Dir()+"/.git/config"), "# original\n")
		refused(t, box, "mv .git other")
		refused(t, box, "cat "+outside+"/unlisted/file")
		_, err = box.Open(t.Context(), "key")
		ErrorContains(t, err, "sandbox.denied")

		// With nothing running, a protected file that appears is the user's.
		NoError(t, os.WriteFile(box.Dir()+"/.ripgreprc", nil, 0o600))
		Contains(t, sandboxtest.Shell(t, box, "echo {} >.mcp.json"), "[pith] ", ".mcp.json")
		sandboxtest.Shell(t, box, "setsid env -i sh -c 'until [ -e go ]; do sleep 0.05; done; : >.envrc' >/dev/null 2>&1 &")
		NoError(t, os.WriteFile(box.Dir()+"/go", nil, 0o600))
		sandboxtest.Eventually(t, "the daemon's file is reported", func() bool { return strings.Contains(notices(), ".envrc") })
		NoError(t, box.Close())
		left, err := fs.Glob(os.DirFS(box.Dir()), "*")
		NoError(t, err)
		Equal(t, strings.Join(left, " "), ".envrc .git .ripgreprc .vscode go key new private written")
	})
}

func TestContainerObeysDenialsAndKeepsTheUsersCommits(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		box, notices := open(t, client, sandbox.Policy{Readable: []string{"/usr"}, Denials: []sandbox.Denial{
			{Name: "a rule", Files: sandbox.Pattern{Dir: ".", Glob: "**/.env"}},
			{Name: "a rule", Files: sandbox.Pattern{Dir: "keys", Glob: "**"}},
			{Name: "a rule", Files: sandbox.Pattern{Dir: "vendor", Glob: "**"}, Readable: true},
		}}, "sub/.env", "keys/a", "vendor/a")
		const git = "git -c user.name=a -c user.email=a@example.com "
		_, err := command("sh", "-ec", `cd "$0"; git init -q -b main; git add keys vendor; `+git+`commit -qm first
			git checkout -qb tools; touch .envrc; git add .envrc; `+git+`commit -qm tools; git checkout -q main`, box.Dir())
		NoError(t, err)
		Lacks(t, refused(t, box, "cat sub/.env keys/a; rm vendor/a"), "original")
		sandboxtest.Shell(t, box, "git checkout -q tools && touch new && git add -A && "+git+"commit -qam second")
		Equal(t, sandboxtest.Shell(t, box, "git ls-tree -r --name-only HEAD"), ".envrc\nkeys/a\nnew\nvendor/a\n")
		Equal(t, notices(), "")
	})
}

func TestContainerKeepsTheUsersExcludes(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		box, _ := open(t, client, sandbox.Policy{Readable: []string{"/usr"}}, "a")
		_, err := command("sh", "-ec", `cd "$0"; git init -q; echo '*.log' >"$1"; git config core.excludesFile "$1"`, box.Dir(), t.TempDir()+"/ignore")
		NoError(t, err)
		Equal(t, sandboxtest.Shell(t, box, "touch new.log && git add -A && git ls-files"), "a\n")
	})
}

func TestGitServersAndAllowedHosts(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		serve := func() string {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }))
			t.Cleanup(server.Close)
			return server.Listener.Addr().String()
		}
		allowed, other := serve(), serve()
		box, _ := open(t, client, sandbox.Policy{Readable: []string{"/usr"}, AllowedHosts: []string{allowed}}, "file")
		_, err := command("git", "init", "-q", box.Dir())
		NoError(t, err)
		Equal(t, sandboxtest.Shell(t, box, "git add file; git -c user.name=a -c user.email=a@example.com commit -qm first; git log --format=%s"), "first\n")

		const get = "/bin/busybox wget -q -O - "
		Equal(t, sandboxtest.Shell(t, box, get+"http://"+allowed), "hello")
		Contains(t, refused(t, box, get+"http://"+other), "403", "sandbox.allowedHosts")
		Contains(t, refused(t, box, get+"-Y off http://"+allowed), "refused")

		sandboxtest.Shell(t, box, "/bin/busybox httpd -p 127.0.0.1:8000")
		Equal(t, sandboxtest.Shell(t, box, get+"-Y off http://127.0.0.1:8000/file"), "# original\n")
	})
}

func TestContainerThatDiesIsReplaced(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		box, _ := open(t, client, sandbox.Policy{})
		sandboxtest.Shell(t, box, "echo kept >/tmp/file")
		_, err := command("podman", "kill", containerIn(t, box.Dir()))
		NoError(t, err)
		_, err = box.Stat(t.Context(), "/tmp/file")
		NoError(t, err)
		Equal(t, sandboxtest.Shell(t, box, "cat /tmp/file"), "kept\n")
	})
}

func TestNothingOutlivesTheOwner(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		dir := t.TempDir()
		sandboxtest.KillOwner(t, client, dir, append(needEngine(t), "TMPDIR="+t.TempDir()))
		sandboxtest.Eventually(t, "the container is removed", func() bool { return containerIn(t, dir) == "" })
	})
}

func TestContainerSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	options := sandbox.Options{HostOptions: sandbox.HostOptions{Dir: t.TempDir(), Env: needEngine(t)}}
	for _, c := range [][3]string{{"lxc", image, "use docker or podman"}, {"docker", "", "names no image"}, {"podman", "--privileged", "names no image"}} {
		_, err := sandbox.OpenContainer(t.Context(), c[0], c[1], options)
		ErrorContains(t, err, c[2])
	}
	// Neither case makes an engine look for the image in a registry.
	options.Env = append(options.Env, "DOCKER_HOST=unix://"+t.TempDir()+"/none")
	for _, c := range [][3]string{{"docker", image, "daemon"}, {"podman", "localhost/Upper", "must be lowercase"}} {
		box, err := sandbox.OpenContainer(t.Context(), c[0], c[1], options)
		NoError(t, err)
		_, err = box.Run(t.Context(), sandbox.Command{Script: ": >ran"})
		ErrorContains(t, err, "cannot start the sandbox "+c[0]+":", c[2])
		NoError(t, box.Close())
	}
}

func BenchmarkContainer(b *testing.B) {
	for _, client := range []string{"podman", "docker"} {
		b.Run(client, func(b *testing.B) {
			box, _ := open(b, client, sandbox.Policy{})
			sandboxtest.Benchmark(b, box)
		})
	}
}
