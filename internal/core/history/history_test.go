package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

const header = `{"type":"session","version":3,"id":"s","timestamp":"t","cwd":"/w"}`

// entry returns the line of entry n, a child of entry n-1.
func entry(n int, kind, rest string) string {
	parent := fmt.Sprintf(`"%d"`, n-1)
	if n == 1 {
		parent = "null"
	}
	return fmt.Sprintf(`{"type":%q,"id":"%d","parentId":%s,"timestamp":"t",%s}`, kind, n, parent, rest)
}

func said(n int, role, text string) string {
	return entry(n, "message", fmt.Sprintf(`"message":{"role":%q,"content":[{"type":"text","text":%q}]}`, role, text))
}

func calls(n int, ids ...string) string {
	for i, id := range ids {
		ids[i] = `{"type":"toolCall","id":"` + id + `","name":"x","arguments":{}}`
	}
	return entry(n, "message", `"message":{"role":"assistant","content":[`+strings.Join(ids, ",")+`]}`)
}

func answers(n int, id string) string {
	return entry(n, "message", `"message":{"role":"toolResult","toolCallId":"`+id+`","content":"`+id+`!"}`)
}

func save(t testing.TB, lines ...string) string {
	path := filepath.Join(t.TempDir(), "time_s.jsonl")
	NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

func open(t testing.TB, path string) *Log {
	t.Helper()
	l, err := Open(path, "/w")
	NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// sent shows what the model would get, each message by its start.
func sent(l *Log) string {
	var texts []string
	for _, m := range l.Prompt().Messages {
		texts = append(texts, fmt.Sprintf("%.9s", m.Content.Text()))
	}
	return strings.Join(texts, "|")
}

func say(t testing.TB, l *Log, text string) error {
	t.Helper()
	return l.Append(MessageEntry(&llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text(text)}}))
}

func TestDamageCostsOnlyItsLine(t *testing.T) {
	a := said(1, "user", "a")
	b := said(2, "user", "b")
	c := said(3, "user", "c")
	for name, test := range map[string]struct {
		lines         []string
		want, warning string
	}{
		"garbage":             {[]string{header, a, "\x01garbage", c}, "a|c", "line 3"},
		"torn":                {[]string{header, a, b[:len(b)-20], c}, "a|c", "line 3"},
		"torn at a brace":     {[]string{header, a, b[:len(b)-3], c}, "a|c", "line 3"},
		"torn inside its id":  {[]string{header, a, b[:24], c}, "a|c", "line 3"},
		"a wrong type":        {[]string{header, a, entry(2, "message", `"message":{"role":"user","content":7}`), c}, "a|c", "line 3"},
		"not an object":       {[]string{header, a, "[1]", b, c}, "a|b|c", "line 3"},
		"a line deleted":      {[]string{header, a, c}, "a|c", "line 3 follows"},
		"no id at the end":    {[]string{header, a, b, `{"type":"note"}`}, "a|b", "line 4"},
		"a torn end":          {[]string{header, a, b, c[:len(c)-3]}, "a|b", "line 4"},
		"a torn header":       {[]string{header[:20], a, b}, "a|b", "line 1"},
		"zeros from a crash":  {[]string{header, a, "\x00\x00\x00" + b, "\x00\x00"}, "a|b", ""},
		"no parent named":     {[]string{header, a, strings.Replace(b, "parentId", "parentXd", 1)}, "a|b", "line 3 follows"},
		"its own parent":      {[]string{header, a, strings.Replace(b, `"parentId":"1"`, `"parentId":"2"`, 1)}, "a|b", "line 3 follows"},
		"a torn compaction":   {[]string{header, a, entry(2, "compaction", `"summary":"x","details":{`), c}, "a|c", "line 3"},
		"a newer format":      {[]string{strings.Replace(header, ":3", ":4", 1), a}, "a", "newer"},
		"unknown entries":     {[]string{header, a, entry(2, "novel", `"summary":{"x":1}`), said(3, "alien", "x")}, "a", ""},
		"spaces, other order": {[]string{header, a, `{"message": {"content": "b", "role": "user"}, "parentId": "1", "id": "2", "type": "message"}`}, "a|b", ""},
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, test.lines...)
			l := open(t, path)
			Equal(t, sent(l), test.want)
			Equal(t, l.Header().ID, "s")
			warnings := strings.Join(l.TakeWarnings(), "\n")
			Contains(t, warnings, test.warning)
			Equal(t, warnings == "", test.warning == "")

			NoError(t, say(t, l, "z"))
			NoError(t, l.Close())
			Equal(t, sent(open(t, path)), test.want+"|z")

			copied, err := Copy(path, "", NewHeader("", "/w"))
			NoError(t, err)
			Equal(t, sent(copied), test.want+"|z")
			// Pi drops all that is above a broken link, so a copy must have none.
			linked := map[string]bool{"": true}
			for line := range strings.Lines(string(copied.unsaved)) {
				var e envelope
				NoError(t, jsonio.Unmarshal([]byte(line), &e))
				Equal(t, linked[e.ParentID.id], true)
				linked[e.ID] = true
			}
		})
	}
}

