package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/cells/cellstest"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/testkit"
)

func options(width int) Options {
	t, _ := theme.Load("", theme.Options{Environ: []string{"TERM=xterm"}})
	return Options{Theme: t, Width: func() int { return width }}
}

// tagged shows the system theme's styles as tags.
func tagged(lines []string) string {
	return strings.NewReplacer(
		"\x1b[1m", "<b>", "\x1b[2m", "<dim>", "\x1b[3m", "<i>", "\x1b[4m", "<u>", "\x1b[9m", "<s>",
		"\x1b[32m", "<green>", "\x1b[34m", "<blue>", "\x1b[35m", "<magenta>", "\x1b[36m", "<cyan>",
		"\x1b[22m", "</>", "\x1b[23m", "</>", "\x1b[24m", "</>", "\x1b[29m", "</>", "\x1b[39m", "</>",
	).Replace(strings.Join(lines, "\n"))
}

var prose = []string{
	"2 * 3 * 4", "2*3*4", "x**2 + y**2", "snake_case_name", "__init__.py", "__init__ and __main__", "_private and _other",
	"*.go and *.md", "*.go, foo.*", "*test*.go", "**/*.go or src/**/x/**", "src/*/a/*", "/* note */", "f(*args, **kwargs)", "count(*) or (*T)",
	"a < b", "<div>", "&amp;", `C:\Users\x`, `\\host\*\_a_`, `\d+`, "trailing  ", "\\", "  indented\ttab", "a\n  \nb",
	"a[i](x.y)", "[f](x)", "[a] (b)", "~/a and ~/b", "a ` b", "#include", "#", "a | b\nc | d", "***?", "====", ">= 3",
}

func TestProseIsUntouched(t *testing.T) {
	for _, text := range prose {
		testkit.Equal(t, strings.Join(Render(text, options(10)), "\n"), text)
	}
}

var markup = []struct{ text, want string }{
	{"\n \na\n\n\nb\n\n", "a\n\n\nb"},
	{"## A *b*", "<dim>##</> <b>A <i>b</></>"},
	{"**a** _b_ ~~c~~ `*d*` __e f__", "<b>a</> <i>b</> <s>c</> <cyan>*d*</> <b>e f</>"},
	{"***a** b* **c *d***", "<i><b>a</></><i> b</> <b>c </><i><b>d</></>"},
	{"**use *ptr**, **.env**/**src/**", "<b>use *ptr</>, <b>.env</>/<b>src/</>"},
	{"**`a`**: `` ` `` `C:\\`", "<cyan><b>a</></>: <cyan>`</> <cyan>C:\\</>"},
	{"这是**重点。**好", "这是<b>重点。</>好"},
	{"[a](x.org/_b_(c)) ![d](d.png)", "<blue><u>a</></> <dim>(x.org/_b_(c))</> <blue><u>d</></> <dim>(d.png)</>"},
	{"[http://a.b](http://a.b)", "<blue><u>http://a.b</></>"},
	{"(http://a.b/_c_/d).", "(<blue><u>http://a.b/_c_/d</></>)."},
	{"* a\n  7) b\n- [x] c", "<dim>*</> a\n  <dim>7)</> b\n<dim>-</> <green>[x]</> c"},
	{"> a", "<dim>></> <dim>a</>"},
	{"* * *", "<dim>" + strings.Repeat("─", 20) + "</>"},
	{"a\n\n    *b* `c`", "a\n\n    *b* `c`"},
	{"- a\n\n    *b*", "<dim>-</> a\n\n    <i>b</>"},
	{"```go\n\tif a { \n```\n*b*", "<dim>```go</>\n\t<magenta>if</> a { \n<dim>```</>\n<i>b</>"},
	{"````\n```\n*a*\n    ````\n\n# b", "<dim>````</>\n```\n*a*\n    ````\n\n# b"},
	{"1. ~~~diff\n   +a\n   ~~~\n*b*", "<dim>1.</> <dim>~~~diff</>\n   <green>+a</>\n   <dim>~~~</>\n<i>b</>"},
	{"> ```\n> *a*\n*b*", "<dim>></> <dim>```</>\n<dim>></> *a*\n<i>b</>"},
	{"a\x1b[31mb\x1b]0;title\ac\r\n", "abc"},
}

