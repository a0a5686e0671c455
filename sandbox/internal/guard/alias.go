// Package guard stands in for internal/guard until its last importer has moved.
package guard

import "github.com/pith/pith/internal/guard"

// Plan is [guard.Plan].
type Plan = guard.Plan
