package hub

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/mcp/client"
)

const (
	namePrefix = "mcp__"
	maxName    = 64
	// hashedStem is how many bytes of a name are kept when a hash is appended to it.
	hashedStem = 55
)

// CheckName returns an error if a server's name is invalid, or collides with one of the others.
func CheckName(name string, others []string) error {
	if name == "" || identifier(name) != strings.ReplaceAll(name, "-", "_") {
		return errors.New("a server's name may hold only letters, digits, _ and -")
	}
	if at := slices.IndexFunc(others, func(other string) bool { return SameName(name, other) }); at >= 0 {
		return fmt.Errorf("its tools would have the names of those of %s; rename one of the two", others[at])
	}
	return nil
}

// SameName reports whether two names are one server's: - and _ count the same.
func SameName(a, b string) bool {
	return strings.ReplaceAll(a, "-", "_") == strings.ReplaceAll(b, "-", "_")
}

// identifier replaces everything but ASCII letters and digits with underscores.
func identifier(text string) string {
	return strings.Map(func(r rune) rune {
		isLetter := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
		if isLetter || ('0' <= r && r <= '9') {
			return r
		}
		return '_'
	}, text)
}

func toolPrefix(server string) string { return namePrefix + identifier(server) + "__" }

// Namespace returns what the names of the server's tools start with, without the last two underscores.
func (s *Server) Namespace() string { return namePrefix + identifier(s.Name) }

// mayOwn reports whether a name can be that of one of the server's tools or prompts.
func (s *Server) mayOwn(name string) bool {
	own := toolPrefix(s.Name)
	return strings.HasPrefix(name, own[:min(len(own), hashedStem)])
}

// Tool is a server's tool under the name that the model knows.
type Tool struct {
	Name     string
	Exposure Exposure
	Spec     *sdk.Tool
	server   *Server
	// schema and outputSchema do their work once, since a script asks for all tools at each of its calls.
	schema, outputSchema func() []byte
}

// toolCache holds the tools of one offer, so that their names are worked out only once.
type toolCache struct {
	offer *client.Offer
	tools []Tool
}

// Tools returns the tools that the server last listed, sorted by name.
func (s *Server) Tools() []Tool {
	offer := s.Offer()
	if cache := s.cachedTools.Load(); cache != nil && cache.offer == offer {
		return cache.tools
	}
	serverNames := make([]string, len(offer.Tools))
	for i, spec := range offer.Tools {
		serverNames[i] = spec.Name
	}
	tools := make([]Tool, len(serverNames))
	for i, name := range s.qualify(serverNames) {
		spec := offer.Tools[i]
		tools[i] = Tool{
			Name:         name,
			Exposure:     s.exposureOf(serverNames[i]),
			Spec:         spec,
			server:       s,
			schema:       sync.OnceValue(func() []byte { return schemaOf(spec) }),
			outputSchema: sync.OnceValue(func() []byte { return outputSchemaOf(spec) }),
		}
	}
	slices.SortStableFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	tools = slices.CompactFunc(tools, func(a, b Tool) bool { return a.Name == b.Name })
	s.cachedTools.Store(&toolCache{offer, tools})
	return tools
}

// qualify returns distinct names that every provider takes. They do not depend
// on the order of the list, or on which other servers have connected.
func (s *Server) qualify(serverNames []string) []string {
	names := make([]string, len(serverNames))
	uses := map[string]int{}
	for i, name := range serverNames {
		names[i] = toolPrefix(s.Name) + identifier(name)
		uses[names[i]]++
	}
	for i, name := range names {
		fitsOtherServer := slices.ContainsFunc(s.hub.Servers(), func(other *Server) bool {
			return len(other.Name) > len(s.Name) && other.mayOwn(name)
		})
		if len(name) > maxName || uses[name] > 1 || fitsOtherServer {
			names[i] = fmt.Sprintf("%.*s_%.4x", hashedStem, name, sha256.Sum256([]byte(s.Name+"\x00"+serverNames[i])))
		}
	}
	return names
}

// Origin returns the server's name and the server's own name for a tool, given the name
// that the model uses. The last result is false for an unknown tool.
func (h *Hub) Origin(name string) (server, tool string, readOnly, ok bool) {
	t, ok := findTool(h.Servers(), name)
	if !ok {
		return "", "", false, false
	}
	return t.server.Name, t.Spec.Name, t.isReadOnly(), true
}

func findTool(servers []*Server, name string) (Tool, bool) {
	for _, s := range servers {
		tools := s.Tools()
		at, ok := slices.BinarySearchFunc(tools, name, func(t Tool, name string) int { return strings.Compare(t.Name, name) })
		if ok {
			return tools[at], true
		}
	}
	return Tool{}, false
}
