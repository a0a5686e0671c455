package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// installed returns the file that a program of this machine really is.
func installed(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, name, err)
	path, err = filepath.EvalSymlinks(path)
	NoError(t, err)
	return path
}

// answerOf returns what a program of this machine prints.
func answerOf(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := exec.Command(name, args...).Output()
	Need(t, name, err)
	return strings.TrimSpace(string(output))
}

// install puts files of a real toolchain into a folder of the scratch home, as hard links where it can.
func (s *site) install(dir string, sources ...string) {
	s.t.Helper()
	from := "'" + strings.Join(sources, "' '") + "'"
	s.outside("mkdir -p " + dir + "; cp -al " + from + " " + dir + " 2>/dev/null || cp -a --remove-destination " + from + " " + dir)
}

func (s *site) installNode(t *testing.T, dir string) {
	prefix := filepath.Dir(filepath.Dir(installed(t, "node")))
	if prefix == "/usr" || prefix == "/usr/local" {
		Need(t, "a Node.js in a folder of its own", exec.ErrNotFound)
	}
	s.install(dir, prefix+"/bin", prefix+"/lib")
}

// condaPrefix returns an environment of conda that has Python.
func condaPrefix(t *testing.T) string {
	prefix := filepath.Dir(filepath.Dir(installed(t, "python3")))
	if records, _ := filepath.Glob(prefix + "/conda-meta/python-3*"); len(records) == 0 {
		Need(t, "conda's Python", exec.ErrNotFound)
	}
	return prefix
}

// writeWheel makes a package for pip to install, so that no registry is needed.
const writeWheel = `import zipfile
with zipfile.ZipFile("greet-1-py3-none-any.whl", "w") as wheel:
    wheel.writestr("greet.py", "print('built')")
    wheel.writestr("greet-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1\n")
    wheel.writestr("greet-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("greet-1.dist-info/RECORD", "")
`

