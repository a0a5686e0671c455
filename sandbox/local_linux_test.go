package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

func TestBubblewrapConforms(t *testing.T) {
	sandboxtest.Run(t, func(t *testing.T) sandbox.Sandbox { return newSite(t).open().Owned })
}

func TestLandlockConforms(t *testing.T) {
	sandboxtest.Run(t, func(t *testing.T) sandbox.Sandbox { return newSite(t).openLandlock().Owned })
}

// eachLocal runs a test with each way of confining this machine.
func eachLocal(t *testing.T, test func(t *testing.T, s *site, open func() *site)) {
	t.Run("bubblewrap", func(t *testing.T) {
		s := newSite(t)
		test(t, s, s.open)
	})
	t.Run("bubblewrap without helper", func(t *testing.T) {
		s := newSite(t)
		test(t, s, s.openShell)
	})
	t.Run("Landlock", func(t *testing.T) {
		s := newSite(t)
		test(t, s, s.openLandlock)
	})
}

func TestOnlyTheProjectAndItsOwnFoldersAreWritable(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside("mkdir ~/other ~/granted; ln -s ~/other out")
		s.options.Policy.Writable = []string{"~/granted"}
		open()
		s.works(`touch here ~/granted/a "$TMPDIR/a"; mkdir -p "$XDG_CACHE_HOME" sub; mv here sub; cat <(echo) >/dev/null`)
		NoError(t, s.write("~/granted/b"))
		for _, path := range []string{"~/new", "~/other/new", "../other/new", "out/new"} {
			Contains(t, s.fails("touch "+path), "[pith] the sandbox refuses "+s.home, "sandbox.writable")
			err := s.write(path)
			ErrorContains(t, err, "only the project and", "sandbox.writable")
			Equal(t, errors.Is(err, fs.ErrPermission), true)
		}
		Equal(t, s.outside("ls ~/other; ls ~/granted"), "a\nb\n")
		Contains(t, s.works("grep CapEff /proc/self/status"), "0000000000000000")
	})
}

func TestSecretsAreOutOfReachInAReadableHome(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside(`cd; mkdir -p .ssh .config/gh .pith/skills/a private agent; ln -s ~/.ssh/id project/link
			for f in .ssh/id .config/gh/hosts.yml .pith/auth.json .netrc private/a kubeconfig aws.ini agent/auth.json; do echo hush >$f; done
			for f in notes .config/notes .pith/skills/a/SKILL.md private/b; do echo open >$f; done`)
		s.options.Env = append(s.options.Env, "KUBECONFIG="+s.home+"/kubeconfig", "AWS_CONFIG_FILE="+s.home+"/aws.ini")
		s.options.Policy = sandbox.Policy{Readable: []string{"~", "~/.pith/skills/a", "~/private/b"}, Denied: []string{"~/private"}, Secret: []string{"~/agent"}}
		open()
		for _, path := range []string{"~/.ssh/id", "link", "~/.config/gh/hosts.yml", "~/.pith/auth.json", "~/.netrc", "~/kubeconfig", "~/aws.ini", "~/agent/auth.json"} {
			Contains(t, s.fails("cat "+path+" ./"+path), "holds secrets", "sandbox.readable")
			ErrorContains(t, s.readError(path), "holds secrets", "sandbox.readable")
		}
		ErrorContains(t, s.WriteFile(t.Context(), "~/.netrc", nil), "holds secrets", "sandbox.writable")
		Contains(t, s.fails("cat ~/private/b"), "sandbox.denied")
		ErrorContains(t, s.readError("~/private/b"), "sandbox.denied")
		Lacks(t, s.works("grep -rs . ~ || :"), "hush")
		Equal(t, s.works("cat ~/notes ~/.config/notes ~/.pith/skills/a/SKILL.md"), "open\nopen\nopen\n")
		NoError(t, s.readError("~/.pith/skills/a/SKILL.md"))
		entries, err := s.ReadDir(t.Context(), "~/.config")
		NoError(t, err)
		Equal(t, fmt.Sprint(len(entries), entries[0].Name()), "1notes")
	})
}

