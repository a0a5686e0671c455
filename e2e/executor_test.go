//go:build linux

package e2e

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	. "github.com/pith/pith/internal/testkit"
)

func execute(code string) Reply { return Use("executor_execute", `{"code":`+JSON(code)+`}`) }

// resultOf has the model make one call over RPC, and gives each dialog this answer.
func (w *world) resultOf(p *process, call Reply, answer string) (result, asked string) {
	w.t.Helper()
	w.model.Then(call, Say("ok"))
	p.call("prompt", `"message":"go"`)
	for r := p.next(); r.get("type") != "agent_settled"; r = p.next() {
		switch {
		case r.get("method") == "select":
			asked += r.get("title")
			_, err := p.stdin.Write([]byte(JSON(record{"type": "extension_ui_response", "id": r.get("id"), "value": answer}) + "\n"))
			NoError(w.t, err)
		case r.get("type") == "tool_execution_end" && r.get("isError") == "true":
			result = "error: "
		}
	}
	return result + w.model.Last().Latest(), asked
}

func TestRealExecutor(t *testing.T) {
	t.Parallel()
	executor := StartExecutor(t, "test-token")
	w := newWorld(t)
	w.env = append(w.env, "EXECUTOR_MCP_URL="+executor.URL+"/mcp?elicitation_mode=browser&x=1", "EXECUTOR_AUTH_TOKEN=test-token")
	Equal(t, w.pith("-p", "/executor").stdout, "Executor: "+executor.URL+"/mcp?elicitation_mode=model&x=1\nCredential: EXECUTOR_AUTH_TOKEN\nTools: execute, resume\n")

	p := w.start("--mode", "rpc")
	result := func(call Reply) string { text, _ := w.resultOf(p, call, ""); return text }
	Equal(t, result(execute("return 6*7")), "42")
	Contains(t, result(execute(`throw new Error("boom")`)), "error: ", "boom")
	Contains(t, result(Use("executor_skills", `{"name":"execute"}`)), "tools.search")
	sameSchemas(t, w.model.Last().Tools, executor.URL)

	result(execute(`return await tools.executor.coreTools.policies.create({owner:"org", pattern:"executor.coreTools.policies.list", action:"require_approval"})`))
	pause := execute("return await tools.executor.coreTools.policies.list({})")
	accept := Use("executor_resume", `{"executionId":"exec_1","action":"accept","content":{}}`)
	Contains(t, result(pause), "Execution paused", "exec_1")
	text, asked := w.resultOf(p, accept, "Refuse")
	Contains(t, text+asked, "error: the user did not accept", "Approve executor.coreTools.policies.list?")
	text, _ = w.resultOf(p, accept, "Accept")
	Contains(t, text, `"require_approval"`)
	Contains(t, result(pause), "exec_2")

	executor.Stop()
	executor.Start()
	text, asked = w.resultOf(p, Use("executor_resume", `{"executionId":"exec_2","action":"accept"}`), "Accept")
	Contains(t, text+asked, "error: ", "pith has not seen execution exec_2 pause")
	Equal(t, result(execute("return 1")), "1")

	w.model.Then(pause, accept, Say("ok"), accept, Say("ok"))
	w.write(".pi/settings.json", `{"executor":{"acceptUnattended":true}}`)
	w.pith("-a", "-p", "go")
	Contains(t, w.model.Last().Latest(), "nobody can be asked")
	w.write("~/.pith/settings.json", `{"executor":{"acceptUnattended":true}}`)
	w.pith("-p", "go")
	Contains(t, w.model.Last().Latest(), `"require_approval"`)

	w.env = append(w.env, "EXECUTOR_AUTH_TOKEN=wrong")
	Contains(t, w.fails("EXECUTOR_AUTH_TOKEN was refused (401)", "-p", "/executor").stderr, "--auth-token")
	w.env = append(w.env, "EXECUTOR_AUTH_TOKEN=test-token", "EXECUTOR_API_KEY=wrong")
	Contains(t, w.fails("EXECUTOR_API_KEY was refused (401)", "-p", "/executor").stderr, "API Keys page")
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// sameSchemas is the drift test. A server may lack skills, as 1.5.9 does.
func sameSchemas(t *testing.T, offered []byte, address string) {
	transport := &sdk.StreamableClientTransport{Endpoint: address + "/mcp?elicitation_mode=model", DisableStandaloneSSE: true, HTTPClient: &http.Client{Transport: bearer("test-token")}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	NoError(t, err)
	defer session.Close()
	theirs := map[string]any{}
	for tool, err := range session.Tools(t.Context(), nil) {
		NoError(t, err)
		schema := tool.InputSchema.(map[string]any)
		delete(schema, "$schema")
		for _, property := range schema["properties"].(map[string]any) {
			delete(property.(map[string]any), "description")
			delete(property.(map[string]any), "default")
		}
		theirs["executor_"+tool.Name] = schema
	}
	var tools []struct {
		Function struct {
			Name       string
			Parameters any
		}
	}
	NoError(t, json.Unmarshal(offered, &tools))
	ours := map[string]any{}
	for _, tool := range tools {
		if f := tool.Function; strings.HasPrefix(f.Name, "executor_") && (f.Name != "executor_skills" || theirs[f.Name] != nil) {
			ours[f.Name] = f.Parameters
		}
	}
	if len(ours) < 2 || !reflect.DeepEqual(ours, theirs) {
		t.Errorf("the schemas have drifted:\nours:   %s\ntheirs: %s", JSON(ours), JSON(theirs))
	}
}

func TestExecutorConnectsAtItsFirstUse(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "skills"}, MCPTool{Name: "execute", Run: func(*http.Request, string) string {
		return `{"content":[{"type":"text","text":"File output: a.wav"},{"type":"audio","mimeType":"audio/wav","data":"AA=="},` +
			`{"type":"resource","resource":{"uri":"x:1","blob":"AA=="}},` +
			`{"type":"image","mimeType":"image/png","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="}]}`
	}})
	w := newWorld(t, Say("ok"))
	w.env = append(w.env, "EXECUTOR_MCP_URL="+server.URL)
	p := w.start("--mode", "rpc")
	p.prompt("hi")
	Equal(t, w.model.Last().ToolNames(), "read,bash,edit,write,executor_execute,executor_resume,executor_skills")
	Equal(t, len(server.Requests("")), 0)

	server.Guard(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return false })
	text, _ := w.resultOf(p, execute("1"), "")
	Contains(t, text, "error: ", "502")
	server.Guard(nil)
	text, _ = w.resultOf(p, Use("executor_skills", `{"name":"execute"}`), "")
	Equal(t, text, `skills {"name":"execute"}`)
	w.resultOf(p, execute("1"), "")
	Contains(t, string(w.model.Last().Body), `File output: a.wav\n[A file (audio/wav, `, `.wav]\n[A file (`, ".bin]", "data:image/png;base64,")

	w.env = append(w.env, "EXECUTOR_MCP_URL=localhost")
	w.model.Then(execute("1"), Say("ok"))
	Equal(t, w.pith("-p", "go"), outcome{stdout: "ok\n"})
	Contains(t, w.model.Last().Latest(), "EXECUTOR_MCP_URL must be a URL")
}
