//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const summaryRequest = "[Summarize our conversation so far. Your summary will stand in its place.]"

// ourWords turn the connecting words in Pi's recorded requests into pith's.
var ourWords = strings.NewReplacer(
	"The conversation history before this point was compacted into the following summary:\n\n<summary>\n", summaryRequest+"\nassistant: ",
	"</read-files>\n</summary>\n", "</read-files>\nuser: ",
	"The following is a summary of a branch that this conversation came back from:", "This summary stands for another path that we tried and left:",
	"map.</summary>", "map.\n</summary>",
	"Ran `true`\n(no output)", "I ran `true`, which printed nothing.",
	"Ran `", "I ran `", "`\n```\n", "`:\n```\n", "\n\n```", "\n```", "\n\nCommand exited with code 3", "\nIt exited with code 3.",
	"No result provided", "No result: the call was interrupted, or its output was removed.",
	"Attached image(s) from tool result:", "The images from the tool results above:",
	// Pi leaves out a reply that was interrupted.
	"Tell a long story\n", "Tell a long story\nassistant: Once upon a time there\n\n[The user interrupted this reply here.]\nuser: ",
)

// merged renders messages with neighbouring user messages made one.
func merged(messages []Message) string {
	var request Request
	for _, m := range messages {
		if n := len(request.Messages); n > 0 && m.Role == "user" && request.Messages[n-1].Role == "user" {
			request.Messages[n-1].Content = append(request.Messages[n-1].Content, m.Content...)
		} else {
			request.Messages = append(request.Messages, m)
		}
	}
	return request.Chat()
}

func TestPiSessionsResumeWithTheirHistory(t *testing.T) {
	paths, err := filepath.Glob("testdata/pi/sessions/*.jsonl")
	NoError(t, err)
	Equal(t, len(paths), 9)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		t.Run(name, func(t *testing.T) {
			var want []Message
			NoError(t, json.Unmarshal([]byte(ReadFile(t, "testdata/pi/sessions/"+name+".context.json")), &want))
			for saved, content := range map[string]func(string) string{
				"as written": func(s string) string { return s },
				"by Notepad": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n\r\n") },
			} {
				w := newWorld(t, Say("ok"))
				before := content(w.fixture(name))
				w.write("s.jsonl", before)
				Equal(t, w.pith("--session", "s.jsonl", "-p", "next").stderr, "")
				request := w.model.Last()
				Equal(t, request.Chat(), ourWords.Replace(merged(want)))
				Equal(t, request.Model == "m2", name == "branch")
				Lacks(t, request.System(), "[preamble]", "[rules]", "[model]")
				if !strings.HasPrefix(w.read("s.jsonl"), before) {
					t.Errorf("the file %s was rewritten", saved)
				}
			}
		})
	}
}

func TestSessionFlags(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	chat := func(args ...string) string {
		w.pith(args...)
		return strings.NewReplacer("user: ", "", "\nassistant: ok\n", " ", "\n", "").Replace(w.model.Last().Chat())
	}
	Equal(t, chat("--no-session", "a"), "a")
	Equal(t, len(w.sessions()), 0)
	Contains(t, w.pith("-c", "-n", "My job", "b").stderr, "no session to continue")
	Equal(t, filepath.Base(filepath.Dir(w.session())), folderName(w.dir))
	Contains(t, ReadFile(t, w.session()), `"name":"My job"`)
	Equal(t, chat("-c", "c"), "b c")
	Equal(t, chat("-c", "--no-session", "forgotten"), "b c forgotten")
	Equal(t, chat("--session-id", "job.1", "d"), "d")
	Equal(t, chat("--session-id", "job.1", "e"), "d e")
	Equal(t, chat("--fork", "job", "--session-id", "job.2", "f"), "d e f")
	Equal(t, chat("--session", "job.1", "g"), "d e g")
	w.fails("more than one", "--session", "job", "x")
	Equal(t, chat("--session", "new.jsonl", "h"), "h")
	Equal(t, chat("--session", "new.jsonl", "i"), "h i")
	Equal(t, chat("--session-dir", "flat", "j"), "j")
	Equal(t, chat("--session-dir", "flat", "-c", "k"), "j k")

	first := w.dir
	w.dir = w.home
	w.fails("--fork job.1", "--session", "job.1", "x")
	Equal(t, chat("--session", filepath.Join(first, "new.jsonl"), "l"), "h i l")
	Contains(t, w.model.Last().System(), first)
	w.write("gone.jsonl", ReadFile(t, "testdata/pi/sessions/plain.jsonl"))
	w.fails("/home/user/project is gone", "--session", "gone.jsonl", "x")
	Contains(t, chat("--fork", "gone.jsonl", "m"), "What is Go?")
}

func TestDirectoriesThatShareAFolderKeepTheirOwnSessions(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	w.write("a/b/x", "")
	w.write("a-b/x", "")
	one, other := w.path("a/b"), w.path("a-b")
	for _, w.dir = range []string{one, other} {
		w.pith(w.dir)
	}
	w.dir = one
	w.pith("-c", "again")
	Equal(t, w.model.Last().Messages[1].Content.String(), one)
}

func TestKillDuringToolCallsLosesNoFinishedResult(t *testing.T) {
	// Two reads run side by side. A hook holds the first until the second's result is on disk, and then kills pith.
	const killer = `grep -q held.txt || exit 0; until grep -rq parkedResult\" ~/.pith/sessions; do sleep 0.01; done; kill -9 $PPID`
	w := newWorld(t, Stream(Call(0, "read", `{"path":"held.txt"}`), Call(1, "read", `{"path":"other"}`)), Say("ok"))
	w.with("held.txt", "41\n").with("other", "42\n")
	w.write("~/.claude/settings.json", `{"hooks":{"PostToolUse":[{"hooks":[{"type":"command","command":`+JSON(killer)+`}]}]}}`)
	Equal(t, w.finish(w.command(binary, "go")).code, -1)
	w.pith("-c", "well?")
	messages := w.model.Last().Messages
	Contains(t, messages[3].String(), "tool call_0: The call was interrupted")
	Equal(t, messages[4].String(), "tool call_1: 42\n")
	Equal(t, messages[5].String(), "user: well?")
}

