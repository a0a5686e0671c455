package subagent

import "github.com/pith/pith/internal/config/claude"

//go:fix inline
type Agent = claude.Agent

//go:fix inline
type Line = Semaphore

//go:fix inline
func NewLine(slots int) *Semaphore { return NewSemaphore(slots) }
