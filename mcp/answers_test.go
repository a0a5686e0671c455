package mcp_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/mcp"
	"github.com/pith/pith/tool"
)

const longID = "1834567890123456789"

// startLooseServer runs testdata/loose-server.cjs with a transport: stdio, stream, json or sse.
func startLooseServer(t *testing.T, transport string) mcp.Server {
	NeedIsolation(t)
	neighbour, err := filepath.EvalSymlinks(Everything(t))
	NoError(t, err)
	node, err := exec.LookPath("node")
	Need(t, "node", err)
	script, err := filepath.Abs("testdata/loose-server.cjs")
	NoError(t, err)
	args := []string{script, transport, neighbour}
	env := []string{"HOME=" + t.TempDir()}
	if transport == "stdio" {
		return mcp.Server{Name: "s", Command: node, Args: args, Env: env}
	}
	cmd := exec.Command(node, args...)
	cmd.Env = env
	stdout, err := cmd.StdoutPipe()
	NoError(t, err)
	NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	port, err := bufio.NewReader(stdout).ReadString('\n')
	NoError(t, err)
	return mcp.Server{Name: "s", URL: "http://127.0.0.1:" + strings.TrimSpace(port), SSE: transport == "sse"}
}

func TestRealSDKServerWithLooseAnswers(t *testing.T) {
	for _, transport := range []string{"stdio", "stream", "json", "sse"} {
		t.Run(transport, func(t *testing.T) {
			u := start(t, pith.Options{}, startLooseServer(t, transport))
			Equal(t, u.call("mcp__s__rows", `{}`), "2 rows\n"+`{"rows":[{"id":`+longID+`},{"id":2}]}`)
			Contains(t, string(u.model.Last().Tools), `"default":`+longID)
			Contains(t, u.call("mcp__s__mixed", `{}`), "first\n[A file is left out", "\n"+`{"type":"table","cells":[`+longID+"]}\nlast")
			Contains(t, u.call("list_mcp_resources", `{}`), `"uri":"x:1"`, `"uri":"x:2"`)
			Contains(t, u.call("list_mcp_resource_templates", `{}`), `"uriTemplate":"x:{n}"`)
			Contains(t, u.call("read_mcp_resource", `{"server":"s","uri":"x:1"}`), "[A file is left out", "\nreadable")

			commands := u.Commands()
			Equal(t, len(commands), 1)
			Equal(t, commands[0].Name+" "+commands[0].Usage, "mcp__s__greet [who]")
			result, err := commands[0].Run(t.Context(), "")
			NoError(t, err)
			Equal(t, result.Prompt, "Hello\n\nthere\n\n"+`{"type":"video"}`)
		})
	}
}

func TestRealSDKServersFormHasItsExactDefault(t *testing.T) {
	offered := make(chan string, 1)
	u := start(t, pith.Options{Ask: func(_ context.Context, q pith.Question) (string, error) {
		if len(q.Choices) > 0 {
			return q.Choices[0], nil
		}
		offered <- q.Text
		return q.Text, nil
	}}, startLooseServer(t, "stdio"))
	Equal(t, u.call("mcp__s__ask", `{}`), "(no output)")
	Equal(t, len(offered) == 1 && <-offered == longID, true)
}

func TestRealServersStructuredContentIsNotRepeated(t *testing.T) {
	u := start(t, pith.Options{}, mcp.Server{Name: "e", URL: StartEverything(t, "streamableHttp").URL + "/mcp"})
	Equal(t, strings.Count(u.call("mcp__e__get_structured_content", `{"location":"Chicago"}`), `"temperature"`), 1)
}

