package claude

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
	"github.com/pith/pith/internal/permission/access"
)

// readAgents reads the agents. Of two with the same name, the project's wins over the user's.
func (r *reader) readAgents() {
	for _, d := range r.documents("agents", anyDepth, r.originsProjectFirst()) {
		if d.text("name") == "" {
			continue // A file without a name may be a README.
		}
		name := d.qualified(d.text("name"))
		if slices.ContainsFunc(r.Agents, func(a Agent) bool { return strings.EqualFold(a.Name, name) }) {
			continue
		}
		agent := d.agent(name)
		if d.isUsable() {
			r.Agents = append(r.Agents, agent)
		}
	}
}

func (d *document) agent(name string) Agent {
	a := Agent{
		Name:        name,
		Description: plain.Line(d.text("description")),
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
	a.MaxTurns = d.maxTurns()
	if d.from.plugin == "" {
		a.Hooks = d.hooks("agent " + name)
		a.Mode = d.permissionMode()
	} else if d.header["permissionMode"].IsSet() {
		d.notef("%s: a plugin's agent cannot have a permissionMode", d.path)
	}
	if servers, _ := d.header["mcpServers"].JSON(); bytes.Contains(servers, []byte("{")) {
		d.notef("%s: an agent has the session's MCP servers, and those that it defines are not started", d.path)
	}
	a.Prompt += d.preloadedSkills() + d.agentMemory(name)
	return a
}

// maxTurns returns an agent's limit, or zero if it has none.
func (d *document) maxTurns() int {
	text := d.text("maxTurns")
	if text == "" {
		return 0
	}
	turns, err := strconv.Atoi(text)
	if err != nil || turns < 1 {
		d.fail("maxTurns", errors.New("must be a whole number from 1 up"))
	}
	return turns
}

// permissionMode returns an agent's mode, or "" if it has none.
func (d *document) permissionMode() access.Mode {
	text := d.text("permissionMode")
	if text == "" {
		return ""
	}
	mode, err := access.ParseMode(text)
	if err != nil {
		d.notef("%s: %v. The mode ask is used", d.path, err)
		return access.Default
	}
	return mode
}

// preloadedSkills returns the bodies of an agent's skills. The commands in them are not run.
func (d *document) preloadedSkills() (text string) {
	for _, name := range d.list("skills", ", ") {
		at := slices.IndexFunc(d.Skills, func(s SkillDefinition) bool { return s.Name == name || s.Name == d.qualified(name) })
		if at < 0 {
			d.notef("%s: there is no skill %s", d.path, name)
			continue
		}
		s := d.Skills[at]
		body := strings.ReplaceAll(s.Body, "${CLAUDE_SKILL_DIR}", filepath.Dir(s.Path))
		text += fmt.Sprintf("\n\n<skill name=%q location=%q>\n%s\n</skill>", s.Name, s.Path, body)
	}
	return text
}

// memoryFolders has the folder for the notes of agents, by the value of the key "memory".
var memoryFolders = map[string]string{
	"user":    "agent-memory",
	"project": "agent-memory",
	"local":   "agent-memory-local",
}

// agentMemory returns the part of an agent's prompt that has its notes, or "" if it keeps none.
func (d *document) agentMemory(name string) string {
	scope := d.text("memory")
	from := Origin{Dir: filepath.Join(d.Root, dirName), Project: true}
	if scope == "user" {
		from = d.user
	}
	folder, known := memoryFolders[scope]
	if !known || from.Dir == "" {
		return ""
	}
	if !filepath.IsLocal(name) || name == "." {
		return ""
	}
	if from.Project && !d.Trusted {
		return ""
	}
	dir := filepath.Join(from.Dir, folder, name)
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
