// Package market offers the servers and skills that an environment can have:
// from curated lists, the MCP registry and the skills directory.
package market

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/base/yamlfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/mcp/hub"
)

//go:embed curated.yaml
var embedded string

// Offer is a server or a skill to choose.
type Offer struct {
	Name, Description string
	// One of these is set.
	Server *envfile.Server
	Skill  *envfile.Skill
	// Needs are the variables that a server takes.
	Needs []Variable
	// Own marks an entry of the user's lists, and Overrides one that replaces pith's.
	Own, Overrides bool
	// pkg is a server's package without its version.
	pkg string
}

// Same reports whether two offers cannot both be chosen.
func (o Offer) Same(other Offer) bool {
	return hub.SameName(o.Name, other.Name) || o.pkg != "" && o.pkg == other.pkg
}

// Variable is one that a server takes.
type Variable struct {
	Key, Description string
	Required         bool
}

// Curated holds the lists.
type Curated struct{ Servers, Skills []Offer }

// LoadCurated merges the user's lists in dir into pith's, by name. A file that cannot be read is skipped with a warning.
func LoadCurated(dir string, warn func(string)) Curated {
	all, err := parseCurated("curated.yaml", embedded)
	if err != nil {
		panic(err)
	}
	paths := disk.Glob(dir, "*.y*ml")
	for _, path := range paths {
		var own Curated
		text, err := textfile.Read(path)
		if err == nil {
			own, err = parseCurated(path, text)
		}
		if err != nil {
			warn("A list is left out: " + err.Error())
			continue
		}
		all.Servers = merge(all.Servers, own.Servers)
		all.Skills = merge(all.Skills, own.Skills)
	}
	return all
}

func merge(all, own []Offer) []Offer {
	for _, offer := range own {
		offer.Own = true
		if at := slices.IndexFunc(all, func(other Offer) bool { return other.Name == offer.Name }); at >= 0 {
			offer.Overrides = true
			all[at] = offer
		} else {
			all = append(all, offer)
		}
	}
	return all
}

func parseCurated(path, text string) (c Curated, err error) {
	f, err := yamlfile.Parse(path, text)
	if err != nil {
		return c, err
	}
	get := f.Root().Fields("mcps", "skills")
	for _, v := range get("mcps").Elements() {
		c.Servers = append(c.Servers, readServer(v))
	}
	for _, v := range get("skills").Elements() {
		get := v.Fields("name", "package", "description", "installs")
		skill := envfile.Skill{Name: get("name").Text(), Package: get("package").Text()}
		if envfile.CheckSkillName(skill.Name) != nil || skill.Package == "" {
			v.Failf("needs a name of one word, and a package")
		}
		c.Skills = append(c.Skills, Offer{Name: skill.Name, Description: get("description").Text(), Skill: &skill})
	}
	return c, f.Err()
}

func readServer(v yamlfile.Value) Offer {
	get := v.Fields("name", "displayName", "description", "type", "registryType", "package", "version", "command", "url", "headers", "env")
	s := &envfile.Server{Name: get("name").Text(), Command: get("command").Texts(), URL: get("url").Text()}
	offer := Offer{
		Name:        s.Name,
		Description: cmp.Or(get("description").Text(), get("displayName").Text()),
		Server:      s,
		pkg:         cmp.Or(get("package").Text(), s.URL),
	}
	for name, value := range get("headers").Members() {
		s.Headers = append(s.Headers, envfile.Pair{Key: name, Value: value.Text()})
	}
	var needs []Variable
	for _, v := range get("env").Elements() {
		get := v.Fields("key", "description", "required")
		needs = append(needs, Variable{
			Key:         get("key").Text(),
			Description: get("description").Text(),
			Required:    get("required").Bool(false),
		})
	}
	offer.need(needs...)
	if s.URL == "" && s.Command == nil && offer.pkg != "" {
		kind := cmp.Or(get("registryType").OneOf("npm", "pypi", "go", "oci"), "npm")
		s.Command = commandFor(kind, offer.pkg, get("version").Text(), nil, s.Env)
	}
	if s.Name == "" || s.Target() == "" {
		v.Failf("needs a name, and a package, a command or a url")
	}
	return offer
}

// need records the variables that the server takes. A local server also gets a reference to each required variable.
func (o *Offer) need(variables ...Variable) {
	for _, v := range variables {
		if at := slices.IndexFunc(o.Needs, func(known Variable) bool { return known.Key == v.Key }); at < 0 {
			o.Needs = append(o.Needs, v)
		} else {
			o.Needs[at].Required = o.Needs[at].Required || v.Required
		}
		s := o.Server
		if v.Required && s.URL == "" && !envfile.HasKey(s.Env, v.Key) {
			s.Env = append(s.Env, envfile.Pair{Key: v.Key, Value: "env:" + v.Key})
		}
	}
}

// commandFor returns what runs one version of a package, or nil for a kind that pith does not know.
func commandFor(kind, pkg, version string, runtimeArgs []string, env []envfile.Pair) []string {
	pinned := func(separator string) string {
		if version == "" {
			return pkg
		}
		return pkg + separator + version
	}
	switch kind {
	case "npm":
		runtimeArgs = slices.DeleteFunc(runtimeArgs, func(arg string) bool { return arg == "-y" })
		return slices.Concat([]string{"npx", "-y"}, runtimeArgs, []string{pinned("@")})
	case "pypi":
		return slices.Concat([]string{"uvx"}, runtimeArgs, []string{pinned("@")})
	case "go":
		version = "v" + strings.TrimPrefix(version, "v")
		if version == "v" {
			version = "latest"
		}
		return slices.Concat([]string{"go", "run"}, runtimeArgs, []string{pinned("@")})
	case "oci":
		if strings.ContainsAny(path.Base(pkg), ":@") {
			version = ""
		}
		command := []string{"docker", "run", "-i", "--rm"}
		for _, pair := range env {
			command = append(command, "-e", pair.Key)
		}
		runtimeArgs = slices.DeleteFunc(runtimeArgs, func(arg string) bool { return arg == "run" || arg == "-i" || arg == "--rm" })
		return slices.Concat(command, runtimeArgs, []string{pinned(":")})
	}
	return nil
}
