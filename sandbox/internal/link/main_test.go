//go:build linux

package link_test

import (
	"fmt"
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

var errNoSSH error

// TestMain puts before the real ssh one that reads only a test's configuration.
// HOME would not do: ssh asks the system for the user's folder.
func TestMain(m *testing.M) {
	sandboxtest.ServeAsOwner(func(address string) (sandbox.Owned, error) {
		return sandbox.NewRemote(address, sandbox.RemoteOptions{})
	})
	bin, err := os.MkdirTemp("", "pith-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin) //nolint:errcheck // The tests' result matters more.
	var ssh string
	ssh, errNoSSH = exec.LookPath("ssh")
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' -F \"${TEST_SSH_CONFIG:?}\" \"$@\"\n", ssh)
	if err := os.WriteFile(filepath.Join(bin, "ssh"), []byte(script), 0o700); err != nil {
		panic(err)
	}
	if err := os.Setenv("PATH", bin+":"+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	m.Run()
}

// open returns a sandbox that is closed with the test.
func open(t testing.TB, address string, options sandbox.RemoteOptions) sandbox.Owned {
	t.Helper()
	box, err := sandbox.NewRemote(address, options)
	NoError(t, err)
	t.Cleanup(func() { NoError(t, box.Close()) })
	return box
}

// record collects lines from any goroutine.
type record struct {
	mu    sync.Mutex
	lines []string
}

func (r *record) add(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, line)
}

func (r *record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.lines, "\n")
}
