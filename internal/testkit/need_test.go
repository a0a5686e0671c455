package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestOnlyTestsThatLackLlamaServerArePutOff(t *testing.T) {
	dir, err := os.Getwd()
	NoError(t, err)
	for _, test := range []struct{ program, outcome, listed string }{
		{"llama-server", "skip", t.Name() + "\t" + dir + "\n"},
		{"ollama", "fail", ""},
	} {
		t.Run(test.program, func(t *testing.T) {
			empty := t.TempDir()
			list := filepath.Join(empty, "list")
			NoError(t, os.WriteFile(list, nil, 0o600))
			t.Chdir(empty)
			t.Setenv("PATH", empty)
			t.Setenv("CI", "true")
			t.Setenv("PITH_TEST_PUT_OFF", list)

			v := &verdict{TB: t}
			_, err := exec.LookPath(test.program)
			Need(v, test.program, err)
			Equal(t, v.outcome, test.outcome)
			Equal(t, ReadFile(t, list), test.listed)
		})
	}
}
