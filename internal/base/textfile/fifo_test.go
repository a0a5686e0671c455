//go:build unix

package textfile_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pith/pith/internal/base/textfile"
)

func TestFIFOIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := textfile.Read(path); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
