package rpc_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pith/pith/internal/front/jsonl"
	"github.com/pith/pith/internal/front/rpc"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

// client talks to a server in this process.
type client struct {
	t     *testing.T
	in    io.Writer
	lines chan string
	// passed are the lines that await has read.
	passed []string
}

func connect(t *testing.T, script *Script, settings string) *client {
	commands, in := io.Pipe()
	records, out := io.Pipe()
	c := &client{t: t, in: in, lines: make(chan string, 1000)}
	go func() {
		scanner := bufio.NewScanner(records)
		scanner.Buffer(nil, 1<<20)
		for scanner.Scan() {
			c.lines <- scanner.Text()
		}
		close(c.lines)
	}()
	t.Cleanup(func() { NoError(t, out.Close()) })

	server := rpc.New(jsonl.NewWriter(out, func(err error) { t.Error(err) }))
	opts := apptest.Options(t, script, settings)
	opts.OnEvent = server.Event
	opts.Ask = server.Ask
	opts.Display = server.Display
	opts.Screen = server.UI()
	a := apptest.Start(t, opts)
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := server.Serve(t.Context(), a, commands); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		NoError(t, in.Close())
		<-served
	})
	return c
}

func (c *client) send(line string) {
	_, err := fmt.Fprintln(c.in, line)
	NoError(c.t, err)
}

// await returns the next line that has this text.
func (c *client) await(text string) string {
	for line := range c.lines {
		c.passed = append(c.passed, line)
		if strings.Contains(line, text) {
			return line
		}
	}
	c.t.Fatalf("no line has %s", text)
	return ""
}

func TestAPromptIsAcknowledgedBeforeItsEvents(t *testing.T) {
	c := connect(t, StartScript(t, Say("hello")), `{}`)
	c.send(`{"id": 1, "type": "prompt", "message": "hi"}`)
	Contains(t, c.await(`"response"`), `"id":1`, `"success":true`, `"disposition":"started"`)
	Lacks(t, strings.Join(c.passed, "\n"), "agent_start")
	Contains(t, c.await(`"agent_end"`), "hello")
}

func TestCommandsDuringARun(t *testing.T) {
	reply, arrived, _ := Gate(Say("never"))
	c := connect(t, StartScript(t, reply), `{}`)
	c.send(`{"type": "prompt", "message": "one"}`)
	<-arrived
	for _, step := range []struct{ name, command, want string }{
		{"a prompt is refused", `"type": "prompt", "message": "two"`, "already processing"},
		{"a follow-up is queued", `"type": "follow_up", "message": "three"`, `"disposition":"queued"`},
		{"the state has it", `"type": "get_state"`, `"pendingMessageCount":1`},
		{"a shell command runs", `"type": "bash", "command": "echo beside"`, `"output":"beside\n"`},
		{"the queue is given back", `"type": "clear_queue"`, `"followUp":["three"]`},
		{"an abort is answered", `"type": "abort"`, `"success":true`},
		{"the run has ended by then", `"type": "get_state"`, `"isStreaming":false`},
	} {
		t.Run(step.name, func(t *testing.T) {
			c.send(`{"id": "` + step.name + `", ` + step.command + `}`)
			Contains(t, c.await(`"id":"`+step.name+`","type":"response"`), step.want)
		})
	}
}

func TestTheClientAnswersAQuestion(t *testing.T) {
	script := StartScript(t, Use("bash", `{"command": "echo $((6 * 7))"}`), Say("done"))
	c := connect(t, script, `{"permissions": {"ask": ["Bash"]}}`)
	c.send(`{"type": "prompt", "message": "go"}`)
	var dialog struct {
		ID      string
		Options []string
	}
	NoError(t, json.Unmarshal([]byte(c.await(`"method":"select"`)), &dialog))
	c.send(JSON(map[string]string{"type": "extension_ui_response", "id": dialog.ID, "value": dialog.Options[0]}))
	Contains(t, c.await(`"tool_execution_end"`), "42")
	c.await(`"agent_end"`)
}

func TestABadLineIsAnsweredAndTheServerGoesOn(t *testing.T) {
	c := connect(t, StartScript(t), `{}`)
	for _, test := range []struct{ name, line, want string }{
		{"no JSON", `{`, "Failed to parse command"},
		{"a field of the wrong type", `{"type": "prompt", "message": 1}`, `"command":"prompt"`},
		{"an unknown command", `{"type": "dance"}`, "Unknown command: dance"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c.send(test.line)
			Contains(t, c.await(`"response"`), `"success":false`, test.want)
		})
	}
}
