package localmodel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/models/localmodel/release"
)

// Install says which of llama.cpp's own builds to install.
type Install struct {
	Client   *release.Client
	Hardware Hardware
	// Tag names a release, and Backend is the only backend to try. Without them, pith takes the latest release and the best backend.
	Tag     string
	Backend release.Backend
	// Current is the build in use, or zero. It is not given up for a worse one, unless Backend is set.
	Current Build
	// OnlyBetter also keeps Current if the new build would be just as good.
	OnlyBetter bool
	Progress   release.Progress
}

// ErrNoBuild says that no build of a release suits this machine, so that trying again is of no use.
var ErrNoBuild = errors.New("none of llama.cpp's own builds is of use here")

// unsuitableError says why a build is passed over for the next best. Any other
// error ends the installation, since a broken download is no reason to settle for less.
type unsuitableError struct{ error }

// Install downloads the best build that works here, and makes it the one that [Runner.Program] finds.
// The tag is that of its release. If it fails, the build before stays in use.
func (r *Runner) Install(ctx context.Context, in Install) (b Build, tag string, err error) {
	unlock, err := r.lockBuilds(ctx)
	if err != nil {
		return b, "", err
	}
	defer unlock()
	found, err := in.Client.Find(ctx, in.Tag)
	if err != nil {
		return b, "", err
	}
	var reasons []string
	for _, p := range in.packages(found) {
		b, err = r.installPackage(ctx, in, p)
		if _, passedOver := errors.AsType[unsuitableError](err); passedOver {
			reasons = append(reasons, fmt.Sprintf("%s: %v", p.Program.Name, err))
			continue
		}
		if err == nil && len(reasons) > 0 {
			r.Notify("These builds of llama.cpp were passed over:\n  " + strings.Join(reasons, "\n  "))
		}
		return b, found.Tag, err
	}
	r.removeDownloads()
	if len(reasons) == 0 {
		reasons = []string{fmt.Sprintf("%s has no such build for %s on %s, or none for this GPU and its driver", found.Tag, in.Hardware.OS, in.Hardware.Arch)}
	}
	return Build{}, "", fmt.Errorf("%w:\n  %s", ErrNoBuild, strings.Join(reasons, "\n  "))
}

// packages returns the builds to try, in order.
func (in Install) packages(found release.Release) []release.Package {
	backends := in.Hardware.backends()
	if in.Backend != "" {
		backends = []release.Backend{in.Backend}
	}
	var packages []release.Package
	for _, backend := range backends {
		packages = append(packages, found.Packages(in.Hardware.Target, backend)...)
	}
	return packages
}

// installPackage tries a build in a folder of its own, which gets its name only if all is well.
func (r *Runner) installPackage(ctx context.Context, in Install, p release.Package) (Build, error) {
	name := folderFor(p)
	if r.readBuilds().Current == name {
		if b, err := in.try(ctx, p, r.buildsPath(name)); err == nil {
			return b, nil
		}
	}
	trial := r.buildsPath(trialFolder)
	if err := errors.Join(os.RemoveAll(trial), os.Mkdir(trial, 0o700)); err != nil {
		return Build{}, err
	}
	// If this fails, the next installation removes the folder.
	defer func() { _ = os.RemoveAll(trial) }()
	if err := r.fetchAsset(ctx, in, p.Program, trial); err != nil {
		return Build{}, err
	}
	if p.Runtime.Name != "" {
		// CUDA's libraries are large, and of no use if the program needs a newer system.
		if _, err := inspectFolder(ctx, trial); err != nil {
			return Build{}, err
		}
		if err := r.fetchAsset(ctx, in, p.Runtime, trial); err != nil {
			return Build{}, err
		}
	}
	b, err := in.try(ctx, p, trial)
	if err != nil {
		return Build{}, err
	}
	b.Program, err = r.adoptBuild(trial, name)
	return b, err
}

// folderFor names a build's folder after its archive, which has the tag, the system and the backend in its name.
func folderFor(p release.Package) string {
	return strings.TrimSuffix(strings.TrimSuffix(p.Program.Name, ".zip"), ".tar.gz")
}

// fetchAsset unpacks an asset into dir, once it has passed its check.
func (r *Runner) fetchAsset(ctx context.Context, in Install, a release.Asset, dir string) error {
	archive, err := in.Client.Download(ctx, a, r.buildsPath(downloadsFolder), in.Progress)
	if errors.Is(err, release.ErrNoChecksum) {
		return unsuitableError{err}
	}
	if err != nil {
		return err
	}
	return release.Unpack(ctx, a, archive, dir)
}

// inspectFolder inspects the llama-server of an unpacked build.
func inspectFolder(ctx context.Context, dir string) (Build, error) {
	program, ok := serverIn(dir)
	if !ok {
		return Build{}, unsuitableError{errors.New("it has no llama-server")}
	}
	b, err := program.Inspect(ctx)
	if err != nil && ctx.Err() == nil {
		err = unsuitableError{err}
	}
	return b, err
}

// try checks that an unpacked build starts, sees the GPU that it is for, and is worth having.
func (in Install) try(ctx context.Context, p release.Package, dir string) (Build, error) {
	b, err := inspectFolder(ctx, dir)
	if err != nil {
		return b, err
	}
	if p.Backend != release.CPU && len(b.devices) == 0 {
		return b, unsuitableError{fmt.Errorf("it sees no GPU; %s", driverHint(p.Backend))}
	}
	if in.Backend != "" || in.Current.Program == nil {
		return b, nil
	}
	gain := b.compare(in.Current, in.Hardware)
	if gain < 0 {
		return b, unsuitableError{errors.New("it would use less of this machine than the build in use")}
	}
	if gain == 0 && in.OnlyBetter {
		return b, unsuitableError{errors.New("it would use no more of this machine than the build in use")}
	}
	return b, nil
}

func driverHint(backend release.Backend) string {
	switch backend {
	case release.CUDA:
		return "check NVIDIA's driver with nvidia-smi"
	case release.ROCm:
		return "it needs the version of ROCm in its name"
	}
	return "install the GPU's Vulkan driver, and check it with vulkaninfo"
}

// serverIn finds llama-server in a folder, or with "" on PATH.
func serverIn(dir string) (Program, bool) {
	path, err := exec.LookPath(filepath.Join(dir, "llama-server"))
	return Program{path}, err == nil
}
