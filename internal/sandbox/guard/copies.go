package guard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// configuration is a file that a toolchain needs, and in which users also keep credentials.
type configuration struct {
	path string
	// variable, if there is one, makes the toolchain read another file instead.
	variable string
	// ignoring, if it is set, is a variable that makes the toolchain ignore the original file.
	ignoring string
}

func (g *Guard) configurations() []configuration {
	list := []configuration{
		{path: filepath.Join(g.cargoHome(), "config.toml")},
		{path: filepath.Join(g.cargoHome(), "config")},
	}
	add := func(name, variable string) {
		for _, path := range g.inHome(name) {
			list = append(list, configuration{path: path, variable: variable})
		}
	}
	add(".config/go/env", "GOENV")
	add("Library/Application Support/go/env", "GOENV")
	add(".pip/pip.conf", "PIP_CONFIG_FILE")
	add(".config/pip/pip.conf", "PIP_CONFIG_FILE")
	add(".config/uv/uv.toml", "UV_CONFIG_FILE")
	add(".condarc", "CONDARC")
	add(".yarnrc", "")
	for _, path := range g.inHome(".config/mise/config.toml") {
		list = append(list, configuration{
			path:     path,
			variable: "MISE_GLOBAL_CONFIG_FILE",
			ignoring: "MISE_IGNORED_CONFIG_PATHS",
		})
	}
	return list
}

// copyConfigurations gives toolchains their settings from the hidden home folder, without the credentials.
func (g *Guard) copyConfigurations() error {
	for _, c := range g.configurations() {
		path, ok := g.follow(c.path)
		if !ok || g.rules.at(path) != private {
			continue
		}
		g.dependOnContent(path)
		text, err := readSmall(path)
		if err != nil {
			continue
		}
		cleaned := withoutCredentials(text)
		if g.Kind == Paths && cleaned == text {
			g.show(path)
			continue
		}
		c.path = path
		if err := g.substitute(c, cleaned); err != nil {
			return err
		}
	}
	return errors.Join(g.copyGitConfiguration(), g.showRepositoryFiles())
}

// substitute makes the sandbox read text in place of a configuration file.
func (g *Guard) substitute(c configuration, text string) error {
	dir := filepath.Join(g.private, "configuration")
	file := filepath.Join(dir, c.path)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		return fmt.Errorf("cannot copy %s for the sandbox: %w", c.path, err)
	}
	switch {
	case g.Kind == Namespaces:
		g.copies = append(g.copies, Mount{Source: file, Target: c.path, Access: ReadOnly})
	case c.variable != "":
		g.rules.add(dir, readable)
		g.variables = append(g.variables, c.variable+"="+file)
		if c.ignoring != "" {
			g.variables = append(g.variables, c.ignoring+"="+c.path)
		}
	}
	return nil
}
