package output_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
)

func tempIn(dir string) sandbox.Sandbox {
	return sandbox.NewHost(sandbox.HostOptions{Env: []string{"TMPDIR=" + dir}})
}

func capture(t *testing.T, box sandbox.Sandbox, r io.Reader) output.Captured {
	t.Helper()
	tail := output.NewTail(t.Context(), box, 0)
	if _, err := io.Copy(tail, r); err != nil {
		t.Fatal(err)
	}
	return tail.Close()
}

func numbers(first, last int) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintln(&text, n)
	}
	return text.String()
}

func TestTailGivesPlainText(t *testing.T) {
	for raw, want := range map[string]string{
		"10%\r99%\nok":                              "99%\nok",
		"a\r\nb\r\r\nc\r":                           "a\nb\nc",
		"\x1b[1;31mred\x1b[0m\x1b[?25l\x1b(B\tx":    "red\tx",
		"\x1b]0;title\x07a\x1b]8;;url\x1b\\b":       "ab",
		"\x1b]never closed\nnext":                   "\nnext",
		"é\bx\x00\x07\n\by":                         "x\ny",
		"caf\xe9 €":                                 "caf\uFFFD €",
		"old\r\x1b[Knew":                            "new",
		"a\n" + strings.Repeat("\r5%", 40000) + "!": "a\n5%!",
		numbers(1, output.MaxLines):                 numbers(1, output.MaxLines),
	} {
		dir := t.TempDir()
		got := capture(t, tempIn(dir), iotest.OneByteReader(strings.NewReader(raw)))
		if files, _ := os.ReadDir(dir); got != (output.Captured{Text: want}) || len(files) > 0 {
			t.Errorf("%.60q: got %.60q, %q and %d files", raw, got.Text, got.Note, len(files))
		}
	}
}

func TestTailKeepsTheEndAndSavesTheWhole(t *testing.T) {
	wide := strings.Repeat("x", 1023) + "\n"
	for _, c := range []struct{ raw, want, by, note string }{
		{numbers(1, 2001), numbers(2, 2001), "lines", "Showing lines 2-2001 of 2001."},
		{numbers(1, 500_000), numbers(498_001, 500_000), "lines", "Showing lines 498001-500000 of 500000."},
		{strings.Repeat(wide, 60), strings.Repeat(wide, 50), "bytes", "Showing lines 11-60 of 60."},
		{strings.Repeat("€", 1<<20), strings.Repeat("€", output.MaxBytes/3), "bytes", "Showing the last 50 KB of 3 MB."},
	} {
		got := capture(t, tempIn(t.TempDir()), iotest.HalfReader(strings.NewReader(c.raw)))
		if got.Text != c.want || got.Truncation.TruncatedBy != c.by || got.Note != c.note+" Full output: "+got.Path {
			t.Errorf("want %s; got %d bytes, %+v, %s", c.note, len(got.Text), got.Truncation, got.Note)
		}
		if saved, err := os.ReadFile(got.Path); err != nil || string(saved) != c.raw {
			t.Errorf("saved %d of %d bytes: %v", len(saved), len(c.raw), err)
		}
	}
}

func TestHugeBinaryLineTakesConstantMemoryAndACappedFile(t *testing.T) {
	chunk := bytes.Repeat([]byte("\xff€\x00\xe2a"), 1<<13)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	tail := output.NewTail(t.Context(), tempIn(t.TempDir()), 0)
	for range 80 << 20 / len(chunk) {
		if _, err := tail.Write(chunk); err != nil {
			t.Fatal(err)
		}
	}
	got := tail.Close()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 16<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
	if !utf8.ValidString(got.Text) || len(got.Text) > output.MaxBytes || !strings.Contains(got.Note, "The first 64 MB are in") {
		t.Errorf("got %d bytes, %s", len(got.Text), got.Note)
	}
	if info, err := os.Stat(got.Path); err != nil || info.Size() != output.MaxSavedBytes {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestTailSurvivesAFileThatCannotBeMade(t *testing.T) {
	got := capture(t, tempIn(filepath.Join(t.TempDir(), "missing")), strings.NewReader(numbers(1, 3000)))
	if got.Text != numbers(1001, 3000) || got.SaveError == nil || got.Path != "" || !strings.Contains(got.Note, "could not be saved") {
		t.Errorf("got %v, %s", got.SaveError, got.Note)
	}
}

func TestCap(t *testing.T) {
	box := tempIn(t.TempDir())
	for _, c := range []struct{ text, head, note string }{
		{numbers(1, 5000), numbers(1, 2000), "\n[Showing lines 1-2000 of 5000. "},
		{strings.Repeat("€", 1<<20), strings.Repeat("€", output.MaxBytes/3), "\n\n[Showing the first 50 KB of 3 MB. "},
	} {
		got := output.Cap(t.Context(), box, c.text, 0)
		path, ok := strings.CutPrefix(strings.TrimSuffix(got, "]"), c.head+c.note+"Full output: ")
		if saved, _ := os.ReadFile(path); !ok || string(saved) != c.text {
			t.Errorf("got ...%s", got[len(got)-200:])
		}
		// A nil sandbox shows that nothing is saved.
		if output.Cap(t.Context(), nil, got, 0) != got {
			t.Error("capped text with its note was capped again")
		}
	}
}

func TestCapObeysASmallerCapButNotALarger(t *testing.T) {
	box, wide := tempIn(t.TempDir()), strings.Repeat("x", 1023)+"\n"
	for maxBytes, lines := range map[int]int{2048: 2, 1 << 30: 50, -1: 50} {
		got := output.Cap(t.Context(), box, strings.Repeat(wide, 60), maxBytes)
		if !strings.HasPrefix(got, fmt.Sprintf("%s\n[Showing lines 1-%d of 60. ", strings.Repeat(wide, lines), lines)) {
			t.Errorf("%d: got ...%s", maxBytes, got[len(got)-200:])
		}
		if output.Cap(t.Context(), nil, got, maxBytes) != got {
			t.Errorf("%d: capped text with its note was capped again", maxBytes)
		}
	}
}

func BenchmarkTail(b *testing.B) {
	chunk := bytes.Repeat([]byte("ok  \texample.com/some/package\t0.012s \x1b[32m(cached)\x1b[0m\n"), 600)
	tail := output.NewTail(b.Context(), tempIn(b.TempDir()), 0)
	defer tail.Close()
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		if _, err := tail.Write(chunk); err != nil {
			b.Fatal(err)
		}
	}
}
