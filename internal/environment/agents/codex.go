package agents

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/pith/pith/internal/base/frontmatter"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
)

// maxArgument is a little below Linux's limit for the length of one argument.
const maxArgument = 120 << 10

type codexServer struct {
	Command       string            `toml:"command,omitempty"`
	Args          []string          `toml:"args,omitempty"`
	Env           map[string]string `toml:"env,omitempty"`
	Inherited     []string          `toml:"env_vars,omitempty"`
	URL           string            `toml:"url,omitempty"`
	Headers       map[string]string `toml:"http_headers,omitempty"`
	SecretHeaders map[string]string `toml:"env_http_headers,omitempty"`
	Enabled       bool              `toml:"enabled"`
}

func (j *Job) codexDir() string { return j.folder("CODEX_HOME", ".codex") }

// codexUserConfig returns the user's own instructions, and for each server that Codex would start by itself, an entry that turns it off.
func (j *Job) codexUserConfig() (instructions string, off map[string]codexServer) {
	off = map[string]codexServer{}
	dirs := []string{j.codexDir()}
	for _, dir := range j.projectDirs() {
		dirs = append(dirs, filepath.Join(dir, ".codex"))
	}
	for i, dir := range dirs {
		var config struct {
			Instructions string `toml:"developer_instructions"`
			Servers      map[string]struct {
				URL string `toml:"url"`
			} `toml:"mcp_servers"`
		}
		text, err := textfile.Read(filepath.Join(dir, "config.toml"))
		err = cmp.Or(err, readTOML(text, &config))
		if err != nil && !textfile.Missing(err) {
			j.Warn(fmt.Sprintf("The servers of %s may stay on: %v", dir, err))
		}
		// Each entry needs a command or a URL, in case Codex does not load the file that has the server.
		for name, s := range config.Servers {
			off[name] = codexServer{Command: "true"}
			if s.URL != "" {
				off[name] = codexServer{URL: "http://off.invalid"}
			}
		}
		if i == 0 {
			instructions = config.Instructions
		}
	}
	return instructions, off
}

// readTOML parses text, unless it has so many brackets that their nesting could overflow the parser's stack.
func readTOML(text string, v any) error {
	const maxBrackets = 10_000
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return fmt.Errorf("config.toml is over the limit of %d brackets", maxBrackets)
	}
	return toml.Unmarshal([]byte(text), v)
}

// codexArgs passes the settings with -c. Codex prefers a profile, but that would be a file in the user's own folder.
func codexArgs(j *Job) []string {
	j.warnRulesIgnored()
	j.dropSSE()
	own, servers := j.codexUserConfig()
	userServers := slices.Collect(maps.Keys(servers))
	for _, s := range j.Servers {
		servers[uniqueName(s.Name, userServers)] = j.codexServer(s)
	}
	set := func(key string, value any) []string {
		var b strings.Builder
		j.err = cmp.Or(j.err, toml.NewEncoder(&b).SetTablesInline(true).Encode(map[string]any{key: value}))
		if b.Len() > maxArgument {
			j.err = fmt.Errorf("the rules are over the %d KB that Codex can be given", maxArgument>>10)
		}
		return []string{"-c", strings.Replace(strings.TrimSpace(b.String()), " = ", "=", 1)}
	}
	var args []string
	if len(servers) > 0 {
		args = set("mcp_servers", servers)
	}
	if text := strings.TrimSpace(j.Instructions(j.Workdir, "AGENTS.md") + j.skillList()); text != "" {
		args = append(args, set("developer_instructions", strings.TrimSpace(text+"\n\n"+own))...)
	}
	if j.Model != "" {
		args = append(args, set("model", j.Model)...)
	}
	return args
}

func (j *Job) codexServer(s envfile.Server) codexServer {
	entry := codexServer{
		URL:           s.URL,
		Enabled:       true,
		Env:           map[string]string{},
		Headers:       map[string]string{},
		SecretHeaders: map[string]string{},
	}
	for _, header := range s.Headers {
		// Codex can take only a header's whole value from a variable.
		if _, _, ok := envfile.Reference(header.Value); ok {
			entry.SecretHeaders[header.Key] = fmt.Sprint("PITH_ENV_SECRET_", len(j.env))
			j.setenv(entry.SecretHeaders[header.Key], j.Value(header.Value))
		} else {
			entry.Headers[header.Key] = header.Value
		}
	}
	if s.URL != "" {
		return entry
	}
	argv, env := serverCommand(s, true)
	entry.Command = argv[0]
	entry.Args = argv[1:]
	entry.Inherited = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}
	for _, pair := range env {
		if pair.Value == "env:"+pair.Key {
			entry.Inherited = append(entry.Inherited, pair.Key)
		} else {
			entry.Env[pair.Key] = pair.Value
		}
	}
	return entry
}

// skillList describes the skills in words, for an agent that has no flag for a folder of skills.
func (j *Job) skillList() string {
	var b strings.Builder
	for i, name := range j.Skills {
		if i == 0 {
			b.WriteString("\n\nMore skills. When one fits the task, read its file first.")
		}
		file := path.Join(SkillsDir, name, disk.SkillFile)
		// A skill whose file cannot be read is listed without a description.
		text, _ := textfile.Read(filepath.Join(j.Files, file))
		fields, _, _ := frontmatter.Parse(text)
		fmt.Fprintf(&b, "\n- %s (%s): %s", name, j.agentPath(file), strings.Join(strings.Fields(fields["description"]), " "))
	}
	return b.String()
}

func codexHome(j *Job) Home {
	h := Home{
		Variables: []string{"OPENAI_*", "CODEX_API_KEY"},
		Services:  []string{"https://api.openai.com", "https://auth.openai.com", "https://chatgpt.com"},
	}
	// config.toml is copied, because Codex writes the user's answers into it.
	h.add(j.codexDir(), ".codex", "AGENTS.md AGENTS.override.md prompts rules", "auth.json config.toml")
	h.Sessions = []string{".codex/sessions", ".codex/archived_sessions"}
	return h
}
