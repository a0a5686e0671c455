//go:build unix

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// fixBug is the run behind Pi's recorded events.
var fixBug = []Reply{
	Stream(Thought("I should read."), Text("Let me look."), Call(0, "bash", `{"command": "sleep 0.3; ls"}`), Call(1, "read", `{"path": "main.go"}`)),
	Stream(Thought("The operator is wrong."),
		Call(0, "edit", `{"path": "main.go", "edits": [{"oldText": "a - b", "newText": "a + b"}]}`),
		Call(1, "write", `{"path": "doc/add.md", "content": "add returns the sum.\n"}`)),
	Say("Fixed add."),
}

const dotGIF = "GIF89a\x01\x00\x01\x00\x80\x00\x00\xff\x00\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"

const buggy = "package main\n\nfunc add(a, b int) int { return a - b }\n"

func TestPrintDoesACodingJob(t *testing.T) {
	w := newWorld(t, fixBug...)
	w.write("main.go", buggy)
	Equal(t, w.pith("-p", "Fix the bug"), outcome{stdout: "Fixed add.\n", stderr: "pith: Changed doc/add.md, main.go (+2 -1) · /diff\n"})
	Contains(t, w.read("main.go"), "a + b")
	Equal(t, w.read("doc/add.md"), "add returns the sum.\n")
	Contains(t, w.model.Last().Chat(), "tool call_0: main.go\n\ntool call_1: "+buggy)
}

func TestFirstRequestIsSmall(t *testing.T) {
	w := newWorld(t, Say("Hi")).with("go.mod", "module a\n").with("a_test.go", "package a\n")
	w.pith("-p", "hello")
	request := w.model.Last()
	Contains(t, request.System(), "Test command: go test")
	Equal(t, request.ToolNames(), "read,bash,edit,write")
	if size := len(request.Body); size >= 4000 {
		t.Errorf("the first request has %d bytes", size)
	}
}

func TestPipedTextIsNoOrder(t *testing.T) {
	const diff = "--- a/cli.py\n+++ b/cli.py\n+    raise ValueError(x)\n+# Add the header\n+```\n+Fix the docs\n"
	for _, prompt := range []string{"Review this", "Write a commit message"} {
		t.Run(prompt, func(t *testing.T) {
			w := newWorld(t, Say("You should check x."))
			cmd := w.command(binary, "-p", prompt)
			cmd.Stdin = strings.NewReader(diff)
			Equal(t, w.succeed(cmd).stdout, "You should check x.\n")
			Equal(t, len(w.model.Requests()), 1)
		})
	}
}

func TestANudgeThatBringsNoCallLosesNoAnswer(t *testing.T) {
	w := newWorld(t, Say("You should use a loop."), Say("Nothing needs to change."))
	Equal(t, w.pith("-p", "Fix a.py").stdout, "You should use a loop.\n\nNothing needs to change.\n")
}

// shapes lists the types of a run's events with their keys, repeats and timing aside.
func shapes(events []record) (order, keys string) {
	var types []string
	kinds := map[string]bool{}
	for _, e := range events {
		kind := e.get("type")
		fields := slices.Sorted(maps.Keys(e))
		if update, ok := e["assistantMessageEvent"].(map[string]any); ok {
			kind = e.get("assistantMessageEvent.type")
			fields = append(fields, slices.Sorted(maps.Keys(update))...)
		} else if e["message"] != nil {
			kind += ":" + e.get("message.role")
		}
		kinds[fmt.Sprintln(kind, fields)] = true
		if kind != "tool_execution_update" && kind != "tool_execution_end" && !strings.HasSuffix(kind, ":toolResult") {
			types = append(types, kind)
		}
	}
	return strings.Join(slices.Compact(types), "\n"), strings.Join(slices.Sorted(maps.Keys(kinds)), "")
}

func TestJSONEventsAreThoseOfPi(t *testing.T) {
	w := newWorld(t, fixBug...)
	w.write("main.go", buggy)
	events := parseRecords(t, w.pith("--mode", "json", "Fix the bug").stdout)
	gotOrder, gotKeys := shapes(events)
	wantOrder, wantKeys := shapes(parseRecords(t, ReadFile(t, "testdata/pi/events.jsonl")))
	Equal(t, gotOrder, wantOrder)
	Equal(t, gotKeys, wantKeys)
	last := events[len(events)-3]
	Equal(t, last.get("message.content"), `[{"text":"Fixed add.","type":"text"}]`)
	Equal(t, last.get("message.usage.cacheRead")+" "+last.get("message.stopReason")+" "+last.get("toolResults"), "40 stop []")
}

func TestInputsAreJoined(t *testing.T) {
	w := newWorld(t, Say("one"), Say("two"))
	w.write("a b.txt", "\uFEFFalpha\r\n")
	w.write("dot.gif", dotGIF)
	cmd := w.command(binary, "first", "@a b.txt", "-p", "@dot.gif", "--", "--second")
	cmd.Stdin = strings.NewReader("\n  piped\n")
	Equal(t, w.succeed(cmd).stdout, "two\n")
	first := w.model.Last().Messages[1].Content
	Equal(t, first[0], fmt.Sprintf("  piped\n\n<file name=%q>\nalpha\r\n</file>\n<file name=%q></file>\nfirst", w.path("a b.txt"), w.path("dot.gif")))
	Contains(t, first[1], "data:image/png;base64,")
	Equal(t, w.model.Last().Latest(), "--second")
}

