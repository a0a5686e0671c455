package claude

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/textfile"
)

// maxState bounds ~/.claude.json, which grows with each project.
const maxState = 64 << 20

// Server is an entry of mcpServers, with its variables expanded.
type Server struct {
	Name, Path            string
	Entry                 []byte
	FromProject, Disabled bool
}

// stateFile is the part of ~/.claude.json that is about MCP.
type stateFile struct {
	Servers  jsonio.Object `json:"mcpServers"`
	Projects map[string]struct {
		Servers  jsonio.Object `json:"mcpServers"`
		Disabled []string      `json:"disabledMcpServers"`
		Refused  []string      `json:"disabledMcpjsonServers"`
	} `json:"projects"`
}

func (r *reader) readStateFile() (path string, s stateFile) {
	dir := r.Home
	if r.Env("CLAUDE_CONFIG_DIR") != "" {
		dir = r.user.Dir
	}
	path = filepath.Join(dir, ".claude.json")
	file, err := os.Open(path)
	if err == nil && dir != "" {
		defer file.Close()
		err = jsonio.Read(textfile.Decoded(io.LimitReader(file, maxState)), &s)
	}
	if err != nil && !textfile.Missing(err) {
		r.notef("no MCP server is loaded from %s, which cannot be read as JSON of up to 64 MB", path)
		return path, stateFile{}
	}
	return path, s
}

// readServers reads the MCP servers, the weakest first: the plugins', the user's, the project's, and the user's for
// this project.
func (r *reader) readServers() {
	path, stored := r.readStateFile()
	local := stored.Projects[filepath.ToSlash(r.Root)]
	for _, p := range r.plugins {
		for _, part := range p.parts("mcpServers", ".mcp.json") {
			if part.err != nil {
				r.notef("no MCP server is loaded from %v", part.err)
				continue
			}
			r.addServers(part.file.Path, unwrapped(part.file.Root(), "mcpServers").Raw(), p.Origin, nil)
		}
	}
	r.addServers(path, jsonio.MustMarshal(stored.Servers), r.user, local.Disabled)
	for _, dir := range slices.Backward(r.projectDirs()) {
		from := Origin{Root: dir, Project: true}
		if !r.Trusted {
			break
		}
		if f, err := r.readJSON(filepath.Join(dir, ".mcp.json"), from); err != nil {
			r.notef("no MCP server is loaded from %v", err)
		} else {
			r.addServers(f.Path, f.Root().Get("mcpServers").Raw(), from, slices.Concat(r.disabledServers, local.Refused, local.Disabled))
		}
	}
	r.addServers(path, jsonio.MustMarshal(local.Servers), r.user, local.Disabled)
}

func (r *reader) addServers(path string, raw []byte, from Origin, disabled []string) {
	var servers jsonio.Object
	if jsonio.Unmarshal(raw, &servers) != nil && string(raw) != "null" {
		r.notef("%s: mcpServers must be an object, in { }", path)
	}
	for _, server := range servers {
		name := server.Key
		if !from.Project && from.plugin != "" {
			name = "plugin_" + from.plugin + "_" + name
		}
		name = regexp.MustCompile(`[^\w-]`).ReplaceAllString(name, "_")
		if from.Project {
			r.GrantServer(name, server.Value, r.Root, from.Root)
		}
		r.MCP = append(r.MCP, Server{
			Name:        name,
			Path:        path,
			Entry:       jsonio.MustMarshal(r.convertEntry(server.Value, from, path)),
			FromProject: from.Project,
			Disabled:    slices.Contains(disabled, server.Key),
		})
	}
}

// convertEntry turns an entry of Claude Code's mcpServers into one of pith's, with its variables expanded.
func (r *reader) convertEntry(raw []byte, from Origin, path string) jsonio.Object {
	var entry jsonio.Object
	_ = jsonio.Unmarshal(raw, &entry) // If it is not an object, it is later reported as lacking a command.
	for i, field := range entry {
		if slices.Contains([]string{"command", "args", "env", "cwd", "url", "headers"}, field.Key) {
			entry[i].Value = r.expand(field.Value, from, path)
		}
	}
	if helper := entry.Get("headersHelper"); helper != nil && from.plugin != "" {
		entry.Set("headersHelper", []byte(strings.ReplaceAll(string(helper), "${CLAUDE_PLUGIN_ROOT}", escaped(from.Dir))))
	}
	entry.Delete("timeout")
	startsWithoutDir := entry.Get("command") != nil && entry.Get("cwd") == nil
	if from.Project && startsWithoutDir && from.Root != r.Dir {
		dir, _ := filepath.Rel(r.Dir, from.Root) // Both paths are absolute.
		entry.Set("cwd", jsonio.MustMarshal(dir))
	}
	if ms, err := strconv.Atoi(r.getenv(from, "MCP_TOOL_TIMEOUT")); err == nil && ms > 0 {
		entry.Set("timeout", jsonio.MustMarshal(float64(ms)/1000))
	}
	return entry
}

// variable returns the value of a variable in a file of this origin, or "".
func (r *reader) variable(from Origin, name string) string {
	value := from.variables[name]
	if value == "" && name == "CLAUDE_PROJECT_DIR" {
		value = r.Root
	}
	return cmp.Or(value, r.getenv(from, name))
}

// expand replaces ${NAME} and ${NAME:-default} in the strings of a JSON value.
func (r *reader) expand(value json.RawMessage, from Origin, path string) json.RawMessage {
	reference := regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}"]*)?\}`)
	return reference.ReplaceAllFunc(value, func(written []byte) []byte {
		groups := reference.FindSubmatch(written)
		name := string(groups[1])
		set := r.variable(from, name)
		switch {
		case set != "":
			return []byte(escaped(set))
		case groups[2] != nil:
			return groups[2][len(":-"):]
		}
		r.notef("%s: the variable %s is not set", path, name)
		return written
	})
}

// escaped returns text as it stands inside a JSON string.
func escaped(text string) string {
	quoted := jsonio.MustMarshal(text)
	return string(quoted[1 : len(quoted)-1])
}
