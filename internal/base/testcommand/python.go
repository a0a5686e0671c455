package testcommand

import (
	"path"
	"slices"
	"strings"
)

// maxSamples bounds the files of one kind that are read.
const maxSamples = 3

// pythonScript finds a runner of the project's own, such as Django has.
func pythonScript(p *project) string {
	script := p.first("runtests.py", "run_tests.py")
	if script == "" && isPythonProject(p) {
		script = p.first("tests/runtests.py")
	}
	if script == "" {
		return ""
	}
	return interpreter(p) + " " + script
}

func isPythonProject(p *project) bool {
	return p.has("pyproject.toml", "setup.cfg", "tox.ini", "Pipfile") || len(p.matching(".", "*.py", "requirements*.txt")) > 0
}

func python(p *project) string {
	// Another language's project may have a few tests in Python, and is spared the search for them.
	if !isPythonProject(p) && p.has("go.mod", "Cargo.toml", "package.json") {
		return ""
	}
	switch {
	case declaresPytest(p):
		return pytest(p)
	case p.mentions("manage.py", "django"):
		return interpreter(p) + " manage.py test"
	case p.startsLine("tox.ini", "[testenv]") || p.has("tox.toml") || p.startsLine("pyproject.toml", "[tool.tox"):
		return "tox"
	}
	for _, dir := range []string{"tests", "test", "."} {
		if command := byTestFiles(p, dir); command != "" {
			return command
		}
	}
	return ""
}

// environmentRunner returns the command that runs a program in the project's environment, or "".
func environmentRunner(p *project) string {
	switch {
	case p.has("uv.lock"):
		return "uv run"
	case p.has("poetry.lock") || p.startsLine("pyproject.toml", "[tool.poetry"):
		return "poetry run"
	case p.has("pdm.lock"):
		return "pdm run"
	case p.has("Pipfile"):
		return "pipenv run"
	}
	return ""
}

func interpreter(p *project) string {
	if runner := environmentRunner(p); runner != "" {
		return runner + " python"
	}
	for _, dir := range []string{".venv", "venv"} {
		if p.has(dir+"/pyvenv.cfg") && p.hasDir(dir+"/bin") {
			return dir + "/bin/python"
		}
	}
	return "python3"
}

func pytest(p *project) string {
	if runner := environmentRunner(p); runner != "" {
		return runner + " pytest"
	}
	return interpreter(p) + " -m pytest"
}

// declaresPytest reports whether the project configures pytest or depends on it.
func declaresPytest(p *project) bool {
	isConfigured := p.has("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py") ||
		p.startsLine("pyproject.toml", "[tool.pytest") ||
		p.startsLine("setup.cfg", "[tool:pytest]") ||
		p.startsLine("tox.ini", "[pytest]")
	if isConfigured {
		return true
	}
	requirements := p.matching(".", "requirements*.txt", "*requirements.txt")
	lists := append([]string{"pyproject.toml", "setup.cfg", "setup.py", "Pipfile"}, requirements[:min(len(requirements), maxSamples)]...)
	return slices.ContainsFunc(lists, func(name string) bool { return p.hasLine(name, requiresPytest) })
}

// requiresPytest reports whether a line has pytest as a requirement, and not as a word in a sentence or a part of a name.
func requiresPytest(line string) bool {
	if key, _, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "keywords" {
		return false
	}
	for item := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '"' || r == '\'' }) {
		rest, found := strings.CutPrefix(strings.TrimSpace(item), "pytest")
		rest = strings.TrimSpace(rest)
		if found && (rest == "" || strings.ContainsAny(rest[:1], "=<>~![;(")) {
			return true
		}
		// A plugin brings pytest with it.
		if found && strings.HasPrefix(rest, "-") && !strings.Contains(rest, " ") {
			return true
		}
	}
	return false
}

// byTestFiles goes by what the first test files of a folder import. Plain functions
// need pytest, but do not show that it is installed, so they give no command.
func byTestFiles(p *project, dir string) string {
	pattern := ""
	files := p.matching(dir, "test*.py")
	if len(files) == 0 {
		pattern = " -p '*_test.py'"
		files = p.matching(dir, "*_test.py")
	}
	hasTestCase := false
	hasFunctions := false
	for _, file := range files[:min(len(files), maxSamples)] {
		if p.startsLine(file, "import pytest", "from pytest") {
			return pytest(p)
		}
		if p.mentions(file, "unittest") && p.mentions(file, "TestCase") {
			hasTestCase = true
		} else if p.mentions(file, "def test_") {
			hasFunctions = true
		}
	}
	if !hasTestCase || hasFunctions {
		return ""
	}
	// From the root, unittest searches only the folders that are packages.
	arguments := pattern
	if dir != "." && !p.has(path.Join(dir, "__init__.py")) {
		arguments = " -s " + dir + pattern
	}
	if arguments != "" {
		arguments = " discover" + arguments
	}
	return interpreter(p) + " -m unittest" + arguments
}
