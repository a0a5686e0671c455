// Package dialect translates between pith's tools and Claude Code's, whose names
// and inputs are the ones that hooks and permission rules are written for.
package dialect

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Claude Code's names for the tools that rules treat in a way of their own.
const (
	Bash      = "Bash"
	Read      = "Read"
	Edit      = "Edit"
	Write     = "Write"
	Grep      = "Grep"
	Glob      = "Glob"
	LS        = "LS"
	WebFetch  = "WebFetch"
	WebSearch = "WebSearch"
	Agent     = "Agent"
	Skill     = "Skill"
	Todo      = "TodoWrite"
	Question  = "AskUserQuestion"
	TaskStop  = "TaskStop"
)

type counterpart struct {
	own string
	// names has the present one first. Fields pairs pith's parameters with the others.
	names  []string
	fields [][2]string
}

var counterparts = []counterpart{
	{"bash", []string{Bash}, nil},
	{"read", []string{Read}, [][2]string{{"path", "file_path"}}},
	{"edit", []string{Edit, "MultiEdit"}, [][2]string{{"path", "file_path"}, {"oldText", "old_string"}, {"newText", "new_string"}, {"replaceAll", "replace_all"}}},
	{"write", []string{Write}, [][2]string{{"path", "file_path"}}},
	{"grep", []string{Grep}, [][2]string{{"ignoreCase", "-i"}}},
	{"find", []string{Glob}, nil},
	{"ls", []string{LS}, nil},
	{"web_fetch", []string{WebFetch}, nil},
	{"web_search", []string{WebSearch}, nil},
	{"subagent", []string{Agent, "Task"}, [][2]string{{"agent", "subagent_type"}, {"task", "prompt"}}},
	{"skill", []string{Skill, "SlashCommand"}, [][2]string{{"name", "skill"}, {"arguments", "args"}}},
	{"todo", []string{Todo, "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"}, nil},
	{"question", []string{Question}, nil},
	{"task_stop", []string{TaskStop, "KillShell", "KillBash"}, [][2]string{{"id", "task_id"}}},
}

// Lookup returns Claude Code's present name and pith's for a tool, given any of its names in any case.
func Lookup(name string) (theirs, own string, ok bool) {
	for _, c := range counterparts {
		if strings.EqualFold(c.own, name) || slices.ContainsFunc(c.names, func(n string) bool { return strings.EqualFold(n, name) }) {
			return c.names[0], c.own, true
		}
	}
	return name, name, false
}

// Use is one thing that a call does, as Claude Code would have it.
type Use struct {
	// Own is pith's name for the tool, and Aliases all others.
	Name, Own string
	Aliases   []string
	Input     jsonio.Object
}

// Text returns an input if it is a string, and otherwise its JSON.
func (u Use) Text(key string) (text string) {
	if jsonio.Unmarshal(u.Input.Get(key), &text) != nil {
		return string(u.Input.Get(key))
	}
	return text
}

// NewUse returns a use with one input.
func NewUse(name, key, value string) Use {
	return Use{Name: name, Input: jsonio.Object{{Key: key, Value: jsonio.MustMarshal(value)}}}
}

// MCPTool says what stands behind a tool's name, if it is a server's.
type MCPTool func(name string) (server, tool string, readOnly, ok bool)

// batches name the parameter whose entries are each a use of their own.
func batchOf(call tool.Call) string {
	return map[string]string{"edit": "edits", "subagent": "tasks"}[call.Name]
}

func counterpartOf(call tool.Call) counterpart {
	if at := slices.IndexFunc(counterparts, func(c counterpart) bool { return c.own == call.Name }); at >= 0 {
		return counterparts[at]
	}
	return counterpart{own: call.Name, names: []string{call.Name}}
}

