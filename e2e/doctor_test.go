//go:build linux

package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func listingWorld(t *testing.T) *world {
	w := newWorld(t)
	w.model.Route("/v1/models", `{"data":[{"id":"m1"}]}`)
	return w
}

func TestDoctorFindsNothingInASoundSetUp(t *testing.T) {
	t.Parallel()
	w := listingWorld(t).withServers("~/.pith/mcp.json", `"all":{"command":"mcp-server-everything"}`)
	needProgram(t, "mcp-server-everything")
	out := w.pith("doctor").stdout
	for _, line := range list("ok    configuration: ~/.pith\n", "ok    model: local/m1 at ", "ok    sandbox: off", "ok    MCP server all: connected") {
		Contains(t, out, line)
	}
	Equal(t, len(w.model.Requests()), 0)
	Equal(t, len(w.sessions()), 0)
}

func TestDoctorGivesARemedyForEachFault(t *testing.T) {
	t.Parallel()
	serving := func(status int, body string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}))
		t.Cleanup(server.Close)
		if status == 200 && body == "" {
			server.Close()
		}
		return `{"providers":{"p":{"baseUrl":"` + server.URL + `/v1","api":"openai-completions","models":[{"id":"m"}]}}}`
	}
	for name, c := range map[string]struct{ file, content, fault, remedy string }{
		"broken settings": {"settings.json", "{\n\"theme\" 1}", "configuration", "settings.json:2"},
		"misspelt key":    {"settings.json", `{"defaultModle":"m1"}`, "configuration", "did you mean defaultModel?"},
		"no such theme":   {"settings.json", `{"theme":"nope"}`, "configuration", "nope"},
		"default is gone": {"settings.json", `{"defaultModel":"gone"}`, "model", "choose with /model"},
		"server is down":  {"models.json", serving(200, ""), "model", "Start the server"},
		"another API's":   {"models.json", strings.Replace(serving(200, ""), "openai-completions", "anthropic-messages", 1), "model", "Start the server"},
		"gateway fails":   {"models.json", strings.Replace(serving(503, `{}`), "openai-completions", "anthropic-messages", 1), "model", "503"},
		"key is refused":  {"models.json", serving(401, `{}`), "model", "as apiKey in"},
		"other model":     {"models.json", serving(200, `{"data":[{"id":"x"}]}`), "model", "such as x"},
		"small window":    {"models.json", serving(200, `{"data":[{"id":"m","owned_by":"vllm","max_model_len":4096}]}`), "model", "--max-model-len 32768"},
		"no shell":        {"settings.json", `{"shellPath":"/no/shell"}`, "sandbox", "shellPath"},
		"no MCP program":  {"mcp.json", `{"mcpServers":{"x":{"command":"/no/program"}}}`, "MCP server x", "args and env in ~/.pith/mcp.json"},
		"server loads":    {"models.json", serving(503, `{}`), "model", "Wait if"},
		"web page":        {"models.json", serving(200, `<html>`), "model", "baseUrl in"},
		"no folder":       {"sessions", "", "sessions", "sessionDir"},
	} {
		t.Run(name, func(t *testing.T) {
			out := listingWorld(t).with("~/.pith/"+c.file, c.content).fails("found 1 fault", "doctor").stdout
			_, finding, _ := strings.Cut(out, "FAULT "+c.fault+": ")
			Contains(t, finding, c.remedy)
		})
	}
}

func TestDoctorRunsNothingOfAnUntrustedProject(t *testing.T) {
	t.Parallel()
	w := listingWorld(t).with(".pi/mcp.json", `{"mcpServers":{"x":{"command":"touch","args":["ran"]}}}`)
	Contains(t, w.fails("found 1 fault", "doctor").stdout, "pith trust")
	Equal(t, w.has("ran"), false)
}

func TestDoctorBlamesNoAddressThatAnswers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("~/.pith/models.json", strings.Replace(w.modelsJSON(), "openai-completions", "anthropic-messages", 1))
	Contains(t, w.pith("doctor").stdout, "ok    model: local/m1")
	w = listingWorld(t).with("~/.pith/auth.json", `{"local":{"type":"api_key","key":"$MISSING"}}`)
	out := w.fails("found 1 fault", "doctor").stdout
	Contains(t, out, "MISSING is not set")
	Lacks(t, out, "baseUrl")
}
