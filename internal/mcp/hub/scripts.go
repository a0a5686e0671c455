package hub

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/tool"
)

// Joined is a session's connection to the hub.
type Joined struct {
	Hooks pith.Hooks
	view  *view
}

// Callable is a tool that another tool can call.
type Callable struct {
	tool.Tool
	// Server is nil for the tools that reach the resources of any server.
	Server *Server
	// OutputSchema describes the structuredContent of its results.
	OutputSchema json.RawMessage
}

// Callable returns the tools that the session can call, of those that the servers have listed so far.
func (j Joined) Callable() (tools []Callable) {
	if j.view == nil {
		return nil
	}
	for _, t := range j.view.callableTools() {
		tools = append(tools, Callable{Tool: t.runnable(), Server: t.server, OutputSchema: t.outputSchema()})
	}
	for _, t := range j.view.usableResourceTools() {
		if j.view.canCall(t.Name, Deferred) {
			tools = append(tools, Callable{Tool: t})
		}
	}
	return tools
}

// Servers returns the servers whose tools the session may call.
func (j Joined) Servers() []*Server {
	if j.view == nil {
		return nil
	}
	return slices.DeleteFunc(j.view.visible(), func(s *Server) bool { return j.view.excludes(toolPrefix(s.Name)) })
}

// AwaitTools waits for the server as a search does. The error names the server.
func (s *Server) AwaitTools(ctx context.Context) error {
	return errors.Join(awaitAll(ctx, []*Server{s})...)
}

// needsSearch reports whether the model needs tool_search, or can leave all servers to its scripts.
func (v *view) needsSearch() bool {
	needsIt := func(s *Server) bool { return s.Exposure == Direct || s.canExpose(Deferred) }
	return !v.excludes(searchName) && (!v.Scripts || slices.ContainsFunc(v.visible(), needsIt))
}

// valueOf returns a server's answer as a tool that has called it gets it.
func valueOf(answer *sdk.CallToolResult) json.RawMessage {
	value, _ := jsonio.Marshal(struct { // Without a value, the caller gets the text.
		Content    []sdk.Content   `json:"content"`
		Structured json.RawMessage `json:"structuredContent,omitzero"`
		IsError    bool            `json:"isError,omitzero"`
	}{answer.Content, client.StructuredContent(answer), answer.IsError})
	return value
}
