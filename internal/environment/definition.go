// Package environment keeps named environments: an agent with its servers,
// skills, rules and sandbox, in a file of aienv's two schemas.
package environment

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// version is that of the file's format.
const version = 1

// Definition is what an env.yaml says.
type Definition struct {
	Name, Description      string
	Agent                  Agent
	Model, Prompt, Workdir string
	Servers                []Server
	Skills                 []Skill
	Rules                  []string

	Read, Edit, Bash []Pair
	Allow, Deny      []string
	// Base is the image to start from, in place of pith's own.
	Base             string
	Packages, Custom []string
	ForgetAudit      bool
}

// Agent is one that pith has an adapter for, by its Name, or else a Command.
type Agent struct {
	Name                       string
	Command, Args, Install     []string
	PromptFlag, ExitSubcommand string
	Env                        []Pair
	Mounts                     []Mount
}

// Mount shows a folder or file of this machine in the container.
type Mount struct {
	Source, Target string
	Writable       bool
}

// Server is an MCP server, with a Command or a URL.
type Server struct {
	Name         string
	Command      []string
	URL          string
	SSE          bool
	Env, Headers []Pair
	Exposure     string
}

// Skill is in a Package of the skills directory, or at a Path.
type Skill struct{ Name, Package, Path string }

// Pair is an entry of a mapping, whose order is kept.
type Pair struct{ Key, Value string }

// Reference reads a value that ends in "env:KEY", which stands for that variable.
func Reference(value string) (prefix, key string, ok bool) {
	at := strings.LastIndex(value, "env:")
	if at < 0 || at > 0 && !strings.ContainsAny(value[at-1:at], " =") || !isVariable(value[at+len("env:"):]) {
		return value, "", false
	}
	return value[:at], value[at+len("env:"):], true
}

func isVariable(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// References returns the variables that a server refers to.
func (s Server) References() (keys []string) {
	values := slices.Clone(s.Command)
	for _, pair := range slices.Concat(s.Env, s.Headers) {
		values = append(values, pair.Value)
	}
	for _, value := range values {
		if _, key, ok := Reference(value); ok && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Target returns the server's URL, or its command line.
func (s Server) Target() string { return s.URL + strings.Join(s.Command, " ") }

// marshal writes what `pith env create` can set.
func (d *Definition) marshal() ([]byte, error) {
	servers := mapping()
	for _, s := range d.Servers {
		kind := map[bool]string{true: "local", false: "remote"}[s.URL == ""]
		if s.SSE {
			kind = "sse"
		}
		servers.Content = append(servers.Content, scalar(s.Name),
			mapping(field{"type", scalar(kind)}, field{"command", sequence(s.Command)}, field{"url", scalar(s.URL)}, field{"env", pairs(s.Env)}, field{"headers", pairs(s.Headers)}))
	}
	skills := &yaml.Node{Kind: yaml.SequenceNode}
	rules := &yaml.Node{Kind: yaml.SequenceNode}
	for _, s := range d.Skills {
		source := map[bool]string{true: "registry"}[s.Package != ""]
		skills.Content = append(skills.Content, mapping(field{"name", scalar(s.Name)}, field{"source", scalar(source)}, field{"package", scalar(s.Package)}, field{"path", scalar(s.Path)}))
	}
	for _, path := range d.Rules {
		rules.Content = append(rules.Content, mapping(field{"path", scalar(path)}))
	}
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err := encoder.Encode(mapping(
		field{"name", scalar(d.Name)}, field{"description", scalar(d.Description)}, field{"agent", scalar(d.Agent.Name)}, field{"model", scalar(d.Model)},
		field{"prompt", scalar(d.Prompt)}, field{"workdir", scalar(d.Workdir)}, field{"mcp", servers}, field{"skills", skills}, field{"rules", rules}))
	return b.Bytes(), errors.Join(err, encoder.Close())
}

type field struct {
	key   string
	value *yaml.Node
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// mapping leaves out what is empty.
func mapping(fields ...field) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fields {
		if f.value.Value != "" || len(f.value.Content) > 0 {
			node.Content = append(node.Content, scalar(f.key), f.value)
		}
	}
	return node
}

func sequence(texts []string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, text := range texts {
		node.Content = append(node.Content, scalar(text))
	}
	return node
}

func pairs(all []Pair) *yaml.Node {
	var fields []field
	for _, pair := range all {
		fields = append(fields, field{pair.Key, scalar(pair.Value)})
	}
	return mapping(fields...)
}
