package mcpservers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
)

// Report is the state of a server. Its JSON is that of pith mcp list --json.
type Report struct {
	Name     string       `json:"name"`
	Source   string       `json:"source"`
	Enabled  bool         `json:"enabled"`
	State    client.State `json:"state"`
	Exposure hub.Exposure `json:"exposure"`
	// Tools are under the server's own names. ToolExposure has those whose exposure is not the server's.
	Tools        []string                `json:"tools"`
	ToolExposure map[string]hub.Exposure `json:"toolExposure,omitempty"`
	Prompts      []string                `json:"prompts,omitempty"`
	Error        string                  `json:"error,omitzero"`
	Log          string                  `json:"log,omitzero"`

	entry config.MCPServer
}

// Troubled reports whether the server should be connected, and is not.
func (r Report) Troubled() bool { return r.Enabled && r.State != client.Connected }

// Reports describes the configured servers, those in trouble first.
func Reports(host *feature.Host) (reports []Report) {
	for _, entry := range Configured(host) {
		r := Report{
			Name:     entry.Name,
			Source:   entry.Path,
			Enabled:  !entry.Disabled,
			State:    "off",
			Exposure: entry.Exposure,
			entry:    entry,
		}
		if s := Hub(host).Server(entry.Name); s != nil {
			r.observe(s)
			r.Error = host.Mask(r.Error)
			r.Log = host.Mask(r.Log)
		}
		reports = append(reports, r)
	}
	slices.SortFunc(reports, compareReports)
	return reports
}

// compareReports puts the servers in trouble first, and otherwise goes by name.
func compareReports(a, b Report) int {
	switch {
	case a.Troubled() == b.Troubled():
		return strings.Compare(a.Name, b.Name)
	case a.Troubled():
		return -1
	}
	return 1
}

// Settle is [Reports], once each server has connected or failed.
func Settle(ctx context.Context, host *feature.Host) []Report {
	var all sync.WaitGroup
	for _, s := range Hub(host).Servers() {
		all.Go(func() { _ = s.Settle(ctx) }) // If a server fails, its report says why.
	}
	all.Wait()
	return Reports(host)
}

// Fault returns what is wrong with the server and what to do about it, or nil if it is not in trouble.
func (r Report) Fault(home string) error {
	if !r.Troubled() {
		return nil
	}
	cause := strings.TrimPrefix(cmp.Or(r.Error, string(r.State)), "MCP server "+r.Name+": ")
	remedy := "Check its command, args and env"
	if r.entry.URL != "" {
		remedy = "Check that it runs, and its url and headers"
	}
	return fmt.Errorf("%s\n%s in %s. pith mcp list shows its log, and /mcp can turn it off", cause, remedy, plain.Path(r.Source, home))
}

func (r *Report) observe(s *hub.Server) {
	var err error
	r.State, err = s.State()
	if err != nil {
		r.Error = s.Explain(err).Error()
	}
	r.Log = s.Log()
	r.ToolExposure = map[string]hub.Exposure{}
	for _, t := range s.Tools() {
		r.Tools = append(r.Tools, t.Spec.Name)
		if t.Exposure != r.Exposure {
			r.ToolExposure[t.Spec.Name] = t.Exposure
		}
	}
	for _, p := range s.Offer().Prompts {
		r.Prompts = append(r.Prompts, p.Name)
	}
}

// Summary returns the server's state on one line.
func (r Report) Summary() string {
	if r.State != client.Connected {
		return string(r.State)
	}
	return fmt.Sprintf("%s, %s, %s", r.State, plain.Count(len(r.Tools), "tool"), r.Exposure)
}

func (r Report) overview(home string) string {
	lines := []string{fmt.Sprintf("%s: %s (%s)", r.Name, r.Summary(), plain.Path(r.Source, home))}
	tools := slices.Clone(r.Tools)
	for i, name := range tools {
		if exposure, differs := r.ToolExposure[name]; differs {
			tools[i] += " (" + string(exposure) + ")"
		}
	}
	addLine := func(label, text string) {
		if text != "" {
			lines = append(lines, label+strings.Join(strings.Fields(text), " "))
		}
	}
	addLine("tools: ", strings.Join(tools, ", "))
	addLine("prompts: ", strings.Join(r.Prompts, ", "))
	addLine("", r.Error)
	return strings.Join(lines, "\n  ")
}

func (r Report) details(home string) string {
	if r.Log == "" {
		return r.overview(home)
	}
	return r.overview(home) + "\n  log:\n    " + strings.ReplaceAll(r.Log, "\n", "\n    ")
}

// Describe returns the reports as text. It gives the log only of servers in trouble.
func Describe(reports []Report, home string) string {
	if len(reports) == 0 {
		return "No MCP server is configured. To add one: pith mcp add --help"
	}
	parts := make([]string, len(reports))
	for i, r := range reports {
		parts[i] = r.overview(home)
		if r.Troubled() {
			parts[i] = r.details(home)
		}
	}
	return strings.Join(parts, "\n")
}
