package localmodel

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Program is the command that runs llama.cpp's server.
type Program []string

// queryTimeout allows for a first start, at which a GPU's driver compiles its programs.
const queryTimeout = time.Minute

// query returns a command that asks the program about itself.
func (p Program) query(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p[0], slices.Concat(p[1:], args)...)
	// llama.cpp loads backends from the working directory, which therefore must not be a project's.
	cmd.Dir = filepath.Dir(cmd.Path)
	// The user's settings for a server could make it fail, overwrite a log or fetch a model.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "LLAMA_") })
	cmd.WaitDelay = time.Second
	return cmd
}

func (p Program) output(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	out, err := p.query(ctx, args...).CombinedOutput()
	return string(out), err
}

// devices returns the GPUs that the program can use.
func (p Program) devices(ctx context.Context) ([]Device, error) {
	output, err := p.output(ctx, "--verbose", "--list-devices")
	return parseDevices(output), err
}

// prefix is where a conda installer puts llama.cpp for pith.
func (r *Runner) prefix() string { return filepath.Join(r.Dir, "llama.cpp") }

// Program finds llama-server, or returns a [*NoProgramError]. A build that pith has installed comes first.
func (r *Runner) Program(ctx context.Context) (Program, error) {
	if program, ok := r.installed(); ok {
		return program, nil
	}
	places := []string{"", filepath.Join(r.prefix(), "bin")}
	if runtime.GOOS == "windows" {
		places = append(places, filepath.Join(r.prefix(), "Library", "bin"))
	}
	for _, dir := range places {
		if program, ok := serverIn(dir); ok {
			return program, nil
		}
	}
	// Newer releases are one program, whose name others have too.
	if path, err := exec.LookPath("llama"); err == nil {
		if help, _ := (Program{path, "serve"}).output(ctx, "--help"); strings.Contains(help, "--ctx-size") {
			return Program{path, "serve"}, nil
		}
	}
	return nil, &NoProgramError{r.installer(ctx)}
}

// NoProgramError says that llama-server is not installed.
type NoProgramError struct {
	// Installer is nil if no package manager here has it.
	Installer Installer
}

func (e *NoProgramError) Error() string {
	const missing = "llama-server, which runs the model, is not on PATH. Install llama.cpp's own build, and try again:\n  pith llama install\n"
	return missing + "If that does not run here:\n  " + e.Command()
}

// Command returns the command that installs llama.cpp without pith.
func (e *NoProgramError) Command() string {
	if e.Installer != nil {
		return e.Installer.String()
	}
	if runtime.GOOS == "windows" {
		return "winget install llama.cpp"
	}
	return "curl -LsSf https://llama.app/install.sh | sh"
}

// Installer is a command that installs llama.cpp.
type Installer []string

// Manager names the package manager.
func (i Installer) Manager() string {
	if i[0] == "sudo" {
		return i[1]
	}
	return i[0]
}

func (i Installer) String() string {
	words := slices.Clone(i)
	for n, word := range words {
		if strings.ContainsAny(word, " '\"$&;|<>()*?`") {
			words[n] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// installer prefers the package managers that have recent builds. Of those, conda-forge is last, since its build lacks AVX.
func (r *Runner) installer(ctx context.Context) Installer {
	conda := []string{"create", "--yes", "--prefix", r.prefix(), "--override-channels", "--channel", "conda-forge", "llama.cpp"}
	for _, manager := range []struct {
		name string
		args []string
		root bool
		// has succeeds if this release of the system has the package.
		has Program
	}{
		{name: "brew", args: []string{"install", "llama.cpp"}},
		{name: "winget", args: []string{"install", "llama.cpp"}},
		{name: "nix", args: []string{"profile", "install", "nixpkgs#llama-cpp"}},
		{name: "port", args: []string{"install", "llama.cpp"}, root: true},
		{name: "pacman", args: []string{"-S", "llama-cpp"}, root: true, has: Program{"pacman", "-Si", "llama-cpp"}},
		{name: "micromamba", args: conda},
		{name: "mamba", args: conda},
		{name: "conda", args: conda},
		{name: "apt-get", args: []string{"install", "llama.cpp"}, root: true, has: Program{"apt-cache", "show", "llama.cpp"}},
	} {
		if _, err := exec.LookPath(manager.name); err != nil {
			continue
		}
		if manager.has != nil {
			if _, err := manager.has.output(ctx); err != nil {
				continue
			}
		}
		command := append(Installer{manager.name}, manager.args...)
		if manager.root && os.Geteuid() != 0 {
			command = slices.Insert(command, 0, "sudo")
		}
		return command
	}
	return nil
}

// CheckFile refuses what is not a GGUF file.
func CheckFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot read the model: %w", err)
	}
	var magic [4]byte
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("cannot read the model: %w", err)
		}
		defer file.Close()
		// A file that is too short fails the comparison below.
		_, _ = file.Read(magic[:])
	}
	if string(magic[:]) != "GGUF" {
		return fmt.Errorf("%s is not a model in GGUF; if it came from a download, fetch it again", path)
	}
	return nil
}
