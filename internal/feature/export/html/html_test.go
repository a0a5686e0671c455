package html_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/export/html"
	. "github.com/pith/pith/internal/testkit"
)

func TestPiSessions(t *testing.T) {
	for name, parts := range map[string][]string{
		"aborted":    {"Interrupted"},
		"bash":       {"<b>!</b>"},
		"branch":     {"Branch 2 of 2", "<section hidden"},
		"compaction": {"Compacted from"},
		"edited":     {"Removed from the context", "Replaced in the context", "Hidden message", "demo.state"},
		"error":      {`class="ending failed"`},
		"image":      {`src="data:image/png;base64,`},
		"plain":      {"/home/user/project", "local/m1", "System prompt", "cached)"},
		"tools":      {`<ins data-margin="3 +">func add(a, b int) int { return a + b }</ins>`, "The operator is wrong."},
	} {
		t.Run(name, func(t *testing.T) {
			source := filepath.Join("..", "..", "..", "..", "e2e", "testdata", "pi", "sessions", name+".jsonl")
			log, err := history.Copy(source, "", history.NewHeader("", "/home/user/project"))
			NoError(t, err)
			page := export(t, log)
			Contains(t, page, parts...)
			records, _, err := log.Records("")
			NoError(t, err)
			for _, record := range records {
				Equal(t, strings.Count(page, ` id="`+record.ID+`"`), 1)
			}
		})
	}
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"# Title":               "<h3>Title</h3>",
		"*a* **b** ~~c~~ `<d>`": "<em>a</em> <strong>b</strong> <s>c</s> <code>&lt;d&gt;</code>",
		"2*3*4 a/*.go b/*.go __init__.py __b c__": "<p>2*3*4 a/*.go b/*.go __init__.py <strong>b c</strong></p>",
		"|a|b|\n|-|-|\n|`x|y`|kept|\n|\\||1|":     "<td colspan=\"2\">`x|y`|kept</td></tr><tr><td>|</td><td>1</td>",
		"one\ntwo":                                "<p>one\ntwo</p>",
		"100% &amp; &#7;red":                      "<p>100% &amp; red</p>",
		"3. a":                                    `<ol start="3" class="tight"><li><p>a</p></li></ol>`,
		"- [x] done":                              `<input type="checkbox" disabled checked><p>done</p>`,
		"| a |\n|--:|\n| 1 |":                     `<th class="right">a</th></tr></thead><tr><td class="right">1</td>`,
		"a Vec<T> b":                              "<p>a Vec&lt;T&gt; b</p>",
		"<div>\n  x\n</div>":                      "<p>&lt;div&gt;\n  x\n&lt;/div&gt;</p>",
		"[a](https://example.com/?a&b)":           `<a href="https://example.com/?a&amp;b">a</a>`,
		"me@example.com":                          `<a href="mailto:me@example.com">me@example.com</a>`,
		"[a](src/a.go)":                           `<p>a <span class="target">(src/a.go)</span></p>`,
		"![a](https://example.com/a)":             `<a href="https://example.com/a">[image: a]</a>`,
		"```go\nreturn\n```":                      `<span class="keyword">return</span>`,
	} {
		s := &session{}
		s.reply(text(source))
		_, body, _ := strings.Cut(export(t, s.log(t)), `<div class="prose">`)
		body, _, _ = strings.Cut(body, "</article>")
		Contains(t, body, want)
	}
}

func TestPromptIsShownAsTyped(t *testing.T) {
	const prompt = "# why\ndef __init__(*a, **k):\n\treturn C:\\.x"
	s := &session{}
	s.user(prompt)
	Contains(t, export(t, s.log(t)), "<p>"+prompt+"</p>")
}

func FuzzMarkdown(f *testing.F) {
	f.Add("***a*_b_** __c__ x*y*\n\n> |a|b|\n> |-|-|\n> |1|2|3|\n\n-\t*a* [b](<c>) <b onclick=x>")
	f.Fuzz(func(t *testing.T, source string) {
		s := &session{}
		s.reply(text(source + "<img src=x>"))
		Lacks(t, export(t, s.log(t)), "<img src=x>", "<b onclick")
	})
}

