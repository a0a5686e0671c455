//go:build amd64 || arm64

package engine

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func TestAConfinedProcessKeepsOnlyItsPipesAndItsMemory(t *testing.T) {
	const variable = "PITH_TEST_CONFINED_FILE"
	if file := os.Getenv(variable); file != "" {
		confine()
		runtime.GC()
		_, socketErr := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		writeErr := os.WriteFile(file, nil, 0o600)
		execErr := syscall.Exec("/bin/true", nil, nil)
		fmt.Print(socketErr != nil, writeErr != nil, execErr != nil)
		os.Exit(0)
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	cmd.Env = []string{variable + "=" + filepath.Join(t.TempDir(), "a")}
	refused, err := cmd.Output()
	if err != nil || string(refused) != "true true true" {
		t.Errorf("whether a socket, a file and a program were refused: %q, %v", refused, err)
	}
}
