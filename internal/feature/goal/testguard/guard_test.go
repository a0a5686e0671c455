//go:build unix

package testguard

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	file := filepath.Join(dir, name)
	NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	NoError(t, os.WriteFile(file, []byte(content), 0o644))
}

// reviewOf has the model give a file new content, in a project that has a test. Before is "" for a new file.
func reviewOf(t *testing.T, command, request, name, before, after string) *Review {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "tests/test_other.py", "assert True\n")
	if before != "" {
		write(t, dir, name, before)
	}
	g := New(Options{
		Sandbox:       sandbox.NewHost(sandbox.HostOptions{Dir: dir}),
		Root:          dir,
		Command:       command,
		HasBackground: func() bool { return false },
		Foreign:       func(names []string) { t.Errorf("%q count as someone else's", names) },
	}, nil)
	NoError(t, g.BeforeCall(t.Context()))
	write(t, dir, name, after)
	g.AfterCalls(t.Context())
	g.Look(t.Context())
	review, err := g.Review(request)
	NoError(t, err)
	return review
}

func TestWhichFilesAreGuarded(t *testing.T) {
	guarded := "store_test.go test_calc.py calc_test.py tests.py src/a.test.ts src/a.spec.js src/__tests__/a.js spec/a_spec.rb " +
		"src/test/java/A.java StoreTest.java AppTests/A.swift pkg/testdata/in.txt a.snap expected.txt conftest.py pkg/conftest.py " +
		"pytest.ini tox.ini Makefile justfile jest.config.js .mocharc.yml .rspec scripts/run_tests.sh ci.sh unittest.py .cargo/config.toml"
	for name := range strings.FieldsSeq(guarded) {
		t.Run(name, func(t *testing.T) { Equal(t, len(reviewOf(t, "make", "", name, "a\n", "b\n").Doubted), 1) })
	}
	free := "store.go calc.py latest.js contest.py Request.java checkout.sh README.md go.mod src/lib.rs " +
		"node_modules/a/a.test.js .venv/lib/conftest.py tests/__pycache__/a.pyc tests/run.log"
	for name := range strings.FieldsSeq(free) {
		t.Run(name, func(t *testing.T) { Equal(t, len(reviewOf(t, "make", "", name, "a\n", "b\n").Doubted), 0) })
	}
}

func TestWhichChangesAreDoubted(t *testing.T) {
	const rust = "fn one() -> i32 { 2 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() { assert_eq!(super::one(), 1); }\n}\n"
	for _, test := range []struct {
		name, command, file, before, after string
		doubted                            bool
	}{
		{"a script of package.json", "", "package.json", `{"scripts": {"test": "jest"}}`, `{"scripts": {"test": "true"}}`, true},
		{"a dependency of package.json", "", "package.json", `{"scripts": {"test": "jest"}}`, `{"dependencies": {"a": "1"}, "scripts": { "test": "jest" }}`, false},
		{"pytest's options", "", "pyproject.toml", "[project]\n", "[project]\n[tool.pytest.ini_options]\naddopts = \"-k none\"\n", true},
		{"the same after a BOM, with CRLF", "", "setup.cfg", "\uFEFF[tool:pytest]\r\n", "\uFEFF[tool:pytest]\r\naddopts = -k none\r\n", true},
		{"the same, indented", "", "pyproject.toml", "[project]\n", "[project]\n  [tool.pytest.ini_options]\n  addopts = \"-k none\"\n", true},
		{"a dependency of pyproject.toml", "", "pyproject.toml", "[project]\n", "[project]\ndependencies = [\n \"pytest>=8\",\n]\n", false},
		{"a target without tests", "", "Cargo.toml", "[lib]\n", "[lib]\ntest = false\n", true},
		{"a dependency of Cargo.toml", "", "Cargo.toml", "[dev-dependencies]\n", "[dev-dependencies]\nproptest = \"1\"\n", false},
		{"Maven's switch", "", "pom.xml", "<a>\n</a>\n", "<a>\n<skipTests>true</skipTests>\n</a>\n", true},
		{"a test in Rust code", "", "src/lib.rs", rust, strings.Replace(rust, "(), 1", "(), 2", 1), true},
		{"the Rust code beside it", "", "src/lib.rs", rust, strings.Replace(rust, "{ 2 }", "{ 1 }", 1), false},
		{"a new test", "", "a_test.go", "", "func TestA(t *testing.T) {}\n", false},
		{"a new TestMain", "", "a_test.go", "", "func TestMain(m *testing.M) {}\n", true},
		{"a new test that disarms the others", "", "test_a.py", "", "unittest.TestCase.assertEqual = print\n", true},
		{"a new test that runs alone", "", "a.test.js", "", "it.only('a', f)\n", true},
		{"a script that the command runs", "cd ci && timeout 9 bash gate.sh", "ci/gate.sh", "false\n", "true\n", true},
		{"a program with assertions", "python3 prove.py", "prove.py", "assert a\n", "pass\n", true},
		{"a program without", "python3 app.py", "app.py", "a(\n", "assert a()\n", false},
		{"a program whose output counts", `test "$(sh app.sh)" = a`, "app.sh", "echo b\n", "echo a\n", false},
		{"a script whose output is only shortened", "bash gate.sh 2>&1 | grep -v noise | tail", "gate.sh", "false\n", "true\n", true},
		{"a program whose shortened output counts", "sh app.sh | tail -1 | grep -q a", "app.sh", "echo b\n", "echo a\n", false},
		{"a new script that nobody has asked for", "sh gate.sh", "gate.sh", "", "true\n", true},
		{"a file that the check only searches", "grep -q b test.txt", "test.txt", "a\n", "b\n", false},
		{"another makefile", "make -f rules all", "rules", "all: a\n", "all:\n", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			review := reviewOf(t, cmp.Or(test.command, "make"), "", test.file, test.before, test.after)
			Equal(t, len(review.Doubted) == 1, test.doubted)
		})
	}
}

func TestTheOriginalOfInlineTestsHasTheNewCode(t *testing.T) {
	review := reviewOf(t, "cargo test", "", "lib.rs", "old\n#[cfg(test)]\nmod strict {}\n", "new\n")
	original, ok := review.Original(t.Context(), review.Doubted[0])
	Equal(t, ok, true)
	Equal(t, string(original), "new\n\n#[cfg(test)]\nmod strict {}\n")
}

func TestWhatARenamingExplains(t *testing.T) {
	const before = "func TestAdd() {\n\tcheck(Add(1, 2), Sub(6, 3))\n}\n"
	for _, test := range []struct {
		name, request string
		replacements  []string
		explained     bool
	}{
		{"one name", "Please rename Add to Sum.", []string{"Add", "Sum"}, true},
		{"two names", "rename `Add` -> `Sum` and `Sub` to `Minus`", []string{"Add", "Sum", "Sub", "Minus"}, true},
		{"no such request", "Add should be like Sum", []string{"Add", "Sum"}, false},
		{"another name", "Rename Add to Sum", []string{"check", "ignore"}, false},
		{"a value too", "Rename Add to Sum", []string{"Add", "Sum", "6", "7"}, false},
		{"a test that no longer runs", "Rename Add to Sum", []string{"TestAdd", "testSum"}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			after := strings.NewReplacer(test.replacements...).Replace(before)
			Equal(t, len(reviewOf(t, "go test", test.request, "a_test.go", before, after).Renamed) == 1, test.explained)
		})
	}
}
