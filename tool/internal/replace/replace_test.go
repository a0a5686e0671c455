package replace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

type editCase struct{ name, file, old, new, want string }

func checkEdits(t *testing.T, cases []editCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := Apply(c.file, []Edit{{Old: c.old, New: c.new}})
			if err != nil || got.Content != c.want {
				t.Errorf("got  %q, %v\nwant %q", got.Content, err, c.want)
			}
		})
	}
}

func TestBytesOutsideTheMatchSurvive(t *testing.T) {
	checkEdits(t, []editCase{
		{"bad byte elsewhere", "x=1\n# caf\xe9\n", "x=1", "x=2", "x=2\n# caf\xe9\n"},
		{"BOM", "\uFEFFa\r\nb\r\n", "a\nb", "c\nb", "\uFEFFc\r\nb\r\n"},
		{"BOM copied into oldText", "\uFEFFa\r\nb\r\n", "\uFEFFa\nb", "c\nb", "\uFEFFc\r\nb\r\n"},
		{"no final newline", "a\nb", "b", "c", "a\nc"},
		{"no final newline, though oldText has one", "a\nb", "b\n", "b\nc\n", "a\nb\nc"},
		{"curly quotes elsewhere", "“a”  \nsay ‘hi’\n", "say 'hi'", "yell 'hi'", "“a”  \nyell ‘hi’\n"},
		{"an exact match wins", "“a”\n\"a\"\n", `"a"`, "b", "“a”\nb\n"},
		{"empty file", "", "", "a\r\n", "a\r\n"},
	})
}

func TestNewLinesTakeTheLocalEnding(t *testing.T) {
	checkEdits(t, []editCase{
		{"CRLF", "a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"},
		{"LF", "a\nb\n", "a", "a\r\nx", "a\nx\nb\n"},
		{"mixed", "a\nb\r\nc\n", "a\nb\nc\n", "a\nx\nb\ny\nc\n", "a\nx\nb\r\ny\r\nc\n"},
		{"last line", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"match starts inside CRLF", "a\r\nb\r\nc", "\nb", "", "a\r\nc"},
		{"match ends inside CRLF", "a\r\nb\r\n", "a\r", "x", "x\r\nb\r\n"},
		{"edit of the ending itself", "a\r\nb\n", "a\r\n", "a\n", "a\nb\n"},
	})
}

func TestSharedTextKeepsTheFilesBytes(t *testing.T) {
	checkEdits(t, []editCase{
		{"trailing blanks", "a  \nb\t\nc\n", "a\nb\nc", "a\nx\nc", "a  \nx\t\nc\n"},
		{"blanks only in oldText", "a\nb\n", "a \nb ", "a \nc ", "a\nc\n"},
		{"blank at the edge", "it’s food, it’s foo x", "it's foo ", "it's bar ", "it’s food, it’s bar x"},
		{"between two changes", "one – “two”\u00a0three\n", `one - "two" three`, `1 - "two" 3`, "1 – “two”\u00a03\n"},
		{"bad byte", "x=1 # caf\xe9\n", "x=1 # caf\uFFFD", "x=2 # caf\uFFFD", "x=2 # caf\xe9\n"},
		{"run of bad bytes", "a\xe9\xe8b\n", "a\uFFFD\uFFFDb", "c\uFFFD\uFFFDb", "c\xe9\xe8b\n"},
		{"bad byte mended", "caf\xe9\n", "caf\uFFFD", "café", "café\n"},
		{"moved line", "\xe9 a\nb\nc\n", "\uFFFD a\nb\nc\n", "b\nc\n\uFFFD a\n", "b\nc\n\xe9 a\n"},
	})
}

func TestReplacementTakesTheFilesIndentation(t *testing.T) {
	const tabs = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n"
	const deeper = "func f() {\n\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n}\n"
	const python = "class A:\n    def f():\n        a()\n        b()\n"
	checkEdits(t, []editCase{
		{"four spaces for tabs", tabs, "    if a {\n        b()\n", "    if a {\n        for {\n            b()\n        }\n", deeper},
		{"two spaces for tabs", tabs, "  if a {\n    b()\n", "  if a {\n    for {\n      b()\n    }\n", deeper},
		{"one line", tabs, "        b()", "        for {\n            b()\n        }", deeper},
		{"moved to the margin", tabs, "if a {\n  b()\n}", "if a {\n  for {\n    b()\n  }\n}", deeper},
		{"first indentation left out", tabs, "if a {\n        b()\n    }", "if a {\n        for {\n            b()\n        }\n    }", deeper},
		{"left out, then shallower", "\tif x:\n\t\ta()\n", "if x:\n        a()", "if x:\n        a()\n    b()", "\tif x:\n\t\ta()\n\tb()\n"},
		{"only oldText mistaken", tabs, "    b()", "\t\tfor {\n\t\t\tb()\n\t\t}", deeper},
		{"tabs for spaces", python, "\t\ta()", "\t\tif x:\n\t\t\ta()", "class A:\n    def f():\n        if x:\n            a()\n        b()\n"},
		{"other depth", python, "a()\nb()\n", "a()\n\nif x:\n    b()\n", "class A:\n    def f():\n        a()\n\n        if x:\n            b()\n"},
		{"deletion", python, "a()\nb()\n", "", "class A:\n    def f():\n"},
		{"shallower", tabs, "        b()", "        b()\n    } else {\n        c()", "func f() {\n\tif a {\n\t\tb()\n\t} else {\n\t\tc()\n\t}\n}\n"},
		{"ends in the next line's indentation", tabs, "        b()\n    ", "        c()\n    ", "func f() {\n\tif a {\n\t\tc()\n\t}\n}\n"},
		{"comment alignment", "\t/*\n\t * a\n\t */\n", "    /*\n     * a\n", "    /*\n     * a\n     * b\n", "\t/*\n\t * a\n\t * b\n\t */\n"},
	})
}

