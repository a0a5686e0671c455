//go:build unix

package localmodel

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pith/pith/internal/models/localmodel/release"
	. "github.com/pith/pith/internal/testkit"
)

const (
	cudaBuild   = "llama-b100-bin-ubuntu-cuda-12.8-x64.tar.gz"
	cudaRuntime = "cudart-" + cudaBuild
	vulkanBuild = "llama-b100-bin-ubuntu-vulkan-x64.tar.gz"
	cpuBuild    = "llama-b100-bin-ubuntu-x64.tar.gz"

	cudaCard   = "CUDA0: NVIDIA GeForce RTX 3060 (11909 MiB, 11650 MiB free)"
	vulkanCard = "Vulkan0: NVIDIA GeForce RTX 3060 (12534 MiB, 11650 MiB free)"
)

// scriptedBuild is an archive whose llama-server lists a device if the shell's test succeeds in its folder.
func scriptedBuild(t *testing.T, test, device string) []byte {
	script := "#!/bin/sh\necho 'system_info: n_threads = 2 / 2 | CPU : AVX = 1 | AVX2 = 1 |' >&2\necho 'Available devices:'\n"
	script += fmt.Sprintf("if %s; then echo '  %s'; fi\n", test, device)
	return TarGz(t, TarEntry{Name: "llama-b100/llama-server", Content: script})
}

func buildThatNeedsANewerSystem(t *testing.T) []byte {
	return TarGz(t, TarEntry{Name: "llama-b100/llama-server", Content: "#!/bin/sh\necho 'version GLIBC_2.38 not found' >&2\nexit 1\n"})
}

// installTrial is a Linux machine with AVX2 and a card of NVIDIA's, and a release whose builds all work there.
type installTrial struct {
	github  *MockGitHub
	files   map[string][]byte
	runner  *Runner
	install Install
	notices string
}

func newInstallTrial(t *testing.T) *installTrial {
	trial := &installTrial{github: StartGitHub(t), files: map[string][]byte{
		cudaBuild:   scriptedBuild(t, "[ -f libcudart.so.12 ]", cudaCard),
		cudaRuntime: TarGz(t, TarEntry{Name: "cudart-llama-b100/libcudart.so.12"}),
		vulkanBuild: scriptedBuild(t, "true", vulkanCard),
		cpuBuild:    scriptedBuild(t, "false", ""),
	}}
	trial.github.Publish("b100", trial.files)
	trial.runner = &Runner{Dir: t.TempDir(), Notify: func(text string) { trial.notices += text }}
	client, err := release.New(func(string) string { return trial.github.URL }, http.DefaultClient)
	NoError(t, err)
	hardware := Hardware{Target: release.Target{OS: "linux", Arch: "amd64"}, vectors: []string{"AVX2", "AVX"}}
	hardware.addNVIDIA("| NVIDIA-SMI 570.86    Driver Version: 570.86    CUDA Version: 12.8 |", "8.6\n")
	trial.install = Install{Client: client, Hardware: hardware, Progress: func(release.Asset, int64) {}}
	return trial
}

// contents lists what the folder of builds holds, apart from its own two files.
func (trial *installTrial) contents() string {
	entries, _ := os.ReadDir(trial.runner.BuildsDir())
	var names []string
	for _, entry := range entries {
		if entry.Name() != buildsFile && entry.Name() != buildsLock {
			names = append(names, entry.Name())
		}
	}
	return strings.Join(names, ", ")
}

