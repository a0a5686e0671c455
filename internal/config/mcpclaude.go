package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/mcp/hub"
)

// loadClaudeMCP reads a server from one of Claude Code's files, which replaces any of its name.
func (l *loader) loadClaudeMCP(source claude.Server) {
	f, err := jsonfile.Parse(source.Path, string(source.Entry))
	if err != nil {
		l.mcpFault("skipping the MCP server %s: %v", source.Name, err)
		return
	}
	r := mcpReader{loader: l, project: source.FromProject, verbatim: true}
	if onlyTunes(f.Root()) {
		r.add(source.Name, f.Root(), f)
		return
	}
	server := r.define(source.Name, f.Root())
	r.tune(&server, f.Root())
	if helper := f.Root().Get("headersHelper").Text(); helper != "" {
		server.HeadersHelper = CommandSecret(helper, mcpSecretLife)
		server.RunsCommands = true
	}
	server.Disabled = server.Disabled || source.Disabled
	l.MCPServers = slices.DeleteFunc(l.MCPServers, func(other MCPServer) bool { return hub.SameName(other.Name, source.Name) })
	if err := cmp.Or(f.Err(), hub.CheckName(source.Name, nil)); err != nil {
		cause := err.Error()
		// The position in the error is one in the expanded entry, which the user has never seen.
		if _, rest, hasPosition := strings.Cut(strings.TrimPrefix(cause, source.Path), ": "); hasPosition {
			cause = rest
		}
		l.mcpFault("skipping the MCP server %s of %s: %s", source.Name, source.Path, strings.TrimSpace(cause))
		return
	}
	l.MCPServers = append(l.MCPServers, server)
}
