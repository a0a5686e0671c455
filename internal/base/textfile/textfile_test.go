package textfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/textfile"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRead(t *testing.T) {
	for name, test := range map[string]struct{ content, want string }{
		"empty":     {"", ""},
		"one byte":  {"a", "a"},
		"BOM":       {"\xef\xbb\xbfé\n", "é\n"},
		"line ends": {"a\r\nb\rc\n", "a\nb\nc\n"},
		"UTF-16 LE": {"\xff\xfe\xe9\x00\r\x00\n\x00", "é\n"},
		"UTF-16 BE": {"\xfe\xff\x00\xe9\x00\n", "é\n"},
		"not UTF-8": {"caf\xe9!", "caf\uFFFD!"},
	} {
		if got, err := textfile.Read(write(t, test.content)); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	full := strings.Repeat("x", textfile.MaxSize)
	if got, err := textfile.Read(write(t, full)); got != full {
		t.Errorf("at the limit: got %d bytes, %v", len(got), err)
	}
	if _, err := textfile.Read(write(t, full+"x")); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("over the limit: got %v", err)
	}
}

func TestMissing(t *testing.T) {
	for path, want := range map[string]bool{
		filepath.Join(t.TempDir(), "absent"):   true,
		filepath.Join(write(t, ""), "beneath"): true,
		t.TempDir():                            false,
	} {
		if _, err := textfile.Read(path); err == nil || textfile.Missing(err) != want {
			t.Errorf("%s: got %v, want missing to be %v", path, err, want)
		}
	}
}
