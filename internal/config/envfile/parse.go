package envfile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/base/yamlfile"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/sandbox/egress"
)

// Adapted names the agents that pith has an adapter for, the default first.
var Adapted = []string{"pith", "claude-code", "opencode", "codex", "pi"}

// CheckName says what is wrong with the name of an environment.
func CheckName(name string) error {
	validCharacters := strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
	hasEmptyPart := slices.Contains(strings.Split(name, "-"), "")
	if len(name) > 64 || !validCharacters || hasEmptyPart {
		return fmt.Errorf("%q cannot name an environment: use small letters and digits, with single hyphens between", name)
	}
	return nil
}

// CheckSkillName says what is wrong with the name of a skill, which becomes that of a folder.
func CheckSkillName(name string) error {
	validCharacters := strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	if name == "" || name[0] == '.' || name[0] == '-' || !validCharacters {
		return errors.New("must be a word of letters, digits, - and _")
	}
	return nil
}

// Parse reads the text of the environment that has this name. Path is used in errors.
func Parse(path, name, text string) (*Definition, error) {
	f, err := yamlfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	get := f.Root().Fields(
		"version", "name", "description", "env", "agent", "model", "prompt", "workdir",
		"mcp", "skills", "rules", "permissions", "deps", "audit",
	)
	if v := get("version"); v.IsSet() && v.Text() != fmt.Sprint(version) {
		return nil, fmt.Errorf("%s is of version %s, and this pith reads %d; update it", path, v.Text(), version)
	}
	about := get("env").Fields("name", "description")
	deps := get("deps").Fields("base", "packages", "custom")
	audit := get("audit").Fields("persist", "capture")
	d := &Definition{
		Name:        name,
		Description: cmp.Or(get("description").Text(), about("description").Text()),
		Agent:       readAgent(get("agent")),
		Model:       get("model").Text(),
		Prompt:      get("prompt").Text(),
		Workdir:     get("workdir").Text(),
		Base:        word(deps("base")),
		Custom:      deps("custom").Texts(),
		ForgetAudit: !audit("persist").Bool(true),
	}
	for _, v := range []yamlfile.Value{get("name"), about("name")} {
		if v.IsSet() && v.Text() != name {
			v.Failf("must be %s, like its folder", name)
		}
	}
	for _, v := range deps("packages").Elements() {
		d.Packages = append(d.Packages, word(v))
	}
	for _, v := range audit("capture").Elements() {
		v.OneOf("network")
	}
	var names []string
	for name, v := range get("mcp").Members() {
		if err := hub.CheckName(name, names); err != nil {
			v.Failf("cannot be used: %v", err)
		}
		names = append(names, name)
		d.Servers = append(d.Servers, readServer(name, v))
	}
	for _, v := range get("skills").Elements() {
		d.readSkill(v)
	}
	for _, v := range get("rules").Elements() {
		if !v.IsText() {
			v = v.Fields("path")("path")
		}
		d.Rules = append(d.Rules, required(v))
	}
	d.readPermissions(get("permissions"))
	return d, f.Err()
}

func required(v yamlfile.Value) string {
	if v.Text() == "" {
		v.Failf("is missing")
	}
	return v.Text()
}

// word reads a value that goes into a Dockerfile or a command line, and so must be one plain word.
func word(v yamlfile.Value) string {
	if text := v.Text(); strings.HasPrefix(text, "-") || strings.ContainsAny(text, " \t\n\\'\"$`;&|") {
		v.Failf("must be one plain word")
	}
	return v.Text()
}

// commandLine takes a list, or a text of words.
func commandLine(v yamlfile.Value) []string {
	if v.IsText() {
		return words.Split(v.Text())
	}
	return v.Texts()
}

func readPairs(v yamlfile.Value, check func(key string, v yamlfile.Value)) (pairs []Pair) {
	for key, member := range v.Members() {
		check(key, member)
		pairs = append(pairs, Pair{key, member.Text()})
	}
	return pairs
}

func readVariables(v yamlfile.Value) []Pair {
	return readPairs(v, func(name string, v yamlfile.Value) {
		_, _, isReference := Reference(v.Text())
		brokenReference := !isReference && strings.HasPrefix(v.Text(), "env:")
		if !isVariable(name) || brokenReference {
			v.Failf("needs names of variables that hold only letters, digits and _")
		}
	})
}

// ParseAgent reads the name of an agent, or the command line of any other.
func ParseAgent(text string) Agent {
	text = strings.TrimSpace(text)
	if text == "claude" {
		text = "claude-code"
	}
	if text == "" || slices.Contains(Adapted, text) {
		return Agent{Name: cmp.Or(text, Adapted[0])}
	}
	return Agent{Command: words.Split(text)}
}

