package provider_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// storedSession is a session in a file, which can be restarted.
type storedSession struct {
	*pith.Session
	t       *testing.T
	path    string
	history *pith.History
	// connect returns a model with a new client.
	connect func() (llm.Model, llm.Provider)
	// tools are offered from the next restart on.
	tools []tool.Tool

	notices []string
	retries int
	// abortAfter aborts the run once, when the streamed reply holds this text.
	abortAfter, streamed string
}

func newStoredSession(t *testing.T, model llm.Model, e provider.Endpoint) *storedSession {
	s := &storedSession{t: t, path: filepath.Join(t.TempDir(), "session.jsonl")}
	s.tools = []tool.Tool{tool.Read(tool.ReadOptions{})}
	s.connect = func() (llm.Model, llm.Provider) {
		client, err := provider.New(model.API, e)
		NoError(t, err)
		return model, client
	}
	t.Cleanup(s.close)
	return s.restart()
}

func (c *cloud) storedSession() *storedSession {
	return newStoredSession(c.t, c.describe(), c.endpoint())
}

func (s *storedSession) close() {
	if s.Session != nil {
		NoError(s.t, errors.Join(s.Close(), s.history.Close()))
	}
}

func (s *storedSession) restart() *storedSession {
	s.close()
	dir := filepath.Dir(s.path)
	var err error
	s.history, err = pith.OpenHistory(s.path, dir)
	NoError(s.t, err)
	model, client := s.connect()
	s.Session, err = pith.New(s.t.Context(), pith.Options{
		Model: model, Provider: client, History: s.history, Tools: s.tools, OnEvent: s.watch,
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: dir, Env: []string{}}),
		Behavior: pith.Behavior{AllowLoops: true, Retry: pith.Retry{BaseDelay: 1, MaxRetries: 6}},
	})
	NoError(s.t, err)
	return s
}

func (s *storedSession) watch(e llm.Event) {
	switch e.Type {
	case llm.Notice:
		s.notices = append(s.notices, e.Text)
	case llm.RetryStart, llm.SummaryRetry:
		s.retries++
	case llm.MessageUpdate:
		s.streamed += e.Delta.Text
		if s.abortAfter != "" && strings.Contains(s.streamed, s.abortAfter) {
			s.abortAfter = ""
			s.Abort()
		}
	}
}

func (s *storedSession) try(text string, more ...llm.Block) error {
	s.streamed = ""
	run, err := s.Start(s.t.Context(), append(llm.Content{llm.Text(text)}, more...)...)
	NoError(s.t, err)
	_, err = run.Wait()
	return err
}

func (s *storedSession) say(text string, more ...llm.Block) {
	s.t.Helper()
	NoError(s.t, s.try(text, more...))
}

// interrupt sends a prompt, and presses Esc once the reply has got as far as seen.
func (s *storedSession) interrupt(text, seen string) {
	s.t.Helper()
	s.abortAfter = seen
	if err := s.try(text); !errors.Is(err, context.Canceled) {
		s.t.Fatalf("the run ended with %v; want it aborted", err)
	}
}

const interruptedMark = "[The user interrupted this reply here.]"

var options = turn{thinking: "Let me list.", text: "1. Tea 2. Coffee", cut: true, hang: true}

func TestModelGetsTheTextThatTheUserSawBeforeEsc(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, options, done, done)
		s := c.storedSession()
		s.interrupt("Options?", "1. Tea")
		s.say("Do option 1")
		Contains(t, c.last().prompt(), "1. Tea", interruptedMark, "Do option 1")
		Lacks(t, c.last().prompt(), "Let me list.")
		s.restart().say("Thanks")
		extends(t, c.all()...)
	})
}

func TestInterruptedReplyIsSummarizedAndContinuedWithoutLoss(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		t.Run("compaction", func(t *testing.T) {
			c := startCloud(t, f, options, done)
			s := c.storedSession()
			s.interrupt("Options?", "1. Tea")
			_, err := s.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(0)})
			NoError(t, err)
			Contains(t, c.last().prompt(), "1. Tea", interruptedMark)
		})
		t.Run("continue", func(t *testing.T) {
			c := startCloud(t, f, options, done, done)
			s := c.storedSession()
			s.interrupt("Options?", "1. Tea")
			run, err := s.Continue(t.Context())
			NoError(t, err)
			_, err = run.Wait()
			NoError(t, err)
			s.say("Thanks")
			Lacks(t, c.last().prompt(), interruptedMark)
			extends(t, c.all()...)
		})
	})
}

func scriptedSession(t *testing.T, script *Script) *storedSession {
	model := llm.Model{ID: "m", API: llm.APIChatCompletions, Input: []string{"text", "image"}}
	return newStoredSession(t, model, provider.Endpoint{BaseURL: script.URL + "/v1"})
}

func TestOnlyTheTextOfAnInterruptedReplyIsSent(t *testing.T) {
	for _, c := range []struct {
		name   string
		deltas []string
		want   string
	}{
		{"thinking", []string{Thought("END")}, "user: go\nnext\n"},
		{"thinking in tags", []string{Text("<think>END and so on")}, "user: go\nnext\n"},
		{"half a call", []string{Call(0, "read", `{"path":"END`)}, "user: go\nnext\n"},
		{"text and half a call", []string{Text("I read."), Call(0, "read", `{"path":"END`)},
			"user: go\nassistant: I read.\n\n" + interruptedMark + "\n[Its tool calls were not run.]\nuser: next\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			script := StartScript(t, Hang(c.deltas...), Say("ok"))
			s := scriptedSession(t, script)
			s.interrupt("go", "END")
			s.say("next")
			Equal(t, script.Last().Chat(), c.want)
		})
	}
}

