package packages

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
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

// EnsurePi installs Pi's own packages, unless they are there or the same version of Pi is on path.
// An extension needs them as soon as it draws, even if it imports none.
func (in Installer) EnsurePi(ctx context.Context, path string) error {
	for _, folder := range installedPis(path) {
		manifest, err := jsonfile.Read(filepath.Join(folder, "package.json"))
		if err == nil && manifest.Root().Get("version").Text() == PiVersion {
			return nil
		}
	}
	_, err := in.EnsureRuntime(ctx, agentPackage)
	return err
}

// installedPis returns the package of each Pi that npm has put on path.
func installedPis(path string) (folders []string) {
	for _, dir := range filepath.SplitList(path) {
		above, _, found := strings.Cut(disk.Canonical(filepath.Join(dir, "pi")), agentPackage+"/dist/")
		if found && filepath.IsAbs(dir) {
			folders = append(folders, above+agentPackage)
		}
	}
	return folders
}

// Runtimes returns the folders from which Pi's packages may be found, best first:
// pith's own copies, those of each Pi on path, and what other releases of pith have installed.
func (in Installer) Runtimes(path string) []string {
	agent := in.Folder(runtimeSource(agentPackage))
	own := []string{agent, in.Folder(runtimeSource("typebox"))}
	others, _ := filepath.Glob(filepath.Join(filepath.Dir(agent), "pi-coding-agent-*", "node_modules")) // A bad pattern finds none.
	return slices.Concat(own, installedPis(path), others)
}

// missingPeers returns what the package in root expects its user to install, in the form that npm takes.
func missingPeers(root string) (specs []string, err error) {
	manifest, err := jsonfile.Read(filepath.Join(root, "package.json"))
	if err != nil {
		return nil, err
	}
	fields := manifest.Root()
	for name, versions := range fields.Get("peerDependencies").Fields() {
		isOptional := fields.Get("peerDependenciesMeta").Get(name).Get("optional").Bool()
		isDependency := !fields.Get("dependencies").Get(name).IsNull()
		if !isOptional && !isDependency && !isProvided(name) {
			specs = append(specs, name+"@"+versions.Text())
		}
	}
	return specs, nil
}