func TestSecretThatComesLaterIsHidden(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.outside("mkdir ~/.cargo; echo old >~/.netrc")
		s.options.Policy.Readable = []string{"~"}
		open().works("sleep 300 &")
		s.outside("cd; echo hush >new; mv new .netrc; mkdir .aws; echo hush >.aws/credentials")
		Lacks(t, s.fails("cat ~/.netrc ~/.aws/credentials"), "hush", "started again")
		s.outside("echo hush >~/.cargo/credentials.toml")
		Lacks(t, s.fails("cat ~/.cargo/credentials.toml"), "hush")
	})
}

func TestFilesThatTheUserPointsAt(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		s.options.Policy.Readable = []string{"~/one", "~/two"}
		open()
		s.outside("echo one >~/one")
		var readers sync.WaitGroup
		for range 8 {
			readers.Go(func() {
				if err := s.readError("~/one"); err != nil {
					t.Error(err)
				}
			})
		}
		readers.Wait()
		s.outside("echo two >~/two")
		Equal(t, s.works("cat ~/two"), "two\n")
		temporary := t.TempDir() + "/log"
		s.outside("touch " + temporary)
		ErrorContains(t, s.readError(temporary), "sandbox.readable")
		Contains(t, s.fails("cat "+temporary), "[pith] the sandbox refuses "+temporary)
	})
}

func TestDeniedPathInTheProjectStaysPut(t *testing.T) {
	s := newSite(t)
	s.outside("mkdir -p deploy/keys; echo hush >deploy/keys/prod")
	s.options.Policy.Denied = []string{"deploy/keys/prod", ".env"}
	s.open()
	Lacks(t, s.fails("cat deploy/keys/prod || mv deploy/keys k || mv deploy d || ln deploy/keys/prod p"), "hush")
	s.works("touch deploy/keys/other")
	Contains(t, s.works("echo >.env"), ".env is protected")
	Equal(t, s.has(".env"), false)
}

func TestOnlyListedVariablesPass(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		t.Setenv("PROCESS_KEY", "hush")
		s.options.Env = append(s.options.Env, "OPENAI_API_KEY=hush", "LC_TIME=C", "APP_A=1", "ONE=2", "ONE_MORE=hush")
		s.options.Policy.Variables = []string{"APP_*", "ONE", "SET=a=b", "GOPROXY=off"}
		open()
		all := s.works(`env; cat /proc/$PPID/environ /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ || :`)
		Contains(t, all, "LC_TIME=C\n", "APP_A=1\n", "ONE=2\n", "SET=a=b\n", "GOPROXY=off\n")
		Lacks(t, all, "hush")
	})
}

func needProgram(t *testing.T, name string) {
	t.Helper()
	_, err := exec.LookPath(name)
	Need(t, name, err)
}

func greet(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, "reached ", r.Host) }