func TestMarkup(t *testing.T) {
	for _, c := range markup {
		testkit.Equal(t, tagged(Render(c.text, options(40))), c.want)
	}
}

func TestOptions(t *testing.T) {
	opts := options(40)
	opts.Base, opts.CodeIndent = theme.Success, "  "
	testkit.Equal(t, tagged(Render("`a`\n```go\nif\n\n```", opts)), "<green>`a`</>\n<green>```go</>\n  <green>if</>\n\n<green>```</>")
}

const sampleTable = "| Name | N | Note |\n|---|--:|:-:|\n| 日本語 | 1 | `a|b` |\n| x | 200 | some longer words | more\n"

func TestTables(t *testing.T) {
	for width, want := range map[int]string{
		80: "Name      N            Note\n──────  ───  ────────────────────────\n日本語    1            a|b\nx       200  some longer words | more",
		25: "Name      N      Note\n──────  ───  ────────────\n日本語    1      a|b\n\nx       200  some longer\n             words | more",
		20: strings.TrimSpace(sampleTable),
	} {
		testkit.Equal(t, cellstest.Text(t, Render(sampleTable, options(width))...), want)
	}
	testkit.Equal(t, cellstest.Text(t, Render("  a | b\n  --|--\n  c<br>d | e\\|f\nafter", options(80))...), "  a  b\n  ─  ───\n  c  e|f\n  d\nafter")
}

func TestLinesAreFinalEarly(t *testing.T) {
	s := NewStream(options(40))
	for _, step := range []struct{ delta, finished, pending string }{
		{"one **t", "", "one **t"},
		{"wo**\n\nthree, wrapped", "one two", "\nthree, wra\npped"},
		{"\n| a |\n", "\nthree, wrapped", "| a |"},
		{"|-|\n| bb", "", "a\n──\nbb"},
		{" |\n```\nx", "a\n──\nbb\n```", "x"},
		{"\n", "x", ""},
	} {
		testkit.Equal(t, cellstest.Text(t, s.Write(step.delta)...), step.finished)
		testkit.Equal(t, cellstest.Text(t, s.Pending(3, 10)...), step.pending)
	}
}

func TestAHugeTableIsNotHeld(t *testing.T) {
	s := NewStream(options(40))
	testkit.Equal(t, len(s.Write("|a|b|\n|-|-|\n"+strings.Repeat("|1|2|\n", 2*maxHeld))), 2*maxHeld+2)
}

func TestPendingEndOfALongLine(t *testing.T) {
	s, text := NewStream(options(40)), ""
	for i := range 60 {
		delta := strings.Repeat(fmt.Sprint("日本 ", i, "\t"), 40)
		s.Write(delta)
		text += delta
		width := 31 + i/40
		rows := cells.Wrap(text, width, false)
		testkit.Equal(t, tagged(s.Pending(4, width)), tagged(rows[len(rows)-4:]))
	}
}

func FuzzStream(f *testing.F) {
	all := slices.Concat(prose, []string{sampleTable})
	for _, c := range markup {
		all = append(all, c.text)
	}
	for _, text := range append(all, strings.Join(all, "\n")) {
		for _, size := range []uint8{0, 2, 30} {
			f.Add(text, size)
		}
	}
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		size := int(n) + 1
		s := NewStream(options(size))
		var lines []string
		for delta := range slices.Chunk([]byte(text), size) {
			lines = append(lines, s.Write(string(delta))...)
			rows := s.Pending(3, size)
			cellstest.Text(t, rows...)
			if len(rows) > 3 || slices.ContainsFunc(rows, func(row string) bool { return cells.Width(row) > size }) {
				t.Fatalf("%q does not fit 3 rows of %d", rows, size)
			}
		}
		lines = append(lines, s.Close()...)
		cellstest.Text(t, lines...)
		testkit.Equal(t, tagged(lines), tagged(Render(text, options(size))))
	})
}
