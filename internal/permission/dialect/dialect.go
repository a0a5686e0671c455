// Package dialect translates between pith's tools and Claude Code's, whose names
// and inputs are the ones that hooks and permission rules are written for.
package dialect

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/tool"
)

// Dialect translates the calls of a set of tools, by the aliases that those carry.
// A call to any other tool keeps its name and its parameters.
type Dialect struct {
	tools []tool.Tool
}

// New returns the dialect of all tools that a session could have. Of two with the same name, the first counts.
func New(tools []tool.Tool) *Dialect { return &Dialect{tools: tools} }

// Names returns the names by which rules may call the tools.
func (d *Dialect) Names() access.ToolNames { return access.NamesOf(d.tools) }

func (d *Dialect) toolOf(call tool.Call) tool.Tool {
	for _, t := range d.tools {
		if t.Name == call.Name {
			return t
		}
	}
	return tool.Tool{Name: call.Name}
}

// NameOf returns the name that rules use for the tool of a call, unless that is a server's.
func (d *Dialect) NameOf(call tool.Call) string {
	if aliases := d.toolOf(call).Aliases; len(aliases) > 0 {
		return aliases[0]
	}
	return call.Name
}

// Use is one thing that a call does, as Claude Code would have it.
type Use struct {
	// Name is the tool's name in rules, and Aliases are all others.
	Name    string
	Aliases []string
	Input   jsonio.Object
	// Harmless and ReadOnly are those of the tool; see [tool.Tool].
	Harmless, ReadOnly bool
}

// AllNames returns every name by which a rule may call the tool.
func (u Use) AllNames() []string { return append([]string{u.Name}, u.Aliases...) }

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

// Uses returns what a call does: one use, or one for each entry of its batch. Paths are absolute.
// The function mcp may be nil.
func (d *Dialect) Uses(ctx context.Context, call tool.Call, mcp MCPTool) []Use {
	t := d.toolOf(call)
	use := useOf(t, call, mcp)

	var shared jsonio.Object
	_ = jsonio.Unmarshal(call.Arguments, &shared) // The arguments have been checked.
	var entries []jsonio.Object
	if t.Batch != "" && jsonio.Unmarshal(shared.Get(t.Batch), &entries) == nil {
		shared.Delete(t.Batch)
	}
	if len(entries) == 0 {
		entries = []jsonio.Object{nil}
	}
	if access.ReadsFiles(use.Name) || access.WritesFiles(use.Name) {
		path := Absolute(ctx, call.Sandbox, Use{Input: shared}.Text("path"))
		shared.Set("path", jsonio.MustMarshal(path))
	}
	if use.Name == access.Bash {
		scale(shared, "timeout", 1000)
	}

	var uses []Use
	for _, entry := range entries {
		use.Input = withAliases(withEntry(shared, entry), t.ParameterAliases)
		uses = append(uses, use)
	}
	return uses
}

// useOf returns what all uses of a call have in common.
func useOf(t tool.Tool, call tool.Call, mcp MCPTool) Use {
	use := Use{Name: t.Name, Aliases: []string{t.Name}, Harmless: t.Harmless, ReadOnly: call.ReadOnly}
	if len(t.Aliases) > 0 {
		use.Name = t.Aliases[0]
		use.Aliases = slices.Concat(t.Aliases[1:], use.Aliases)
	}
	if mcp == nil {
		return use
	}
	if server, name, readOnly, ok := mcp(call.Name); ok {
		use.Name = "mcp__" + server + "__" + name
		use.Harmless = false
		use.ReadOnly = readOnly
	}
	return use
}

// withEntry lays an entry of a batch over the arguments that all entries share. An entry cannot name another file.
func withEntry(shared, entry jsonio.Object) jsonio.Object {
	input := slices.Clone(shared)
	for _, member := range entry {
		if member.Key != "path" {
			input.Set(member.Key, member.Value)
		}
	}
	return input
}

// withAliases renames the parameters. It drops what the model has itself
// given under an alias, which a rule would judge in place of the real value.
func withAliases(input jsonio.Object, aliases map[string]string) jsonio.Object {
	parameters := invert(aliases)
	input = slices.DeleteFunc(input, func(m jsonio.Member) bool { return parameters[m.Key] != "" })
	rename(input, aliases)
	return input
}

// Arguments is the reverse of [Dialect.Uses].
func (d *Dialect) Arguments(call tool.Call, uses []Use) (json.RawMessage, error) {
	t := d.toolOf(call)
	var entries []jsonio.Object
	for _, use := range uses {
		entry := slices.Clone(use.Input)
		rename(entry, invert(t.ParameterAliases))
		if use.Name == access.Bash {
			scale(entry, "timeout", 0.001)
		}
		entries = append(entries, entry)
	}
	if t.Batch == "" {
		return jsonio.Marshal(entries[0])
	}

	var arguments jsonio.Object
	_ = jsonio.Unmarshal(call.Arguments, &arguments) // The arguments have been checked.
	if slices.Contains(t.Aliases, access.Edit) {
		file := entries[0].Get("path")
		for i := range entries {
			if string(entries[i].Get("path")) != string(file) {
				return nil, errors.New("a hook has sent the edits of one call to different files")
			}
			entries[i].Delete("path")
		}
		arguments.Set("path", file)
	}
	arguments.Set(t.Batch, jsonio.MustMarshal(entries))
	return jsonio.Marshal(arguments)
}

func invert(names map[string]string) map[string]string {
	inverse := make(map[string]string, len(names))
	for from, to := range names {
		inverse[to] = from
	}
	return inverse
}

func rename(input jsonio.Object, names map[string]string) {
	for i, member := range input {
		if name, ok := names[member.Key]; ok {
			input[i].Key = name
		}
	}
}

// scale multiplies an input, if that is a number of a sensible size.
func scale(input jsonio.Object, key string, factor float64) {
	var n float64
	if jsonio.Unmarshal(input.Get(key), &n) == nil && n < 1e12 {
		input.Set(key, jsonio.MustMarshal(n*factor))
	}
}
