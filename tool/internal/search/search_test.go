package search

import (
	"errors"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func find(t testing.TB, pattern string, context int, file io.Reader) ([]Line, error) {
	t.Helper()
	matcher, err := Compile(pattern, false, false)
	if err != nil {
		t.Fatal(err)
	}
	s := Searcher{Matcher: matcher, Context: context, MaxMatches: 1000, MaxLines: 1000}
	return s.Search(t.Context(), file)
}

func lineByLine(pattern, text string, context int) []Line {
	re := regexp.MustCompile(pattern)
	lines := slices.Collect(strings.Lines(text))
	matches := func(line string) bool { return re.Match(withoutEnding([]byte(line))) }
	var found []Line
	for i, line := range lines {
		if slices.ContainsFunc(lines[max(i-context, 0):min(i+context+1, len(lines))], matches) {
			text := strings.ToValidUTF8(string(withoutEnding([]byte(line))), "\uFFFD")
			found = append(found, Line{Number: i + 1, Text: text, IsMatch: matches(line)})
		}
	}
	return found
}

func TestAgreesWithASearchLineByLine(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"ab", "AB", "k", "\u212A", "é", "É", " ", "x", "\n", "\n", "\r\n", "\xff"}
	for _, pattern := range []string{
		"ab", "(?i)ab", "^ab$", "^$", "", `ab\s+x`, "ab|x", "ab|.k", "(ab)?x", "(ab){0,2}k", "(?i)k", "(?i)éab", "É(?i:ab)|x k",
		"[aA]b", `\bx\b`, "[^x]k", "x\uFFFD", `ab\n?x`, `\Ax`, `k\z`, "(?i:x)|AB",
	} {
		for round := range 300 {
			var text strings.Builder
			for range r.IntN(40) {
				text.WriteString(pieces[r.IntN(len(pieces))])
			}
			var file io.Reader = strings.NewReader(text.String())
			if round%2 == 0 {
				file = iotest.OneByteReader(file)
			}
			context := r.IntN(4)
			got, err := find(t, pattern, context, file)
			if want := lineByLine(pattern, text.String(), context); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q in %q, context %d:\ngot  %v, %v\nwant %v", pattern, &text, context, got, err, want)
			}
		}
	}
}

func TestLongLineIsCutAroundTheMatch(t *testing.T) {
	pad := strings.Repeat("€", 200_000)
	lines, err := find(t, "needle", 0, strings.NewReader(pad+"needle"+pad))
	if err != nil || len(lines) != 1 {
		t.Fatal(lines, err)
	}
	text := strings.ReplaceAll(lines[0].Text, "[...]", "")
	if !lines[0].Clipped || strings.Trim(text, "€") != "needle" || utf8.RuneCountInString(text) != MaxWidth {
		t.Errorf("got %+v", lines[0])
	}
}

func TestFilesThatCannotBeSearched(t *testing.T) {
	for text, want := range map[string]error{"a\n\x00": ErrBinary, strings.Repeat("a", maxLineBytes+1): ErrLineTooLong} {
		if lines, err := find(t, "a", 0, strings.NewReader(text)); lines != nil || !errors.Is(err, want) {
			t.Errorf("got %v, %v; want %v", lines, err, want)
		}
	}
}

func TestPatternsThatCannotMatchAreExplained(t *testing.T) {
	for pattern, want := range map[string]string{"f(": "set literal", `a\nb`: "line break"} {
		if _, err := Compile(pattern, false, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	text := strings.Repeat("\tif err := decoder.Decode(&value); err != nil { // some words\n", 100_000)
	for _, pattern := range []string{"Needle", "(?i)needle", `\w+Needle\(`, "Needle|Thread", `[A-Z]{5}\d`} {
		b.Run(pattern, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if lines, err := find(b, pattern, 0, strings.NewReader(text)); lines != nil || err != nil {
					b.Fatal(lines, err)
				}
			}
		})
	}
}
