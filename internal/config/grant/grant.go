// Package grant describes what a project's files would run or allow, so that the
// user can be shown it, and asked again when it changes.
package grant

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
)

// Grant is one thing that would run or be allowed.
type Grant struct {
	// Text describes the grant, and is safe to show. Digest covers the text and the content of its scripts.
	Text, Digest string
}

// New returns the grant for a value, such as a command, of some kind.
func New(kind, value string, scripts Scripts) Grant {
	if scripts.pinned == nil {
		scripts.Pin()
	}
	names := scripts.pinned.names
	digest := scripts.pinned.digest
	text := kind + ": " + value
	sum := sha256.Sum256([]byte(text + "\x00" + digest))
	if len(names) > 0 {
		text += " [with the content of " + strings.Join(names, ", ") + "]"
	}
	text = strings.Join(strings.Fields(plain.Visible(strings.ReplaceAll(text, "\n", " ⏎ "))), " ")
	return Grant{text, fmt.Sprintf("%.16x", sum)}
}

// File is [New] for a text whose lines matter. They are shown indented.
func File(kind, text string, scripts Scripts) Grant {
	g := New(kind, text, scripts)
	g.Text = kind + ":\n    | " + strings.ReplaceAll(plain.Visible(strings.TrimSpace(text)), "\n", "\n    | ")
	return g
}

// Pinned is a grant with the check that its scripts are still the same.
type Pinned struct {
	Grant
	Verify func() error
}

// Server returns the grant for an entry of mcpServers. It reports false for an entry that only changes how another is
// exposed.
func Server(name string, entry []byte, root, dir string) (Pinned, bool) {
	var fields jsonio.Object
	_ = jsonio.Unmarshal(entry, &fields) // An entry that is not an object starts nothing.
	for _, key := range []string{"enabled", "exposure", "toolExposure", "description", "timeout"} {
		fields.Delete(key)
	}
	if len(fields) == 0 || len(fields) == 1 && fields[0].Key == "disabled" {
		return Pinned{}, false
	}
	var cwd string
	_ = jsonio.Unmarshal(fields.Get("cwd"), &cwd) // Most entries have no "cwd".
	text := string(jsonio.MustMarshal(fields))
	scripts := Scripts{Root: root, Dir: disk.Resolve(cwd, dir, ""), Text: text}
	verify := scripts.Pin()
	return Pinned{New("MCP server "+name, text, scripts), verify}, true
}

// Digests returns the digests of the grants.
func Digests(grants []Grant) (digests []string) {
	for _, g := range grants {
		digests = append(digests, g.Digest)
	}
	return digests
}

// Besides returns the grants that are not among the approved, each once.
func Besides(grants []Grant, approved []string) (others []Grant) {
	seen := map[string]bool{}
	for _, digest := range approved {
		seen[digest] = true
	}
	for _, g := range grants {
		if !seen[g.Digest] {
			seen[g.Digest] = true
			others = append(others, g)
		}
	}
	return others
}
