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

func gap(missing string) string { return "[... " + missing + " left out here ...]\n" }

func TestBothEndsAreKeptAndTheWholeIsSaved(t *testing.T) {
	wide := strings.Repeat("x", 1023) + "\n"
	huge := strings.Repeat("x", 1<<20)
	for _, c := range []struct{ name, raw, want, by, note string }{
		{"a line too many", numbers(1, 2001), numbers(1, 666) + gap("1 line") + numbers(668, 2001), "lines", "lines 1-666 and 668-2001 of 2001"},
		{
			"more than is held", numbers(1, 500_000), numbers(1, 666) + gap("498000 lines") + numbers(498_667, 500_000),
			"lines", "lines 1-666 and 498667-500000 of 500000",
		},
		{
			"wide lines", strings.Repeat(wide, 60), strings.Repeat(wide, 16) + gap("10 lines") + strings.Repeat(wide, 34),
			"bytes", "lines 1-16 and 27-60 of 60",
		},
		{
			"one line", strings.Repeat("€", 1<<20), strings.Repeat("€", 5688) + "\n" + gap("3 MB") + strings.Repeat("€", 11378),
			"bytes", "the first 16.7 KB and the last 33.3 KB of 3 MB",
		},
		{
			"a huge line between short ones", "a\n" + huge + "\nz\n", "a\n" + huge[:17064] + "\n" + gap("974 KB") + huge[:34131] + "\nz\n",
			"bytes", "the first 16.7 KB and the last 33.3 KB of 1 MB",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			box := tempIn(t.TempDir())
			got := capture(t, box, iotest.HalfReader(strings.NewReader(c.raw)))
			note := "Showing " + c.note + ". Full output: "
			if got.Text != c.want || got.Truncation.TruncatedBy != c.by || got.Note != note+got.Path {
				t.Errorf("got %d bytes, %+v, %s", len(got.Text), got.Truncation, got.Note)
			}
			if saved, err := os.ReadFile(got.Path); err != nil || string(saved) != c.raw {
				t.Errorf("saved %d of %d bytes: %v", len(saved), len(c.raw), err)
			}

			capped := output.Cap(t.Context(), box, c.raw, 0)
			if output.CountLines(c.raw) == output.MaxLines+1 {
				capped = output.Ends(t.Context(), box, c.raw, 0) // Cap leaves room for a tool's notes.
			}
			path, ok := strings.CutPrefix(strings.TrimSuffix(capped, "]"), strings.TrimSuffix(c.want, "\n")+"\n\n["+note)
			if saved, _ := os.ReadFile(path); !ok || string(saved) != c.raw {
				t.Errorf("the capped text ends in %s", capped[len(capped)-200:])
			}
			// A nil sandbox shows that nothing is saved.
			if output.Cap(t.Context(), nil, capped, 0) != capped {
				t.Error("capped text with its note was capped again")
			}
		})
	}
}

func TestAnOverwrittenFirstLineIsNotTheHead(t *testing.T) {
	raw := strings.Repeat("x", 1<<20) + "\r" + numbers(1, 200_000)
	got := capture(t, tempIn(t.TempDir()), strings.NewReader(raw))
	if !strings.HasPrefix(got.Text, numbers(1, 666)+"[") {
		t.Errorf("got %.100q", got.Text)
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
	if !utf8.ValidString(got.Text) || len(got.Text) > output.MaxBytes+len(gap("00.0 MB")+"\n") || !strings.Contains(got.Note, "The first 64 MB are in") {
		t.Errorf("got %d bytes, %s", len(got.Text), got.Note)
	}
	if info, err := os.Stat(got.Path); err != nil || info.Size() != output.MaxSavedBytes {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestTailSurvivesAFileThatCannotBeMade(t *testing.T) {
	got := capture(t, tempIn(filepath.Join(t.TempDir(), "missing")), strings.NewReader(numbers(1, 3000)))
	if !strings.HasSuffix(got.Text, numbers(1667, 3000)) || got.SaveError == nil || got.Path != "" || !strings.Contains(got.Note, "could not be saved") {
		t.Errorf("got %v, %s", got.SaveError, got.Note)
	}
}

func TestCapObeysASmallerCapButNotALarger(t *testing.T) {
	box, wide := tempIn(t.TempDir()), strings.Repeat("x", 1023)+"\n"
	for maxBytes, shown := range map[int]string{6144: "1-2 and 57-60", 1 << 30: "1-16 and 27-60", -1: "1-16 and 27-60"} {
		got := output.Cap(t.Context(), box, strings.Repeat(wide, 60), maxBytes)
		if !strings.Contains(got, "[Showing lines "+shown+" of 60. ") {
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
