package agent

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// streamed returns a watch that has seen text in pieces of about a token.
func streamed(kind llm.DeltaType, text string) *Watch {
	w := NewWatch(0, false)
	for len(text) > 0 {
		size := min(5, len(text))
		w.Add(llm.Delta{Type: kind, Text: text[:size]})
		text = text[size:]
	}
	return w
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestRepetitiveOutputIsNoLoop(t *testing.T) {
	texts := map[string]string{
		"a table of zeros":  strings.Repeat(strings.Repeat("| 0 ", 100)+"|\n", 100),
		"a long rule":       strings.Repeat("─", 10_000),
		"a CSV":             numbered("%d,true,0,0,0,0,pending\n", 5000),
		"200 equal lines":   strings.Repeat("I will not repeat myself, unless the user has asked me to do just that.\n", 200),
		"a fixture":         strings.Repeat(`  {"name": "test", "enabled": true},`+"\n", 500),
		"a file, and again": strings.Repeat(numbered("line %d\n", 4000), 3),
		"the manual":        ReadFile(t, "../../../docs/models.md"),
		"go.sum":            ReadFile(t, "../../../go.sum"),
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	NoError(t, err)
	for _, name := range []string{"unicode/tables.go", "math/bits/bits_tables.go", "html/entity.go", "syscall/zerrors_linux_amd64.go"} {
		texts[name] = ReadFile(t, filepath.Join(strings.TrimSpace(string(root)), "src", name))
	}
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			Equal(t, streamed(llm.TextDelta, text).Loop(), NoLoop)
			Equal(t, streamed(llm.ToolCallDelta, JSON(text)).Loop(), NoLoop)
		})
	}
}

func TestALoopIsFoundAndTrimmed(t *testing.T) {
	start := numbered("Step %d. ", 900)
	for name, passage := range map[string]string{
		"a phrase":       "and so on ",
		"one letter":     "a",
		"line breaks":    "\n",
		"Chinese":        "我再检查一下。",
		"a paragraph":    numbered("Point %d. ", 100),
		"a long passage": numbered("Point %d. ", 2000),
	} {
		t.Run(name, func(t *testing.T) {
			text := start + strings.Repeat(passage, (200<<10)/len(passage))
			w := streamed(llm.TextDelta, text)
			Equal(t, w.Loop(), LoopInText)
			kept := w.Trim(llm.Content{llm.Text(text)}).Text()
			Equal(t, strings.HasPrefix(kept, start) && utf8.ValidString(kept), true)
			if most := len(start) + max(len(passage), keptOfLoop); len(kept) > most {
				t.Errorf("%d bytes are kept, and not at most %d", len(kept), most)
			}
		})
	}
}

func TestWhichCallsAreALoop(t *testing.T) {
	for name, c := range map[string]struct {
		calls []string
		want  Loop
	}{
		"many different ones":    {strings.Fields(numbered("read%d ", 300)), NoLoop},
		"a test after each edit": {strings.Fields(numbered("edit%d test ", 100)), NoLoop},
		"a few rounds":           {slices.Repeat([]string{"next", "look"}, 10), NoLoop},
		"many rounds":            {slices.Repeat([]string{"next", "look"}, 20), LoopOfCalls},
		"a few long ones":        {slices.Repeat([]string{numbered("%d ", 2000)}, 6), LoopOfCalls},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWatch(0, false)
			for i, arguments := range c.calls {
				w.Add(llm.Delta{Type: llm.ToolCallStart, Index: i, Block: &llm.Block{Name: "tool"}})
				w.Add(llm.Delta{Type: llm.ToolCallDelta, Index: i, Text: arguments})
			}
			Equal(t, w.Loop(), c.want)
		})
	}
}

func BenchmarkWatch(b *testing.B) {
	for _, lines := range []int{10_000, 100_000} {
		text := numbered("This is line %d.\n", lines)
		b.Run(fmt.Sprint("lines=", lines), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				streamed(llm.TextDelta, text)
			}
		})
	}
}
