package testkit

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// MCP is a streamable HTTP server, written without the SDK that pith's client uses.
type MCP struct {
	// URL is the endpoint.
	URL    string
	server *httptest.Server
	mux    *http.ServeMux

	mu       sync.Mutex
	tools    map[string]MCPTool
	sessions map[string]bool
	streams  []chan string
	requests []MCPRequest
	guard    func(http.ResponseWriter, *http.Request) bool
}

// MCPTool is a tool of an [MCP].
type MCPTool struct {
	Name, Description string
	// Schema is JSON, or "" for no parameters.
	Schema string
	// Run returns the result as JSON, or an error that starts with its "code". Without it, the result is the tool's name and arguments.
	Run func(r *http.Request, arguments string) string
}

// MCPRequest is what an [MCP] was sent. Method is that of JSON-RPC, or else of HTTP.
type MCPRequest struct {
	Method, Params, Query string
	Header                http.Header
}

// MCPText returns a tool's result that is only text.
func MCPText(text string) string { return `{"content":[{"type":"text","text":` + JSON(text) + `}]}` }

// StartMCP serves these tools until the test ends.
func StartMCP(t testing.TB, tools ...MCPTool) *MCP {
	m := &MCP{mux: http.NewServeMux(), sessions: map[string]bool{}}
	m.SetTools(tools...)
	m.mux.HandleFunc("/mcp", m.serve)
	m.server = httptest.NewServer(m.mux)
	m.URL = m.server.URL + "/mcp"
	t.Cleanup(m.Close)
	return m
}

// Close cuts every connection and stops the server.
func (m *MCP) Close() {
	_ = m.server.Listener.Close()
	m.server.CloseClientConnections()
	m.server.Close()
}

// SetTools replaces the tools, and tells the clients that listen.
func (m *MCP) SetTools(tools ...MCPTool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tools = map[string]MCPTool{}
	for _, tool := range tools {
		m.tools[tool.Name] = tool
	}
	for _, stream := range m.streams {
		stream <- `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`
	}
}

// Forget loses the sessions, as a restart does.
func (m *MCP) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.sessions)
}

// Guard has each request pass through admit, which answers those that it does not let by.
func (m *MCP) Guard(admit func(http.ResponseWriter, *http.Request) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.guard = admit
}

// Requests returns the requests so far with this method, or all for "".
func (m *MCP) Requests(method string) []MCPRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(r MCPRequest) bool { return method != "" && r.Method != method })
}

func (m *MCP) serve(w http.ResponseWriter, r *http.Request) {
	message := struct {
		ID, Params json.RawMessage
		Method     string
	}{Method: r.Method}
	_ = json.NewDecoder(r.Body).Decode(&message) // A GET has none.
	session := r.Header.Get("Mcp-Session-Id")
	m.mu.Lock()
	m.requests = append(m.requests, MCPRequest{message.Method, string(message.Params), r.URL.RawQuery, r.Header})
	guard := m.guard
	known := m.sessions[session]
	tools := m.tools
	m.mu.Unlock()
	result := ""
	switch {
	case guard != nil && !guard(w, r):
	case message.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", m.newSession())
		result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"mock","version":"1"}}`
	case !known:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		m.stream(w, r)
	case message.Method == "tools/list":
		result = listTools(tools)
	case message.Method == "tools/call":
		result = callTool(r, tools, message.Params)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
	if result != "" {
		key := "result"
		if strings.HasPrefix(result, `{"code":`) {
			key = "error"
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%q:%s}`, message.ID, key, result)
	}
}

func (m *MCP) newSession() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := rand.Text()
	m.sessions[id] = true
	return id
}

func (m *MCP) stream(w http.ResponseWriter, r *http.Request) {
	events := make(chan string, 100)
	m.mu.Lock()
	m.streams = append(m.streams, events)
	m.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	for http.NewResponseController(w).Flush() == nil {
		select {
		case event := <-events:
			_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
		case <-r.Context().Done():
			return
		}
	}
}

// listTools has no fixed order, as some servers have none.
func listTools(tools map[string]MCPTool) string {
	var list []string
	for tool := range maps.Values(tools) {
		if tool.Schema == "" {
			tool.Schema = `{"type":"object"}`
		}
		list = append(list, fmt.Sprintf(`{"name":%s,"description":%s,"inputSchema":%s}`, JSON(tool.Name), JSON(tool.Description), tool.Schema))
	}
	return `{"tools":[` + strings.Join(list, ",") + `]}`
}

func callTool(r *http.Request, tools map[string]MCPTool, params []byte) string {
	var call struct {
		Name      string
		Arguments json.RawMessage
	}
	_ = json.Unmarshal(params, &call) // Without a name there is no tool.
	switch tool, ok := tools[call.Name]; {
	case !ok:
		return `{"isError":true,"content":[{"type":"text","text":"no such tool"}]}`
	case tool.Run != nil:
		return tool.Run(r, string(call.Arguments))
	}
	return MCPText(call.Name + " " + string(call.Arguments))
}
