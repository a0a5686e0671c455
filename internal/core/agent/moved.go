package agent

import (
	"context"
	"time"

	"github.com/pith/pith/internal/core/retry"
)

// Retry has moved.
//
//go:fix inline
type Retry = retry.Policy

// Tries has moved.
//
//go:fix inline
type Tries = retry.Tries

// Sleep has moved.
//
//go:fix inline
func Sleep(ctx context.Context, d time.Duration) bool { return retry.Sleep(ctx, d) }
