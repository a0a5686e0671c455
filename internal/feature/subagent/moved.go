package subagent

import "github.com/pith/pith/internal/config/claude"

//go:fix inline
type Agent = claude.Agent