func TestMarkdownDoesNotInflate(t *testing.T) {
	const n = 2000
	for _, source := range []string{
		strings.Repeat("|a", n) + "\n" + strings.Repeat("|-", n) + "\n" + strings.Repeat("a\n", n),
		"[a]: https://example.com/" + strings.Repeat("x", n) + "\n\n" + strings.Repeat("[a] ![a] ", n),
	} {
		s := &session{}
		s.reply(text(source))
		if size := len(export(t, s.log(t))); size > 50*len(source) {
			t.Errorf("%d bytes of Markdown made a page of %d", len(source), size)
		}
	}
}

func TestEveryResultIsShownOnce(t *testing.T) {
	s := &session{}
	s.reply(call("same", "first", object{}), call("same", "second", object{}), call("lost", "third", object{}))
	s.result("same", "output 1", nil)
	s.result("stray", "output 3", nil)
	s.result("same", "output 2", nil)
	_, rest, _ := strings.Cut(export(t, s.log(t)), "<main>")
	for _, part := range []string{"first", "output 1", "second", "output 2", "third", "output 3"} {
		Equal(t, strings.Count(rest, ">"+part+"<"), 1)
		_, rest, _ = strings.Cut(rest, part)
	}
}

func TestOddEntriesAreKept(t *testing.T) {
	s := &session{}
	s.add("message", object{"id": "twice", "message": object{"role": "user", "content": "first"}})
	s.add("message", object{"id": "twice", "message": object{"role": "user", "content": "second"}})
	s.add("message", object{})
	s.add("from_the_future", object{"payload": "kept"})
	s.add("compaction", object{"summary": []string{"misshapen"}})
	s.user("last")
	page := export(t, s.log(t))
	Contains(t, page, "From the future", "kept", "last")
	Equal(t, strings.Count(page, ` id="twice"`), 1)
}

func TestEmptySession(t *testing.T) {
	Contains(t, export(t, history.New("", history.NewHeader("", "/project"))), "<h1>Session</h1>", "0 prompts")
}

func TestWriteError(t *testing.T) {
	r, w := io.Pipe()
	NoError(t, r.CloseWithError(os.ErrPermission))
	Equal(t, errors.Is(html.Write(w, longSession(8, 1).log(t)), os.ErrPermission), true)
}

func BenchmarkWrite(b *testing.B) {
	for name, entries := range map[string]int{"6k": 6_000, "60k": 60_000} {
		b.Run(name, func(b *testing.B) {
			log := longSession(entries, 1).log(b)
			for b.Loop() {
				NoError(b, html.Write(io.Discard, log))
			}
		})
	}
}

func TestResultsStayUnderTheirCallsWhateverIsStoredBetween(t *testing.T) {
	park := func(s *session, id, output string) {
		result := object{"role": "toolResult", "toolCallId": id, "toolName": "tool", "content": []object{text(output)}}
		s.add("custom", object{"customType": "pith.parkedResult", "data": result})
	}
	for name, store := range map[string]func(*session){
		"a later call ends first": func(s *session) {
			park(s, "b", "output 2")
			s.result("a", "output 1", nil)
			s.result("b", "output 2", nil)
		},
		"a result is still parked": func(s *session) {
			park(s, "b", "output 2")
			s.result("a", "output 1", nil)
		},
		"tools store their data": func(s *session) {
			s.add("custom", object{"customType": "pith.todo", "data": []string{}})
			s.result("a", "output 1", nil)
			s.add("usage", object{"kind": "subagent"})
			s.add("custom", object{"customType": "demo.state"})
			s.result("b", "output 2", nil)
		},
	} {
		// With the longer lead, the page is cut into sections among these entries.
		for _, lead := range []int{0, 198} {
			t.Run(fmt.Sprint(name, " after ", lead), func(t *testing.T) {
				s := &session{}
				for range lead {
					s.user("Go on")
				}
				s.reply(call("a", "first", object{}), call("b", "second", object{}))
				store(s)
				_, rest, _ := strings.Cut(export(t, s.log(t)), "<main>")
				Lacks(t, rest, "pith.", "<span>result</span>")
				for _, part := range []string{"first", "output 1", "second", "output 2"} {
					Equal(t, strings.Count(rest, ">"+part+"<"), 1)
					_, rest, _ = strings.Cut(rest, part)
				}
			})
		}
	}
}
