package sandbox_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/sandbox/egress"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// site is a home folder with a project in it, and a local sandbox once that is opened.
type site struct {
	sandbox.Owned
	t             testing.TB
	home, project string
	options       sandbox.Options
	// network leads nowhere, unless a test replaces it.
	network  egress.Network
	landlock int

	mu      sync.Mutex
	notices []string
}

func newSite(t testing.TB) *site {
	t.Helper()
	home, err := os.MkdirTemp("", "home") // short enough for sockets
	NoError(t, err)
	s := &site{t: t, home: home, project: filepath.Join(home, "project"), landlock: sandbox.LandlockVersion()}
	// Files keep their modes, since those of toolchains are hard links to the machine's own.
	t.Cleanup(func() { s.outside(`find ~ -type d ! -perm -700 -exec chmod u+rwx {} \; && rm -rf ~`) })
	NoError(t, os.Mkdir(s.project, 0o755))
	s.options = sandbox.Options{
		HostOptions:   sandbox.HostOptions{Dir: s.project, Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}},
		QuarantineDir: filepath.Join(home, "quarantine"),
		Notify: func(text string) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.notices = append(s.notices, text)
		},
	}
	s.network = egress.Network{
		Lookup: func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.ErrUnsupported },
		Dial:   func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported },
	}
	s.outside(`printf '[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n' >~/.gitconfig`)
	return s
}

func needBubblewrap(t testing.TB) string {
	t.Helper()
	bwrap, err := exec.LookPath("bwrap")
	Need(t, "bubblewrap", err)
	return bwrap
}

func needLandlock(t testing.TB) {
	t.Helper()
	if sandbox.LandlockVersion() < 3 {
		Need(t, "Landlock", errors.New("the kernel has none, or is older than 6.2"))
	}
}

func (s *site) open() *site {
	s.t.Helper()
	return s.opened(sandbox.OpenBubblewrap(s.t.Context(), s.options, needBubblewrap(s.t), s.landlock, s.network))
}

func (s *site) openShell() *site {
	s.t.Helper()
	return s.opened(sandbox.OpenBubblewrapShell(s.t.Context(), s.options, needBubblewrap(s.t), s.landlock))
}

func (s *site) openLandlock() *site {
	s.t.Helper()
	needLandlock(s.t)
	return s.opened(sandbox.OpenLandlock(s.t.Context(), s.options, s.landlock))
}

func (s *site) opened(box sandbox.Owned, err error) *site {
	s.t.Helper()
	NoError(s.t, err)
	s.Owned = box
	s.t.Cleanup(func() { NoError(s.t, box.Close()) })
	return s
}

// outside runs a script in the project as the user would, and returns its output.
func (s *site) outside(script string) string {
	s.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = s.project
	cmd.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v: %s", script, err, output)
	}
	return string(output)
}

// works runs a script in the sandbox, all of which must succeed.
func (s *site) works(script string) string {
	s.t.Helper()
	return s.expect("set -e\n"+script, true)
}

func (s *site) fails(script string) string {
	s.t.Helper()
	return s.expect(script, false)
}

func (s *site) expect(script string, success bool) string {
	s.t.Helper()
	var out bytes.Buffer
	code, err := s.Run(s.t.Context(), sandbox.Command{Script: script, Stdout: &out, Stderr: &out})
	if err != nil || (code == 0) != success {
		s.t.Fatalf("%s: exit code %d, %v: %s", script, code, err, &out)
	}
	return out.String()
}

func (s *site) write(path string) error { return s.WriteFile(s.t.Context(), path, []byte("new")) }

func (s *site) readError(path string) error {
	file, err := s.Open(s.t.Context(), path)
	if err == nil {
		err = file.Close()
	}
	return err
}

func (s *site) has(path string) bool {
	_, err := os.Lstat(filepath.Join(s.project, path))
	return err == nil
}

func (s *site) told() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.notices, "\n")
}
