// Package testcommand finds the command that runs a project's tests, from the project's own files.
package testcommand

import "io/fs"

// Find returns the shell command that runs the tests of the project at the root of fsys. It returns ""
// if the files name none, or leave a choice between languages.
//
// The command consists of this package's own words, and never of text from the project. Find runs
// nothing. It lists the root and at most a few folders in it, and reads the start of a few files.
func Find(fsys fs.FS) string {
	p := newProject(fsys)
	// What a project has written to run its tests may do more than the language's own tool does.
	for _, find := range []finder{justRecipe, taskTarget, makeTarget, testScript, pythonScript, rails} {
		if command := find(p); command != "" {
			return command
		}
	}
	found := ""
	for _, find := range languages() {
		command := find(p)
		if command != "" && found != "" {
			return ""
		}
		if command != "" {
			found = command
		}
	}
	return found
}

// finder returns the command for one kind of project, or "" if p is not of that kind.
type finder func(p *project) string

func languages() []finder {
	return []finder{
		javaScript, python, golang, rust, jvm, dotnet, ruby, php, native, dart, haskell,
		ifFile("mix.exs", "mix test"),
		ifFile("gleam.toml", "gleam test"),
		ifFile("rebar.config", "rebar3 eunit"),
		ifFile("dune-project", "dune test"),
		ifFile("shard.yml", "crystal spec"),
		ifText("Package.swift", ".testTarget", "swift test"),
		ifText("build.zig", `step("test"`, "zig build test"),
	}
}

func ifFile(name, command string) finder {
	return func(p *project) string {
		if p.has(name) {
			return command
		}
		return ""
	}
}

func ifText(name, text, command string) finder {
	return func(p *project) string {
		if p.mentions(name, text) {
			return command
		}
		return ""
	}
}
