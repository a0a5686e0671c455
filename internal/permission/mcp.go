package permission

import (
	"strings"

	"github.com/pith/pith/internal/permission/access"
)

// The tools that lead to MCP servers are known by name. They can be called without having
// been declared, so the dialect cannot have them.

// servesMCP reports whether a tool is the way to the servers' deferred tools.
func servesMCP(name string) bool { return name == "tool_search" || name == "tool_call" }

// listsMCP reports whether a tool only lists what the servers have.
func listsMCP(name string) bool {
	return name == "tool_search" || name == "list_mcp_resources" || name == "list_mcp_resource_templates"
}

func isForMCP(r access.Rule) bool { return strings.HasPrefix(r.Tool, "mcp__") }
