package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkSnapshot has 50,000 files of 2 KB in 1,000 folders.
func BenchmarkSnapshot(b *testing.B) {
	root, newDir := b.TempDir(), b.TempDir // a store of the first part must last for the second
	for i := range 50_000 {
		dir := filepath.Join(root, fmt.Sprint(i/50))
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".go")), []byte(strings.Repeat(fmt.Sprintf("%08d", i), 256)), 0o600)); err != nil {
			b.Fatal(err)
		}
	}
	time.Sleep(settleTime)
	store := &Store{Root: root, MaxBytes: 1 << 30, Denied: func() func(string) bool { return func(string) bool { return false } }}
	for _, name := range []string{"first", "later"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "first" {
					store.Dir = newDir()
				}
				unlock, err := store.lock(b.Context())
				if err == nil {
					_, err = store.snapshot(b.Context())
					unlock()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
