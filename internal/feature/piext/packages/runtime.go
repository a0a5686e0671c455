package packages

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/pkgsource"
)

const (
	// agentPackage is Pi itself. It depends on all the other packages that extensions may import without having installed them.
	agentPackage = "@earendil-works/pi-coding-agent"
	// PiVersion is the version of Pi whose packages extensions get.
	PiVersion = "1.11.0"
)

// runtimeSource returns Pi's own package, or the far smaller typebox if that is all that is needed.
func runtimeSource(name string) pkgsource.Source {
	if name == "typebox" {
		return pkgsource.NPM(name, "1.3.27")
	}
	return pkgsource.NPM(agentPackage, PiVersion)
}

// isProvided reports whether extensions get a package from pith, under its name of today or a former one.
func isProvided(name string) bool {
	return name == "typebox" || name == "@sinclair/typebox" ||
		strings.HasPrefix(name, "@earendil-works/pi-") || strings.HasPrefix(name, "@mariozechner/pi-")
}

// EnsureRuntime installs one of the packages that extensions get from pith, if it is missing, and returns its folder.
func (in Installer) EnsureRuntime(ctx context.Context, name string) (string, error) {
	source := runtimeSource(name)
	if _, err := in.Ensure(ctx, source, false); err != nil {
		return "", fmt.Errorf("%w\nExtensions need that package. When pith can reach npm, run: pith update", err)
	}
	return in.Folder(source), nil
}

// EnsurePi installs Pi's own packages if they are missing. An extension needs them as soon as it draws, even if it imports none.
func (in Installer) EnsurePi(ctx context.Context) error {
	_, err := in.EnsureRuntime(ctx, agentPackage)
	return err
}

// Runtimes returns the folders from which Pi's packages may be found, best first:
// pith's own copies, those of each Pi on path, and what other releases of pith have installed.
func (in Installer) Runtimes(path string) []string {
	agent := in.Folder(runtimeSource(agentPackage))
	folders := []string{agent, in.Folder(runtimeSource("typebox"))}
	for _, dir := range filepath.SplitList(path) {
		if pi := filepath.Join(dir, "pi"); filepath.IsAbs(pi) && disk.Exists(pi) {
			folders = append(folders, filepath.Dir(disk.Canonical(pi)))
		}
	}
	others, _ := filepath.Glob(filepath.Join(filepath.Dir(agent), "*pi-coding-agent*", "node_modules")) // A bad pattern finds none.
	return append(folders, others...)
}