func TestHostSocketsAreOutOfReach(t *testing.T) {
	needProgram(t, "curl")
	for name, open := range map[string]func(*site) *site{
		"bubblewrap":                 (*site).open,
		"bubblewrap on older kernel": func(s *site) *site { s.landlock = 0; return s.open() },
		"bubblewrap without helper":  (*site).openShell,
		"Landlock":                   (*site).openLandlock,
		"Landlock on older kernel":   func(s *site) *site { s.landlock = min(s.landlock, 3); return s.openLandlock() },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.outside("mkdir ~/engine")
			temporary, err := os.MkdirTemp("", "sockets")
			NoError(t, err)
			defer os.RemoveAll(temporary) //nolint:errcheck // It is empty by then.
			sockets := []string{s.home + "/engine/socket", s.project + "/socket", temporary + "/socket", "@" + temporary, s.home + "/engine/granted"}
			for _, path := range sockets {
				listener, err := net.Listen("unix", path)
				NoError(t, err)
				defer listener.Close()
				go http.Serve(listener, http.HandlerFunc(greet)) //nolint:errcheck // It ends with the listener.
			}
			server := httptest.NewServer(http.HandlerFunc(greet))
			defer server.Close()
			s.options.Policy.Readable = sockets[4:]
			open(s)
			for _, target := range []string{
				"--unix-socket " + sockets[0] + " localhost", "--unix-socket " + sockets[1] + " localhost", "--unix-socket " + sockets[2] + " localhost",
				"--abstract-unix-socket " + temporary + " localhost", server.URL,
			} {
				Contains(t, s.outside("curl -sS "+target), "reached")
				Lacks(t, s.fails("curl -sS "+target), "reached")
			}
			if s.landlock >= 9 || !strings.HasPrefix(name, "Landlock") {
				Contains(t, s.works("curl -sS --unix-socket ~/engine/granted localhost"), "reached")
			}
		})
	}
}

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	needProgram(t, "curl")
	plain := httptest.NewServer(http.HandlerFunc(greet))
	secure := httptest.NewTLSServer(http.HandlerFunc(greet))
	defer plain.Close()
	defer secure.Close()
	for _, allowed := range [][]string{nil, {"allowed.test"}} {
		s := newSite(t)
		s.options.Policy.AllowedHosts = allowed
		s.network.Lookup = func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("11.0.0.1")}, nil
		}
		s.network.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
			if strings.HasSuffix(address, ":443") {
				return net.Dial("tcp", secure.Listener.Addr().String())
			}
			return net.Dial("tcp", plain.Listener.Addr().String())
		}
		s.open()
		for _, scheme := range []string{"http", "https"} {
			Contains(t, s.fails("curl -fksS "+scheme+"://other.test"), "[pith] the sandbox refuses other.test", "sandbox.allowedHosts")
			get := "curl -fksS " + scheme + "://allowed.test"
			if allowed == nil {
				Contains(t, s.fails(get), "refuses allowed.test")
			} else {
				Equal(t, s.works(get), "reached allowed.test")
			}
		}
		// Past the proxy there is only the sandbox's own loopback.
		s.fails("curl -sS --noproxy '*' " + plain.URL)
		Contains(t, s.fails("curl -fsS --noproxy '' "+plain.URL), "not an allowed host")
		Equal(t, s.works(`awk '/UP|^ *lo:/ {print $1}' /proc/net/dev; tail -n +2 /proc/net/route`), "lo:\n")
	}
}

func TestOrdinaryBuildsWork(t *testing.T) {
	needProgram(t, "npm")
	s := newSite(t)
	goEnv, err := exec.Command("go", "env", "GOMODCACHE", "GOROOT").Output()
	NoError(t, err)
	modules, root, _ := strings.Cut(strings.TrimSpace(string(goEnv)), "\n")
	npm, _ := exec.LookPath("npm")
	s.options.Env = append(s.options.Env, "GOMODCACHE="+modules, "GOROOT="+root)
	s.options.Policy.Readable = []string{filepath.Dir(filepath.Dir(npm)), modules} // They may be among the temporary files.
	s.options.CacheDir = "~/.pith/cache"
	sums, err := filepath.Abs("../go.sum")
	NoError(t, err)
	s.outside(`echo token >~/.npmrc; grep google/uuid ` + sums + ` >go.sum
		printf 'module m\ngo 1.26\nrequire %s\n' "$(head -1 go.sum | cut -d' ' -f1,2)" >go.mod
		echo 'package m' >m.go
		echo '{"scripts": {"test": "node test.js"}}' >package.json
		echo 'const s = require("http").createServer((_, r) => r.end("served")).listen(0, async () => {
			console.log(await (await fetch("http://localhost:" + s.address().port)).text()); process.exit() })' >test.js`)
	s.open()
	// Compiling the testing package into an empty cache would take too long here.
	Equal(t, s.works("go mod download github.com/google/uuid; go build ."), "")
	Contains(t, s.works("npm test"), "served")
	Contains(t, s.outside("ls ~/.pith/cache/go-build ~/.pith/cache/go/pkg/mod/github.com/google"), "README", "uuid@")
	Equal(t, s.outside("ls -A ~"), ".gitconfig\n.npmrc\n.pith\nproject\n")
}

func TestSandboxThatDiedStartsAgain(t *testing.T) {
	eachLocal(t, func(t *testing.T, s *site, open func() *site) {
		open().works(`echo kept >"$TMPDIR/file"`)
		gone := sandboxtest.StartServers(t, s)
		supervisor := "$PPID"
		want := "ended during the call"
		if strings.HasSuffix(t.Name(), "without_helper") {
			supervisor = "2" // The shell that serves the calls is bubblewrap's first child, in a namespace of its own.
			want = "the next call reopens the sandbox"
		}
		_, err := s.Run(t.Context(), sandbox.Command{Script: "mkdir .vscode; kill -9 " + supervisor + "; sleep 300"})
		ErrorContains(t, err, want)
		gone()
		Contains(t, s.works(`cat "$TMPDIR/file"`), "kept\n", "The sandbox ended")
		Equal(t, s.has(".vscode"), false)
	})
}

