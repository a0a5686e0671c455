// Package sandboxtest is the conformance suite that every backend of
// [sandbox.Sandbox] must pass.
package sandboxtest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// Run tests the sandbox that open returns, which must have an empty, writable
// working directory and a POSIX shell with the usual utilities. It is opened
// once. If it is an [io.Closer], Run closes it, and checks among this machine's
// processes that nothing of it runs on.
func Run(t *testing.T, open func(t *testing.T) sandbox.Sandbox) {
	s := suite{open(t)}
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"output and exit code", s.outputAndExitCode},
		{"streams", s.streams},
		{"failures in pipes", s.failuresInPipes},
		{"variables", s.variables},
		{"conversation", s.conversation},
		{"no terminal", s.noTerminal},
		{"signals", s.signals},
		{"slow and failing writers", s.writers},
		{"background server", s.backgroundServer},
		{"leftovers", s.leftovers},
		{"unlisted script", s.unlistedScript},
		{"cancel", s.cancel},
		{"timeout", s.timeout},
		{"content", s.content},
		{"names", s.names},
		{"stat and list", s.statAndList},
		{"resolve", s.resolve},
		{"file errors", s.fileErrors},
		{"write keeps links and mode", s.writeKeeps},
		{"temporary file", s.temporaryFile},
		{"unread file", s.unreadFile},
		{"ended context", s.endedContext},
		{"concurrent calls", s.concurrentCalls},
	} {
		t.Run(test.name, test.run)
	}
	if closer, ok := s.Sandbox.(io.Closer); ok {
		t.Run("close", func(t *testing.T) {
			gone := StartServers(t, s.Sandbox)
			NoError(t, closer.Close())
			gone()
		})
	}
}

type suite struct{ sandbox.Sandbox }

// Shell runs a script that must succeed, and returns its output.
func Shell(t testing.TB, box sandbox.Sandbox, script string) string {
	t.Helper()
	var out bytes.Buffer
	code, err := box.Run(t.Context(), sandbox.Command{Script: script, Stdout: &out, Stderr: &out})
	if code != 0 || err != nil {
		t.Fatalf("%.200s: exit code %d, %v: %s", script, code, err, &out)
	}
	return out.String()
}

// Servers returns a script that leaves processes running in the ways that
// servers do, and a function that counts them on this machine.
func Servers(t testing.TB) (script string, count func() int) {
	t.Helper()
	_, err := os.Stat("/proc/self/cmdline")
	Need(t, "/proc", err)
	n, err := rand.Int(rand.Reader, big.NewInt(1e9))
	NoError(t, err)
	seconds := fmt.Sprintf("600.%09d", n)
	script = fmt.Sprintf(`sleep %[1]s &
		(trap '' TERM HUP; exec env -i sleep %[1]s) >/dev/null 2>&1 &
		setsid sleep %[1]s >/dev/null 2>&1 &`, seconds)
	return script, func() (n int) {
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range files {
			if line, _ := os.ReadFile(file); string(line) == "sleep\x00"+seconds+"\x00" {
				n++
			}
		}
		return n
	}
}

// ServerCount is how many processes the script of [Servers] leaves.
const ServerCount = 3

// StartServers runs [Servers] in box. The function returned waits for their end.
func StartServers(t testing.TB, box sandbox.Sandbox) (gone func()) {
	t.Helper()
	script, count := Servers(t)
	Shell(t, box, script)
	Eventually(t, "the servers run", func() bool { return count() == ServerCount })
	return func() {
		t.Helper()
		Eventually(t, "the servers have ended", func() bool { return count() == 0 })
	}
}

// patience is how long the suite waits for something that must happen.
const patience = time.Minute

// Eventually ends the test unless done comes to hold.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func (s suite) read(t *testing.T, path string) string {
	t.Helper()
	file, err := s.Open(t.Context(), path)
	NoError(t, err)
	defer file.Close()
	data, err := io.ReadAll(file)
	NoError(t, err)
	return string(data)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// noise returns bytes of every value.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // It never fails.
	return data
}
