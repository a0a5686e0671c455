//go:build unix

package localmodel

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestADamagedCopyOfTheHelpIsReadAgain(t *testing.T) {
	for name, damaged := range map[string]string{"empty": "", "zeros": "\x00\x00\x00"} {
		t.Run(name, func(t *testing.T) {
			r := &Runner{Dir: t.TempDir()}
			script := filepath.Join(r.Dir, "help.sh")
			NoError(t, os.WriteFile(script, []byte("echo '--slot-save-path PATH'\n"), 0o600))
			program := Program{"/bin/sh", script}
			NoError(t, writeAtomic(r.helpFile(program), []byte(damaged)))
			Equal(t, r.Flags(t.Context(), program).Has("--slot-save-path"), true)
		})
	}
}
