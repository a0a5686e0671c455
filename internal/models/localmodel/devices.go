package localmodel

import (
	"os"
	"regexp"
	"strconv"
	"strings"
)

// Vendor is the maker of a GPU, or "" if pith does not know it.
type Vendor string

// The makers whose GPUs llama.cpp's releases can use.
const (
	NVIDIA Vendor = "NVIDIA"
	AMD    Vendor = "AMD"
	Intel  Vendor = "Intel"
	Apple  Vendor = "Apple"
)

// Device is a GPU, as one of llama.cpp's backends lists it.
type Device struct {
	// Backend is a name such as CUDA, ROCm, Vulkan or MTL.
	Backend string
	Name    string
	// Memory is in bytes. For a GPU that is not discrete, it is mostly a part of the RAM.
	Memory   int64
	vendor   Vendor
	discrete bool
}

// parseDevices returns the GPUs in the output of llama-server --verbose --list-devices.
func parseDevices(output string) []Device {
	_, list, _ := strings.Cut(output, "Available devices:")
	row := regexp.MustCompile(`(?m)^ +([A-Za-z]+)(\d*): (.*?) +\((\d{1,8}) MiB, \d+ MiB free\)`)
	var devices []Device
	for _, match := range row.FindAllStringSubmatch(list, -1) {
		// The pattern matches at most eight digits.
		mebibytes, _ := strconv.ParseInt(match[4], 10, 64)
		d := Device{Backend: match[1], Name: match[3], Memory: mebibytes << 20}
		if !d.isGPU() {
			continue
		}
		d.vendor = d.findVendor()
		var logged bool
		d.discrete, logged = loggedAsDiscrete(output, d.Backend, match[2])
		if !logged {
			d.discrete = d.namedAsDiscrete()
		}
		devices = append(devices, d)
	}
	return devices
}

// nameHas reports whether a regular expression matches a part of the device's name, in any case.
func (d Device) nameHas(pattern string) bool {
	return regexp.MustCompile("(?i)" + pattern).MatchString(d.Name)
}

// isGPU is false for libraries, other machines, NPUs, and drivers that draw with the CPU.
func (d Device) isGPU() bool {
	switch d.Backend {
	case "BLAS", "CPU", "RPC", "HTP":
		return false
	}
	return d.Memory > 0 && !d.nameHas(`llvmpipe|lavapipe|swiftshader|basic render|\bCPU\b`)
}

func (d Device) findVendor() Vendor {
	switch {
	case d.Backend == "CUDA" || d.nameHas(`nvidia|geforce|quadro|tesla|\bRTX\b`):
		return NVIDIA
	case d.Backend == "ROCm" || d.nameHas(`\bAMD\b|radeon`):
		return AMD
	case d.nameHas(`intel`):
		return Intel
	case d.nameHas(`apple`):
		return Apple
	}
	return ""
}

// loggedAsDiscrete reads what a backend has logged about the device with that number. Vulkan says whether
// the memory is shared, and ROCm names the chip. The list of devices itself says neither, and older builds log nothing.
func loggedAsDiscrete(output, backend, number string) (discrete, logged bool) {
	switch backend {
	case "Vulkan":
		line := regexp.MustCompile(`ggml_vulkan: ` + number + ` = .*\| uma: (\d)`)
		if match := line.FindStringSubmatch(output); match != nil {
			return match[1] == "0", true
		}
	case "ROCm":
		line := regexp.MustCompile(`Device ` + number + `: .*, (gfx[0-9a-f]+)`)
		match := line.FindStringSubmatch(output)
		// With this variable an APU poses as a card, since ROCm supports few APUs.
		if match != nil && os.Getenv("HSA_OVERRIDE_GFX_VERSION") == "" {
			card := regexp.MustCompile(`^gfx(90[068a]|9[45].|101[012]|103[0124]|110[012]|120.)$`).MatchString(match[1])
			return card, card
		}
	}
	return false, false
}

// namedAsDiscrete judges by the name. A GPU that it does not know counts as integrated, which promises less.
func (d Device) namedAsDiscrete() bool {
	switch d.vendor {
	case NVIDIA:
		return !d.nameHas(`\b(GB10|tegra|jetson|orin|thor|xavier|N1X?)\b`)
	case AMD:
		return d.nameHas(`\bRX ?(\d{3,4}|vega (56|64)\b)|\bpro [WV]?\d{3,4}[XM]?\b|\bR9\d{3}|instinct|\bVII\b|navi|polaris|vega[12]0|gfx120`)
	case Intel:
		// The B370 and B390 are parts of a processor.
		return d.nameHas(`\bA\d{2,3}[ME]?\b|\bB([5-9]\d\d|\d\d)\b|\b(DG[12]|BMG)\b|data center`)
	}
	return false
}
