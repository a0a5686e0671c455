package localmodel

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/pith/pith/internal/testkit"
)

// deviceList writes what --list-devices prints for rows of the form that [deviceRow] returns.
func deviceList(rows ...string) string {
	return "Available devices:\n  " + strings.Join(rows, "\n  ") + "\n"
}

func deviceRow(name string, mebibytes int) string {
	return fmt.Sprintf("%s (%d MiB, %d MiB free)", name, mebibytes, mebibytes*9/10)
}

func TestGPUsAreToldApartByName(t *testing.T) {
	for kind, names := range map[string][]string{
		"discrete": {
			"CUDA0: NVIDIA GeForce RTX 4060 Laptop GPU", "CUDA0: Tesla P40", "CUDA0: NVIDIA GH200 480GB", "Vulkan0: Quadro RTX 6000",
			"Vulkan0: AMD Radeon RX 7900 XTX (RADV NAVI31)", "Vulkan0: AMD Radeon Graphics (RADV GFX1201)", "Vulkan0: Radeon RX 580 Series",
			"Vulkan0: AMD Radeon Graphics (RADV VEGA20)", "ROCm0: AMD Instinct MI300X VF", "ROCm0: AMD Radeon AI PRO R9700",
			"ROCm0: AMD Radeon PRO W7900", "Vulkan0: Radeon RX Vega 64", "Metal: AMD Radeon Pro 5500M",
			"Vulkan0: Intel(R) Arc(tm) A750 Graphics (DG2)", "Vulkan0: Intel(R) Arc(TM) A770M Graphics", "SYCL0: Intel(R) Arc(TM) B580 Graphics",
			"Vulkan0: Intel(R) Arc(TM) Pro B60 Graphics", "Vulkan0: Intel(R) Graphics (BMG G21)",
		},
		"integrated": {
			"CUDA0: NVIDIA GB10", "CUDA0: Orin", "CUDA0: NVIDIA Thor", "Vulkan0: NVIDIA Tegra Orin (nvgpu)",
			"ROCm0: AMD Radeon(TM) Graphics", "ROCm0: AMD Radeon 780M Graphics", "Vulkan0: AMD Radeon 8060S Graphics (RADV STRIX_HALO)",
			"Vulkan0: AMD Radeon Graphics (RADV RENOIR)", "Vulkan0: AMD Radeon(TM) RX Vega 11 Graphics", "Vulkan0: AMD Custom GPU 0405 (RADV VANGOGH)",
			"Vulkan0: Intel(R) UHD Graphics 770 (ADL-S GT1)", "Vulkan0: Intel(R) Iris(R) Xe Graphics", "Vulkan0: Intel(R) Arc(TM) Graphics",
			"Vulkan0: Intel(R) Arc(TM) 140V GPU (16GB)", "Vulkan0: Intel(R) Arc(TM) B390 GPU",
			"MTL0: Apple M4 Max", "Vulkan0: Apple M1 (G13G B1)", "GPUOpenCL: QUALCOMM Adreno(TM) X1-85", "Vulkan0: Mali-G610",
		},
		"no GPU": {
			"Vulkan0: llvmpipe (LLVM 15.0.7, 256 bits)", "Vulkan0: SwiftShader Device (Subzero)", "RPC0: 192.168.1.2:50052", "BLAS: OpenBLAS",
			"Vulkan0: Microsoft Direct3D12 (Microsoft Basic Render Driver)", "HTP0: Hexagon",
		},
	} {
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				got := "no GPU"
				for _, d := range parseDevices(deviceList(deviceRow(name, 16384))) {
					got = "integrated"
					if d.discrete {
						got = "discrete"
					}
				}
				Equal(t, got, kind)
			})
		}
	}
}

func TestAnAPUThatPosesAsACardIsIntegrated(t *testing.T) {
	t.Setenv("HSA_OVERRIDE_GFX_VERSION", "11.0.0")
	const log = "  Device 0: AMD Radeon 780M, gfx1100 (0x1100), VMM: no\n"
	Equal(t, parseDevices(log + deviceList(deviceRow("ROCm0: AMD Radeon 780M", 16384)))[0].discrete, false)
}

func TestWhatABackendLogsBeatsTheName(t *testing.T) {
	t.Setenv("HSA_OVERRIDE_GFX_VERSION", "")
	for _, c := range []struct {
		name, log, device string
		discrete          bool
	}{
		{"an unknown card", "ggml_vulkan: 0 = MTT S80 (mthreads) | uma: 0 | fp16: 1", "Vulkan0: MTT S80", true},
		{"a new chip of NVIDIA's", "ggml_vulkan: 0 = NVIDIA X9 (NVIDIA) | uma: 1 | fp16: 1", "Vulkan0: NVIDIA X9", false},
		{"another device's line", "ggml_vulkan: 0 = NVIDIA T4 (NVIDIA) | uma: 0 | fp16: 1", "Vulkan1: Intel(R) Graphics", false},
		{"a card without a name", "  Device 0: AMD Radeon Graphics, gfx906:sramecc+:xnack- (0x906), VMM: no", "ROCm0: AMD Radeon Graphics", true},
		{"an APU", "  Device 0: AMD Radeon(TM) Graphics, gfx1151 (0x1151), VMM: no", "ROCm0: AMD Radeon(TM) Graphics", false},
		{"a Radeon without a name", "  Device 0: AMD Radeon Graphics, gfx1100 (0x1100), VMM: no", "ROCm0: AMD Radeon Graphics", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			devices := parseDevices(c.log + "\n" + deviceList(deviceRow(c.device, 16384)))
			Equal(t, devices[0].discrete, c.discrete)
		})
	}
}

func TestTheLowestLimitOfAContainerCounts(t *testing.T) {
	for _, c := range []struct {
		name, groups string
		files        map[string]string
		want         int64
	}{
		{"no limit", "0::/\n", map[string]string{"memory.max": "max\n"}, noLimit},
		{"a container", "0::/\n", map[string]string{"memory.max": "4096\n"}, 4096},
		{"a slice above the process", "0::/a/b\n", map[string]string{"a/memory.max": "2048\n", "a/b/memory.max": "4096\n"}, 2048},
		{"a limit that throttles", "0::/a\n", map[string]string{"a/memory.max": "max\n", "a/memory.high": "1024\n"}, 1024},
		{"another group's limit", "0::/a\n", map[string]string{"b/memory.max": "1024\n"}, noLimit},
		{"version 1", "5:cpu:/\n4:memory:/a\n0::/\n", map[string]string{"memory/a/memory.limit_in_bytes": "512\n"}, 512},
		{"version 1 in Docker", "4:memory:/docker/abc\n", map[string]string{"memory/memory.limit_in_bytes": "512\n"}, 512},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
			for name, text := range c.files {
				root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text)}
			}
			Equal(t, cgroupLimit(root), c.want)
		})
	}
}

func FuzzDevices(f *testing.F) {
	f.Add("Available devices:\n  CUDA0: A (24000 MiB, 1 MiB free)\n  Vulkan0: B (99999999999999999999 MiB, 1 MiB free)\n")
	f.Fuzz(func(t *testing.T, output string) {
		m := machineWith(16*gibibyte, 16*gibibyte, parseDevices(output))
		if m.cardRoom() < 0 || m.fastRoom() < 0 || m.setAside < 0 {
			t.Errorf("%q gives %+v", output, m)
		}
	})
}
