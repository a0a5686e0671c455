package claude

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
	"github.com/pith/pith/internal/permission/access"
)

// readAgents gives a name to the first that wants it: the project's before the user's.
func (r *reader) readAgents() {
	for _, d := range r.documents("agents", anyDepth, slices.Concat([]Origin{r.managed}, r.projects, []Origin{r.user}, r.pluginOrigins())) {
		name := d.qualified(d.text("name"))
		if d.text("name") == "" || slices.ContainsFunc(r.Agents, func(a Agent) bool { return strings.EqualFold(a.Name, name) }) {
			continue // it may be a README
		}
		agent := d.agent(name)
		if d.sound() {
			r.Agents = append(r.Agents, agent)
		}
	}
}

func (d *document) agent(name string) Agent {
	a := Agent{
		Name:        name,
		Description: oneLine(d.text("description")),
		Source:      d.path,
		Prompt:      d.body,
		Model:       d.model(),
		Effort:      d.effort(),
		Background:  d.flag("background", false),
		Worktree:    d.text("isolation") == "worktree",
	}
	for variable, value := range d.from.variables {
		a.Prompt = strings.ReplaceAll(a.Prompt, "${"+variable+"}", value)
	}
	if a.Description == "" || strings.Contains(d.text("name"), ":") {
		d.fail("an agent", errors.New(`needs a description, and a name without ":"`))
	}
	a.Limit = access.Limit{
		Owner:      a.Title(),
		Allowed:    d.allowedTools(nil, "tools", "allowedTools", "allowed-tools", "allowed_tools"),
		Disallowed: d.disallowedTools(nil),
	}
	for i := range a.Limit.Allowed {
		a.Limit.Allowed[i].Exact = true
	}
	var err error
	if turns := d.text("maxTurns"); turns != "" {
		a.MaxTurns, err = strconv.Atoi(turns)
		if err != nil || a.MaxTurns < 1 {
			d.fail("maxTurns", errors.New("must be a whole number from 1 up"))
		}
	}
	if d.from.plugin != "" && d.header["permissionMode"].IsSet() {
		d.notef("%s: a plugin's agent cannot have a permissionMode", d.path)
	}
	if d.from.plugin == "" {
		a.Hooks = d.hooks("agent " + name)
		if mode := d.text("permissionMode"); mode != "" {
			a.Mode, err = access.ParseMode(mode)
			if err != nil {
				d.notef("%s: %v. The mode default is used", d.path, err)
				a.Mode = access.Default
			}
		}
	}
	if servers, _ := d.header["mcpServers"].JSON(); bytes.Contains(servers, []byte("{")) {
		d.notef("%s: an agent has the session's MCP servers, and those that it defines are not started", d.path)
	}
	a.Prompt += d.preloaded() + d.agentMemory(name)
	return a
}

// preloaded returns the bodies of an agent's skills. Their spans do not run.
func (d *document) preloaded() (text string) {
	for _, name := range d.list("skills", ", ") {
		at := slices.IndexFunc(d.Skills, func(s SkillDefinition) bool { return s.Name == name || s.Name == d.qualified(name) })
		if at < 0 {
			d.notef("%s: there is no skill %s", d.path, name)
			continue
		}
		s := d.Skills[at]
		text += fmt.Sprintf("\n\n<skill name=%q location=%q>\n%s\n</skill>", s.Name, s.Path, strings.ReplaceAll(s.Body, "${CLAUDE_SKILL_DIR}", filepath.Dir(s.Path)))
	}
	return text
}

func (d *document) agentMemory(name string) string {
	scope := d.text("memory")
	from := Origin{Dir: filepath.Join(d.Root, dirName), Project: true}
	if scope == "user" {
		from = d.user
	}
	dir := filepath.Join(from.Dir, map[string]string{
		"user":    "agent-memory",
		"project": "agent-memory",
		"local":   "agent-memory-local",
	}[scope], name)
	if scope == "" || from.Dir == "" || filepath.Dir(dir) == from.Dir || !filepath.IsLocal(name) || name == "." || from.Project && !d.Trusted {
		return ""
	}
	for existing := range disk.Ancestors(filepath.Join(dir, memoryFile)) {
		if from.Project && disk.Canonical(existing) != existing && disk.Within(d.Root, existing) {
			d.notef("%s: its memory is not used, since %s is a link", d.path, existing)
			return ""
		}
	}
	if scope == "user" {
		d.grant(d.from, "agent "+name+" reads and writes", dir, grant.Scripts{})
	}
	d.AgentMemory = append(d.AgentMemory, dir)
	return "\n\n" + memoryText(dir)
}
