package hooks

import "github.com/pith/pith/internal/config/claude"

//go:fix inline
type Hook = claude.Hook

//go:fix inline
type Program = claude.Program