func TestEditsMatchTheOriginal(t *testing.T) {
	got, err := Apply("a b c", []Edit{{Old: "c", New: "a"}, {Old: "a", New: "b"}, {Old: " b", New: " c"}})
	if err != nil || got.Content != "b c a" {
		t.Errorf("got %q, %v", got.Content, err)
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	const file = "func add(a, b int) int {\n\tsum := a + b\n\treturn sum\n}\n"
	for _, c := range []struct {
		name, file string
		edits      []Edit
		want       string
	}{
		{"ambiguous", "x\ny\nx\n", []Edit{{Old: "x", New: "z"}}, "edits[0].oldText matches in 2 places (line 1, 3)"},
		{"overlapping itself", "aaa", []Edit{{Old: "aa", New: "b"}}, "2 places"},
		{"ambiguous when loose", "\ta\n\t\ta\n", []Edit{{Old: "  a", New: "b"}}, "(line 1, 2)"},
		{"overlap", "abc", []Edit{{Old: "bc", New: "x"}, {Old: "ab", New: "y"}}, "edits[1] and edits[0] overlap"},
		{"empty", "a", []Edit{{Old: "", New: "b"}}, "oldText is empty"},
		{"no change", "a", []Edit{{Old: "a", New: "a"}}, "oldText and newText are the same"},
		{"sent twice", "\t\ta\n", []Edit{{Old: "  a", New: "\t\ta"}}, "already reads"},
		{"one wrong line", file, []Edit{{Old: "\tsum := a - b\n\treturn sum", New: ""}}, "1-4 (line 2 differs):\n" + strings.TrimSpace(file)},
		{"a slip in one line", file, []Edit{{Old: "return sum", New: "x"}, {Old: "sum = a + b", New: ""}}, "edits[1].oldText is not in the file. Copy it from the nearest lines, 1-3"},
		{"done already", file, []Edit{{Old: "sum := a - b", New: "sum := a + b"}}, "seems to be done already. Lines 1-3"},
		{"a deletion that is not done", file, []Edit{{Old: "sum := a + b\n\treturn sun", New: "sum := a + b"}}, "Copy it from"},
		{"one excerpt for two", file, []Edit{{Old: "sum = a + b", New: ""}, {Old: "sum = a * b", New: ""}}, "\nedits[1].oldText has the same fault as edits[0]"},
		{"nothing near", file, []Edit{{Old: "zzzzqqq", New: ""}}, "nor is anything like it"},
		{"other nesting", "if x:\n\tfirst()\nsecond()\n", []Edit{{Old: "if x:\n  first()\n  second()", New: ""}}, "check the indentation"},
		{"blank inside a word", "food\n", []Edit{{Old: "foo ", New: "x"}}, "not in the file"},
		{"bad byte repeated", "a \xe9\n", []Edit{{Old: "a \uFFFD", New: "a \uFFFD \uFFFD"}}, "not UTF-8"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := Apply(c.file, c.edits); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v\nwant %s", err, c.want)
			}
		})
	}
}

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "\tline %d.\n", i+1)
	}
	return text.String()
}

func TestDiffIsInPisFormat(t *testing.T) {
	file := strings.ReplaceAll(numberedLines(30), "\tline ", "")
	result, err := Apply(file, []Edit{{Old: "\n7.", New: "\nseven\nmore"}, {Old: "20.\n", New: ""}})
	if err != nil {
		t.Fatal(err)
	}
	diff, err := result.Diff("f", file)
	const want = "    ...\n  3 3.\n  4 4.\n  5 5.\n  6 6.\n- 7 7.\n+ 7 seven\n+ 8 more\n  8 8.\n  9 9.\n 10 10.\n 11 11.\n" +
		"    ...\n 16 16.\n 17 17.\n 18 18.\n 19 19.\n-20 20.\n 21 21.\n 22 22.\n 23 23.\n 24 24.\n    ..."
	if err != nil || diff.Display != want || diff.FirstChangedLine != 7 {
		t.Errorf("got line %d, %v:\n%s", diff.FirstChangedLine, err, diff.Display)
	}
}

