package cells_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/cells/cellstest"
	. "github.com/pith/pith/internal/testkit"
)

// In these tests « stands for ESC [, and | for the end of a line.
func styled(text string) string { return strings.ReplaceAll(text, "«", "\x1b[") }

func shown(lines ...string) string {
	return strings.ReplaceAll(strings.Join(append(lines, ""), "|"), "\x1b[", "«")
}

var cleanCases = []struct{ text, want string }{
	{"", ""},
	{"\n", "|"},
	{"a\tb  \n\nc\n", "a\tb  ||c|"},
	{"10%\r99%", "99%|"},
	{"fetching\rok\r", "ok|"},
	{"a\r\nb\r\r\n", "a|b|"},
	{"1/2«2K«1G2/2", "2/2|"},
	{"spinner\r«K\n", "|"},
	{"\b_\bx日\b本", "x本|"},
	{"a«2J«?1049h«>4;2m«3Ab\x1b(B\x1b7\a\x00\x7f", "ab|"},
	{"\x1b]8;;file:///a\x1b\\a\x1b]8;;\a\x1bPq\x1b\\\x1b_G\u009cb", "ab|"},
	{"a\x1b]0;never ends\nb«1;", "a|b|"},
	{"a\u009b2Jb\u009d0;t\ac\u0085", "abc|"},
	{"a\xffb\xe6\x97", "a\uFFFDb\uFFFD|"},
	{"«1;31ma\nb«mc", "«1m«31ma«22m«39m|«1m«31mb«22m«39mc|"},
	{"«31m10%\r99%«0m\n«0m", "«31m99%«39m|"},
	{"«5;8ma", "a|"},
	{"«38;5;8ma«38:2::1:2:3mb«58;5;1mc«38;5;999md", "«38;5;8ma«38;2;1;2;3mbcd«39m|"},
	{"«30;42m PASS «0m«30;47mx", "«7m«32m PASS «27m«39mx|"},
}

func TestClean(t *testing.T) {
	for _, c := range cleanCases {
		Equal(t, shown(cells.Clean(styled(c.text), true)...), c.want)
	}
}

func FuzzClean(f *testing.F) {
	for _, c := range cleanCases {
		f.Add(styled(c.text), uint8(len(c.text)%7))
	}
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		lines := cells.Clean(text, true)
		Equal(t, cellstest.Text(t, lines...), strings.Join(cells.Clean(text, false), "\n"))

		c := cells.Cleaner{KeepColour: true}
		var pieced []string
		for piece := range slices.Chunk([]byte(text), int(n)+1) {
			pieced = append(pieced, c.Write(string(piece))...)
		}
		Equal(t, shown(append(pieced, c.Close()...)...), shown(lines...))

		width := int(n) + 1
		for _, line := range lines {
			for _, row := range slices.Concat(cells.Wrap(line, width, false), cells.Wrap(line, width, true), []string{cells.Clip(line, width)}) {
				cellstest.Text(t, row)
				if cells.Width(row) > width {
					t.Fatalf("%q is wider than %d", row, width)
				}
			}
		}
	})
}

func TestWidth(t *testing.T) {
	for line, want := range map[string]int{"": 0, "«31mab«39m": 2, "日本": 4, "a\tb": 9, "e\u0301": 1, "👩‍👩‍👧": 2} {
		Equal(t, cells.Width(styled(line)), want)
	}
}

func TestClip(t *testing.T) {
	for _, c := range []struct {
		line  string
		width int
		want  string
	}{
		{"abc", 0, "|"},
		{"abc", 1, "…|"},
		{"«1mabc«22m", 3, "«1mabc«22m|"},
		{"«31mabcd«39m", 3, "«31mab…«39m|"},
		{"日本語", 4, "日…|"},
		{"a\tb", 9, "a       b|"},
	} {
		Equal(t, shown(cells.Clip(styled(c.line), c.width)), c.want)
	}
}

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		line    string
		width   int
		atWords bool
		want    string
	}{
		{"", 3, false, "|"},
		{"«1mabc«22m", 3, false, "«1mabc«22m|"},
		{"«31mab cd«39m", 3, false, "«31mab «39m|«31mcd«39m|"},
		{"«44mabc«49m", 2, false, "«44mab«49m|«44mc«49m|"},
		{"a日本", 2, false, "a|日|本|"},
		{"日a本", 1, true, "…|a|…|"},
		{"a\tb", 4, false, "a   |b|"},
		{"one two  «1mthree«22m unbreakable", 7, true, "one two|«1mthree«22m|unbreak|able|"},
		{"ab 日本語", 7, true, "ab 日本|語|"},
	} {
		Equal(t, shown(cells.Wrap(styled(c.line), c.width, c.atWords)...), c.want)
	}
}

func TestLastRows(t *testing.T) {
	Equal(t, cells.LastRows("", 2, 3), 0)
	Equal(t, cells.LastRows("abcd", 2, 3), 0)
	Equal(t, cells.LastRows("abcdefghij", 2, 3), 6)
}

func BenchmarkClip(b *testing.B) {
	for _, size := range []int{100, 1 << 20} {
		line := strings.Repeat("x", size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				cells.Clip(line, 80)
			}
		})
	}
}
