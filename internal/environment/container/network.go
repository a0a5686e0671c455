package container

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/base/wildcard"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/environment/agents"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/sandbox/egress"
	"github.com/pith/pith/internal/tool/output"
)

// configText returns the text of the files in which agents name their model servers and keys.
func configText(h agents.Home) string {
	names := []string{"models.json", "auth.json", "settings.json", "config.toml", "config.json", "opencode.json", "opencode.jsonc"}
	var b strings.Builder
	for _, item := range h.Items {
		if slices.Contains(names, filepath.Base(item.Name)) {
			// If the file cannot be read, the agent will say what is wrong with it.
			text, _ := textfile.Read(item.Source)
			b.WriteString(text + "\n")
		}
	}
	return b.String()
}

// variables returns the variables of this process that the agent needs: those of the terminal, those of its providers, and those
// that its files name.
func (r *Run) variables(h agents.Home) (env []string) {
	wanted := append([]string{"TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "LANG", "LC_*", "TZ"}, h.Variables...)
	pattern := regexp.MustCompile(`(?i)(?:key|authorization|token|url)"?\s*[:=]\s*"[^"$]*(?:\$\{?|\{env:)(\w+)|env_key\s*=\s*"(\w+)`)
	for _, match := range pattern.FindAllStringSubmatch(configText(h), -1) {
		wanted = append(wanted, match[1]+match[2])
	}
	for _, pair := range r.Environ {
		name, _, _ := strings.Cut(pair, "=")
		if slices.ContainsFunc(wanted, func(pattern string) bool { return wildcard.Match(pattern, name) }) {
			env = append(env, pair)
		}
	}
	return env
}

// services returns, as "host:port", the model servers that the user has set up, and the environment's own MCP servers.
func (r *Run) services(ctx context.Context, h agents.Home, env []string) (hosts []string) {
	files := configText(h)
	var addresses []string
	pattern := regexp.MustCompile(`(?i)(?:base_?url|api_base|executor_mcp_url)"?\s*[:=]\s*"?(https?://[^"\s]+)|OLLAMA_HOST=(?:http://)?(\S+)`)
	for _, match := range pattern.FindAllStringSubmatch(files+strings.Join(env, "\n"), -1) {
		if match[2] != "" && !strings.Contains(match[2], ":") {
			match[2] += ":11434"
		}
		addresses = append(addresses, cmp.Or(match[1], "http://"+match[2]))
	}
	// Without a configured server, pith searches the usual ports, so the container needs what that search would find.
	if addresses == nil && r.Job.Agent.Name == "pith" {
		for _, found := range server.Search(ctx, server.UsualPorts) {
			if found.Mine() {
				addresses = append(addresses, found.BaseURL())
			}
		}
	}
	addresses = append(addresses, h.Services...)
	for _, p := range cloud.Providers {
		hasKey := !p.SharedVar && slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, p.KeyVar+"=") })
		if h.Clouds && (hasKey || strings.Contains(files, `"`+p.ID+`"`)) {
			addresses = append(addresses, p.BaseURL)
		}
	}
	for _, s := range r.Job.Servers {
		addresses = append(addresses, s.URL)
	}
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err == nil && u.Host != "" {
			hosts = append(hosts, net.JoinHostPort(u.Hostname(), portOf(u)))
		}
	}
	return hosts
}

// portOf returns the port of a URL, or the default port of its scheme.
func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	default:
		return "80"
	}
}

