package guard

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// toolchains are where installers put programs and packages in the home folder.
// Where one keeps credentials beside them, only the parts without are named.
var toolchains = []string{
	".rustup",
	".goenv", ".gvm/gos",
	".nvm", ".config/nvm", ".volta", ".fnm", ".local/share/fnm", ".nodenv", ".local/share/pnpm", "Library/pnpm",
	".bun/bin", ".bun/install/global", ".deno/bin", ".yarn/bin", ".config/yarn/global", ".node-gyp",
	".pyenv", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx", ".local/pipx", ".local/share/pypoetry",
	".local/share/virtualenvs", "Library/Python", ".rye/py", ".pixi/bin", ".pixi/envs",
	"miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", ".conda/envs", ".local/share/mamba",
	".local/share/mise", ".asdf",
	".sdkman", ".jdks", ".jenv", ".m2/repository", ".m2/wrapper",
	".rbenv", ".rvm", ".rubies", ".gem/ruby", ".local/share/gem/ruby",
	".ghcup", ".opam", ".elan", ".juliaup", ".julia/juliaup", ".linuxbrew", ".nix-profile",
	".local/bin", ".local/lib", ".local/include", ".terminfo", ".config/git/ignore", ".config/git/attributes",
}

// toolchainVariables name toolchains, libraries and certificates in other places.
var toolchainVariables = []string{
	"GOROOT", "JAVA_HOME", "RUSTUP_HOME", "PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "MAMBA_ROOT_PREFIX", "UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR",
	"NVM_DIR", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "SDKROOT", "DEVELOPER_DIR",
	"LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "PYTHONPATH", "NODE_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// versionFiles choose a toolchain for all the folders beneath them.
var versionFiles = []string{".tool-versions", ".python-version", ".nvmrc", ".node-version", ".ruby-version", "rust-toolchain", "rust-toolchain.toml"}

// credentialNames are hidden in the folder of a toolchain.
var credentialNames = []string{
	".env", ".env.local", ".envrc", ".netrc", ".npmrc", "etc/npmrc", ".condarc", ".mambarc", "pip.conf",
	"bin/postactivate", "conda-meta/state", "etc/conda/activate.d/env_vars.sh",
}

// versionFolders are where a manager keeps one installation beside another, each of which may have credentials.
var versionFolders = []string{"envs", "versions/node", "installs/node", "installs/nodejs"}

// programParts are what a program in a folder named bin expects beside that folder.
var programParts = []string{"lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"}

// installationMarks identify a folder that is one whole toolchain: Go, conda, a JDK or Flutter.
var installationMarks = []string{"pkg/tool", "conda-meta", "lib/jvm.cfg", "packages/flutter"}

// systemFolders are on every PATH, and their many links never lead to a home folder.
var systemFolders = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}

// showToolchains shows the programs that the user has installed, with their libraries and downloaded packages.
func (g *Guard) showToolchains() {
	for _, name := range toolchains {
		for _, path := range g.inHome(name) {
			g.showInstalled(path)
		}
	}
	for _, path := range g.pathsIn(toolchainVariables...) {
		g.showInstalled(path)
	}
	for _, name := range []string{"bin", "env", "registry", "git"} {
		g.show(filepath.Join(g.cargoHome(), name))
	}
	g.show(filepath.Join(g.goPath(), "bin"))
	g.show(g.goModules())
	g.showPoetry()
	for _, dir := range foldersIn(filepath.Join(g.home, "sdk")) {
		if strings.HasPrefix(filepath.Base(dir), "go") {
			g.show(dir)
		}
	}
	for _, dir := range g.pathsIn("PATH") {
		g.showPrograms(dir)
	}
	for _, program := range g.pathsIn("CC", "CXX", "SHELL") {
		g.showProgram(program)
	}
	g.showProgram(g.Shell)
	for dir := range upwards(filepath.Dir(g.dir)) {
		for _, name := range versionFiles {
			if Within(g.home, dir) {
				g.show(filepath.Join(dir, name))
			}
		}
	}
}

func (g *Guard) cargoHome() string {
	return cmp.Or(g.getenv("CARGO_HOME"), filepath.Join(g.home, ".cargo"))
}

func (g *Guard) goPath() string {
	if paths := g.pathsIn("GOPATH"); len(paths) > 0 {
		return paths[0]
	}
	return filepath.Join(g.home, "go")
}

func (g *Guard) goModules() string {
	return cmp.Or(g.getenv("GOMODCACHE"), filepath.Join(g.goPath(), "pkg/mod"))
}

// showPrograms shows a folder on PATH, and the programs that its links lead to.
func (g *Guard) showPrograms(path string) {
	dir, ok := g.follow(path)
	if !ok || g.commandsCanWrite(dir) || slices.Contains(systemFolders, dir) {
		return
	}
	g.showInstalled(dir)
	if !g.isVisible(dir) {
		return
	}
	g.showBeside(dir)
	g.dependOnContent(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			g.showProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

// showProgram shows an executable file, with what it is likely to load.
func (g *Guard) showProgram(path string) {
	program, ok := g.follow(path)
	if !ok || !g.isHiddenByDefault(program) || !isProgram(program) {
		return
	}
	dir := filepath.Dir(program)
	before, _, inPackage := strings.Cut(program, "/node_modules/")
	switch {
	case inPackage:
		g.show(before + "/node_modules")
	case filepath.Base(dir) == "bin":
		g.showInstalled(dir)
		g.showBeside(dir)
	default:
		g.show(program)
		g.show(filepath.Join(dir, "lib"))
	}
}

// showBeside shows the rest of the installation that a folder of programs belongs to.
// The folder above is not shown as such, since it may be another project.
func (g *Guard) showBeside(dir string) {
	prefix := filepath.Dir(dir)
	if filepath.Base(prefix) == "node_modules" {
		g.show(prefix)
	}
	if !slices.Contains([]string{"bin", "sbin", "condabin"}, filepath.Base(dir)) {
		return
	}
	if slices.ContainsFunc(installationMarks, func(mark string) bool { return exists(filepath.Join(prefix, mark)) }) {
		g.showInstalled(prefix)
	}
	for _, name := range programParts {
		if name != "share" || prefix != g.home {
			g.show(filepath.Join(prefix, name))
		}
	}
	g.hideCredentials(prefix)
}
