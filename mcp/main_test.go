package mcp_test

import (
	"context"
	"os"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/mcp"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
)

func TestMain(m *testing.M) {
	if scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO"); scenario != "" {
		os.Exit(conform(scenario, os.Args[len(os.Args)-1]))
	}
	os.Exit(RunIsolated(m))
}

// user is a session on a scripted model.
type user struct {
	*pith.Session
	t     *testing.T
	model *Script
}

func open(t *testing.T, opts pith.Options, servers ...mcp.Server) (*user, error) {
	u := &user{t: t, model: StartScript(t)}
	opts.Model = llm.Model{ID: "m", Input: []string{"text", "image"}}
	opts.Provider = provider.ChatCompletions(provider.Endpoint{BaseURL: u.model.URL + "/v1"})
	opts.Sandbox = sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{"TMPDIR=" + t.TempDir()}})
	opts.Extensions = append(opts.Extensions, mcp.Extension(servers...))
	opts.Behavior.AllowLoops = true
	var err error
	u.Session, err = pith.New(t.Context(), opts)
	if err == nil {
		t.Cleanup(func() { NoError(t, u.Close()) })
	}
	return u, err
}

func start(t *testing.T, opts pith.Options, servers ...mcp.Server) *user {
	t.Helper()
	u, err := open(t, opts, servers...)
	NoError(t, err)
	return u
}

// result has the model make a call.
func (u *user) result(name, arguments string) *llm.Message {
	u.t.Helper()
	u.model.Then(Use(name, arguments), Say("ok"))
	_, err := u.Prompt(u.t.Context(), "go")
	NoError(u.t, err)
	messages := u.Messages()
	return messages[len(messages)-2]
}

func (u *user) call(name, arguments string) string {
	u.t.Helper()
	result := u.result(name, arguments)
	if result.IsError {
		return "error: " + result.Content.Text()
	}
	return result.Content.Text()
}

func (u *user) search(query string) string {
	u.t.Helper()
	return u.call("tool_search", `{"query":`+JSON(query)+`}`)
}

func signIn() *mcp.OAuth {
	return &mcp.OAuth{RedirectURL: "http://localhost:3000/callback", Authorize: func(_ context.Context, page string) (string, error) { return Redirection(page) }}
}
