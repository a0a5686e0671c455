// Package envfile reads and writes the files of named environments. Each describes an agent with its servers,
// skills, rules and sandbox, in a file of aienv's two schemas.
package envfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// version is the version of the file's format.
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

// Agent is the program that an environment runs. It has either the Name of an agent that pith has an adapter for, or a Command.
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

// Skill says where an environment's skill comes from: a Package of the skills directory, or a Path.
type Skill struct{ Name, Package, Path string }

// Pair is an entry of a mapping, whose order is kept.
type Pair struct{ Key, Value string }

// HasKey reports whether one of the pairs has this key.
func HasKey(pairs []Pair, key string) bool {
	return slices.ContainsFunc(pairs, func(pair Pair) bool { return pair.Key == key })
}

// Reference reads a value that ends in "env:KEY", which stands for that variable.
func Reference(value string) (prefix, key string, ok bool) {
	at := strings.LastIndex(value, "env:")
	if at < 0 {
		return value, "", false
	}
	prefix = value[:at]
	key = value[at+len("env:"):]
	startsWord := prefix == "" || strings.HasSuffix(prefix, " ") || strings.HasSuffix(prefix, "=")
	if !startsWord || !isVariable(key) {
		return value, "", false
	}
	return prefix, key, true
}

func isVariable(name string) bool {
	if name == "" || (name[0] >= '0' && name[0] <= '9') {
		return false
	}
	return strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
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
		servers.Content = append(servers.Content, scalar(s.Name), s.node())
	}
	skills := &yaml.Node{Kind: yaml.SequenceNode}
	rules := &yaml.Node{Kind: yaml.SequenceNode}
	for _, s := range d.Skills {
		skills.Content = append(skills.Content, s.node())
	}
	for _, path := range d.Rules {
		rules.Content = append(rules.Content, mapping(field{"path", scalar(path)}))
	}
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err := encoder.Encode(mapping(
		field{"name", scalar(d.Name)},
		field{"description", scalar(d.Description)},
		field{"agent", scalar(d.Agent.Name)},
		field{"model", scalar(d.Model)},
		field{"prompt", scalar(d.Prompt)},
		field{"workdir", scalar(d.Workdir)},
		field{"mcp", servers},
		field{"skills", skills},
		field{"rules", rules},
	))
	return b.Bytes(), errors.Join(err, encoder.Close())
}

func (s Server) node() *yaml.Node {
	kind := "remote"
	if s.SSE {
		kind = "sse"
	} else if s.URL == "" {
		kind = "local"
	}
	return mapping(
		field{"type", scalar(kind)},
		field{"command", sequence(s.Command)},
		field{"url", scalar(s.URL)},
		field{"env", pairs(s.Env)},
		field{"headers", pairs(s.Headers)},
	)
}

func (s Skill) node() *yaml.Node {
	source := ""
	if s.Package != "" {
		source = "registry"
	}
	return mapping(
		field{"name", scalar(s.Name)},
		field{"source", scalar(source)},
		field{"package", scalar(s.Package)},
		field{"path", scalar(s.Path)},
	)
}

// field is one entry of a YAML mapping.
type field struct {
	key   string
	value *yaml.Node
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// mapping returns a YAML mapping of the fields that are not empty.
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
