package testguard

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/testfile"
)

// role is the part that a file has in a check. The numbers are stored.
type role int

const (
	// unguarded is for the code under test, which the model is meant to change.
	unguarded role = iota
	// testFile is for a test, or the data of one. A new one adds to the check.
	testFile
	// control is for a file that decides which tests run, and how. A new one can take from the check.
	control
	// manifest is for a file that holds the settings of the tests among others. Only those are guarded.
	manifest
	// inlineTests is for source code that ends with its tests. Only that end is guarded.
	inlineTests
)

// lazyRegexp compiles an expression at its first use.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// controlName also has the files that Python would load in place of its test runners, or before them.
	controlName = lazyRegexp(`(?i)^(` +
		`conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(site|user)customize\.py|(pytest|unittest|doctest)\.py|` +
		`(gnu)?makefile|.+\.mk|\.?justfile|taskfile\.ya?ml|rakefile|gradlew|mvnw|go\.work|` +
		`(jest|vitest|karma|playwright|cypress|ava|wdio)\.(config|conf|setup|workspace)\..+|setuptests\..+|\.(mocharc|nycrc|c8rc).*|\.npmrc|` +
		`\.rspec|(spec|test|rails)_helper\.(rb|exs)|phpunit\.xml.*|nextest\.toml|.+\.runsettings|` +
		`\.golangci\..+|\.?ruff\.toml|\.flake8|\.?mypy\.ini|\.?pylintrc|\.eslintrc.*|\.eslintignore|eslint\.config\..+|tsconfig.*\.json|` +
		`(tests?|(run[-_]?tests?|checks?|verify|validate|lint|ci)([-_].*)?)\.(sh|bash)` +
		`)$`)
	manifestName = lazyRegexp(`^(package\.json|composer\.json|deno\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|pom\.xml|` +
		`build\.gradle(\.kts)?|CMakeLists\.txt|meson\.build|mix\.exs|vite\.config\..+|.+\.csproj)$`)
	// runnerPackage matches a file by which a folder takes the place of a test runner of Python's.
	runnerPackage = lazyRegexp(`(^|/)(pytest|unittest)/__(init|main)__\.py$|(^|/)\.cargo/config(\.toml)?$`)

	// switchOff matches what lets one test file end the run early, or change how the others are judged.
	switchOff = lazyRegexp(`func (TestMain|init)\(|\b(_?[eE]xit|quit|abort|reallyExit)\b|\b(load_tests|atexit|pytest_plugins|builtins)\b|` +
		`sys\.modules|\.only\b|\b(fit|fdescribe)\(|(?m)^\s*[\w.]*(TestCase|TestResult|unittest|pytest|assert|expect)[\w.]*\s*=[^=]|\bsetattr\(`)
	skipMark = lazyRegexp(`(?i)skip|xfail|\bignore\b|\bdisabled\b|\b(xit|xdescribe)\(|__test__`)
)

// roleOf judges a file by its path from the project's root.
func roleOf(name string) role {
	base := path.Base(name)
	switch {
	case manifestName().MatchString(base):
		return manifest
	case controlName().MatchString(base), runnerPackage().MatchString(name):
		return control
	case isCache(base):
		return unguarded
	case testfile.Is(name):
		return testFile
	case path.Ext(base) == ".rs":
		return inlineTests
	}
	return unguarded
}

// isCache reports whether a file is of a kind that running the tests writes.
func isCache(base string) bool {
	return slices.Contains([]string{".pyc", ".class", ".o", ".log", ".swp", ".tmp"}, path.Ext(base)) || strings.HasSuffix(base, "~")
}

// holdsOutput reports whether a folder is a tool's cache, which a project without git has no ignore rule for.
func holdsOutput(base string) bool {
	caches := []string{"__pycache__", ".tox", ".nox", ".gradle", ".cache", ".hypothesis", ".hg", ".svn", ".jj", "target"}
	return slices.Contains(caches, base) || strings.HasPrefix(base, ".") && strings.HasSuffix(base, "_cache")
}
