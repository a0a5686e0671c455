package sandboxtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

const (
	ownerAddress = "PITH_TEST_OWNER_ADDRESS"
	ownerScript  = "PITH_TEST_OWNER_SCRIPT"
)

// ServeAsOwner is for TestMain. In the process that [KillOwner] starts, it uses
// the sandbox until it is killed. In any other it returns at once.
// Like any owner of a sandbox, it first calls [sandbox.RunHelper].
func ServeAsOwner(open func(address string) (sandbox.Owned, error)) {
	sandbox.RunHelper()
	ServeAsServer()
	address := os.Getenv(ownerAddress)
	script := os.Getenv(ownerScript)
	if address == "" {
		return
	}
	box, err := open(address)
	for _, script := range []string{script, script + "\nyes"} {
		if err == nil {
			_, err = box.Run(context.Background(), sandbox.Command{Script: script, Stdout: io.Discard})
		}
	}
	fmt.Println("the owner was not killed:", err)
	os.Exit(1)
}

// KillOwner checks that nothing runs on when a sandbox's owner dies without a
// word, in the middle of a command. The owner is this test binary, in dir.
func KillOwner(t *testing.T, address, dir string, env []string) {
	t.Helper()
	script, count := Servers(t)
	self, err := os.Executable()
	NoError(t, err)
	var output bytes.Buffer
	owner := exec.CommandContext(t.Context(), self)
	owner.Dir = dir
	owner.Stdout = &output
	owner.Stderr = &output
	owner.Env = append([]string{ownerAddress + "=" + address, ownerScript + "=" + script}, env...)
	NoError(t, owner.Start())
	exited := make(chan error, 1)
	go func() { exited <- owner.Wait() }()
	Eventually(t, "the servers run", func() bool {
		if len(exited) > 0 {
			t.Fatal(&output)
		}
		return count() == 2*ServerCount
	})
	NoError(t, owner.Process.Kill())
	<-exited
	Eventually(t, "the servers have ended", func() bool { return count() == 0 })
}

// Benchmark measures the calls of an open sandbox.
func Benchmark(b *testing.B, box sandbox.Sandbox) {
	ctx := b.Context()
	text := bytes.Repeat([]byte("a line of some source file\n"), 400)
	NoError(b, box.WriteFile(ctx, "file", text))
	Shell(b, box, "true")
	for _, call := range []struct {
		name string
		do   func() error
	}{
		{"run", func() error {
			_, err := box.Run(ctx, sandbox.Command{Script: "echo a", Stdout: io.Discard, Stderr: io.Discard})
			return err
		}},
		{"stat", func() error {
			_, err := box.Stat(ctx, "file")
			return err
		}},
		{"list", func() error {
			_, err := box.ReadDir(ctx, ".")
			return err
		}},
		{"read", func() error {
			file, err := box.Open(ctx, "file")
			if err != nil {
				return err
			}
			defer file.Close()
			_, err = io.Copy(io.Discard, file)
			return err
		}},
		{"write", func() error { return box.WriteFile(ctx, "file", text) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			for b.Loop() {
				NoError(b, call.do())
			}
		})
	}
}
