package feature

import (
	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

// Parent is the pith whose extension has started this one. It judges and runs this one's tool calls, and makes its requests.
type Parent struct {
	Address link.Address
	// Depth is 1 if the parent is the user's own pith.
	Depth int
	// Sandbox describes the parent's, and is "" if it has none.
	Sandbox string
	// Model is that of the parent's session, and Models are all that it has.
	Model  llm.Model
	Models []llm.Model
	// Mode is the one that this pith's command line asks for, or "".
	Mode access.Mode
	// Notices name the flags that have no effect in a child.
	Notices []string
}