func TestReplyThatAnErrorCutShort(t *testing.T) {
	for _, c := range []struct{ name, end, want string }{
		{"is sent", `data: {"error":{"code":400,"message":"no"}}` + "\n\n", "user: go\nassistant: Half\n\n[An error interrupted this reply here.]\nuser: next\n"},
		{"is not sent if a filter stopped it", Finish("content_filter"), "user: go\nnext\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			script := StartScript(t, Raw(Deltas(Text("Half"))+c.end), Say("ok"))
			s := scriptedSession(t, script)
			Equal(t, s.try("go") != nil, true)
			s.say("next")
			Equal(t, script.Last().Chat(), c.want)
		})
	}
}

// store replaces the session's file with one that holds these messages, and restarts.
func (s *storedSession) store(messages ...string) {
	s.close()
	s.Session = nil
	file := []byte(`{"type":"session","version":3,"id":"s","timestamp":"2026-01-01T00:00:00.000Z","cwd":"/"}` + "\n")
	parent := "null"
	for i, message := range messages {
		file = fmt.Appendf(file, `{"type":"message","id":"e%d","parentId":%s,"timestamp":"2026-01-01T00:00:00.000Z","message":%s}`+"\n", i, parent, message)
		parent = fmt.Sprintf(`"e%d"`, i)
	}
	NoError(s.t, os.WriteFile(s.path, file, 0o600))
	s.restart()
}

func TestStoredAttemptThatWasRetriedIsNotSent(t *testing.T) {
	script := StartScript(t, Say("ok"))
	s := scriptedSession(t, script)
	s.store(`{"role":"user","content":"go"}`,
		`{"role":"assistant","content":"Hal","stopReason":"error"}`, `{"role":"assistant","content":"Whole","stopReason":"stop"}`)
	s.say("next")
	Equal(t, script.Last().Chat(), "user: go\nassistant: Whole\nuser: next\n")
}

func TestRepeatedCallIDsAreSentDistinct(t *testing.T) {
	use := Use("read", `{"path":"a"}`)
	script := StartScript(t, use, use, use, Say("ok"), Say("ok"))
	s := scriptedSession(t, script)
	s.say("go")
	s.restart().say("next")
	Contains(t, script.Last().Chat(), "tool call_0: ", "tool call_1: ", "tool call_2: ")
	requests := script.Requests()
	for i, r := range requests[1:] {
		Equal(t, strings.HasPrefix(r.Prompt(), requests[i].Prompt()), true)
	}
}

var callIDField = regexp.MustCompile(`"(?:id|call_id|tool_call_id|tool_use_id|toolUseId)":"([^"]*)"`)

// requireDistinctCalls wants count ids in a request, each once for its call and once for its result.
func requireDistinctCalls(t *testing.T, body []byte, count int) {
	t.Helper()
	uses := map[string]int{}
	for _, match := range callIDField.FindAllSubmatch(body, -1) {
		uses[string(match[1])]++
	}
	Equal(t, len(uses), count)
	for id, n := range uses {
		if id == "" || n != 2 {
			t.Errorf("the id %q stands %d times in %s", id, n, body)
		}
	}
}

var clashingIDs = []string{"call_0", "call_0", "call_1", "", "", "abcdefghi", "abcdefghi"}

func TestStoredCallIDsAreSentDistinct(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done, done)
		s := c.storedSession()
		messages := []string{`{"role":"user","content":"go"}`}
		for _, id := range clashingIDs {
			messages = append(messages,
				fmt.Sprintf(`{"role":"assistant","provider":%q,"model":%q,"content":[{"type":"toolCall","id":%q,"name":"read","arguments":{}}]}`, f.provider, f.model, id),
				fmt.Sprintf(`{"role":"toolResult","toolCallId":%q,"toolName":"read","content":"result %d"}`, id, len(messages)))
		}
		s.store(messages...)
		s.say("next")
		requireDistinctCalls(t, c.last().body, len(clashingIDs))
		Lacks(t, c.last().prompt(), "No result")

		ids := callIDField.FindAllString(string(c.last().body), 2*len(clashingIDs))
		s.restart().say("again")
		Equal(t, slices.Equal(callIDField.FindAllString(string(c.last().body), len(ids)), ids), true)

		seen := map[string]bool{} // a provider that is not pith's own gets them so too
		for _, m := range s.Request().Messages {
			for _, call := range m.Content.ToolCalls() {
				Equal(t, call.ID == "" || seen[call.ID], false)
				seen[call.ID] = true
			}
		}
	})
}

func TestClientsSendDistinctCallIDsWithoutASession(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done)
		k := c.talk().say("go")
		for _, id := range clashingIDs {
			k.add(llm.RoleAssistant, call(id, "read", "{}")).answer()
		}
		k.say("next").ask()
		requireDistinctCalls(t, c.last().body, len(clashingIDs))
	})
}
