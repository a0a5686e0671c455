package container

import (
	"context"
	"os"
)

// reap never runs: the container is Linux.
func reap(context.Context, *os.Process) int { return 1 }
