package ignore

import (
	"context"

	"github.com/pith/pith/sandbox"
)

// Above returns the rules that reach a folder from the folders above it. The folder's path is absolute.
func Above(ctx context.Context, box sandbox.Sandbox, dir string) Rules {
	return Rules{inheritedRules(ctx, box, placeOf(dir))}
}

// OfRepository returns the rules in info/exclude of the repository whose top is at this absolute path.
func OfRepository(ctx context.Context, box sandbox.Sandbox, dir string) Rules {
	return Rules{repositoryRules(ctx, box, placeOf(dir))}
}