func TestTheBestBuildThatWorksIsInstalled(t *testing.T) {
	for _, c := range []struct {
		name      string
		arrange   func(*testing.T, *installTrial)
		downloads []string
		installed string
		notice    string
	}{
		{"CUDA with its libraries", func(*testing.T, *installTrial) {}, []string{cudaBuild, cudaRuntime}, cudaBuild, ""},
		{"CUDA's build needs a newer system", func(t *testing.T, trial *installTrial) {
			trial.files[cudaBuild] = buildThatNeedsANewerSystem(t)
		}, []string{cudaBuild, vulkanBuild}, vulkanBuild, "GLIBC_2.38"},
		{"CUDA's build has no digest", func(_ *testing.T, trial *installTrial) {
			trial.github.SetDigest(cudaBuild, "")
		}, []string{vulkanBuild}, vulkanBuild, "no SHA-256"},
		{"only a software driver", func(t *testing.T, trial *installTrial) {
			trial.files[cudaBuild] = scriptedBuild(t, "false", cudaCard)
			trial.files[vulkanBuild] = scriptedBuild(t, "true", "Vulkan0: llvmpipe (LLVM 19.1.7, 256 bits) (32000 MiB, 32000 MiB free)")
		}, []string{cudaBuild, cudaRuntime, vulkanBuild, cpuBuild}, cpuBuild, "Vulkan driver"},
		{"a GPU of Intel's", func(_ *testing.T, trial *installTrial) {
			trial.install.Hardware.Cards = nil
			trial.install.Hardware.gpus = []Vendor{Intel}
		}, []string{vulkanBuild}, vulkanBuild, ""},
		{"no GPU", func(_ *testing.T, trial *installTrial) {
			trial.install.Hardware.Cards = nil
			trial.install.Hardware.gpus = nil
		}, []string{cpuBuild}, cpuBuild, ""},
		{"the user names the backend", func(_ *testing.T, trial *installTrial) {
			trial.install.Backend = release.CPU
			trial.install.Current = Build{Program: Program{"old"}, devices: parseDevices(deviceList(cudaCard))}
		}, []string{cpuBuild}, cpuBuild, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			trial := newInstallTrial(t)
			c.arrange(t, trial)
			_, tag, err := trial.runner.Install(t.Context(), trial.install)
			NoError(t, err)
			Equal(t, tag, "b100")
			Equal(t, trial.github.Archives(), strings.Join(c.downloads, ", "))
			folder := strings.TrimSuffix(c.installed, ".tar.gz")
			Equal(t, trial.contents(), folder)
			program, err := trial.runner.Program(t.Context())
			NoError(t, err)
			Equal(t, program[0], filepath.Join(trial.runner.BuildsDir(), folder, "llama-server"))
			Contains(t, trial.notices, c.notice)
		})
	}
}

func TestAnArchiveWithAnotherChecksumIsNeverRunAndNoWorseBuildIsTaken(t *testing.T) {
	trial := newInstallTrial(t)
	mark := filepath.Join(t.TempDir(), "ran")
	trial.files[cudaBuild] = scriptedBuild(t, "true >"+mark, cudaCard)
	trial.github.SetDigest(cudaBuild, "sha256:"+strings.Repeat("0", 64))
	_, _, err := trial.runner.Install(t.Context(), trial.install)
	ErrorContains(t, err, "does not have the SHA-256")
	Equal(t, errors.Is(err, ErrNoBuild), false)
	Equal(t, trial.github.Archives(), cudaBuild)
	_, err = os.Stat(mark)
	Equal(t, os.IsNotExist(err), true)
}

func TestAnUpdateThatLosesTheGPUIsNotTaken(t *testing.T) {
	trial := newInstallTrial(t)
	before, _, err := trial.runner.Install(t.Context(), trial.install)
	NoError(t, err)
	trial.github.Publish("b200", map[string][]byte{
		"llama-b200-bin-ubuntu-vulkan-x64.tar.gz": buildThatNeedsANewerSystem(t),
		"llama-b200-bin-ubuntu-x64.tar.gz":        trial.files[cpuBuild],
	})
	trial.install.Current = before
	_, _, err = trial.runner.Install(t.Context(), trial.install)
	ErrorContains(t, err, "GLIBC_2.38", "less of this machine")
	Equal(t, errors.Is(err, ErrNoBuild), true)
	program, err := trial.runner.Program(t.Context())
	NoError(t, err)
	Equal(t, program[0], before.Program[0])
	Equal(t, trial.contents(), strings.TrimSuffix(cudaBuild, ".tar.gz"))
}

func TestABuildThatIsNoBetterDoesNotReplaceTheUsersOwn(t *testing.T) {
	trial := newInstallTrial(t)
	delete(trial.files, cudaBuild)
	delete(trial.files, vulkanBuild)
	trial.install.OnlyBetter = true
	trial.install.Current = Build{Program: Program{"own"}, features: []string{"AVX", "AVX2"}}
	_, _, err := trial.runner.Install(t.Context(), trial.install)
	ErrorContains(t, err, "no more of this machine")
	Equal(t, trial.contents(), "")
}

func TestABuildThatCannotBeExecutedIsPassedOver(t *testing.T) {
	trial := newInstallTrial(t)
	for name := range trial.files { // This is how a program for glibc fails on a system with musl.
		trial.files[name] = TarGz(t, TarEntry{Name: "llama-b100/llama-server", Content: "#!/no/such/loader\n"})
	}
	_, _, err := trial.runner.Install(t.Context(), trial.install)
	Equal(t, errors.Is(err, ErrNoBuild), true)
	ErrorContains(t, err, "glibc")
	Equal(t, trial.contents(), "")
}