// loopbackPorts returns the ports of the entries that are on this machine. The container must have them on its own loopback.
func loopbackPorts(entries []string) (ports []int) {
	for _, entry := range entries {
		// An entry without a port gives an empty host, and so is skipped.
		host, digits, _ := net.SplitHostPort(entry)
		port, _ := strconv.Atoi(digits)
		if slices.Contains([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, host) && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// withApex makes "*.example.com" stand for example.com too.
func withApex(entries []string) (all []string) {
	for _, entry := range entries {
		all = append(all, entry, strings.TrimPrefix(entry, "*."))
	}
	return all
}

// newProxy returns the container's proxy, and the loopback ports to forward through it.
func (r *Run) newProxy(services []string, log *audit) (*egress.Proxy, []int, error) {
	ports := slices.DeleteFunc(loopbackPorts(slices.Concat(services, r.Job.Allow)), func(port int) bool {
		return slices.Contains(loopbackPorts(r.Job.Deny), port)
	})
	services = slices.DeleteFunc(services, func(entry string) bool { return loopbackPorts([]string{entry}) != nil })
	for _, port := range ports {
		services = append(services, "localhost:"+strconv.Itoa(port))
	}
	services = slices.DeleteFunc(services, func(entry string) bool {
		_, err := egress.ParseHosts([]string{entry})
		return err != nil
	})
	allowed, allowErr := egress.ParseHosts(withApex(r.Job.Allow))
	denied, denyErr := egress.ParseHosts(withApex(r.Job.Deny))
	// The invalid entries were removed above.
	granted, _ := egress.ParseHosts(services)
	proxy := &egress.Proxy{
		Hosts:   allowed,
		Open:    len(allowed) == 0,
		Denied:  denied,
		Granted: granted,
		Setting: "permissions.network.allow of the environment",
		Refused: func(string) {},
		Observe: log.record,
	}
	return proxy, ports, errors.Join(allowErr, denyErr)
}

// audit is the record of one launch, in a folder that the container does not have.
type audit struct {
	dir  string
	mu   sync.Mutex
	file *os.File
	// hosts says for each host whether it was allowed.
	hosts map[string]bool
	// err is the first failure to write the file.
	err error
}

func (r *Run) openAudit(argv []string) (a *audit, err error) {
	a = &audit{dir: filepath.Join(r.AuditDir, r.Job.ID), hosts: map[string]bool{}}
	meta := jsonio.MustMarshal(map[string]any{
		"session_id":    r.Job.ID,
		"env_name":      r.Job.Name,
		"agent_command": argv[:1],
		"started_at":    time.Now().Format(time.RFC3339),
	})
	metaFile := filepath.Join(a.dir, "session.meta.json")
	if err := errors.Join(os.MkdirAll(a.dir, 0o700), os.WriteFile(metaFile, append(meta, '\n'), 0o600)); err != nil {
		return nil, err
	}
	a.file, err = os.OpenFile(filepath.Join(a.dir, "network.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return a, err
}

func (a *audit) record(host, method string, allowed bool) {
	const maxHosts = 1000
	host = output.Prefix(host, 300)
	method = output.Prefix(method, 20)
	line := jsonio.MustMarshal(map[string]any{
		"timestamp": time.Now().Format(time.RFC3339Nano),
		"host":      host,
		"method":    method,
		"allowed":   allowed,
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.hosts) < maxHosts {
		a.hosts[host] = allowed
	}
	if _, err := a.file.Write(append(line, '\n')); !errors.Is(err, os.ErrClosed) {
		a.err = cmp.Or(a.err, err)
	}
}

// closeAudit tells the user which hosts were refused. If there are no network rules, it suggests a rule for the hosts that were
// used.
func (r *Run) closeAudit(a *audit) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var allowed, refused []string
	for _, host := range slices.Sorted(maps.Keys(a.hosts)) {
		if strings.HasPrefix(host, "localhost:") {
			continue
		}
		if a.hosts[host] {
			allowed = append(allowed, strconv.Quote(host))
		} else {
			refused = append(refused, strconv.Quote(host))
		}
	}
	if refused != nil {
		r.Job.Warn("The proxy refused " + strings.Join(refused, ", ") + ".")
	}
	if len(r.Job.Allow)+len(r.Job.Deny) == 0 && allowed != nil {
		rule := "permissions: {network: {allow: [" + strings.Join(allowed, ", ") + "]}}"
		r.Job.Warn("There are no network rules. To allow only the hosts of this run, add: " + rule)
	}
	err := errors.Join(a.err, a.file.Close())
	if r.Job.ForgetAudit {
		err = errors.Join(err, os.RemoveAll(a.dir))
	}
	return err
}
