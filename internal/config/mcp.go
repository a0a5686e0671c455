package config

import (
	"cmp"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/mcp/client"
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
	// Path is the file that defines it, and Tuned the last that says how it is exposed.
	Path, Tuned string
	// FromProject says that a project defines it; RunsCommands that a value is a !command.
	FromProject, RunsCommands bool
	// Identity changes with all that bears on the connection.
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
	// HeadersHelper, if set, gives more of them as JSON.
	HeadersHelper Secret
	// Provider is the one whose credential is sent, if any.
	Provider string
	OAuth    MCPOAuth

	Stateless bool
	Timeout   time.Duration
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
	project  bool
	ignored  ignoredKeys
	codemode []string
	// verbatim says that values have been expanded already.
	verbatim bool
}

// loadMCP never fails: a broken file or entry costs only itself.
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
	r.addAll(f.Root().Get(mcpServersKey), f)
	if err := f.Err(); err != nil {
		l.mcpFault("no MCP server is loaded from %v", err)
	}
	l.Notices = append(l.Notices, r.ignored.notices(path)...)
	if len(r.codemode) > 0 {
		l.notef(`%s: pith has no codemode, so the tools of %s are found with tool_search. Write "deferred" to say so.`, path, strings.Join(slices.Compact(r.codemode), ", "))
	}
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

// server returns the index of the one that has this name, or -1.
func (p *Project) server(name string) int {
	return slices.IndexFunc(p.MCPServers, func(other MCPServer) bool { return hub.SameName(name, other.Name) })
}

func (l *loader) mcpFault(format string, args ...any) {
	l.notef(format, args...)
	l.MCPFaults = append(l.MCPFaults, noticef(format, args...))
}

// add puts an entry in the place of any with its name. One that names neither a
// command nor a URL only changes how that one is exposed.
func (r *mcpReader) add(name string, entry jsonfile.Value, f *jsonfile.File) {
	at := r.server(name)
	var server MCPServer
	tunes := entry.Get("command").IsNull() && entry.Get("url").IsNull() && entry.Get("type").IsNull()
	if tunes && at < 0 && onlyTunes(entry) {
		return // its server is another project's
	} else if tunes && at >= 0 {
		server = r.MCPServers[at]
		r.noteUnknownInEntry(entry)
	} else {
		server = r.define(name, entry)
	}
	r.tune(&server, entry)
	err := f.TakeErr()
	if at >= 0 && (err == nil || r.MCPServers[at].Tuned != f.Path) { // a broken entry may be meant to turn it off
		r.MCPServers = slices.Delete(r.MCPServers, at, at+1)
	}
	if err != nil {
		r.mcpFault("skipping an MCP server: %v", err)
		return
	}
	r.MCPServers = append(r.MCPServers, server)
}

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

func (r *mcpReader) tune(s *MCPServer, entry jsonfile.Value) {
	exposure := func(v jsonfile.Value) hub.Exposure {
		if strings.HasPrefix(string(v.Raw()), `"codemode`) {
			r.codemode = append(r.codemode, s.Name)
			return hub.Deferred
		}
		return hub.Exposure(v.OneOf(string(hub.Direct), string(hub.Deferred), string(hub.Hidden)))
	}
	s.Tuned, s.Exposure = entry.Path(), cmp.Or(exposure(entry.Get("exposure")), s.Exposure, hub.Deferred)
	if v := entry.Get("toolExposure"); !v.IsNull() {
		s.Rules = nil
		for pattern, v := range v.Fields() {
			s.Rules = append(s.Rules, hub.Rule{Tool: pattern, Exposure: exposure(v)})
		}
	}
	readSwitches(s, entry)
}

func (r *mcpReader) define(name string, entry jsonfile.Value) MCPServer {
	s := MCPServer{
		Name:        name,
		Description: entry.Get("description").Text(),
		Path:        entry.Path(),
		FromProject: r.project,
		Timeout:     time.Duration(min(entry.Get("timeout").Amount(), 1e6) * float64(time.Second)),
		Stateless:   entry.Get("protocol").OneOf("auto", "2026-07-28") == "2026-07-28",
	}
	known := []string{"type", "timeout", "protocol", "description"}
	for key, v := range entry.Fields() {
		if key != "description" && !isTuningKey(key) {
			s.Identity += key + string(v.Raw())
		}
	}
	if r.project {
		approved := r.Claude.ServerGrants[name]
		s.Identity = s.Identity + approved.Digest
		s.Verify = approved.Verify
	}
	kind := entry.Get("type").OneOf("stdio", "http", "streamable-http", "sse")
	command := entry.Get("command")
	address := entry.Get("url")
	switch {
	case !command.IsNull() && address.IsNull() && (kind == "" || kind == "stdio"):
		r.noteUnknownInEntry(entry, append(known, "command", "args", "env", "cwd", "sandbox")...)
		r.readCommand(&s, entry)
	case command.IsNull() && !address.IsNull() && kind != "stdio":
		r.noteUnknownInEntry(entry, append(known, "url", "headers", "oauth", "auth")...)
		s.SSE = kind == "sse"
		r.readAddress(&s, entry)
	default:
		entry.Failf(`must have either a "command" or a "url", and a type that fits it, if any`)
	}
	return s
}

