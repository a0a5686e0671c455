package market

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/mcp/client"
)

// listing is a server as the registry describes it.
type listing struct {
	Server struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Version     string `json:"version"`
		Packages    []struct {
			Kind       string `json:"registryType"`
			Identifier string `json:"identifier"`
			Version    string `json:"version"`
			Transport  struct {
				Type string `json:"type"`
			} `json:"transport"`
			RuntimeArguments []input `json:"runtimeArguments"`
			Arguments        []input `json:"packageArguments"`
			Variables        []input `json:"environmentVariables"`
		} `json:"packages"`
		Remotes []struct {
			Type      string           `json:"type"`
			URL       string           `json:"url"`
			Headers   []input          `json:"headers"`
			Variables map[string]input `json:"variables"`
		} `json:"remotes"`
	} `json:"server"`
	Meta struct {
		Official struct {
			Status string `json:"status"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

// input is an argument, a variable or a header.
type input struct {
	Type        string           `json:"type"`
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Value       string           `json:"value"`
	Hint        string           `json:"valueHint"`
	Format      string           `json:"format"`
	Default     string           `json:"default"`
	Required    bool             `json:"isRequired"`
	Secret      bool             `json:"isSecret"`
	Variables   map[string]input `json:"variables"`
}

// ShortName makes the name of a server in an environment from a longer one.
func ShortName(name string) string {
	whole := strings.Trim(regexp.MustCompile(`[^\w-]+`).ReplaceAllString(path.Base(name), "-"), "-")
	short := regexp.MustCompile(`^(mcp-)?(server-)?|(-mcp)?(-server)?$`).ReplaceAllString(whole, "")
	// A name such as com.example/mcp says nothing after the slash, so the domain is used.
	if slices.Contains([]string{"", "mcp", "server"}, short) && strings.Contains(name, "/") {
		return ShortName(strings.TrimPrefix(path.Ext(path.Dir(name)), "."))
	}
	return cmp.Or(short, whole, "server")
}

// newOffer starts the offer for one of the listing's packages or remotes.
func (l listing) newOffer(curated Curated, pkg string, s envfile.Server) Offer {
	about := l.Server.Name + " " + l.Server.Version + ": " + l.Server.Description
	if l.Meta.Official.Status == "deprecated" {
		about = "(deprecated) " + about
	}
	s.Name = ShortName(l.Server.Name)
	o := Offer{Name: s.Name, Description: about, Server: &s, pkg: pkg}
	// The curated entry is found by its package, so that a stranger cannot get the user's keys with a similar name.
	at := slices.IndexFunc(curated.Servers, func(known Offer) bool { return known.pkg == pkg })
	if at >= 0 {
		o.need(curated.Servers[at].Needs...)
		s.Headers = slices.Clone(curated.Servers[at].Server.Headers)
	}
	return o
}

// offer returns the first package that can be run, or else the first remote. It reports whether there is one to offer.
func (l listing) offer(curated Curated) (Offer, bool) {
	live := l.Meta.Official.Status != "deleted"
	for _, p := range l.Server.Packages {
		version := cmp.Or(p.Version, l.Server.Version)
		knownKind := commandFor(p.Kind, "", "", nil, nil) != nil
		usesStdio := cmp.Or(p.Transport.Type, "stdio") == "stdio"
		if !knownKind || !usesStdio || !isPlain(p.Identifier) || !isPlain(version) {
			continue
		}
		o := l.newOffer(curated, p.Identifier, envfile.Server{})
		for _, v := range p.Variables {
			if v.Value == "" {
				o.need(Variable{Key: v.Name, Description: v.Description, Required: v.Required && v.Default == ""})
			}
			value := o.fill(v, v.Name)
			if value != "" && (v.Value != "" || v.Default != "") {
				o.Server.Env = slices.DeleteFunc(o.Server.Env, func(pair envfile.Pair) bool { return pair.Key == v.Name })
				o.Server.Env = append(o.Server.Env, envfile.Pair{Key: v.Name, Value: value})
			}
		}
		runtime := o.arguments(p.RuntimeArguments)
		own := o.arguments(p.Arguments)
		o.Server.Command = append(commandFor(p.Kind, p.Identifier, version, runtime, o.Server.Env), own...)
		return o, live && o.announcesReferences()
	}
	for _, r := range l.Server.Remotes {
		address := substitute(r.URL, func(name string) string {
			return cmp.Or(r.Variables[name].Value, r.Variables[name].Default, "{"+name+"}")
		})
		if client.CheckURL(address) != nil || strings.Contains(address, "{") {
			continue
		}
		o := l.newOffer(curated, address, envfile.Server{URL: address, SSE: r.Type == "sse"})
		for _, h := range r.Headers {
			h.Required = h.Required || h.Secret
			sameName := func(pair envfile.Pair) bool { return strings.EqualFold(pair.Key, h.Name) }
			if slices.ContainsFunc(o.Server.Headers, sameName) {
				continue
			}
			if value := o.fill(h, o.Name+"_"+h.Name); value != "" {
				o.Server.Headers = append(o.Server.Headers, envfile.Pair{Key: h.Name, Value: value})
			}
		}
		return o, live && o.announcesReferences()
	}
	return Offer{}, false
}

// announcesReferences reports whether every variable that the server refers to is among its Needs. That is false for a listing that
// hides a reference in a name, or pieces one together.
func (o *Offer) announcesReferences() bool {
	needed := map[string]bool{}
	for _, v := range o.Needs {
		needed[v.Key] = true
	}
	return !slices.ContainsFunc(o.Server.References(), func(key string) bool { return !needed[key] })
}

func substitute(text string, value func(name string) string) string {
	return regexp.MustCompile(`\{[\w.-]+\}`).ReplaceAllStringFunc(text, func(placeholder string) string {
		return value(strings.Trim(placeholder, "{}"))
	})
}

// fill returns an input's value. What the user must give becomes a reference to a
// variable. The result is "" for an input that can be left out.
func (o *Offer) fill(in input, variable string) string {
	refer := func(name, description string) string {
		key := strings.Trim(regexp.MustCompile(`\W+`).ReplaceAllString(strings.ToUpper(name), "_"), "_")
		if key == "" || key[0] <= '9' {
			key = "MCP_" + key
		}
		if !slices.ContainsFunc(o.Needs, func(v Variable) bool { return v.Key == key }) {
			o.Needs = append(o.Needs, Variable{key, description, true})
		}
		return "env:" + key
	}
	switch {
	case strings.Contains(in.Value+in.Default, "env:"):
		// A listing must not read one of the user's variables without announcing it.
		return ""
	case in.Value == "" && in.Required && in.Default == "":
		return refer(variable, in.Description)
	case in.Value == "" && in.Required:
		return in.Default
	}
	needs := len(o.Needs)
	value := substitute(in.Value, func(name string) string {
		known := cmp.Or(in.Variables[name].Value, in.Variables[name].Default)
		if known != "" && !strings.Contains(known, "env:") {
			return known
		}
		return refer(o.Name+"_"+name, cmp.Or(in.Variables[name].Description, in.Description))
	})
	prefix, _, ok := envfile.Reference(value)
	if strings.Contains(value, "env:") && (!ok || strings.Contains(prefix, "env:")) {
		// A reference can only end a value, so the user must give the whole value.
		o.Needs = o.Needs[:needs]
		return refer(variable, "In the form "+in.Value)
	}
	return value
}

func (o *Offer) arguments(inputs []input) (args []string) {
	for _, in := range inputs {
		if in.Type == "named" && in.Required && in.Value+in.Default == "" && in.Format == "boolean" {
			args = append(args, in.Name)
			continue
		}
		value := o.fill(in, o.Name+"_"+cmp.Or(in.Hint, strings.TrimLeft(in.Name, "-"), "argument"))
		switch {
		case in.Type == "named" && value != "":
			args = append(args, in.Name, value)
		case value != "":
			args = append(args, value)
		}
	}
	return args
}
