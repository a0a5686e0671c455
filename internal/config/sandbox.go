package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/sandbox"
)

// SandboxOff is the choice of no sandbox.
const SandboxOff = "off"

// Sandbox is a choice of sandbox, with its policy.
type Sandbox struct {
	// Use is a value of --sandbox.
	Use    string
	Policy sandbox.Policy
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
	into.Use = v.Text()
	if into.Use == "" {
		v.Failf(`must name a sandbox, such as "local", or be "off"`)
	}
}

// Choose returns the sandbox in force, given the flag's value or "". Where the
// user has chosen one, a project can only deny more.
func (s Sandboxes) Choose(flag string) Sandbox {
	user := s.user
	project := s.project
	chosen := Sandbox{Use: cmp.Or(flag, user.Use), Policy: user.Policy}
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
	chosen.Use = cmp.Or(chosen.Use, project.Use, SandboxOff)
	if chosen.Use == SandboxOff && len(p.Denied) > 0 {
		chosen.Notice = "sandbox.denied has no effect, since no sandbox is chosen. Set sandbox.use, or give --sandbox."
	} else if len(ignored) > 0 {
		chosen.Notice = "A project cannot loosen your sandbox, so these settings of its own are ignored: sandbox." +
			strings.Join(ignored, ", sandbox.") + ". To allow them, copy them to your own settings.json."
	}
	return chosen
}
