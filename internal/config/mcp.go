package config

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/mcp/hub"
)

const (
	mcpFile       = "mcp.json"
	mcpServersKey = "mcpServers"
	// mcpSecretLife is how long the output of a !command is used.
	mcpSecretLife = 5 * time.Minute
)

// MCPServer is an entry of an mcp.json.
type MCPServer struct {
	Name, Description string
	// Path is the file that defines the server. Tuned is the last file that says how its tools are exposed.
	Path, Tuned string
	// FromProject says that a project defines the server. RunsCommands says that one of its values is a !command.
	FromProject, RunsCommands bool
	// Identity changes whenever something changes that bears on the connection.
	Identity string
	// Verify, if set, checks that a project's scripts are as they were approved.
	Verify func() error

	Disabled bool
	Exposure hub.Exposure
	Rules    []hub.Rule

	Command, Dir string
	Args         []string
	Env          map[string]Secret
	Sandboxed    bool

	URL     string
	SSE     bool
	Headers map[string]Secret
	// HeadersHelper, if set, gives more headers as a JSON object.
	HeadersHelper Secret
	// Provider names the model provider whose credential is sent, if any.
	Provider string
	OAuth    MCPOAuth

	Stateless bool
	Timeout   time.Duration
}

// WantsScripts reports whether the server is on, and has tools with the exposure codemode.
func (s MCPServer) WantsScripts() bool {
	isForScripts := func(r hub.Rule) bool { return r.Exposure == hub.ForScripts }
	return !s.Disabled && (s.Exposure == hub.ForScripts || slices.ContainsFunc(s.Rules, isForScripts))
}

// MCPOAuth says how to sign in to a server.
type MCPOAuth struct {
	ClientID, ClientName, ClientMetadataURL string
	ClientSecret                            Secret
	Scopes                                  []string
	// Callback is on this machine. Without a port, any free one is taken.
	Callback url.URL
}

// mcpReader reads the entries of one file.
type mcpReader struct {
	*loader
	// project says that the file is a project's.
	project bool
	ignored ignoredKeys
	// verbatim says that values have been expanded already.
	verbatim bool
}

// loadMCP reads the servers of all files, the weakest first. It never fails: a broken file or entry is skipped with a
// notice.
func (l *loader) loadMCP() {
	if l.opts.Overlay != "" {
		l.loadMCPFile(filepath.Join(l.opts.Overlay, mcpFile), false)
		return
	}
	for _, source := range l.Claude.MCP {
		l.loadClaudeMCP(source)
	}
	for _, layer := range slices.Backward(l.layers) {
		l.loadMCPFile(filepath.Join(layer.dir, mcpFile), layer.scope == scopeProject)
	}
}

func (l *loader) loadMCPFile(path string, project bool) {
	f, err := jsonfile.Read(path)
	if project && !disk.StaysIn(l.Root, path) {
		err = errors.New(path + ": it links to a place outside the project")
	}
	if err != nil {
		l.mcpFault("no MCP server is loaded from %v", err)
		return
	}
	r := mcpReader{loader: l, project: project}
	for key, v := range f.Root().Fields() {
		if key != mcpServersKey && key != "$schema" && key != "autoEnableCodemode" {
			r.ignored.addUnknown(v, key, []string{mcpServersKey})
		}
	}
	if auto := f.Root().Get("autoEnableCodemode"); !auto.IsNull() {
		l.NoAutoCodemode = !auto.Bool()
	}
	r.addAll(f.Root().Get(mcpServersKey), f)
	if err := f.Err(); err != nil {
		l.mcpFault("no MCP server is loaded from %v", err)
	}
	l.Notices = append(l.Notices, r.ignored.notices(path)...)
}

func (r *mcpReader) addAll(servers jsonfile.Value, f *jsonfile.File) {
	var names []string
	for name, entry := range servers.Fields() {
		if err := hub.CheckName(name, names); err != nil {
			entry.Failf("cannot be used: %v", err)
		}
		names = append(names, name)
		r.add(name, entry, f)
	}
}

// serverIndex returns the index of the MCP server that has this name, or -1.
func (p *Project) serverIndex(name string) int {
	return slices.IndexFunc(p.MCPServers, func(other MCPServer) bool { return hub.SameName(name, other.Name) })
}

func (l *loader) mcpFault(format string, args ...any) {
	l.notef(format, args...)
	l.MCPFaults = append(l.MCPFaults, noticef(format, args...))
}

// add puts an entry in the place of any server with its name. An entry that names neither a
// command nor a URL only changes how that server is exposed.
func (r *mcpReader) add(name string, entry jsonfile.Value, f *jsonfile.File) {
	at := r.serverIndex(name)
	exists := at >= 0
	defines := !entry.Get("command").IsNull() || !entry.Get("url").IsNull() || !entry.Get("type").IsNull()
	var server MCPServer
	switch {
	case !defines && exists:
		server = r.MCPServers[at]
		r.noteUnknownInEntry(entry)
	case !defines && onlyTunes(entry):
		return // The entry is about a server of another project.
	default:
		server = r.define(name, entry)
	}
	r.tune(&server, entry)
	err := f.TakeErr()
	// A broken entry removes the server of a weaker file too, since it may be meant to turn that off.
	if exists && (err == nil || r.MCPServers[at].Tuned != f.Path) {
		r.MCPServers = slices.Delete(r.MCPServers, at, at+1)
	}
	if err != nil {
		r.mcpFault("skipping an MCP server: %v", err)
		return
	}
	r.MCPServers = append(r.MCPServers, server)
}

// onlyTunes reports whether an entry has keys, and all of them say only how a server is exposed.
func onlyTunes(entry jsonfile.Value) (only bool) {
	for key := range entry.Fields() {
		only = isTuningKey(key)
		if !only {
			break
		}
	}
	return only
}

func (r *mcpReader) noteUnknown(object jsonfile.Value, known ...string) {
	for key, v := range object.Fields() {
		if !slices.Contains(known, key) {
			r.ignored.addUnknown(v, key, known)
		}
	}
}

// noteUnknownInEntry is [mcpReader.noteUnknown] for a server's entry, which can always have the keys that tune it.
func (r *mcpReader) noteUnknownInEntry(entry jsonfile.Value, known ...string) {
	known = slices.Concat(known, []string{"enabled", "disabled", "exposure", "toolExposure"})
	for key, v := range entry.Fields() {
		if !slices.Contains(known, key) && !isTuningKey(key) {
			r.ignored.addUnknown(v, key, known)
		}
	}
}

// SignsIn reports whether the server's credentials come from OAuth.
func (s MCPServer) SignsIn() bool {
	_, hasOwn := s.Headers["Authorization"]
	return s.URL != "" && s.Provider == "" && !hasOwn && s.HeadersHelper.IsZero()
}
