package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/sandbox/ports"
	"github.com/pith/pith/sandbox"
)

// SandboxOff is the choice of no sandbox.
const SandboxOff = "off"

// Sandbox is a choice of sandbox, with its policy.
type Sandbox struct {
	// Use is a value of --sandbox.
	Use    string
	Policy sandbox.Policy
	// Ports are published as a session starts.
	Ports []ports.Mapping
	// Notice tells the user of the settings that have no effect.
	Notice string
}

// Sandboxes keeps what a project asks for apart from what the user does.
type Sandboxes struct{ user, project Sandbox }

// read takes any of the sandbox's keys. A list adds to those of the layers beneath.
func (s *Sandboxes) read(scope string, v jsonfile.Value) {
	into := &s.user
	if scope == scopeProject {
		into = &s.project
	}
	p := &into.Policy
	lists := map[string]*[]string{
		"writable":     &p.Writable,
		"readable":     &p.Readable,
		"denied":       &p.Denied,
		"variables":    &p.Variables,
		"allowedHosts": &p.AllowedHosts,
	}
	if list, ok := lists[strings.TrimPrefix(v.Key, "sandbox.")]; ok {
		*list = slices.Concat(*list, v.Texts())
		return
	}
	if v.Key == "sandbox.ports" {
		into.Ports = slices.Concat(into.Ports, readPorts(v))
		return
	}
	into.Use = v.Text()
	if into.Use == "" {
		v.Failf(`must name a sandbox, such as "local", or be "off"`)
	}
}

// readPorts takes numbers, and texts such as "8080:3000".
func readPorts(v jsonfile.Value) (list []ports.Mapping) {
	for _, element := range v.Elements() {
		m, err := ports.Parse(strings.Trim(string(element.Raw()), `"`))
		if err != nil {
			element.Failf(`must be a port, such as 3000, or "8080:3000" to reach the sandbox's 3000 at localhost:8080`)
			continue
		}
		list = append(list, m)
	}
	return list
}

// Choose returns the sandbox in force, given the flag's value or "". Where the
// user has chosen one, a project can only deny more.
func (s Sandboxes) Choose(flag string) Sandbox {
	user := s.user
	project := s.project
	chosen := Sandbox{Use: cmp.Or(flag, user.Use), Policy: user.Policy, Ports: user.Ports}
	p := &chosen.Policy
	asked := project.Policy
	p.Denied = slices.Concat(p.Denied, asked.Denied)
	if chosen.Use == SandboxOff {
		return chosen
	}
	var ignored []string
	if chosen.Use != "" && project.Use != "" && project.Use != chosen.Use {
		ignored = append(ignored, "use")
	}
	add := func(key string, list *[]string, more []string) {
		if chosen.Use == "" {
			*list = slices.Concat(*list, more)
		} else if slices.ContainsFunc(more, func(entry string) bool { return !slices.Contains(*list, entry) }) {
			ignored = append(ignored, key)
		}
	}
	add("writable", &p.Writable, asked.Writable)
	add("readable", &p.Readable, asked.Readable)
	add("variables", &p.Variables, asked.Variables)
	add("allowedHosts", &p.AllowedHosts, asked.AllowedHosts)
	if chosen.Use == "" {
		chosen.Ports = slices.Concat(chosen.Ports, project.Ports)
	} else if slices.ContainsFunc(project.Ports, func(m ports.Mapping) bool { return !slices.Contains(chosen.Ports, m) }) {
		ignored = append(ignored, "ports")
	}
	chosen.Use = cmp.Or(chosen.Use, project.Use, SandboxOff)
	if chosen.Use == SandboxOff && len(p.Denied) > 0 {
		chosen.Notice = "sandbox.denied has no effect, since no sandbox is chosen. Set sandbox.use, or give --sandbox."
	} else if len(ignored) > 0 {
		chosen.Notice = "A project cannot loosen your sandbox, so these settings of its own are ignored: sandbox." +
			strings.Join(ignored, ", sandbox.") + ". To allow them, copy them to your own settings.json."
	}
	return chosen
}
