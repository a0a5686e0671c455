package localmodel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith/internal/models/huggingface"
	. "github.com/pith/pith/internal/testkit"
)

// machineOf has so many GB of RAM, less the few percent that a kernel keeps.
func machineOf(gigabytes int64, rows ...string) Machine {
	ram := gigabytes * gibibyte * 97 / 100
	return machineWith(ram, ram, parseDevices(deviceList(rows...)))
}

func macOf(gigabytes int64, gpu string, wired int) Machine {
	ram := gigabytes * gibibyte
	return machineWith(ram, ram, parseDevices(deviceList(deviceRow(gpu, wired), "BLAS: Accelerate (0 MiB, 0 MiB free)")))
}

func suggestedFor(m Machine) string {
	best := Suggestions()[Best(m)]
	return fmt.Sprintf("%s, %dk", best.Name, best.Window(m)/1024)
}

func TestTheBestModelThatFitsIsSuggested(t *testing.T) {
	var (
		rtx3060   = deviceRow("CUDA0: NVIDIA GeForce RTX 3060", 11909)
		rtx4090   = deviceRow("CUDA0: NVIDIA GeForce RTX 4090", 24080)
		intel     = deviceRow("Vulkan0: Intel(R) Graphics (RPL-P)", 23800)
		rtx4060   = deviceRow("Vulkan1: NVIDIA GeForce RTX 4060 Laptop GPU", 7956)
		strixHalo = deviceRow("ROCm0: AMD Radeon(TM) Graphics", 110511)
	)
	for _, c := range []struct {
		name    string
		machine Machine
		want    string
	}{
		{"4 GB", machineOf(4, "(none)"), "Qwen3.5 4B, 0k"},
		{"8 GB", machineOf(8, "(none)"), "Qwen3.5 4B, 32k"},
		{"12 GB", machineOf(12, "(none)"), "Qwen3.5 4B, 64k"},
		{"16 GB", machineOf(16, "BLAS: MKL (0 MiB, 0 MiB free)"), "Qwen3.5 9B, 64k"},
		{"24 GB", machineOf(24), "gpt-oss 20B, 32k"},
		{"32 GB", machineOf(32), "gpt-oss 20B, 128k"},
		{"48 GB", machineOf(48), "Qwen3.6 35B-A3B, 128k"},
		{"256 GB", machineOf(256), "Qwen3.6 35B-A3B, 128k"},
		{"a software driver", machineOf(32, deviceRow("Vulkan0: llvmpipe (LLVM 19.1.7, 256 bits)", 31800)), "gpt-oss 20B, 128k"},
		{"a container of 16 GB", machineWith(256*gibibyte, 16*gibibyte, nil), "Qwen3.5 9B, 64k"},
		{"a container beside an APU", machineWith(128*gibibyte, 16*gibibyte, parseDevices(deviceList(strixHalo))), "Qwen3.5 9B, 64k"},

		{"Intel's integrated GPU", machineOf(32, intel), "gpt-oss 20B, 128k"},
		{"Intel's integrated GPU with 64 GB", machineOf(64, deviceRow("Vulkan0: Intel(R) Arc(TM) Graphics", 47800)), "Qwen3.6 35B-A3B, 128k"},
		{"a Radeon 780M under ROCm", machineOf(16, deviceRow("ROCm0: AMD Radeon 780M Graphics", 7800)), "Qwen3.5 9B, 64k"},
		{"Strix Halo", machineOf(128, strixHalo), "Qwen3.6 35B-A3B, 128k"},
		{"Strix Halo with 96 GB set aside", machineOf(32, strixHalo), "Qwen3.6 35B-A3B, 128k"},
		{"DGX Spark", machineOf(128, deviceRow("CUDA0: NVIDIA GB10", 124544)), "Qwen3.6 35B-A3B, 128k"},
		{"Jetson Orin", machineOf(16, deviceRow("CUDA0: Orin", 15656)), "Qwen3.5 9B, 64k"},

		{"an M1 with 8 GB", macOf(8, "MTL0: Apple M1", 5461), "Qwen3.5 4B, 32k"},
		{"an M2 with 16 GB", macOf(16, "MTL0: Apple M2", 10922), "Qwen3.5 9B, 64k"},
		{"an M2 with 24 GB", macOf(24, "MTL0: Apple M2", 16384), "gpt-oss 20B, 32k"},
		{"an M2 Pro with 32 GB", macOf(32, "MTL0: Apple M2 Pro", 21845), "gpt-oss 20B, 128k"},
		{"an M4 with 32 GB", macOf(32, "MTL0: Apple M4", 25559), "gpt-oss 20B, 128k"},
		{"an M1 Max with 32 GB", macOf(32, "MTL0: Apple M1 Max", 21845), "gpt-oss 20B, 128k"},
		{"an M4 Pro with 48 GB", macOf(48, "MTL0: Apple M4 Pro", 36864), "Qwen3.6 35B-A3B, 128k"},
		{"an M4 Max with 128 GB", macOf(128, "Metal: Apple M4 Max", 98304), "Qwen3.8 27B, 128k"},

		{"a card of 8 GB with little RAM", machineOf(8, rtx4060), "Qwen3.5 9B, 32k"},
		{"a laptop with both kinds", machineOf(32, intel, rtx4060), "Qwen3.6 35B-A3B, 128k"},
		{"a card of 12 GB", machineOf(16, rtx3060), "gpt-oss 20B, 128k"},
		{"a card of 16 GB", machineOf(32, deviceRow("ROCm0: AMD Radeon RX 9070 XT", 16304)), "Qwen3.6 35B-A3B, 128k"},
		{"a card of 24 GB", machineOf(32, rtx4090), "Qwen3.8 27B, 64k"},
		{"a card of 32 GB", machineOf(64, deviceRow("CUDA0: NVIDIA GeForce RTX 5090", 32109)), "Qwen3.8 27B, 128k"},
		{"two cards of 12 GB", machineOf(32, rtx3060, strings.Replace(rtx3060, "CUDA0", "CUDA1", 1)), "Qwen3.8 27B, 32k"},
		{"cards of two makers", machineOf(32, rtx3060, deviceRow("Vulkan0: AMD Radeon RX 6700 XT", 12272)), "Qwen3.8 27B, 32k"},
		{"a card beside an APU", machineOf(32, deviceRow("ROCm0: AMD Radeon(TM) Graphics", 12476), deviceRow("ROCm1: AMD Radeon RX 9070 XT", 16304)),
			"Qwen3.6 35B-A3B, 128k"},
	} {
		t.Run(c.name, func(t *testing.T) { Equal(t, suggestedFor(c.machine), c.want) })
	}
}

