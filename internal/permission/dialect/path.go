package dialect

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/pith/pith/sandbox"
)

// Absolute returns a path of the sandbox from its root. What ".." and "~" mean is for the sandbox to say.
func Absolute(ctx context.Context, box sandbox.Sandbox, name string) string {
	name = filepath.ToSlash(name)
	// start is the part of the name that only the sandbox can resolve.
	start := ""
	lastUp := strings.LastIndex("/"+name+"/", "/../")
	switch {
	case lastUp >= 0:
		start = name[:lastUp+len("..")]
	case name == "~" || strings.HasPrefix(name, "~/"):
		start = "~"
	}
	if start != "" {
		if resolved, err := box.Resolve(ctx, start); err == nil {
			return path.Join(filepath.ToSlash(resolved), name[len(start):])
		}
	}
	if path.IsAbs(name) || filepath.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(filepath.ToSlash(box.Dir()), name)
}