func readAgent(v yamlfile.Value) Agent {
	if v.IsText() {
		return ParseAgent(v.Text())
	}
	get := v.Fields("name", "command", "args", "install", "prompt_flag", "exit_subcommand", "env", "mounts")
	a := Agent{
		Name:           get("name").OneOf(Adapted...),
		Command:        commandLine(get("command")),
		Args:           commandLine(get("args")),
		Install:        get("install").Texts(),
		PromptFlag:     get("prompt_flag").Text(),
		ExitSubcommand: get("exit_subcommand").Text(),
		Env:            readVariables(get("env")),
	}
	if a.Name == "" && len(a.Command) == 0 {
		a.Name = Adapted[0]
	}
	for _, v := range get("mounts").Elements() {
		get := v.Fields("source", "target", "writable")
		m := Mount{Source: required(get("source")), Target: get("target").Text(), Writable: get("writable").Bool(false)}
		if m.Target != "" && !strings.HasPrefix(m.Target, "/") && !strings.HasPrefix(m.Target, "~/") {
			get("target").Failf("must start with / or ~/")
		}
		a.Mounts = append(a.Mounts, m)
	}
	return a
}

func readServer(name string, v yamlfile.Value) Server {
	get := v.Fields("type", "command", "env", "url", "headers", "exposure")
	kind := get("type").OneOf("local", "remote", "sse")
	s := Server{
		Name:     name,
		Command:  commandLine(get("command")),
		URL:      get("url").Text(),
		SSE:      kind == "sse",
		Env:      readVariables(get("env")),
		Headers:  readPairs(get("headers"), func(string, yamlfile.Value) {}),
		Exposure: get("exposure").OneOf("direct", "deferred"),
	}
	local := len(s.Command) > 0
	remote := s.URL != ""
	wrongType := kind != "" && local != (kind == "local")
	switch {
	case local == remote || wrongType:
		v.Failf("needs either a command, with the type local, or a url, with the type remote")
	case !local && client.CheckURL(s.URL) != nil:
		get("url").Failf("must start with http:// or https://")
	case strings.Contains(s.URL, "=env:"):
		get("url").Failf("cannot refer to a variable; put the secret into a header")
	case local && s.Headers != nil, !local && s.Env != nil:
		v.Failf("can have env only with a command, and headers only with a url")
	}
	return s
}

func (d *Definition) readSkill(v yamlfile.Value) {
	s := Skill{}
	if v.IsText() {
		s.Path = v.Text()
	} else {
		get := v.Fields("name", "source", "package", "path")
		s = Skill{Name: get("name").Text(), Package: word(get("package")), Path: get("path").Text()}
		if source := get("source").Text(); !slices.Contains([]string{"", "registry", "local", "path"}, source) {
			s.Path = cmp.Or(s.Path, source)
		}
	}
	if s.Name == "" && s.Path != "" {
		s.Name = filepath.Base(strings.TrimSuffix(s.Path, "SKILL.md"))
	}
	err := CheckSkillName(s.Name)
	switch {
	case (s.Package == "") == (s.Path == ""):
		v.Failf("needs either a package or a path")
	case err != nil:
		v.Failf("has a name that %v", err)
	case slices.ContainsFunc(d.Skills, func(other Skill) bool { return other.Name == s.Name }):
		v.Failf("has the name of another")
	}
	d.Skills = append(d.Skills, s)
}

func (d *Definition) readPermissions(v yamlfile.Value) {
	get := v.Fields("filesystem", "bash", "network")
	files := get("filesystem").Fields("read", "edit")
	network := get("network").Fields("allow", "deny")
	d.Read = readRules(files("read"))
	d.Edit = readRules(files("edit"))
	d.Bash = readRules(get("bash"))
	d.Allow = readHosts(network("allow"))
	d.Deny = readHosts(network("deny"))
}

// readRules reads either one decision for everything, or a decision for each pattern.
func readRules(v yamlfile.Value) []Pair {
	if v.IsText() {
		return []Pair{{"*", v.OneOf("allow", "ask", "deny")}}
	}
	return readPairs(v, func(_ string, v yamlfile.Value) {
		required(v)
		v.OneOf("allow", "ask", "deny")
	})
}

func readHosts(list yamlfile.Value) (hosts []string) {
	for _, v := range list.Elements() {
		if _, err := egress.ParseHosts([]string{v.Text()}); err != nil {
			v.Failf("must be like example.com, *.example.com or example.com:8443, without a scheme or path")
		}
		hosts = append(hosts, v.Text())
	}
	return hosts
}
