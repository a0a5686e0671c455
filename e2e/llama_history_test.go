//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func (r record) number(path string) int {
	n, _ := strconv.Atoi(r.get(path))
	return n
}

// latest returns the session's last entry of a type.
func (w *world) latest(kind string) (last record) {
	for _, entry := range parseRecords(w.t, ReadFile(w.t, w.session())) {
		if entry.get("type") == kind {
			last = entry
		}
	}
	return last
}

func TestARealSummaryProcessesOnlyItsInstruction(t *testing.T) {
	llama := StartLlama(t)
	w := emptyWorld(t)
	w.steer(llama, "")
	p := w.start("--mode", "rpc")
	for i := range 6 {
		p.prompt(strings.Repeat(fmt.Sprint("turn ", i, " "), 300))
	}
	p.does("/compact 4")
	summary := w.latest("compaction")
	Equal(t, summary.get("summary"), TinyText)
	t.Logf("the summary reused %d tokens and processed %d", summary.number("usage.cacheRead"), summary.number("usage.input"))
	if summary.number("usage.input") > 700 || summary.number("usage.cacheRead") < 4*2100 {
		t.Errorf("more than the instruction was processed: %s", summary.get("usage"))
	}

	p.prompt("after")
	if reused := w.latest("message").number("message.usage.cacheRead"); reused < 2000 {
		t.Errorf("only %d tokens of the system prompt and the tools were kept", reused)
	}
	Contains(t, p.does("/cache"), "a summary", "the history was compacted")

	// An edit costs what it says, and the next prompt on top.
	Contains(t, p.does(`<pi_edit id="3" role="user">`+strings.Repeat("x", 500)+`</pi_edit>`), "about 670 tokens")
	p.prompt("last")
	if processed := w.latest("message").number("message.usage.input"); processed != 670+len("last")-len(".") {
		t.Errorf("the edit cost %d tokens", processed)
	}
}

func TestCompactGoesByTheWindowThatTheServerTells(t *testing.T) {
	w := emptyWorld(t)
	w.steer(StartLlama(t, "-c", "8192"), "")
	long := strings.Repeat("y", 1100)
	w.pith("-p", long, long, long)
	Contains(t, w.pith("-c", "-p", "/compact").stdout, "Compacted")
	Contains(t, w.pith("-c", "-p", "/continue").stderr, "nothing to add")
}

func TestACacheMissOfASummaryIsShown(t *testing.T) {
	llama := StartLlama(t)
	w := emptyWorld(t)
	w.steer(llama, "")
	w.pith("-p", "go")
	llama.Restart()
	Contains(t, w.pith("-c", "-p", "/compact 0", "/cache").stdout, "a summary\n  miss ", "the server dropped")
}

// cutter passes streams on from a server, and kills that once one has brought a
// given event. The tiny model is too quick to be hit from outside.
func cutter(t *testing.T, llama *Llama, events ...string) *Llama {
	due := make(chan string, len(events))
	for _, event := range events {
		due <- event
	}
	close(due)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		forward, _ := http.NewRequestWithContext(r.Context(), r.Method, llama.URL+r.URL.RequestURI(), strings.NewReader(string(body)))
		resp, err := http.DefaultClient.Do(forward)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer resp.Body.Close()
		w.Header().Set("Content-Type", resp.Header.Get("Content-Type"))
		w.WriteHeader(resp.StatusCode)
		event := ""
		if r.URL.Path == "/v1/chat/completions" && resp.StatusCode == http.StatusOK {
			event = <-due
		}
		for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
			_, _ = fmt.Fprintln(w, lines.Text())
			if event != "" && strings.Contains(lines.Text(), event) {
				_, _ = fmt.Fprintln(w)
				_ = http.NewResponseController(w).Flush()
				llama.Kill()
				panic(http.ErrAbortHandler)
			}
		}
	}))
	t.Cleanup(proxy.Close)
	return &Llama{URL: proxy.URL}
}

func TestAReplyThatIsKilledTwiceIsTheUninterruptedOne(t *testing.T) {
	llama := StartLlama(t)
	w := emptyWorld(t)
	w.steer(cutter(t, llama, `"reasoning_content":"m"`, `"content":"K"`), "")
	p := w.start("--mode", "rpc")
	p.call("prompt", `"message":"go"`)
	for _, cutAfter := range []string{"m", "K"} {
		p.until("assistantMessageEvent.delta", cutAfter)
		p.until("type", "auto_retry_start")
		p.call("steer", `"message":"steering"`)
		llama.Restart()
	}
	p.until("type", "agent_settled")

	var stored []string
	for _, entry := range parseRecords(t, ReadFile(t, w.session())) {
		if role := entry.get("message.role"); role == "user" || role == "assistant" {
			stored = append(stored, entry.get("message.content")+entry.get("message.stopReason"))
		}
	}
	Equal(t, len(stored), 6)
	Contains(t, stored[1], JSON(TinyReasoning), JSON(TinyText), "stop")
	Equal(t, stored[1], stored[3])
	fresh := 0 // the second server was sent the thought, and did not think it again
	for _, r := range p.seen {
		if r.get("assistantMessageEvent.delta") == "b" {
			fresh++
		}
	}
	Equal(t, fresh, 3)
}

func TestARealServerContinuesAnEditedReply(t *testing.T) {
	llama := StartLlama(t)
	w := emptyWorld(t)
	w.steer(llama, "")
	w.pith("-p", "go")
	for body, want := range map[string]string{
		"<pi_reasoning_content>My own: w</pi_reasoning_content>":     "My own: wxyz|" + TinyText,
		"<pi_reasoning_content>Closed.</pi_reasoning_content>Thus W": "Closed.|Thus WXYZ",
		"No thought. X": "No thought. XYZ|null",
	} {
		w.pith("-c", "-p", `<pi_edit id="0" role="assistant">`+body+`</pi_edit>`, "/continue")
		reply := w.latest("message")
		first := strings.TrimPrefix(strings.TrimSuffix(reply.get("message.content.0.thinking")+reply.get("message.content.0.text"), "null"), "null")
		Equal(t, first+"|"+reply.get("message.content.1.text"), want)
	}
	Equal(t, strings.Count(w.pith("-c", "-p", "/context full").stdout, "──── assistant"), 1)
}

func TestAnEditOfAnOpenThoughtSaysWhatContinueWillRead(t *testing.T) {
	w := emptyWorld(t)
	w.steer(StartLlama(t), "")
	thought := `<pi_edit id="0" role="assistant"><pi_reasoning_content>abc` + strings.Repeat("w", 500) + `</pi_reasoning_content></pi_edit>`
	Contains(t, w.pith("-p", "go", thought).stdout, "about 500 tokens")
	w.pith("-c", "-p", "/continue")
	Equal(t, w.latest("message").number("message.timings.prompt_n"), 500)
}
