package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/mcp"
	"github.com/pith/pith/sandbox"
)

// The runner fails on any other failure, and on one of these that passes.
const expectedFailures = `client:
  - auth/2025-03-26-oauth-metadata-backcompat
  - auth/client-credentials-jwt
  - auth/client-credentials-basic
  - auth/cross-app-access-complete-flow
`

func TestOfficialConformanceRunner(t *testing.T) {
	NeedIsolation(t)
	runner, err := exec.LookPath("conformance")
	Need(t, "@modelcontextprotocol/conformance", err)
	self, err := os.Executable()
	NoError(t, err)
	dir := t.TempDir()
	NoError(t, os.WriteFile(dir+"/expected.yml", []byte(expectedFailures), 0o600))
	cmd := exec.CommandContext(t.Context(), runner, "client", "--command", self, "--suite", "all", "--expected-failures", "expected.yml")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	_, summary, _ := strings.Cut(string(out), "SUITE SUMMARY")
	if passed := strings.Count(summary, "\n✓ "); err != nil || passed != 22 {
		t.Errorf("%d scenarios passed: %v\n%s", passed, err, out)
	}
}

// conform is the runner's client: a session whose model calls the server's first tool.
func conform(scenario, address string) int {
	server := mcp.Server{Name: "s", URL: address}
	if strings.HasPrefix(scenario, "auth/") {
		var given map[string]string
		_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
		server.OAuth = signIn()
		server.OAuth.ClientID, server.OAuth.ClientSecret = given["client_id"], given["client_secret"]
		server.OAuth.ClientMetadataURL = "https://conformance-test.local/client-metadata.json"
	}
	s, err := pith.New(context.Background(), pith.Options{
		Model: llm.Model{ID: "m"}, Provider: firstToolCaller{}, Sandbox: sandbox.NewHost(sandbox.HostOptions{}),
		Extensions: []pith.Extension{mcp.Extension(server)},
		Ask: func(_ context.Context, q pith.Question) (string, error) { // Enter, each time
			return append(q.Choices, q.Text)[0], nil
		},
	})
	if err == nil {
		defer s.Close()
		_, err = s.Prompt(context.Background(), "go")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

type firstToolCaller struct{}

func (firstToolCaller) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	if len(req.Messages) > 1 {
		return &llm.Message{StopReason: llm.StopDone, Content: llm.Content{llm.Text("done")}}, nil
	}
	call := llm.Block{Type: llm.BlockToolCall, ID: "1", Name: req.Tools[0].Name, Arguments: []byte("{}")}
	if strings.HasSuffix(call.Name, "add_numbers") {
		call.Arguments = []byte(`{"a":5,"b":3}`)
	}
	return &llm.Message{StopReason: llm.StopToolUse, Content: llm.Content{call}}, nil
}