func TestEachCallGetsOneResultRightAfterIt(t *testing.T) {
	for want, lines := range map[string][]string{
		"go||a!|b!":             {calls(2, "a", "b"), answers(3, "b"), answers(4, "a")},
		"go||No result|b!|next": {calls(2, "a", "b"), answers(3, "b"), said(4, "user", "next"), answers(5, "a")},
		"go||a!":                {answers(2, "a"), calls(3, "a"), answers(4, "a"), answers(5, "a")},
		"go||No result":         {calls(2, "a")},
		"go":                    {calls(2, "a"), answers(3, "a"), entry(4, "context_edit", `"targetId":"2","replacement":null`)},
		"go|one|Go on.|two":     {said(2, "assistant", "one"), said(3, "assistant", "two")},
		"go||a!||a!":            {calls(2, "a"), answers(3, "a"), calls(4, "a"), answers(5, "a")},
		"[Summariz|s|next":      {calls(2, "a"), answers(3, "a"), said(4, "user", "next"), entry(5, "compaction", `"summary":"s","firstKeptEntryId":"3"`)},
		"[Summariz|s":           {entry(2, "compaction", `"summary":"s","firstKeptEntryId":"2"`)},
	} {
		Equal(t, sent(open(t, save(t, append([]string{header, said(1, "user", "go")}, lines...)...))), want)
	}
}

func TestAppendedEditsAndCompactionsChangeTheContext(t *testing.T) {
	path := save(t, header, said(1, "user", "a"), said(2, "assistant", "b"), said(3, "user", "c"))
	l := open(t, path)
	epoch := l.Prompt().Epoch
	NoError(t, say(t, l, "d"))
	Equal(t, l.Prompt().Epoch, epoch)
	NoError(t, l.Append(
		Entry{Kind: KindContextEdit, TargetID: "3", Replacement: []byte(`{"content":"C"}`)},
		Entry{Kind: KindCompaction, Summary: "s", FirstKeptEntryID: "2"},
		MessageEntry(&llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text("e")}})))
	Equal(t, sent(l), "[Summariz|s|Go on.|b|C|d|e")
	Equal(t, l.Prompt().Epoch == epoch, false)
}

func TestUsageOfEveryKindIsCounted(t *testing.T) {
	const usage = `"usage":{"input":1,"output":2,"cost":{"total":0.5}}`
	l := open(t, save(t, header,
		entry(1, "usage", `"kind":"cache_warm",`+usage), entry(2, "branch_summary", usage), entry(3, "compaction", usage),
		entry(4, "message", `"message":{"role":"assistant",`+usage+`}`), entry(5, "message", `"message":{"role":"toolResult",`+usage+`}`),
		entry(6, "session_info", `"name":"first"`), entry(7, "session_info", `"name":"second"`)))
	for range 2 {
		Equal(t, l.Stats(), Stats{Messages: 2, AssistantMessages: 1, ToolResults: 1, Input: 5, Output: 10, Cost: 2.5})
	}
	Equal(t, l.Name(), "second")
}

func TestSecondWriter(t *testing.T) {
	path := save(t, header, said(1, "user", "a"))
	l := open(t, path)
	_, err := Open(path, "/w")
	Equal(t, errors.Is(err, ErrInUse), true)

	// Pi takes no lock.
	theirs := ReadFile(t, path) + said(2, "user", "b") + "\n"
	NoError(t, os.WriteFile(path, []byte(theirs), 0o600))
	ErrorContains(t, say(t, l, "c"), "another program")
	Equal(t, ReadFile(t, path), theirs)
}

func TestReplacedFileIsNoticed(t *testing.T) {
	path := save(t, header, said(1, "user", "a"))
	l := open(t, path)
	NoError(t, os.Rename(save(t, header, said(1, "user", "b")), path))
	ErrorContains(t, say(t, l, "c"), "another program")
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestWhatTheModelWillNotSeeIsNeitherDecodedNorHeld(t *testing.T) {
	huge := strings.Repeat("x", 20<<20)
	abandoned := strings.Replace(said(99, "user", huge), `"parentId":"98"`, `"parentId":"3"`, 1)
	path := save(t, header, said(1, "user", huge), said(2, "user", "kept"), entry(3, "compaction", `"summary":"s","firstKeptEntryId":"2"`),
		abandoned, said(4, "assistant", "last"))
	var l *Log
	if bytes := allocated(func() {
		files, err := List(filepath.Dir(path))
		NoError(t, err)
		Equal(t, files[0].Header().Cwd, "/w")
		l = open(t, path)
	}); bytes > 1<<20 {
		t.Errorf("listing and opening allocated %d bytes", bytes)
	}
	Equal(t, sent(l), "[Summariz|s|kept|last")
	Equal(t, l.UserMessages()[0].Message.Content.Text() == huge, true)
}

// Any file either is refused, or opens, takes an entry and gives it back.
func FuzzOpen(f *testing.F) {
	f.Add(strings.Join([]string{header, said(1, "user", "a"), calls(2, "x"), entry(3, "compaction", `"firstKeptEntryId":"2"`)}, "\n"))
	f.Add(`{"type":"session"}` + "\n" + `{"type":"message"}` + "\n" + `{"type":"compaction","firstKeptEntryIndex":1}`)
	f.Add(header + "\n" + entry(1, "message", `"message":{"role":"user"},"message":null`))
	f.Fuzz(func(t *testing.T, content string) {
		l := &Log{unsaved: []byte(content), byID: map[string]int32{}}
		NoError(t, l.index())
		l.rebuild()
		l.Stats()
		l.MissingResults()
		NoError(t, say(t, l, "z"))
		again := &Log{unsaved: l.unsaved, byID: map[string]int32{}}
		NoError(t, again.index())
		again.rebuild()
		Equal(t, sent(again), sent(l))
	})
}
