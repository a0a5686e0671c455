package guidance

import "github.com/pith/pith/internal/config/claude"

//go:fix inline
type File = claude.InstructionFile
