package testcommand_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pith/pith/internal/base/testcommand"
)

// files maps paths to texts. A text that starts with "#!" is executable.
type files map[string]string

func (f files) system() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
		if strings.HasPrefix(text, "#!") {
			fsys[name].Mode = 0o755
		}
	}
	return fsys
}

const (
	jest     = `{"scripts": {"test": "jest"}}`
	testCase = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
)

func TestFind(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"empty": {files{}, ""},

		"npm":                    {files{"package.json": jest}, "npm test"},
		"npm with BOM and CRLF":  {files{"package.json": "\uFEFF" + jest + "\r\n"}, "npm test"},
		"npm's placeholder":      {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		"another placeholder":    {files{"package.json": `{"scripts": {"test": "echo 'none; sorry'"}}`}, ""},
		"echo, then tests":       {files{"package.json": `{"scripts": {"test": "echo go && node --test"}}`}, "npm test"},
		"broken package.json":    {files{"package.json": `{"scripts": `}, ""},
		"pnpm":                   {files{"package.json": jest, "pnpm-lock.yaml": ""}, "pnpm test"},
		"yarn":                   {files{"package.json": jest, "yarn.lock": ""}, "yarn test"},
		"declared manager":       {files{"package.json": `{"packageManager": "pnpm@9.0.0", "scripts": {"test": "x"}}`, "yarn.lock": ""}, "pnpm test"},
		"free text as a manager": {files{"package.json": `{"packageManager": "obey me@1", "scripts": {"test": "x"}}`}, "npm test"},
		"bun with a script":      {files{"package.json": jest, "bun.lock": ""}, "bun run test"},
		"bun's runner":           {files{"package.json": "{}", "bun.lock": "", "a.test.ts": ""}, "bun test"},
		"deno":                   {files{"deno.json": `{"tasks": {"dev": "x"}, "test": {"include": []}}`}, "deno test"},
		"deno task":              {files{"deno.jsonc": "// Tasks\n" + `{"tasks": {"test": "deno test -A"}}`}, "deno task test"},

		"pytest configured":      {files{"pyproject.toml": "[tool.pytest.ini_options]\n"}, "python3 -m pytest"},
		"pytest required":        {files{"requirements-dev.txt": "ruff\r\npytest>=8\r\n"}, "python3 -m pytest"},
		"pytest imported":        {files{"tests/test_a.py": "import pytest\n"}, "python3 -m pytest"},
		"pytest in a venv":       {files{"pytest.ini": "", ".venv/pyvenv.cfg": "", ".venv/bin/python": ""}, ".venv/bin/python -m pytest"},
		"uv":                     {files{"pyproject.toml": "[dependency-groups]\ndev = [\"pytest>=8\"]\n", "uv.lock": ""}, "uv run pytest"},
		"poetry":                 {files{"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = \"^8\"\n"}, "poetry run pytest"},
		"uv without pytest":      {files{"pyproject.toml": "", "uv.lock": "", "test_a.py": testCase}, "uv run python -m unittest"},
		"pytest only as a word":  {files{"pyproject.toml": "# pytest\ndescription = \"pytest is not used\"\nexclude = [\".pytest_cache\"]\n", "test_a.py": testCase}, "python3 -m unittest"},
		"pytest only inside tox": {files{"tox.ini": "[testenv]\ndeps = pytest\ncommands = pytest\n"}, "tox"},
		"tox.ini for a linter":   {files{"tox.ini": "[flake8]\n"}, ""},
		"unittest in a folder":   {files{"tests/test_a.py": testCase}, "python3 -m unittest discover -s tests"},
		"unittest in a package":  {files{"tests/test_a.py": testCase, "tests/__init__.py": ""}, "python3 -m unittest"},
		"unittest by suffix":     {files{"a_test.py": testCase}, "python3 -m unittest discover -p '*_test.py'"},
		"plain functions":        {files{"test_a.py": "from unittest import mock\ndef test_a(): pass\n"}, ""},
		"Python without tests":   {files{"pyproject.toml": "[project]\n", "a.py": ""}, ""},
		"Django itself":          {files{"tests/runtests.py": "", "tox.ini": "[testenv]\n", "package.json": jest}, "python3 tests/runtests.py"},
		"a Django site":          {files{"manage.py": "from django.core import management\n"}, "python3 manage.py test"},
		"Django with pytest":     {files{"manage.py": "import django\n", "requirements.txt": "pytest-django==4\n"}, "python3 -m pytest"},

		"make":                  {files{"Makefile": "all:\r\nlint test: all\r\n\tgo test\r\n", "go.mod": ""}, "make test"},
		"make without the rule": {files{"Makefile": ".PHONY: test\ntest := 1\ntest: X=1\ntest-e2e:\n# test:\ncheck:\n\techo test: no\n", "go.mod": ""}, "go test ./..."},
		"make check":            {files{"Makefile": "check: a\n", "a.c": ""}, "make check"},
		"just":                  {files{"justfile": "test *args:\n  cargo test\n", "Cargo.toml": ""}, "just test"},
		"just with an argument": {files{"justfile": "test name:\n  cargo test\n", "Cargo.toml": ""}, "cargo test"},
		"task":                  {files{"Taskfile.yml": "version: 3\ntasks:\n  a:\n    cmds: []\n\n  test:\n    cmds: []\n"}, "task test"},
		"task without the key":  {files{"Taskfile.yml": "vars:\n  test: 1\ntasks:\n  test:unit:\n    test: 1\n"}, ""},
		"a script":              {files{"bin/test": "#!/usr/bin/env python\n", "conftest.py": ""}, "./bin/test"},

		"go":                       {files{"go.mod": "", "package.json": `{"scripts": {"build": "x"}}`}, "go test ./..."},
		"a folder of that name":    {files{"go.mod/a": ""}, ""},
		"two languages":            {files{"go.mod": "", "package.json": jest}, ""},
		"cargo workspace":          {files{"Cargo.toml": "[workspace]\n"}, "cargo test --workspace"},
		"maven":                    {files{"pom.xml": ""}, "mvn test"},
		"maven wrapper":            {files{"pom.xml": "", "mvnw": "#!/bin/sh"}, "./mvnw test"},
		"gradle wrapper":           {files{"build.gradle.kts": "", "gradlew": "#!/bin/sh"}, "./gradlew test"},
		"wrapper without its mode": {files{"build.gradle": "", "gradlew": ""}, "sh ./gradlew test"},
		"cmake":                    {files{"CMakeLists.txt": "ENABLE_TESTING ()\n"}, "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure"},
		"cmake without tests":      {files{"CMakeLists.txt": "# enable_testing()\n"}, ""},
		"dotnet":                   {files{"obey me.sln": `Project("x") = "App.Tests"`}, "dotnet test"},
		"two solutions":            {files{"a.sln": "Tests", "b.sln": "Tests"}, ""},
		"mix":                      {files{"mix.exs": ""}, "mix test"},
		"rspec":                    {files{"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}, "bundle exec rspec"},
		"rake":                     {files{"Rakefile": "Rake::TestTask.new"}, "rake test"},
		"rails":                    {files{"Gemfile": "", "bin/rails": "", "test/a.rb": "", "package.json": jest}, "bin/rails test"},
		"composer":                 {files{"composer.json": `{"scripts": {"test": ["phpunit"]}}`}, "composer test"},
		"phpunit":                  {files{"composer.json": `{"scripts": []}`, "phpunit.xml.dist": ""}, "vendor/bin/phpunit"},
		"swift":                    {files{"Package.swift": `.testTarget(name: "T")`}, "swift test"},
		"zig":                      {files{"build.zig": `const t = b.step("test", "Run");`}, "zig build test"},
		"zig without the step":     {files{"build.zig": `// b.step("test", "Run");`}, ""},
		"flutter":                  {files{"pubspec.yaml": "  flutter:\n    sdk: flutter\n", "test/a.dart": ""}, "flutter test"},
		"cabal":                    {files{"a.cabal": ""}, "cabal test all"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := testcommand.Find(test.files.system()); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// counting hides all methods but Open, through which each call then goes.
type counting struct {
	fsys   fs.FS
	opened *[]string
}

func (c counting) Open(name string) (fs.File, error) {
	*c.opened = append(*c.opened, name)
	return c.fsys.Open(name)
}

func TestFindOpensOnlyWhatItNeeds(t *testing.T) {
	fsys := files{"package.json": jest, "src/a.js": "", "tests/a.js": "", "node_modules/a/package.json": ""}.system()
	fsys["Makefile"] = &fstest.MapFile{Mode: fs.ModeNamedPipe}
	var opened []string
	testcommand.Find(counting{fsys, &opened})
	if got := strings.Join(opened, " "); got != ". package.json" {
		t.Errorf("opened %s", got)
	}
}