// Uses returns what a call does: one use, or one for each of its edits or tasks. Paths are absolute.
func Uses(ctx context.Context, call tool.Call, mcp MCPTool) (uses []Use) {
	c := counterpartOf(call)
	use := Use{Name: c.names[0], Own: call.Name, Aliases: append(slices.Clone(c.names[1:]), call.Name)}
	if server, name, _, ok := mcp(call.Name); ok {
		use.Name = "mcp__" + server + "__" + name
	}
	var input jsonio.Object
	var entries []jsonio.Object
	_ = jsonio.Unmarshal(call.Arguments, &input) // they have been checked
	if batch := batchOf(call); batch != "" && jsonio.Unmarshal(input.Get(batch), &entries) == nil {
		input.Delete(batch)
	}
	if slices.Contains([]string{Read, Edit, Write, Grep, Glob, LS}, use.Name) {
		input.Set("path", jsonio.MustMarshal(Absolute(ctx, call.Sandbox, Use{Input: input}.Text("path"))))
	}
	if use.Name == Bash {
		scale(input, "timeout", 1000)
	}
	if len(entries) == 0 {
		entries = []jsonio.Object{nil}
	}
	for _, entry := range entries {
		use.Input = slices.Clone(input)
		for _, member := range entry {
			if member.Key != "path" { // an edit's entry cannot name another file
				use.Input.Set(member.Key, member.Value)
			}
		}
		use.Input = slices.DeleteFunc(use.Input, func(m jsonio.Member) bool { // nor may the model speak under the other name
			return slices.ContainsFunc(c.fields, func(pair [2]string) bool { return pair[1] == m.Key })
		})
		rename(use.Input, c.fields, 0, 1)
		uses = append(uses, use)
	}
	return uses
}

// Arguments is the reverse of [Uses].
func Arguments(call tool.Call, uses []Use) (json.RawMessage, error) {
	var entries []jsonio.Object
	for _, use := range uses {
		entry := slices.Clone(use.Input)
		rename(entry, counterpartOf(call).fields, 1, 0)
		if use.Name == Bash {
			scale(entry, "timeout", 0.001)
		}
		entries = append(entries, entry)
	}
	batch := batchOf(call)
	if batch == "" {
		return jsonio.Marshal(entries[0])
	}
	var arguments jsonio.Object
	_ = jsonio.Unmarshal(call.Arguments, &arguments) // they have been checked
	file := entries[0].Get("path")
	if call.Name == "edit" {
		for i := range entries {
			if string(entries[i].Get("path")) != string(file) {
				return nil, errors.New("a hook has sent the edits of one call to different files")
			}
			entries[i].Delete("path")
		}
		arguments.Set("path", file)
	}
	arguments.Set(batch, jsonio.MustMarshal(entries))
	return jsonio.Marshal(arguments)
}

func rename(input jsonio.Object, fields [][2]string, from, to int) {
	for i, member := range input {
		if at := slices.IndexFunc(fields, func(pair [2]string) bool { return pair[from] == member.Key }); at >= 0 {
			input[i].Key = fields[at][to]
		}
	}
}

func scale(input jsonio.Object, key string, factor float64) {
	if n := 0.0; jsonio.Unmarshal(input.Get(key), &n) == nil && n < 1e12 {
		input.Set(key, jsonio.MustMarshal(n*factor))
	}
}

// Absolute returns a path of the sandbox from its root. What ".." and "~" mean is for the sandbox to say.
func Absolute(ctx context.Context, box sandbox.Sandbox, name string) string {
	name = filepath.ToSlash(name)
	start := ""
	switch up := strings.LastIndex("/"+name+"/", "/../"); {
	case up >= 0:
		start = name[:up+2]
	case name == "~" || strings.HasPrefix(name, "~/"):
		start = "~"
	}
	if start != "" {
		if resolved, err := box.Resolve(ctx, start); err == nil {
			return path.Join(filepath.ToSlash(resolved), name[len(start):])
		}
	}
	if path.IsAbs(name) || filepath.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(filepath.ToSlash(box.Dir()), name)
}
