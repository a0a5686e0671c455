package release

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

// Backend is the part of a build that does the arithmetic. Every build can also use the CPU.
type Backend string

// The backends, by their names in the names of files. The build for Apple's chips has Metal without saying so.
const (
	CUDA   Backend = "cuda"
	Vulkan Backend = "vulkan"
	ROCm   Backend = "rocm"
	CPU    Backend = "cpu"
)

// Version is a major and a minor number.
type Version struct{ Major, Minor int }

// ParseVersion reads the first such pair in text, and returns zero if there is none.
func ParseVersion(text string) Version {
	match := regexp.MustCompile(`(\d{1,4})\.(\d{1,4})`).FindStringSubmatch(text)
	if match == nil {
		return Version{}
	}
	// The pattern matches at most four digits.
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return Version{major, minor}
}

func (v Version) compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor))
}

// Target is the system that a build is for.
type Target struct {
	// OS and Arch have Go's names.
	OS, Arch string
	// Driver is the newest CUDA that NVIDIA's driver supports, and Cards are the compute capabilities of its GPUs.
	Driver Version
	Cards  []Version
}

// Package is what must be unpacked for one build.
type Package struct {
	Backend Backend
	Program Asset
	// Runtime is CUDA's libraries, and zero for the other backends.
	Runtime Asset
	toolkit Version
}

// Packages returns the release's builds with that backend which can run on the target, the best first.
func (r Release) Packages(t Target, backend Backend) []Package {
	systems := map[string]string{"linux": "ubuntu", "darwin": "macos", "windows": "win"}
	architectures := map[string]string{"amd64": "x64", "arm64": "arm64", "s390x": "s390x"}
	system := systems[t.OS]
	arch := architectures[t.Arch]
	if system == "" || arch == "" {
		return nil
	}
	kind := "-" + string(backend) + `(-[\d.]+)?`
	if backend == CPU {
		kind = "(?:-cpu)?()"
	}
	// A name looks like llama-b12359-bin-ubuntu-cuda-12.8-x64.tar.gz. It becomes the name of a folder, so it must hold no separator.
	name := regexp.MustCompile(`^llama-[\w.]+(-bin-` + system + kind + `-` + arch + `\.(?:tar\.gz|zip))$`)
	var packages []Package
	for _, asset := range r.Assets {
		match := name.FindStringSubmatch(asset.Name)
		if match == nil {
			continue
		}
		p := Package{Backend: backend, Program: asset, toolkit: ParseVersion(match[2])}
		if backend == CUDA {
			p.Runtime = r.cudaRuntime(match[1])
			if p.Runtime.Name == "" || !t.runsCUDA(p.toolkit) {
				continue
			}
		}
		packages = append(packages, p)
	}
	slices.SortStableFunc(packages, func(a, b Package) int { return b.toolkit.compare(a.toolkit) })
	return packages
}

// cudaRuntime finds the libraries by the end of the build's name. Those for Windows have no tag in theirs.
func (r Release) cudaRuntime(suffix string) Asset {
	for _, asset := range r.Assets {
		if asset.Name == "cudart-llama"+suffix || asset.Name == "cudart-llama-"+r.Tag+suffix {
			return asset
		}
	}
	return Asset{}
}

// runsCUDA reports whether a build with that toolkit has code for all the cards. No trial would show it:
// such a build lists the cards, and fails only at the first prompt.
func (t Target) runsCUDA(toolkit Version) bool {
	if toolkit.Major > t.Driver.Major || len(t.Cards) == 0 {
		return false
	}
	oldest := Version{5, 0}
	if toolkit.Major >= 13 {
		oldest = Version{7, 5}
	}
	// Other cards need the driver to compile their code, which one that is older than the toolkit cannot do.
	compiled := []Version{{8, 6}, {8, 9}}
	if toolkit.compare(Version{12, 8}) >= 0 {
		compiled = append(compiled, Version{12, 0})
	}
	if toolkit.compare(Version{12, 9}) >= 0 {
		compiled = append(compiled, Version{10, 3}, Version{12, 1})
	}
	for _, card := range t.Cards {
		if card.compare(oldest) < 0 {
			return false
		}
		if toolkit.compare(t.Driver) > 0 && !slices.Contains(compiled, card) {
			return false
		}
	}
	return true
}
