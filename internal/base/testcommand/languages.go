package testcommand

import (
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

func golang(p *project) string {
	if p.has("go.mod") {
		return "go test ./..."
	}
	return ""
}

func rust(p *project) string {
	switch {
	case p.startsLine("Cargo.toml", "[workspace]"):
		return "cargo test --workspace"
	case p.has("Cargo.toml"):
		return "cargo test"
	}
	return ""
}

// jvm prefers a build that comes with its wrapper, since that needs no installed tool.
func jvm(p *project) string {
	isGradle := p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	isMaven := p.has("pom.xml")
	switch {
	case isGradle && p.has("gradlew"):
		return wrapper(p, "gradlew") + " test"
	case isMaven && p.has("mvnw"):
		return wrapper(p, "mvnw") + " test"
	case isMaven:
		return "mvn test"
	case isGradle:
		return "gradle test"
	case p.has("build.sbt"):
		return "sbt test"
	case p.has("project.clj"):
		return "lein test"
	}
	return ""
}

// wrapper returns the way to run a shell script, which an archive may have left without its mode.
func wrapper(p *project, name string) string {
	if p.isExecutable(name) {
		return "./" + name
	}
	return "sh ./" + name
}

// dotnet needs a folder with one solution or project, since the command refuses to choose.
func dotnet(p *project) string {
	files := p.matching(".", "*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.vbproj")
	if len(files) != 1 {
		return ""
	}
	text := p.text(files[0])
	if strings.Contains(text, "Test") || strings.Contains(text, ".test") || strings.Contains(text, "xunit") {
		return "dotnet test"
	}
	return ""
}

// rails comes before the languages, since such a project tends to have a package.json too.
func rails(p *project) string {
	if !p.has("Gemfile") || !p.has("bin/rails") {
		return ""
	}
	if command := rspec(p); command != "" || !p.hasDir("test") {
		return command
	}
	return "bin/rails test"
}

func ruby(p *project) string {
	if command := rspec(p); command != "" {
		return command
	}
	if p.mentions("Rakefile", "TestTask") || p.startsLine("Rakefile", "task :test ", "task :test,", "task test:", "task(:test)") {
		return bundled(p, "rake test")
	}
	return ""
}

func rspec(p *project) string {
	if p.has(".rspec") || p.hasDir("spec") && p.mentions("Gemfile", "rspec") {
		return bundled(p, "rspec")
	}
	return ""
}

func bundled(p *project, command string) string {
	if p.has("Gemfile") {
		return "bundle exec " + command
	}
	return command
}

func php(p *project) string {
	var manifest struct {
		Scripts map[string]any `json:"scripts"`
	}
	if !p.has("composer.json") {
		return ""
	}
	// PHP writes an empty object as [], so a manifest that does not fit may still be in use.
	_ = jsonio.Unmarshal([]byte(p.text("composer.json")), &manifest)
	switch {
	case manifest.Scripts["test"] != nil:
		return "composer test"
	case p.mentions("composer.json", `"pestphp/pest"`):
		return "vendor/bin/pest"
	case p.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
		return "vendor/bin/phpunit"
	}
	return ""
}

// native covers the build systems of C and C++. Each command builds first, so that it tests the code as it is.
func native(p *project) string {
	usesCTest := func(line string) bool {
		line = strings.ToLower(strings.ReplaceAll(line, " ", ""))
		return strings.Contains(line, "enable_testing(") || strings.Contains(line, "include(ctest)")
	}
	switch {
	case p.hasLine("CMakeLists.txt", usesCTest):
		return "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure"
	case p.startsLine("meson.build", "test(", "subdir('test"):
		return "meson setup build && meson test -C build"
	case p.has("MODULE.bazel", "WORKSPACE.bazel"):
		return "bazel test //..."
	}
	return ""
}

func dart(p *project) string {
	switch {
	case !p.has("pubspec.yaml") || !p.hasDir("test"):
		return ""
	case p.mentions("pubspec.yaml", "sdk: flutter"):
		return "flutter test"
	}
	return "dart test"
}

func haskell(p *project) string {
	switch {
	case p.has("stack.yaml") && (p.has("package.yaml") || len(p.matching(".", "*.cabal")) > 0):
		return "stack test"
	case len(p.matching(".", "*.cabal", "cabal.project")) > 0:
		return "cabal test all"
	}
	return ""
}