func randomText(r *rand.Rand, n int) string {
	pieces := []string{"a", "b", "cd", " ", "  ", "\t", "\n", "\n", "\n\t", "\n    ", "\r\n", "\r", "“", "’", "–", "\u00a0", "\xe9", "\uFEFF", "é"}
	var text strings.Builder
	for range n {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func TestGitAppliesThePatch(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	r, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var patches strings.Builder
	want := map[string]string{}
	for n := range 300 {
		name := fmt.Sprint("f", n)
		file, edits := randomText(r, r.IntN(30)), []Edit(nil)
		for i := range 1 + r.IntN(3) {
			old := fmt.Sprintf("<%d>", i) + strings.Repeat("\n", r.IntN(2))
			file += old + randomText(r, r.IntN(2)*r.IntN(60))
			edits = append(edits, Edit{Old: old, New: strings.ToValidUTF8(randomText(r, r.IntN(6)), "")})
		}
		result, err := Apply(file, edits)
		if err != nil {
			t.Fatal(err)
		}
		diff, err := result.Diff(name, file)
		if err != nil {
			t.Fatal(err)
		}
		patches.WriteString(diff.Patch)
		want[name] = result.Content
		if err := os.WriteFile(filepath.Join(dir, name), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	git := exec.CommandContext(t.Context(), "git", "apply", "-p0", "--whitespace=nowarn")
	git.Dir = dir
	git.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	git.Stdin = strings.NewReader(patches.String())
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, content := range want {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != content {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, content)
		}
	}
}

// asAModelCopies returns text with the slips that loose matches forgive.
func asAModelCopies(text string, r *rand.Rand) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	for _, slip := range [][2]string{{"\r\n", "\n"}, {" \n", "\n"}, {"“", `"`}, {"’", "'"}, {"–", "-"}, {"\u00a0", " "}, {"\n\t", "\n  "}} {
		if r.IntN(2) == 0 {
			text = strings.ReplaceAll(text, slip[0], slip[1])
		}
	}
	return text
}

// However loosely the text around it is quoted, changing one word changes that
// word and nothing else.
func TestOnlyTheNamedWordChanges(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	const rounds = 30_000
	applied := 0
	for range rounds {
		before, after := randomText(r, r.IntN(8)), randomText(r, r.IntN(8))
		file := randomText(r, r.IntN(5)) + before + "(OLD)" + after + randomText(r, r.IntN(5))
		old := asAModelCopies(before+"(OLD)"+after, r)
		result, err := Apply(file, []Edit{{Old: old, New: strings.Replace(old, "OLD", "NEW", 1)}})
		if err != nil {
			continue
		}
		applied++
		if want := strings.Replace(file, "OLD", "NEW", 1); result.Content != want {
			t.Fatalf("file %q\nold  %q\ngot  %q", file, old, result.Content)
		}
	}
	if applied < rounds*9/10 {
		t.Errorf("only %d of %d edits were made", applied, rounds)
	}
}

// checkOnlyTheMatchChanges holds for any edit that is made as it is written.
func checkOnlyTheMatchChanges(t *testing.T, file, old, replacement string) {
	t.Helper()
	result, err := Apply(file, []Edit{{Old: old, New: replacement}})
	if err != nil || len(readings(Edit{Old: old, New: replacement})) > 0 {
		return
	}
	letters := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !inWord(r) }), "")
	}
	change := result.Changes[0]
	if result.Content != file[:change.Start]+change.New+file[change.End:] ||
		letters(file[change.Start:change.End]) != letters(old) || letters(change.New) != letters(replacement) {
		t.Fatalf("%q to %q in %q gave %q", old, replacement, file, result.Content)
	}
	if _, err := result.Diff("f", file); err != nil {
		t.Fatal(err)
	}
}

func TestBytesOutsideARandomMatchNeverChange(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 30_000 {
		middle := randomText(r, r.IntN(8))
		file := randomText(r, r.IntN(4)) + middle + randomText(r, r.IntN(4))
		old := asAModelCopies(randomText(r, r.IntN(2))+middle+randomText(r, r.IntN(2)), r)
		checkOnlyTheMatchChanges(t, file, old, asAModelCopies(randomText(r, r.IntN(8)), r))
	}
}

func FuzzBytesOutsideTheMatchNeverChange(f *testing.F) {
	f.Add("x=1\n# caf\xe9\n", "x=1", "x=2")
	f.Add("\uFEFF\ta “b” \r\n\t\tc", "  a \"b\"\n    c\n", "  a\n      d\n ")
	f.Add("\ta\n\tb\n", "  a\n  ", "\n")
	f.Fuzz(func(t *testing.T, file, old, replacement string) {
		// Arguments come from JSON, and so are valid UTF-8.
		checkOnlyTheMatchChanges(t, file, strings.ToValidUTF8(old, ""), strings.ToValidUTF8(replacement, ""))
	})
}

func BenchmarkApply(b *testing.B) {
	file := numberedLines(1_000_000)
	for name, old := range map[string]string{"exact": "\tline 900000.", "reindented": "  line 900000.", "missing": "lien 900000."} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if _, err := Apply(file, []Edit{{Old: old, New: "x"}}); (err != nil) != (name == "missing") {
					b.Fatal(err)
				}
			}
		})
	}
}
