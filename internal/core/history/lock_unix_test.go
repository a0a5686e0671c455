//go:build unix

package history

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAClosedSessionOpensWhileAChildStillSharesItsDescriptor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	header := `{"type":"session","version":3,"id":"a","cwd":"/"}` + "\n"
	if err := os.WriteFile(path, []byte(header), 0o600); err != nil {
		t.Fatal(err)
	}
	first, err := Open(path, "")
	if err != nil {
		t.Fatal(err)
	}
	shared, err := syscall.Dup(int(first.file.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Close(shared) })
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	second, err := Open(path, "")
	if err != nil {
		t.Fatalf("the closed session does not open: %v", err)
	}
	if err := second.Close(); err != nil {
		t.Fatal(err)
	}
}