func TestSlowInputIsAnnouncedAndStillRead(t *testing.T) {
	w := newWorld(t, Say("ok"))
	p := w.start("-p", "hi")
	p.says("< /dev/null")
	_, err := io.WriteString(p.stdin, "late")
	NoError(t, err)
	NoError(t, p.stdin.Close())
	Equal(t, p.wait(), 0)
	Equal(t, w.model.Last().Latest(), "late\n\nhi")
}

func TestFailuresExitNonZero(t *testing.T) {
	for _, mode := range []string{"text", "json"} {
		for reason, c := range map[string]struct {
			reply    Reply
			requests int
		}{
			"400: bad":            {Fail(400, "bad"), 1},
			"image input":         {Fail(500, "image input is not supported"), 1},
			"400: x":              {Raw("data: {\"error\":{\"code\":400,\"message\":\"x\"}}\n\n"), 1},
			"start a new session": {Fail(400, "request exceeds the available context size"), 1},
			"cut off":             {Raw(Deltas(Text("Hal")) + Finish("length")), 6},
			"empty":               {Stream(), 4},
		} {
			w := newWorld(t)
			w.model.Always(c.reply)
			w.fails(reason, "--mode", mode, "-p", "first", "second")
			Equal(t, len(w.model.Requests()), c.requests)
		}
	}
}

func TestServerTextCannotDriveTheTerminal(t *testing.T) {
	w := newWorld(t, Fail(400, "a\x1b]0;title\a\x1b[2Jb"))
	Equal(t, w.fails("400", "-p", "hi").stderr, "pith: 400: ab\n")
}

func TestRetriesGoOnUntilTheServerIsBack(t *testing.T) {
	w := newWorld(t, slices.Repeat([]Reply{Fail(503, "Loading model")}, 10)...)
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1,"maxBackoffMs":5}}`)
	w.model.Then(Raw(Deltas(Text("Hal"))), func(rw http.ResponseWriter, r *Request) {
		rw.Header().Set("Retry-After", "0.02")
		Fail(429, "slow down")(rw, r)
	}, Say("Back."))
	o := w.pith("--mode", "json", "hi")
	var delays []string
	for _, e := range parseRecords(t, o.stdout) {
		if kind := e.get("type"); kind == "auto_retry_start" {
			delays = append(delays, e.get("delayMs"))
		} else if kind == "auto_retry_end" {
			delays = append(delays, e.get("success"))
		}
	}
	Equal(t, strings.Join(delays, " "), "1 2 4 5 5 5 5 5 5 5 5 20 true")
	Contains(t, o.stderr, "503: Loading model; retry 1 in 1ms", "retry 12 in 20ms")
	Equal(t, w.model.Last().Prompt(), w.model.Requests()[0].Prompt())
	Equal(t, strings.Count(ReadFile(t, w.session()), `"role":"assistant"`), 1)
}

func TestSignalsKeepThePartialReply(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGHUP: 129} {
		w := newWorld(t, Hang(Text("Once upon")))
		p := w.startPrint("--mode", "json", "story")
		p.until("assistantMessageEvent.type", "text_delta")
		NoError(t, p.cmd.Process.Signal(signal))
		Equal(t, p.until("type", "agent_settled").get("aborted"), "true")
		p.says("signal")
		Equal(t, p.wait(), code)
		Contains(t, ReadFile(t, w.session()), "Once upon", `"stopReason":"aborted"`)
	}
}

func TestClosedOutputEndsTheRun(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Hang())
	read, write, err := os.Pipe()
	NoError(t, err)
	NoError(t, read.Close())
	defer write.Close()
	var stderr strings.Builder
	cmd := w.command(binary, "--mode", "json", "hi")
	cmd.Stdout, cmd.Stderr = write, &stderr
	ErrorContains(t, cmd.Run(), "exit status 1")
	Contains(t, stderr.String(), "cannot write the output")
}

func TestSloppyCallsAreRepaired(t *testing.T) {
	w := newWorld(t,
		Say("<tool_call><function=read><parameter=path>a.txt</parameter><parameter=offset>2</parameter></function></tool_call>"),
		Use("edit", `{"path":"a.txt","edits":"[{\"oldText\":\"a\nb\",\"newText\":\"c\"}]"}`),
		Use("read", `{"offset":"ten"}`), Use("nope", `{}`), Say("ok"))
	w.write("a.txt", "a\nb\n")
	w.pith("-p", "go")
	requests := w.model.Requests()
	Equal(t, requests[1].Latest(), "b\n")
	Equal(t, w.read("a.txt"), "c\n")
	Contains(t, requests[3].Latest(), "invalid arguments for read")
	Contains(t, requests[4].Latest(), `no tool named "nope"`, "read, bash, edit, write")
}

func TestCallsOnOneFileKeepTheirOrder(t *testing.T) {
	var calls []string
	for i := range 20 {
		calls = append(calls, Call(i, "edit", fmt.Sprintf(`{"path":%q,"oldText":"<%d>","newText":"<%d>"}`, []string{"a", "link", "hard"}[i%3], i, i+1)))
	}
	w := newWorld(t, Stream(append(calls, Call(20, "read", `{"path":"a"}`))...), Say("ok"))
	w.write("a", "<0>")
	NoError(t, os.Symlink("a", w.path("link")))
	NoError(t, os.Link(w.path("a"), w.path("hard")))
	w.pith("-p", "go")
	Equal(t, w.model.Last().Latest(), "<20>")
}

func TestAnAnswerThatWasCutOffIsPrintedWhole(t *testing.T) {
	w := newWorld(t, Raw(Deltas(Text("One,"))+Finish("length")), Say(" two."))
	Equal(t, w.pith("-p", "count").stdout, "One, two.\n")
}
