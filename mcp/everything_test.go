package mcp_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/mcp"
)

func TestRealServerEverything(t *testing.T) {
	for transport, path := range map[string]string{"stdio": "", "streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			server := mcp.Server{Name: "e", Command: Everything(t), Args: []string{"stdio"}, Env: []string{"PATH=" + os.Getenv("PATH")}}
			var peer *Peer
			if path != "" {
				peer = StartEverything(t, transport)
				server = mcp.Server{Name: "e", URL: peer.URL + path}
			}
			u := useEverything(t, server)
			if peer == nil {
				return
			}
			peer.Stop()
			Contains(t, u.call("mcp__e__echo", `{"message":"down"}`), "error: MCP server e: ")
			peer.Start()
			Equal(t, u.call("mcp__e__echo", `{"message":"up"}`), "Echo: up")
			peer.Stop()
			peer.Start()
			Equal(t, u.call("mcp__e__echo", `{"message":"unnoticed"}`), "Echo: unnoticed")
		})
	}
}

func useEverything(t *testing.T, server mcp.Server) *user {
	var progress []string
	integers := []string{"7", "1000"}
	u := start(t, pith.Options{
		OnEvent: func(e llm.Event) {
			if e.Type == llm.ToolUpdate {
				progress = append(progress, e.Message.Content.Text())
			}
		},
		Ask: func(_ context.Context, q pith.Question) (answer string, _ error) {
			switch {
			case q.Title == "String":
				return "Ada", nil
			case strings.HasPrefix(q.Title, "Integer"): // the first answer is out of range
				answer = integers[len(integers)-1]
				integers = integers[:len(integers)-1]
				return answer, nil
			}
			return append(q.Choices, q.Text)[0], nil
		},
	}, server)

	Equal(t, u.call("mcp__e__get_sum", `{"a":2,"b":"3"}`), "The sum of 2 and 3 is 5.")
	Equal(t, u.result("mcp__e__get_tiny_image", `{}`).Content[1].MimeType, "image/png")
	Contains(t, u.call("mcp__e__trigger_long_running_operation", `{"duration":0.4,"steps":2}`), "completed")
	Equal(t, slices.Contains(progress, "50%"), true)
	Contains(t, u.call("mcp__e__trigger_elicitation_request", `{}`), `"action": "accept"`, `"name": "Ada"`, `"integer": 7`)

	const document = "demo://resource/static/document/architecture.md"
	Contains(t, u.call("list_mcp_resources", `{}`), `{"server":"e","uri":"`+document)
	Contains(t, u.call("list_mcp_resource_templates", `{"server":"e"}`), `"uriTemplate":"demo://resource/dynamic/text/{resourceId}"`)
	Contains(t, u.call("read_mcp_resource", `{"server":"e","uri":"`+document+`"}`), "Architecture")
	Contains(t, u.call("read_mcp_resource", `{"server":"e","uri":"demo://none"}`), "error: MCP server e: ", "not found")

	commands := u.Commands()
	prompt := commands[slices.IndexFunc(commands, func(c pith.Command) bool { return c.Name == "mcp__e__args_prompt" })]
	Equal(t, prompt.Usage, "city [state]")
	for _, typed := range []string{`"San Jose" New Mexico`, `state=New "San Jose"`} {
		result, err := prompt.Run(t.Context(), typed)
		NoError(t, err)
		Contains(t, result.Prompt, "San Jose, New")
	}
	_, err := prompt.Run(t.Context(), "")
	ErrorContains(t, err, "city is missing: /mcp__e__args_prompt city [state]")
	return u
}

func TestProgressAndTheUsersTimeDoNotCountAgainstTheTimeout(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	u := start(t, pith.Options{Ask: func(context.Context, pith.Question) (string, error) {
		time.Sleep(timeout * 3 / 2)
		return "Decline", nil
	}}, mcp.Server{Name: "e", URL: StartEverything(t, "streamableHttp").URL + "/mcp", Timeout: timeout, Exposure: mcp.Deferred})
	Contains(t, u.call("mcp__e__trigger_long_running_operation", `{"duration":3,"steps":15}`), "completed")
	Contains(t, u.call("mcp__e__trigger_elicitation_request", `{}`), `"action": "decline"`)
}

func TestRealServersQuestionIsWithdrawnWithItsCall(t *testing.T) {
	t.Parallel()
	asked, withdrawn := make(chan struct{}), make(chan struct{})
	u := start(t, pith.Options{Ask: func(ctx context.Context, _ pith.Question) (string, error) {
		close(asked)
		<-ctx.Done()
		close(withdrawn)
		return "", ctx.Err()
	}}, mcp.Server{Name: "e", Command: Everything(t), Args: []string{"stdio"}, Env: []string{"PATH=" + os.Getenv("PATH"), "x-api.key=odd"}})
	Contains(t, u.call("mcp__e__get_env", `{}`), `"x-api.key": "odd"`)
	u.model.Then(Use("mcp__e__trigger_elicitation_request", `{}`))
	_, err := u.Start(t.Context(), llm.Text("go"))
	NoError(t, err)
	<-asked
	u.Abort()
	<-withdrawn
}
