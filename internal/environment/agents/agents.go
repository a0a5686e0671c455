// Package agents turns an environment into the command line of one agent. An adapter generates only the settings that override the
// user's own configuration, and writes no secret to a file.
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
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment"
)

// Job is a launch, with the paths that an adapter needs.
type Job struct {
	*environment.Launch
	// Workdir is the working directory on this machine.
	Workdir string
	// Files is the folder for the generated files, which the agent sees at SeenAt.
	Files, SeenAt string
	// Skills are the folders in Files/SkillsDir.
	Skills []string
	// Self is pith's program, as the agent would call it.
	Self string
	// Dirs are pith's agent directories on this machine: its own, and then Pi's.
	Dirs []string
	// Once runs the agent without a terminal, on the prompt that is among the Args.
	Once bool
	Args []string

	// env holds the variables that the adapter adds for the agent.
	env []string
	// err is the first failure to generate a file.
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

// adapter knows how to start one agent.
type adapter struct {
	// program is the agent's usual command, or "" for pith itself.
	program string
	// once are the arguments for a run without a terminal.
	once []string
	// args writes the agent's files, and returns the arguments that point to them.
	args func(*Job) []string
	// home says what the agent needs from the user's home folder in a container.
	home func(*Job) Home
}

// adapterOf returns the adapter of one of [envfile.Adapted], or the generic adapter for "".
func adapterOf(name string) adapter {
	switch name {
	case "pith":
		return adapter{once: []string{"-p"}, args: pithArgs, home: pithHome}
	case "pi":
		return adapter{program: "pi", once: []string{"-p"}, args: piArgs, home: piHome}
	case "claude-code":
		return adapter{program: "claude", once: []string{"-p"}, args: claudeArgs, home: claudeHome}
	case "opencode":
		return adapter{program: "opencode", once: []string{"run"}, args: openCodeArgs, home: openCodeHome}
	case "codex":
		return adapter{program: "codex", once: []string{"exec"}, args: codexArgs, home: codexHome}
	default:
		return adapter{args: otherArgs, home: func(*Job) Home { return Home{} }}
	}
}

// Command generates the agent's files, and returns the command that starts it.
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
	return Command{Argv: append(argv, j.Args...), Env: j.env}, j.err
}

func (j *Job) setenv(name, value string) {
	if value != "" {
		j.env = append(j.env, name+"="+value)
	}
}

// write generates a file, and returns its path as the agent sees it.
func (j *Job) write(name string, content []byte) string {
	file := filepath.Join(j.Files, name)
	j.err = cmp.Or(j.err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
	return j.agentPath(name)
}

// agentPath returns the path of a generated file as the agent sees it.
func (j *Job) agentPath(name string) string { return path.Join(j.SeenAt, name) }

// flag returns a flag with its value, or nothing if the value is empty.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}

// instructions writes the environment's instructions to a file, and returns its path, or "" if there are none. It leaves out the
// rule files that the agent loads by itself.
func (j *Job) instructions(loadsItself ...string) string {
	text := j.Instructions(j.Workdir, loadsItself...)
	if text == "" {
		return ""
	}
	return j.write("instructions.md", []byte(text+"\n"))
}

// warnRulesIgnored warns that the agent cannot take the environment's permission rules, if there are any.
func (j *Job) warnRulesIgnored() {
	if len(j.Read)+len(j.Edit)+len(j.Bash) > 0 {
		j.Warn("This agent takes no rules for files and commands, so those of the environment are NOT in force.")
	}
}

// object builds a JSON object that keeps its order, and leaves out empty values.
type object struct{ jsonio.Object }

func (o object) with(key string, value any) object {
	if inner, ok := value.(object); ok {
		value = inner.Object
	}
	encoded := jsonio.MustMarshal(value)
	empty := slices.Contains([]string{`""`, "[]", "{}", "null"}, string(encoded))
	if !empty {
		o.Set(key, encoded)
	}
	return o
}

func (o object) json() []byte { return jsonio.MustMarshal(o.Object) }

// syntax spells a value for an agent's files: the prefix, and then a reference to the variable key, unless key is "".
type syntax func(prefix, key string) string

func (s syntax) of(pairs []envfile.Pair) (o object) {
	for _, pair := range pairs {
		prefix, key, _ := envfile.Reference(pair.Value)
		o.Set(pair.Key, jsonio.MustMarshal(s(prefix, key)))
	}
	return o
}

// serverCommand returns a server's command and variables. If the agent cannot expand a reference, the command becomes a shell script that
// does. That is so for references in the arguments. If renames is set, it is also so for a variable that takes its value from a
// variable of another name.
func serverCommand(s envfile.Server, renames bool) (argv []string, env []envfile.Pair) {
	var keys, assignments, script []string
	quote := func(value string) string {
		prefix, key, ok := envfile.Reference(value)
		if !ok {
			return words.Quote(value)
		}
		keys = append(keys, key)
		return words.Quote(prefix) + `"$` + key + `"`
	}
	for _, pair := range s.Env {
		_, _, isReference := envfile.Reference(pair.Value)
		if renames && isReference && pair.Value != "env:"+pair.Key {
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
		if !envfile.HasKey(env, key) {
			env = append(env, envfile.Pair{Key: key, Value: "env:" + key})
		}
	}
	return []string{"sh", "-c", strings.Join(slices.Concat(assignments, []string{"exec"}, script), " ")}, env
}

// mcpServers returns the servers in the form that pith, Pi and Claude Code share. Finish adds the agent's own fields to each entry.
func (j *Job) mcpServers(spell syntax, finish func(envfile.Server, object) object) (servers object) {
	for _, s := range j.Servers {
		var entry object
		if s.URL == "" {
			argv, env := serverCommand(s, false)
			entry = entry.with("command", argv[0])
			entry = entry.with("args", argv[1:])
			entry = entry.with("env", spell.of(j.withoutUnset(env)))
		} else {
			entry = entry.with("type", transportOf(s))
			entry = entry.with("url", s.URL)
			entry = entry.with("headers", spell.of(s.Headers))
		}
		servers = servers.with(s.Name, finish(s, entry))
	}
	return servers
}

// transportOf returns the type of a remote server in mcp.json.
func transportOf(s envfile.Server) string {
	if s.SSE {
		return "sse"
	}
	return "http"
}

func (j *Job) withoutUnset(env []envfile.Pair) []envfile.Pair {
	return slices.DeleteFunc(env, func(pair envfile.Pair) bool { return pair.Value != "" && j.Value(pair.Value) == "" })
}

func (j *Job) writeMCPConfig(servers object) string {
	return j.write("mcp.json", fmt.Appendf(nil, `{"mcpServers":%s}`, servers.json()))
}

// braces is the [syntax] that writes a reference as ${KEY}.
func braces(prefix, key string) string {
	if key == "" {
		return prefix
	}
	return prefix + "${" + key + "}"
}

func asIs(_ envfile.Server, entry object) object { return entry }

// otherArgs gives any other agent the starter prompt as its message, and the rest through $PITH_ENV_FILES.
func otherArgs(j *Job) []string {
	j.warnRulesIgnored()
	j.instructions()
	j.writeMCPConfig(j.mcpServers(braces, asIs))
	j.setenv("PITH_ENV_FILES", j.SeenAt)
	j.setenv("PITH_ENV_MODEL", j.Model)
	if len(j.Servers)+len(j.Skills)+len(j.Rules) > 0 || j.Model != "" {
		j.Warn("pith has no adapter for this agent, which must take its servers, skills and rules " +
			"from $PITH_ENV_FILES, and its model from $PITH_ENV_MODEL.")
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