func TestTornLastLineCostsOnlyItself(t *testing.T) {
	w := newWorld(t, Say("first answer"), Say("second answer"), Say("ok"))
	w.pith("one")
	whole := ReadFile(t, w.session())
	NoError(t, os.WriteFile(w.session(), []byte(whole[:len(whole)-40]), 0o600))
	Contains(t, w.pith("-c", "two").stderr, "line 6 is damaged")
	w.pith("-c", "three")
	Equal(t, w.model.Last().Chat(), "user: one\ntwo\nassistant: second answer\nuser: three\n")
}

func TestSecondWriterIsRefusedUntilTheFirstDies(t *testing.T) {
	w := newWorld(t, Hang(Text("busy")), Say("forked"), Say("ok"))
	first := w.startPrint("--mode", "json", "one")
	first.until("assistantMessageEvent.type", "text_delta")
	path := w.session()
	w.fails("--fork "+path, "-c", "two")
	w.pith("--fork", path, "two")
	NoError(t, first.cmd.Process.Kill())
	first.wait()
	w.pith("--session", path, "three")
	Equal(t, w.model.Last().Chat(), "user: one\nthree\n")
}

func TestFullDiskIsReported(t *testing.T) {
	long := numberedWords(17000)
	w := newWorld(t, Stream(Text(long), Call(0, "bash", `{"command":"touch ran"}`)), Say("ok"))
	o := w.finish(w.command("sh", "-c", `trap "" XFSZ; ulimit -f 40; exec "$0" -p one`, binary))
	Equal(t, o.code, 1)
	Contains(t, o.stderr, "cannot save the session", "file too large")
	Equal(t, o.stdout, long+"\n")
	_, err := os.Stat(w.path("ran"))
	Equal(t, os.IsNotExist(err), true)
	Equal(t, w.pith("-c", "two").stderr, "")
	Equal(t, w.model.Last().Chat(), "user: one\ntwo\n")
}

func TestOddTextSurvivesTheFile(t *testing.T) {
	w := newWorld(t, Stream(`{"content":"a\u2028b \ud83d c"}`), Say("ok"))
	w.pith("x\u2029y \xff")
	stored := ReadFile(t, w.session())
	Contains(t, stored, "a\\u2028b \uFFFD c", "x\\u2029y \uFFFD")
	w.pith("-c", "next")
	Equal(t, w.model.Last().Chat(), "user: x\u2029y \uFFFD\nassistant: a\u2028b \uFFFD c\nuser: next\n")
}

func TestOlderFormats(t *testing.T) {
	const user, assistant = `"message":{"role":"user","content":%q,"timestamp":1}`, `"message":{"role":"assistant","content":[{"type":"text","text":%q}],"provider":"local","model":"m2","stopReason":"stop"}`
	for name, lines := range map[string][]string{
		"version 1": {
			`{"type":"session","id":"old","cwd":CWD}`,
			`{"type":"message",` + fmt.Sprintf(user, "gone") + `}`,
			`{"type":"message",` + fmt.Sprintf(user, "kept") + `}`,
			`{"type":"message",` + fmt.Sprintf(assistant, "yes") + `}`,
			`{"type":"compaction","summary":"S","firstKeptEntryIndex":2}`,
			`{"type":"message","message":{"role":"hookMessage","customType":"x","content":"hook"}}`,
		},
		"version 2": {
			`{"type":"session","version":2,"id":"old","cwd":CWD}`,
			`{"type":"message","id":"a","parentId":null,` + fmt.Sprintf(user, "kept") + `}`,
			`{"type":"message","id":"b","parentId":"a",` + fmt.Sprintf(assistant, "yes") + `}`,
			`{"type":"compaction","id":"c","parentId":"b","summary":"S","firstKeptEntryId":"a"}`,
			`{"type":"message","id":"d","parentId":"c","message":{"role":"hookMessage","customType":"x","content":"hook"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Always(Say("ok"))
			w.write("old.jsonl", strings.Replace(strings.Join(lines, "\n"), "CWD", JSON(w.dir), 1))
			w.pith("--session", "old.jsonl", "one")
			for _, flag := range []string{"--fork", "--session"} {
				Equal(t, w.pith(flag, "old.jsonl", "two").stderr, "")
				Contains(t, w.model.Last().Chat(), "assistant: S\nuser: kept\nassistant: yes\nuser: hook\none\nassistant: ok\nuser: two\n")
				Lacks(t, w.model.Last().Chat(), "gone")
				Equal(t, w.model.Last().Model, "m2")
			}
		})
	}
}

func TestAFullDiskKeepsAFileThatIsWrittenInPlace(t *testing.T) {
	write := Use("write", `{"path":"file","content":"`+strings.Repeat("new ", 20000)+`"}`)
	w := newWorld(t, Use("read", `{"path":"file"}`), write, Say("ok")).with("file", "old\n")
	NoError(t, os.Link(w.path("file"), w.path("link")))
	w.succeed(w.command("sh", "-c", `trap "" XFSZ; ulimit -f 40; exec "$0" --no-session -p go`, binary))
	Contains(t, w.model.Last().Latest(), "file too large")
	Equal(t, w.read("link"), "old\n")
}
