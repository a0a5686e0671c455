// Package agents turns an environment into the command line of one agent. An
// adapter generates only what overrides the user's own configuration, and no secret.
package agents

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/environment"
)

// Job is a launch as an adapter needs it.
type Job struct {
	*environment.Launch
	// Workdir is on this machine. Files is the folder for what is generated, which the agent sees at SeenAt.
	Workdir, Files, SeenAt string
	// Skills are the folders in Files/SkillsDir.
	Skills []string
	// Self is pith's program as the agent would call it, and Dirs are its folders here: its own, and then Pi's.
	Self string
	Dirs []string
	// Once runs the agent without a terminal, on the prompt that is among the Args.
	Once bool
	Args []string

	// env holds the agent's further variables, and err the first failure to write.
	env []string
	err error
}

// SkillsDir is inside a folder that Claude Code takes for a plugin.
const SkillsDir = "plugin/skills"

// Command is how to start the agent.
type Command struct {
	Argv []string
	// Env holds "NAME=value" pairs, among them all that the environment refers to.
	Env []string
}

type adapter struct {
	// program is the usual one, and once are the arguments for a run without a terminal.
	program string
	once    []string
	args    func(*Job) []string
	home    func(*Job) Home
}

func adapterOf(name string) adapter {
	return map[string]adapter{
		"pith":        {"", []string{"-p"}, pithArgs, pithHome},
		"pi":          {"pi", []string{"-p"}, piArgs, piHome},
		"claude-code": {"claude", []string{"-p"}, claudeArgs, claudeHome},
		"opencode":    {"opencode", []string{"run"}, openCodeArgs, openCodeHome},
		"codex":       {"codex", []string{"exec"}, codexArgs, codexHome},
		"":            {args: otherArgs, home: func(*Job) Home { return Home{} }},
	}[name]
}

// Command generates the agent's files.
func (j *Job) Command() (Command, error) {
	a := adapterOf(j.Agent.Name)
	for _, s := range j.Servers {
		for _, key := range s.References() {
			j.setenv(key, j.Getenv(key))
		}
	}
	for _, pair := range j.Agent.Env {
		j.setenv(pair.Key, j.Value(pair.Value))
	}
	argv := slices.Clone(j.Agent.Command)
	if len(argv) == 0 {
		argv = []string{cmp.Or(a.program, j.Self)}
	}
	if j.Agent.Name == "" && j.Once && j.Agent.ExitSubcommand != "" {
		argv = append(argv, j.Agent.ExitSubcommand)
	}
	argv = append(argv, a.args(j)...)
	if j.Once {
		argv = append(argv, a.once...)
	}
	if j.Agent.Name != "" {
		argv = append(argv, j.Agent.Args...)
	}
	return Command{append(argv, j.Args...), j.env}, j.err
}

func (j *Job) setenv(name, value string) {
	if value != "" {
		j.env = append(j.env, name+"="+value)
	}
}

// write returns the file's path as the agent sees it.
func (j *Job) write(name string, content []byte) string {
	file := filepath.Join(j.Files, name)
	j.err = cmp.Or(j.err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
	return j.seen(name)
}

func (j *Job) seen(name string) string { return path.Join(j.SeenAt, name) }

func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}

// instructions writes them to a file, and returns its path, or "" if there are none.
func (j *Job) instructions(loadsItself ...string) string {
	text := j.Instructions(j.Workdir, loadsItself...)
	if text == "" {
		return ""
	}
	return j.write("instructions.md", []byte(text+"\n"))
}

// unenforced warns of rules that an agent has no way to take.
func (j *Job) unenforced() {
	if len(j.Read)+len(j.Edit)+len(j.Bash) > 0 {
		j.Warn("This agent takes no rules for files and commands, so those of the environment are NOT in force.")
	}
}

// object builds JSON in order, without what is empty.
type object struct{ jsonio.Object }

func (o object) with(key string, value any) object {
	if inner, ok := value.(object); ok {
		value = inner.Object
	}
	if encoded := jsonio.MustMarshal(value); !slices.Contains([]string{`""`, "[]", "{}", "null"}, string(encoded)) {
		o.Set(key, encoded)
	}
	return o
}

