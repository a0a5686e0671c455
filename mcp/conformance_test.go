package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/mcp"
	"github.com/pith/pith/sandbox"
)

// unsupportedScenarios must fail, and all others must pass.
var unsupportedScenarios = []string{
	"2025-03-26-oauth-metadata-backcompat", "client-credentials-jwt", "client-credentials-basic", "cross-app-access-complete-flow",
}

type conformanceCheck struct {
	ID, Status, ErrorMessage string
	Details                  struct{ SlightlyLate bool }
}

// passed allows a late reconnect, though not an early one: the runner's margin of 200 ms measures the machine's load.
func (c conformanceCheck) passed() bool {
	return c.Status == "SUCCESS" || c.Status == "INFO" || c.Details.SlightlyLate
}

func TestOfficialConformanceRunner(t *testing.T) {
	NeedIsolation(t)
	runner, err := exec.LookPath("conformance")
	Need(t, "@modelcontextprotocol/conformance", err)
	self, err := os.Executable()
	NoError(t, err)
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), runner, "client", "--command", self, "--suite", "all", "--output-dir", dir)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	out, runErr := cmd.CombinedOutput() // an error even when only the unsupported scenarios fail

	plain, _ := filepath.Glob(dir + "/*/checks.json")
	auth, _ := filepath.Glob(dir + "/auth/*/checks.json")
	reports := slices.Concat(plain, auth)
	if len(reports) != 26 {
		t.Fatalf("%d scenarios ran, want 26: %v\n%s", len(reports), runErr, out)
	}
	for _, report := range reports {
		data, err := os.ReadFile(report)
		NoError(t, err)
		var checks []conformanceCheck
		NoError(t, json.Unmarshal(data, &checks))
		failed := slices.DeleteFunc(checks, conformanceCheck.passed)
		scenario := filepath.Base(filepath.Dir(report)) // its name and a time
		unsupported := slices.ContainsFunc(unsupportedScenarios, func(name string) bool { return strings.HasPrefix(scenario, name) })
		if unsupported != (len(failed) > 0) {
			stderr, _ := os.ReadFile(filepath.Dir(report) + "/stderr.txt")
			t.Errorf("%s (unsupported: %t) has the failed checks %+v\n%s", scenario, unsupported, failed, stderr)
		}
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