func TestWhatABuildLeavesUnusedIsNamed(t *testing.T) {
	const integrated = "Vulkan0: Intel(R) UHD Graphics (8054 MiB, 7395 MiB free)"
	avx2 := []string{"AVX2", "AVX"}
	avx512 := []string{"AVX512", "AVX2", "AVX"}
	for _, c := range []struct {
		name, features, device string
		hardware               Hardware
		want                   string
	}{
		{"SSE3 only", "CPU : SSE3 = 1 | LLAMAFILE = 1 |", "", Hardware{vectors: avx2}, "the CPU's AVX2 instructions"},
		{"the old way to list features", "AVX = 1 | AVX2 = 0 | AVX512 = 0 |", "", Hardware{vectors: avx2}, "the CPU's AVX2 instructions"},
		{"an old CPU", "CPU : SSE3 = 1 |", "", Hardware{}, ""},
		{"AVX-512 is idle", "CPU : AVX2 = 1 |", "", Hardware{vectors: avx512}, "the CPU's AVX512 instructions"},
		{"AVX-512 is idle beside a card", "CUDA : ARCHS = 860 | CPU : AVX2 = 1 |", cudaCard, Hardware{vectors: avx512}, ""},
		{"plain ARM", "CPU : NEON = 1 | ARM_FMA = 1 |", "", Hardware{vectors: []string{"DOTPROD"}}, "the CPU's DOTPROD instructions"},
		{"both", "CPU : SSE3 = 1 |", "", Hardware{vectors: avx2, gpus: []Vendor{AMD}}, "the AMD GPU, the CPU's AVX2 instructions"},
		{"no Metal", "CPU : NEON = 1 |", "", Hardware{gpus: []Vendor{Apple}}, "the Apple GPU"},
		{"only the integrated GPU", "", integrated, Hardware{gpus: []Vendor{Intel, NVIDIA}}, "the NVIDIA GPU"},
		{"only the card", "", cudaCard, Hardware{gpus: []Vendor{Intel, NVIDIA}}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := Build{features: parseFeatures("system_info: n_threads = 1 / 2 | " + c.features), devices: parseDevices(deviceList(c.device))}
			Equal(t, strings.Join(b.Unused(c.hardware), ", "), c.want)
		})
	}
}

func TestRealBuildsTellTheirFeaturesWhateverTheUserHasSet(t *testing.T) {
	log := filepath.Join(t.TempDir(), "mine.log")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("LLAMA_ARG_LOG_FILE", log)
	t.Setenv("LLAMA_ARG_DEVICE", "CUDA7")
	for name, build := range map[string]string{"old": OldLlama(t), "newest": NewestLlama(t)} {
		t.Run(name, func(t *testing.T) {
			b, err := Program{filepath.Join(build, "bin", "llama-server")}.Inspect(t.Context())
			NoError(t, err)
			Contains(t, b.String(), "the CPU with ")
			_, err = os.Stat(log)
			Equal(t, os.IsNotExist(err), true)
		})
	}
}

func TestLlamaCppIsNotAskedFromTheProjectsFolder(t *testing.T) {
	project := t.TempDir()
	t.Chdir(project)
	dir, err := Program{"/bin/sh", "-c"}.output(t.Context(), "pwd -P")
	NoError(t, err)
	Lacks(t, dir, filepath.Base(filepath.Dir(project)))
}

func TestOnlyGPUsThatCanBeOpenedCount(t *testing.T) {
	root := fstest.MapFS{
		"dev/dri/renderD129":                     {},
		"dev/dri/renderD130":                     {},
		"sys/class/drm/renderD128/device/vendor": {Data: []byte("0x10de\n")},
		"sys/class/drm/renderD129/device/vendor": {Data: []byte("0x1002\n")},
		"sys/class/drm/renderD130/device/vendor": {Data: []byte("0x1af4\n")},
	}
	Equal(t, fmt.Sprint(renderGPUs(root)), "[AMD]")
}

func TestBackendsFollowTheHardware(t *testing.T) {
	var brokenDriver Hardware
	const failure = "Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 570.86\n"
	brokenDriver.addNVIDIA(failure, failure)
	for _, c := range []struct {
		name     string
		hardware Hardware
		want     string
	}{
		{"AMD", Hardware{gpus: []Vendor{AMD}}, "[vulkan cpu]"},
		{"AMD with ROCm", Hardware{gpus: []Vendor{AMD}, rocm: true}, "[vulkan rocm cpu]"},
		{"NVIDIA without its own driver", Hardware{gpus: []Vendor{NVIDIA}}, "[vulkan cpu]"},
		{"a broken nvidia-smi", brokenDriver, "[cpu]"},
		{"a Mac", Hardware{Target: release.Target{OS: "darwin"}, gpus: []Vendor{Apple}}, "[cpu]"},
	} {
		t.Run(c.name, func(t *testing.T) { Equal(t, fmt.Sprint(c.hardware.backends()), c.want) })
	}
}