func (o object) json() []byte { return jsonio.MustMarshal(o.Object) }

// syntax is how an agent's files spell a value that ends in a variable, or in none if key is "".
type syntax func(prefix, key string) string

func (s syntax) of(pairs []environment.Pair) (o object) {
	for _, pair := range pairs {
		prefix, key, _ := environment.Reference(pair.Value)
		o.Set(pair.Key, jsonio.MustMarshal(s(prefix, key)))
	}
	return o
}

// launcher returns a server's command and variables. A shell fills in the references
// that no agent can: those in its arguments, and with renames those under another name.
func launcher(s environment.Server, renames bool) (argv []string, env []environment.Pair) {
	var keys, assignments, script []string
	quote := func(value string) string {
		prefix, key, ok := environment.Reference(value)
		if !ok {
			return words.Quote(value)
		}
		keys = append(keys, key)
		return words.Quote(prefix) + `"$` + key + `"`
	}
	for _, pair := range s.Env {
		if _, key, ok := environment.Reference(pair.Value); ok && renames && pair.Value != "env:"+pair.Key && key != "" {
			assignments = append(assignments, "export "+pair.Key+"="+quote(pair.Value)+";")
		} else {
			env = append(env, pair)
		}
	}
	for _, arg := range s.Command {
		script = append(script, quote(arg))
	}
	if keys == nil {
		return s.Command, env
	}
	for _, key := range keys {
		if !slices.ContainsFunc(env, func(pair environment.Pair) bool { return pair.Key == key }) {
			env = append(env, environment.Pair{Key: key, Value: "env:" + key})
		}
	}
	return []string{"sh", "-c", strings.Join(slices.Concat(assignments, []string{"exec"}, script), " ")}, env
}

// mcpServers writes the servers in the form that pith, Pi and Claude Code share.
func (j *Job) mcpServers(spell syntax, finish func(environment.Server, object) object) (servers object) {
	for _, s := range j.Servers {
		entry := object{}.with("type", map[bool]string{true: "sse", false: "http"}[s.SSE]).with("url", s.URL).with("headers", spell.of(s.Headers))
		if s.URL == "" {
			argv, env := launcher(s, false)
			entry = object{}.with("command", argv[0]).with("args", argv[1:]).with("env", spell.of(j.withoutUnset(env)))
		}
		servers = servers.with(s.Name, finish(s, entry))
	}
	return servers
}

func (j *Job) withoutUnset(env []environment.Pair) []environment.Pair {
	return slices.DeleteFunc(env, func(pair environment.Pair) bool { return pair.Value != "" && j.Value(pair.Value) == "" })
}

func (j *Job) writeMCPConfig(servers object) string {
	return j.write("mcp.json", fmt.Appendf(nil, `{"mcpServers":%s}`, servers.json()))
}

func braces(prefix, key string) string {
	if key == "" {
		return prefix
	}
	return prefix + "${" + key + "}"
}

func asIs(_ environment.Server, entry object) object { return entry }

// otherArgs gives any other agent the starter prompt as its message, and the rest through $PITH_ENV_FILES.
func otherArgs(j *Job) []string {
	j.unenforced()
	j.instructions()
	j.writeMCPConfig(j.mcpServers(braces, asIs))
	j.setenv("PITH_ENV_FILES", j.SeenAt)
	j.setenv("PITH_ENV_MODEL", j.Model)
	if len(j.Servers)+len(j.Skills)+len(j.Rules) > 0 || j.Model != "" {
		j.Warn("pith has no adapter for this agent, which must take its servers, skills and rules from $PITH_ENV_FILES, and its model from $PITH_ENV_MODEL.")
	}
	args := slices.Clone(j.Agent.Args)
	if j.Prompt != "" && j.Agent.PromptFlag != "" {
		args = append(args, j.Agent.PromptFlag)
	}
	if j.Prompt != "" {
		args = append(args, j.Prompt)
	}
	return args
}
