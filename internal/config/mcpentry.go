package config

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/provider/wire"
)

// tune applies the keys of an entry that say whether the server is on, and how its tools are exposed.
func (r *mcpReader) tune(s *MCPServer, entry jsonfile.Value) {
	exposure := func(v jsonfile.Value) hub.Exposure {
		if string(v.Raw()) == `"codemode-deferred"` {
			return hub.ForScripts
		}
		return hub.Exposure(v.OneOf(string(hub.Direct), string(hub.Deferred), string(hub.ForScripts), string(hub.Hidden)))
	}
	s.Tuned = entry.Path()
	s.Exposure = cmp.Or(exposure(entry.Get("exposure")), s.Exposure, hub.Deferred)
	if v := entry.Get("toolExposure"); !v.IsNull() {
		s.Rules = nil
		for pattern, v := range v.Fields() {
			s.Rules = append(s.Rules, hub.Rule{Tool: pattern, Exposure: exposure(v)})
		}
	}
	readSwitches(s, entry)
}

// define reads the keys of an entry that say how the server is reached.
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
		s.Identity += approved.Digest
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
		} else if err == nil && u.Scheme != "https" && !wire.IsLoopback(u.Hostname()) {
			entry.Get("auth").Failf("needs an https:// URL")
		}
	}
	r.readOAuth(s, entry.Get("oauth"))
}

func (r *mcpReader) readOAuth(s *MCPServer, v jsonfile.Value) {
	r.noteUnknown(v, "clientId", "clientSecret", "clientName", "clientMetadataUrl", "clientRegistration",
		"scope", "callbackPort", "callbackUrl", "authServerMetadataUrl")
	o := &s.OAuth
	o.ClientID = v.Get("clientId").Text()
	o.ClientSecret = r.secret(s, v.Get("clientSecret"))
	o.ClientName = v.Get("clientName").Text()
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
	if unsupported := v.Get("authServerMetadataUrl"); !unsupported.IsNull() {
		r.ignored.unsupported = append(r.ignored.unsupported, unsupported.Key)
	}
	callback, err := url.Parse(cmp.Or(v.Get("callbackUrl").Text(), "http://127.0.0.1/callback"))
	if err != nil || callback.Scheme != "http" || !wire.IsLoopback(callback.Hostname()) {
		v.Get("callbackUrl").Failf("must start with http://127.0.0.1, http://[::1] or http://localhost")
		return
	}
	if port := v.Get("callbackPort"); !port.IsNull() && callback.Port() == "" {
		port.Int(1) // This only checks the value.
		callback.Host += ":" + string(port.Raw())
	}
	o.Callback = *callback
}