func (r *mcpReader) secret(s *MCPServer, v jsonfile.Value) Secret {
	text := v.Text()
	if r.verbatim {
		return LiteralSecret(text)
	}
	s.RunsCommands = s.RunsCommands || strings.HasPrefix(text, "!")
	return parseSecret(text, v.Key, r.user.env).cached(mcpSecretLife)
}

func (r *mcpReader) readCommand(s *MCPServer, entry jsonfile.Value) {
	s.Command = disk.ExpandHome(entry.Get("command").Text(), r.user.Home)
	if s.Command == "" {
		entry.Get("command").Failf("must name a program")
	}
	for _, arg := range entry.Get("args").Texts() {
		s.Args = append(s.Args, disk.ExpandHome(arg, r.user.Home))
	}
	s.Dir = disk.ExpandHome(entry.Get("cwd").Text(), r.user.Home)
	s.Sandboxed = entry.Get("sandbox").Bool()
	s.Env = map[string]Secret{}
	for name, v := range entry.Get("env").Fields() {
		s.Env[name] = r.secret(s, v)
	}
}

func (r *mcpReader) readAddress(s *MCPServer, entry jsonfile.Value) {
	s.URL = strings.TrimSpace(entry.Get("url").Text())
	s.Headers = map[string]Secret{}
	if err := client.CheckURL(s.URL); err != nil {
		entry.Get("url").Failf("must start with http:// or https://")
	}
	for name, v := range entry.Get("headers").Fields() {
		s.Headers[http.CanonicalHeaderKey(name)] = r.secret(s, v)
	}
	s.Provider = entry.Get("auth").Get("provider").Text()
	if s.Provider != "" {
		u, err := url.Parse(s.URL)
		if r.project {
			entry.Get("auth").Failf("is not allowed in a project, which could send your credential anywhere")
		} else if err == nil && u.Scheme != "https" && !isLoopback(u.Hostname()) {
			entry.Get("auth").Failf("needs an https:// URL")
		}
	}
	r.readOAuth(s, entry.Get("oauth"))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (r *mcpReader) readOAuth(s *MCPServer, v jsonfile.Value) {
	r.noteUnknown(v, "clientId", "clientSecret", "clientName", "clientMetadataUrl", "clientRegistration", "scope", "callbackPort", "callbackUrl", "authServerMetadataUrl")
	o := &s.OAuth
	o.ClientID, o.ClientSecret, o.ClientName = v.Get("clientId").Text(), r.secret(s, v.Get("clientSecret")), v.Get("clientName").Text()
	o.ClientMetadataURL = v.Get("clientMetadataUrl").Text()
	o.Scopes = strings.Fields(v.Get("scope").Text())
	switch way := v.Get("clientRegistration"); way.OneOf("auto", "dcr", "cimd") {
	case "dcr":
		o.ClientMetadataURL = ""
	case "cimd":
		if o.ClientMetadataURL == "" {
			way.Failf("needs a clientMetadataUrl beside it, since pith publishes no document of its own")
		}
	}
	if lacking := v.Get("authServerMetadataUrl"); !lacking.IsNull() {
		r.ignored.lacking = append(r.ignored.lacking, lacking.Key)
	}
	callback, err := url.Parse(cmp.Or(v.Get("callbackUrl").Text(), "http://127.0.0.1/callback"))
	if err != nil || callback.Scheme != "http" || !isLoopback(callback.Hostname()) {
		v.Get("callbackUrl").Failf("must start with http://127.0.0.1, http://[::1] or http://localhost")
		return
	}
	if port := v.Get("callbackPort"); !port.IsNull() && callback.Port() == "" {
		port.Int(1)
		callback.Host += ":" + string(port.Raw())
	}
	o.Callback = *callback
}

// SignsIn reports whether the server's credentials come from OAuth.
func (s MCPServer) SignsIn() bool {
	_, hasOwn := s.Headers["Authorization"]
	return s.URL != "" && s.Provider == "" && !hasOwn && s.HeadersHelper.IsZero()
}
