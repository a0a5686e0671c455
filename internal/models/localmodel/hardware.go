package localmodel

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/pith/pith/internal/models/localmodel/release"
)

// Hardware is what the machine offers a build, as the system tells it and not llama.cpp.
type Hardware struct {
	release.Target
	// vectors are the CPU's instructions that matter for speed, the widest first, by llama.cpp's names.
	vectors []string
	// gpus are the makers of the GPUs that have a driver.
	gpus []Vendor
	// rocm says that AMD's libraries are installed, which the ROCm build does not bring.
	rocm bool
}

// DetectHardware looks at this machine.
func DetectHardware(ctx context.Context) Hardware {
	h := Hardware{vectors: cpuVectors(), gpus: systemGPUs(), rocm: hasROCm()}
	h.OS = runtime.GOOS
	h.Arch = runtime.GOARCH
	// pith itself may run under Rosetta, and then GOARCH is wrong.
	if slices.Contains(h.gpus, Apple) {
		h.Arch = "arm64"
		h.vectors = nil
	}
	// This finds the cards in containers and in WSL too.
	if program, err := exec.LookPath("nvidia-smi"); err == nil {
		// The output of a broken driver has no versions, which is handled like no driver.
		summary, _ := Program{program}.output(ctx)
		cards, _ := Program{program}.output(ctx, "--query-gpu=compute_cap", "--format=csv,noheader")
		h.addNVIDIA(summary, cards)
	}
	return h
}

// addNVIDIA reads what nvidia-smi has printed.
func (h *Hardware) addNVIDIA(summary, cards string) {
	h.Driver = release.ParseVersion(regexp.MustCompile(`CUDA (UMD )?Version *: *[\d.]+`).FindString(summary))
	for _, capability := range regexp.MustCompile(`(?m)^\d+\.\d+\s*$`).FindAllString(cards, -1) {
		h.Cards = append(h.Cards, release.ParseVersion(capability))
	}
	if len(h.Cards) > 0 && !slices.Contains(h.gpus, NVIDIA) {
		h.gpus = append(h.gpus, NVIDIA)
	}
}

func cpuVectors() []string {
	var vectors []string
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ {
		vectors = append(vectors, "AVX512")
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		vectors = append(vectors, "AVX2")
	}
	if cpu.X86.HasAVX {
		vectors = append(vectors, "AVX")
	}
	if cpu.ARM64.HasASIMDDP {
		vectors = append(vectors, "DOTPROD")
	}
	return vectors
}

func hasROCm() bool {
	_, folderErr := os.Stat("/opt/rocm")
	_, programErr := exec.LookPath("rocminfo")
	return folderErr == nil || programErr == nil || os.Getenv("ROCM_PATH") != "" || os.Getenv("HIP_PATH") != ""
}

// pciVendor names a maker by its four hexadecimal digits. The displays of servers and virtual machines have other makers.
func pciVendor(id string) Vendor {
	switch strings.ToLower(id) {
	case "10de":
		return NVIDIA
	case "1002":
		return AMD
	case "8086":
		return Intel
	}
	return ""
}

// renderGPUs returns the makers of Linux's GPUs. It starts from /dev, since a container's /sys also shows those that it cannot use.
func renderGPUs(root fs.FS) []Vendor {
	// Glob fails only for a malformed pattern.
	nodes, _ := fs.Glob(root, "dev/dri/renderD*")
	var vendors []Vendor
	for _, node := range nodes {
		// Only PCI devices have a vendor file.
		id, _ := fs.ReadFile(root, path.Join("sys/class/drm", path.Base(node), "device/vendor"))
		if vendor := pciVendor(strings.TrimPrefix(strings.TrimSpace(string(id)), "0x")); vendor != "" {
			vendors = append(vendors, vendor)
		}
	}
	return vendors
}

// backends returns the backends that are worth trying, the best first. Vulkan comes before ROCm, since it needs only the graphics
// driver and supports more of AMD's GPUs.
func (h Hardware) backends() []release.Backend {
	var backends []release.Backend
	if len(h.Cards) > 0 {
		backends = append(backends, release.CUDA)
	}
	if len(h.gpus) > 0 && h.OS != "darwin" {
		backends = append(backends, release.Vulkan)
	}
	if h.rocm && slices.Contains(h.gpus, AMD) {
		backends = append(backends, release.ROCm)
	}
	return append(backends, release.CPU)
}