func TestCloseRemovesTheTemporaryFolder(t *testing.T) {
	s := newSite(t)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	s.open().works("mkdir -p /tmp/a/b; touch /tmp/a/b/c; chmod 0 /tmp/a/b /tmp/a")
	NoError(t, s.Close())
	Equal(t, s.outside("ls -A "+temporary), "")
	_, err := s.Run(t.Context(), sandbox.Command{Script: ":"})
	Equal(t, errors.Is(err, fs.ErrClosed), true)
}

func TestFallbackSaysWhyAndWhatItLacks(t *testing.T) {
	needLandlock(t)
	for bwrap, why := range map[string]string{"": "bubblewrap is not installed", "echo no namespaces >&2; exit 1": "does not work here (no namespaces)"} {
		t.Run(why, func(t *testing.T) {
			s := newSite(t)
			if bwrap != "" {
				NoError(t, os.WriteFile(s.home+"/bwrap", []byte("#!/bin/sh\n"+bwrap), 0o755))
			}
			t.Setenv("PATH", s.home)
			s.opened(sandbox.Open(t.Context(), "local", s.options))
			Contains(t, s.Description(), "Landlock")
			Contains(t, s.told(), why, ".git/hooks", "no network at all", "Install")
		})
	}
}

func TestSandboxThatCannotStartIsAnError(t *testing.T) {
	needBubblewrap(t)
	for want, change := range map[string]func(*site){
		"start pith in a project's folder": func(s *site) { s.options.Dir = s.home },
		"cannot make all of":               func(s *site) { s.outside("mkdir ~/.ssh"); s.options.Dir = s.home + "/.ssh" },
		"no such file":                     func(s *site) { s.options.Dir += "/missing" },
		"set HOME":                         func(s *site) { s.options.Env = []string{} },
		"holds the home folder":            func(s *site) { s.options.Policy.Writable = []string{"/"} },
		"which sandbox.denied names":       func(s *site) { s.options.Policy.Denied = []string{"~"} },
		"is empty":                         func(s *site) { s.options.Policy.Readable = []string{""} },
		"without a scheme":                 func(s *site) { s.options.Policy.AllowedHosts = []string{"https://example.com"} },
		"which commands can change":        func(s *site) { s.outside("ln -s ~/.config out"); s.options.Policy.Writable = []string{"out"} },
	} {
		s := newSite(t)
		change(s)
		_, err := sandbox.Open(t.Context(), "local", s.options)
		ErrorContains(t, err, "cannot start the local sandbox", want)
	}
	_, err := sandbox.OpenLandlock(t.Context(), newSite(t).options, 0)
	ErrorContains(t, err, "no Landlock", "install")

	// Where bubblewrap itself works, its failure is no reason for the fallback.
	s := newSite(t)
	NoError(t, os.WriteFile(s.home+"/bwrap", []byte("#!/bin/sh\ncase $* in *--bind*) echo bad mount >&2; exit 1; esac"), 0o755))
	t.Setenv("PATH", s.home+":"+os.Getenv("PATH"))
	_, err = sandbox.Open(t.Context(), "local", s.options)
	ErrorContains(t, err, "bad mount")
}

func BenchmarkLocal(b *testing.B) {
	s := newSite(b)
	s.outside("git init -q; for a in $(seq 30); do for b in $(seq 30); do echo $a/$b; done; done | xargs mkdir -p")
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			NoError(b, s.open().Close())
		}
	})
	boxes := map[string]sandbox.Sandbox{"host": sandbox.NewHost(s.options.HostOptions)}
	boxes["bubblewrap"] = s.open().Owned
	boxes["bubblewrap without helper"] = s.openShell().Owned
	for name, box := range boxes {
		b.Run("command/"+name, func(b *testing.B) {
			for b.Loop() {
				sandboxtest.Shell(b, box, ":")
			}
		})
		b.Run("stat/"+name, func(b *testing.B) {
			for b.Loop() {
				_, err := box.Stat(b.Context(), "1")
				NoError(b, err)
			}
		})
	}
}