func TestACardGetsTheSameModelUnderEachBackendAndCountsOnce(t *testing.T) {
	for name, rows := range map[string][]string{
		"RTX 3060":    {deviceRow("CUDA0: NVIDIA GeForce RTX 3060", 11909), deviceRow("Vulkan0: NVIDIA GeForce RTX 3060", 12534)},
		"RTX 3060 Ti": {deviceRow("CUDA0: NVIDIA GeForce RTX 3060 Ti", 7838), deviceRow("Vulkan0: NVIDIA GeForce RTX 3060 Ti", 8438)},
		"RTX 3090":    {deviceRow("CUDA0: NVIDIA GeForce RTX 3090", 24026), deviceRow("Vulkan0: NVIDIA GeForce RTX 3090", 24822)},
		"RX 9070 XT":  {deviceRow("ROCm0: AMD Radeon RX 9070 XT", 16304), deviceRow("Vulkan0: AMD Radeon Graphics (RADV GFX1201)", 16384)},
	} {
		t.Run(name, func(t *testing.T) {
			for ram := int64(4); ram <= 64; ram++ {
				want := suggestedFor(machineOf(ram, rows[0]))
				Equal(t, suggestedFor(machineOf(ram, rows[1])), want)
				Equal(t, suggestedFor(machineOf(ram, rows...)), want)
			}
			Equal(t, machineOf(16, rows...).String(), machineOf(16, rows[0]).String())
		})
	}
}

func TestSuggestionsAreNamesOnTheHub(t *testing.T) {
	for _, s := range Suggestions() {
		_, err := huggingface.ParseRef(s.Ref)
		NoError(t, err)
	}
}
