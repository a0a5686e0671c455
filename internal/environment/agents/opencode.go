package agents

import (
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
)

func openCodeSyntax(prefix, key string) string {
	if key == "" {
		return prefix
	}
	return prefix + "{env:" + key + "}"
}

// uniqueName returns a name for a server that none of the user's servers has. The agent would merge two entries of the same name.
func uniqueName(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "-env"
	}
	return name
}

// projectDirs returns the folders from the workdir up to its repository's root.
func (j *Job) projectDirs() (dirs []string) {
	for dir := range disk.Ancestors(j.Workdir) {
		dirs = append(dirs, dir)
		if dir == disk.GitRoot(j.Workdir) {
			break
		}
	}
	return dirs
}

func (j *Job) openCodeDir() string {
	return filepath.Join(j.folder("XDG_CONFIG_HOME", ".config"), "opencode")
}

// openCodeServers names the servers that OpenCode would start by itself.
func (j *Job) openCodeServers() (names []string) {
	paths := []string{j.Getenv("OPENCODE_CONFIG"), filepath.Join(j.openCodeDir(), "config.json")}
	for _, dir := range append(j.projectDirs(), j.openCodeDir(), j.Home) {
		for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	for _, path := range paths {
		f, err := jsonfile.Read(path)
		if err != nil {
			j.Warn("Its servers may stay on: " + err.Error())
			continue
		}
		for name := range f.Root().Get("mcp").Fields() {
			names = append(names, name)
		}
	}
	return names
}

func openCodeArgs(j *Job) []string {
	var servers object
	userServers := j.openCodeServers()
	for _, name := range userServers {
		servers = servers.with(name, object{}.with("enabled", false))
	}
	for _, s := range j.Servers {
		entry := object{}.with("type", "remote").with("url", s.URL).with("headers", syntax(openCodeSyntax).of(s.Headers))
		if s.URL == "" {
			argv, env := serverCommand(s, false)
			entry = object{}.with("type", "local").with("command", argv).with("environment", syntax(openCodeSyntax).of(env))
		}
		servers = servers.with(uniqueName(s.Name, userServers), entry)
	}
	skills := object{}.with("*", "deny")
	for _, name := range j.Skills {
		skills = skills.with(name, "allow")
	}
	permission := object{}.with("read", openCodeRules(j.Read))
	permission = permission.with("edit", openCodeRules(j.Edit))
	permission = permission.with("bash", openCodeRules(j.Bash))
	permission = permission.with("skill", skills)
	config := object{}.with("model", j.Model).with("mcp", servers).with("permission", permission)
	if file := j.instructions("AGENTS.md"); file != "" {
		config = config.with("instructions", []string{file})
	}
	if len(j.Skills) > 0 {
		config = config.with("skills", object{}.with("paths", []string{j.agentPath(SkillsDir)}))
	}
	// Unlike a file, this variable overrides the project's configuration.
	j.setenv("OPENCODE_CONFIG_CONTENT", string(config.json()))
	return nil
}

// openCodeRules puts the rule for "*" first, because in OpenCode the last rule that matches wins.
func openCodeRules(pairs []envfile.Pair) (rules object) {
	for _, pair := range pairs {
		if pair.Key == "*" {
			rules = rules.with(pair.Key, pair.Value)
		}
	}
	for _, pair := range pairs {
		if pair.Key != "*" {
			rules = rules.with(pair.Key, pair.Value)
		}
	}
	return rules
}

const openCodeFiles = "config.json opencode.json opencode.jsonc tui.json AGENTS.md agent agents command commands plugin plugins themes"

func openCodeHome(j *Job) Home {
	h := Home{Variables: append(providerVariables(), "OPENCODE_API_KEY"), Clouds: true}
	h.add(j.openCodeDir(), ".config/opencode", openCodeFiles, "")
	h.add(filepath.Join(j.folder("XDG_DATA_HOME", ".local/share"), "opencode"), ".local/share/opencode", "", "auth.json mcp-auth.json")
	h.Sessions = []string{".local/share/opencode/storage", ".local/share/opencode/snapshot"}
	h.SessionVariables = map[string]string{"OPENCODE_DB": "opencode.db"}
	return h
}