func TestWhatTheModelGetsOfAResult(t *testing.T) {
	text := func(text string) string { return `{"type":"text","text":` + JSON(text) + `}` }
	result := func(structured string, blocks ...string) string {
		return `{"content":[` + strings.Join(blocks, ",") + `],"structuredContent":` + structured + `}`
	}
	for _, c := range []struct{ name, result, want string }{
		{"rows beside a summary", result(`{"rows":[{"id":2}]}`, text("2 rows")), "2 rows\n" + `{"rows":[{"id":2}]}`},
		{"exact numbers", result(`{"id":` + longID + `,"x":0.10000000000000000001,"y":1e999}`), `{"id":` + longID + `,"x":0.10000000000000000001,"y":1e999}`},
		{"text that rounds", result(`{"id":`+longID+`}`, text(`{"id":1834567890123456800}`)), `{"id":1834567890123456800}` + "\n" + `{"id":` + longID + `}`},
		{"the same in another order", result(`{"a":1,"b":"é"}`, text(`{ "b": "\u00e9", "a": 1 }`)), `{ "b": "\u00e9", "a": 1 }`},
		{"the same in a fence", result(`{"a":1,"b":2}`, text("```json\n{\"a\": 1, \"b\": 2}\n```")), "```json\n{\"a\": 1, \"b\": 2}\n```"},
		{"wrapped text", result(`{"result":"a\nb"}`, text("a\nb")), "a\nb"},
		{"wrapped list", result(`{"result":[{"a":1},"b"]}`, text(`{"a": 1}`), text("b")), `{"a": 1}` + "\nb"},
		{"a list", result(`[1,2]`, text("two")), "two\n[1,2]"},
		{"null", result(`null`, text("ok")), "ok"},
		{"no content", `{"structuredContent":{"n":1}}`, `{"n":1}`},
		{"error", `{"isError":true,"content":[` + text("no") + `],"structuredContent":{"field":"city"}}`, "error: no\n" + `{"field":"city"}`},
		{"data of an error", `{"code":-32602,"message":"Invalid params","data":{"field":"city"}}`, `error: MCP server s: Invalid params: {"field":"city"}`},
		{"content that is a string", `{"content":"plain"}`, "plain"},
		{"content that is one block", `{"content":` + text("one") + `}`, "one"},
		{"text that is no string", `{"content":[{"type":"text","text":{"n":1}}]}`, `{"type":"text","text":{"n":1}}`},
		{"bad annotations", `{"content":[{"type":"text","text":"ok","annotations":{"priority":"high"}}],"_meta":[]}`, "ok"},
		{"isError that is a string", `{"content":[` + text("no") + `],"isError":"true"}`, "error: no"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := StartMCP(t, MCPTool{Name: "t", Run: func(*http.Request, string) string { return c.result }})
			u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL})
			Equal(t, u.call("mcp__s__t", `{}`), c.want)
		})
	}
}

func TestFileIsNotRepeatedAsBase64(t *testing.T) {
	data := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("sound", 100)))
	block := `{"type":"audio","mimeType":"audio/wav","data":"` + data + `"}`
	server := StartMCP(t, MCPTool{Name: "t", Run: func(*http.Request, string) string {
		return `{"content":[` + block + `],"structuredContent":{"content":[` + block + `],"seconds":3}}`
	}})
	got := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL}).call("mcp__s__t", `{}`)
	Contains(t, got, "is saved as", `"seconds":3`)
	Lacks(t, got, data)
}

func TestLongNumbersReachTheServerExactly(t *testing.T) {
	server := StartMCP(t, MCPTool{Name: "t", Schema: `{"type":"object","properties":{"id":{"type":"integer","enum":[` + longID + `]}}}`})
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL, Exposure: mcp.Deferred})
	Contains(t, u.search("t"), longID)
	for name, id := range map[string]string{"number": longID, "string": JSON(longID)} {
		t.Run(name, func(t *testing.T) {
			Equal(t, u.call("tool_call", `{"name":"mcp__s__t","arguments":{"id":`+id+`}}`), `t {"id":`+longID+`}`)
		})
	}
}

func TestArgumentBesideTheOthersIsHonouredOrRefused(t *testing.T) {
	server := StartMCP(t, MCPTool{Name: "t", Schema: `{"type":"object","properties":{"path":{"type":"string"},"dry_run":{"type":"boolean"}}}`})
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL, Exposure: mcp.Deferred})
	for _, c := range []struct{ name, stray, want string }{
		{"declared", `"dry_run":true`, `t {"path":"a","dry_run":true}`},
		{"repeated", `"path":"a"`, `t {"path":"a"}`},
		{"a remark", `"description":"why"`, `t {"path":"a"}`},
		{"conflicting", `"path":"b"`, `error: "path" has one value inside`},
		{"unknown", `"force":true`, "force"},
	} {
		t.Run(c.name, func(t *testing.T) {
			Contains(t, u.call("tool_call", `{"name":"mcp__s__t","arguments":{"path":"a"},`+c.stray+`}`), c.want)
		})
	}
}

func TestOnlyToolsThatSaySoAreReadOnly(t *testing.T) {
	readOnly := map[string]bool{}
	u := start(t, pith.Options{Approve: func(_ context.Context, call tool.Call) error {
		readOnly[call.Name] = call.ReadOnly
		return errors.New("not now")
	}}, mcp.Server{Name: "e", URL: StartEverything(t, "streamableHttp").URL + "/mcp"})
	u.call("mcp__e__echo", `{"message":"hi"}`)
	u.call("mcp__e__toggle_simulated_logging", `{}`)
	u.call("list_mcp_resources", `{}`)
	Equal(t, JSON(readOnly), `{"list_mcp_resources":true,"mcp__e__echo":true,"mcp__e__toggle_simulated_logging":false}`)
}