func TestToolchainsInTheHomeBuild(t *testing.T) {
	for name, c := range map[string]struct {
		// prepare installs the toolchain, with credentials beside it.
		prepare     func(t *testing.T, s *site)
		path, build string
	}{
		"Go": {
			prepare: func(t *testing.T, s *site) {
				root := answerOf(t, "go", "env", "GOROOT")
				s.install("~/opt/go", root+"/bin", root+"/pkg", root+"/src", root+"/VERSION", root+"/go.env")
				s.install("~/go/pkg/mod/cache/download/github.com/google", answerOf(t, "go", "env", "GOMODCACHE")+"/cache/download/github.com/google/uuid")
				sums, err := filepath.Abs("../go.sum")
				NoError(t, err)
				s.outside(`grep google/uuid ` + sums + ` >go.sum; echo 'package m' >m.go
					printf 'module m\ngo 1.26\nrequire %s\n' "$(head -1 go.sum | cut -d' ' -f1,2)" >go.mod
					mkdir -p ~/.config/go; printf 'GOFLAGS=-tags=built\nGOSUMDB=https://me:hush@example.com\n' >~/.config/go/env; echo hush >~/.netrc`)
			},
			path:  "~/opt/go/bin:~/go/bin",
			build: "go mod download github.com/google/uuid; go build .; go env GOFLAGS | cut -d= -f2",
		},
		"npm by nvm": {
			prepare: func(t *testing.T, s *site) {
				s.installNode(t, "~/.nvm/versions/node/v24")
				s.outside(`mkdir greet ~/.nvm/versions/node/v24/etc; echo '//example.com/:_authToken=hush' | tee ~/.npmrc >~/.nvm/versions/node/v24/etc/npmrc
					echo '{"name": "greet", "version": "1.0.0"}' >greet/package.json; echo 'console.log("built")' >greet/index.js
					echo '{"scripts": {"test": "node -r greet -e 0"}}' >package.json`)
			},
			path:  "~/.nvm/versions/node/v24/bin",
			build: "npm install --silent --offline --install-links ./greet; npm test --silent",
		},
		"Node.js by mise": {
			prepare: func(t *testing.T, s *site) {
				s.installNode(t, "~/.local/share/mise/installs/node/24.0.0")
				s.install("~/opt/mise", installed(t, "mise"))
				s.outside(`cd; mkdir -p .local/bin .local/share/mise/shims .config/mise; ln -s ~/opt/mise/mise .local/bin
					ln -s ` + filepath.Dir(installed(t, "mise")) + `/../lib opt/lib; ln -s ~/.local/bin/mise .local/share/mise/shims/node
					printf '[env]\nDATABASE = "hush"\n[tools]\nnode = "24.0.0"\n' >.config/mise/config.toml
					printf '[env]\nWORD = "built"\n' >project/mise.toml`)
			},
			path:  "~/.local/share/mise/shims:~/.local/bin",
			build: "node -p process.env.WORD",
		},
		"venv and pip by conda": {
			prepare: func(t *testing.T, s *site) {
				prefix := condaPrefix(t)
				s.install("~/miniforge3", prefix+"/bin", prefix+"/lib", prefix+"/conda-meta")
				s.outside(`cd; echo hush | tee .pypirc >miniforge3/.condarc; mkdir -p .config/pip
					printf '[global]\nno-index = true\nproxy = http://me:hush@example.com\n' >.config/pip/pip.conf`)
				NoError(t, os.WriteFile(s.project+"/wheel.py", []byte(writeWheel), 0o600))
			},
			path:  "~/miniforge3/bin",
			build: "python3 wheel.py; python3 -m venv .venv; .venv/bin/pip -q install --find-links . greet; .venv/bin/python -m greet",
		},
		"uv": {
			prepare: func(t *testing.T, s *site) {
				prefix := condaPrefix(t)
				s.install("~/.local/share/uv/python/cpython-3.13.0-linux-$(uname -m)-gnu", prefix+"/bin", prefix+"/lib")
				s.install("~/.local/bin", installed(t, "uv"))
				s.outside("mkdir ~/.local/share/uv/credentials; echo hush >~/.local/share/uv/credentials/credentials.toml")
				NoError(t, os.WriteFile(s.project+"/wheel.py", []byte(writeWheel), 0o600))
			},
			path:  "~/.local/bin",
			build: "uv -q venv --managed-python; .venv/bin/python wheel.py; uv -q pip install --offline ./*.whl; .venv/bin/python -m greet",
		},
		"Poetry": {
			prepare: func(t *testing.T, s *site) {
				prefix := filepath.Dir(filepath.Dir(installed(t, "poetry")))
				s.install("~/miniforge3", prefix+"/bin", prefix+"/lib", prefix+"/conda-meta")
				NoError(t, os.WriteFile(s.project+"/wheel.py", []byte(writeWheel), 0o600))
				s.outside(`PATH=~/miniforge3/bin:/usr/bin:/bin; printf '[tool.poetry]\npackage-mode = false\n' >pyproject.toml
					python3 wheel.py; python3 -m poetry -q run pip -q install --no-index ./*.whl; rm ./*.whl
					mkdir ~/.cache/pypoetry/virtualenvs/other-AAAAAAAA-py3.12; echo hush >~/.cache/pypoetry/virtualenvs/other-AAAAAAAA-py3.12/notes`)
			},
			path:  "~/miniforge3/bin",
			build: "python3 -m poetry -q run python -m greet",
		},
		"Cargo by rustup": {
			prepare: func(t *testing.T, s *site) {
				root := answerOf(t, "rustc", "--print", "sysroot")
				s.install("~/.rustup/toolchains/mine", root+"/bin", root+"/lib")
				s.install("~/.cargo/bin", installed(t, "rustup"))
				s.outside(`cd; ln -s rustup .cargo/bin/cargo; ln -s rustup .cargo/bin/rustc; echo 'token = "hush"' >.cargo/credentials.toml
					printf 'version = "12"\ndefault_toolchain = "mine"\n' >.rustup/settings.toml; printf '[alias]\ngo = "run -q"\n' >.cargo/config.toml
					cd project; git init -q; mkdir src; echo 'fn main() { println!("built") }' >src/main.rs
					printf '[package]\nname = "greet"\nversion = "1.0.0"\nedition = "2021"\n' >Cargo.toml`)
			},
			path:  "~/.cargo/bin",
			build: "cargo go",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachLocal(t, func(t *testing.T, s *site, open func() *site) {
				c.prepare(t, s)
				s.setVariables("PATH=" + c.path + ":/usr/bin:/bin")
				Equal(t, open().works(c.build), "built\n")
				for file := range strings.Lines(s.outside(`find ~ -maxdepth 6 -type f -size -2 -links 1 -exec grep -l hush {} +`)) {
					Lacks(t, s.works("cat "+strings.TrimSpace(file)+" || :"), "hush")
				}
			})
		})
	}
}
