// Package box runs an agent and its MCP servers in a container, whose only way
// out is a proxy in this process.
package box

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/environment"
)

//go:embed dockerfiles
var dockerfiles embed.FS

// Engine is docker or podman, on this machine.
type Engine struct {
	program string
	// label marks what belongs to one agent directory.
	label string
}

// FindEngine takes the one that is named, or else the first that is installed.
func FindEngine(name, agentDir string) (Engine, error) {
	for _, program := range []string{"docker", "podman"} {
		if _, err := exec.LookPath(program); err == nil && (name == "" || name == program) {
			return Engine{program, fmt.Sprintf("pith.env=%.8x", sha256.Sum256([]byte(agentDir)))}, nil
		}
	}
	return Engine{}, fmt.Errorf("a container needs %s, which is not installed", cmp.Or(name, "docker or podman"))
}

func (e Engine) output(ctx context.Context, args ...string) (string, error) {
	printed, err := exec.CommandContext(ctx, e.program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("%s %s: %s", e.program, args[0], plain.Text(string(bytes.TrimSpace(exit.Stderr))))
	}
	return strings.TrimSpace(string(printed)), err
}

func dockerfile(name string) string {
	text, _ := dockerfiles.ReadFile("dockerfiles/" + name + ".Dockerfile") // an agent without an adapter has none
	return string(text)
}

// recipe returns the Dockerfile of an environment. Nothing else of its file is in it.
func recipe(d *environment.Definition) string {
	text := dockerfile("base")
	if d.Base != "" {
		text = "FROM " + d.Base + "\nUSER 0\n"
	}
	if len(d.Agent.Install) == 0 {
		text += dockerfile(d.Agent.Name)
	}
	scripts := slices.Concat(d.Agent.Install, d.Custom)
	if len(d.Packages) > 0 {
		scripts = slices.Insert(scripts, 0, "apt-get update && apt-get install --yes --no-install-recommends "+strings.Join(d.Packages, " "))
	}
	// A volume takes on the mode of the folder that it covers.
	for _, script := range append(scripts, "mkdir -p "+home+" && chmod 1777 "+home) {
		text += "RUN " + string(jsonio.MustMarshal([]string{"sh", "-c", script})) + "\n"
	}
	return text
}

// tag changes with the Dockerfile, and with a base image of the user's own.
func (e Engine) tag(ctx context.Context, d *environment.Definition) (string, error) {
	var base string
	var err error
	if d.Base != "" {
		base, err = e.output(ctx, "image", "inspect", "--format={{.Id}}", d.Base)
	}
	return fmt.Sprintf("localhost/pith-env:%s-%.8x", cmp.Or(d.Agent.Name, "other"), sha256.Sum256([]byte(e.label+strings.TrimPrefix(base, "sha256:")+recipe(d)))), err
}

// Image returns that of an environment, and builds it if it is missing or if fresh. The engine shows its progress.
func (e Engine) Image(ctx context.Context, d *environment.Definition, fresh bool, progress io.Writer) (string, error) {
	show := func(dir string, args ...string) error {
		cmd := exec.CommandContext(ctx, e.program, args...)
		cmd.Dir = dir
		cmd.Stdout = progress
		cmd.Stderr = progress
		if err := cmd.Run(); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s %s has failed, as it says above: %w", e.program, args[0], err))
		}
		return nil
	}
	tag, err := e.tag(ctx, d)
	if err != nil {
		if err = show("", "pull", d.Base); err == nil {
			tag, err = e.tag(ctx, d)
		}
	}
	if _, missing := e.output(ctx, "image", "inspect", "--format={{.Id}}", tag); err != nil || missing == nil && !fresh {
		return tag, err
	}
	dir, err := os.MkdirTemp("", "pith-build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the build's outcome matters more
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(recipe(d)), 0o600); err != nil {
		return "", err
	}
	_, _ = fmt.Fprintln(progress, "pith: Building the image for "+d.Name+". It is kept until what goes into it changes.")
	return tag, show(dir, "build", "--force-rm", fmt.Sprint("--no-cache=", fresh), "--label="+e.label, "--tag="+tag, ".")
}

// Clean removes the containers and volumes of all launches but the live ones, and the
// images that none of these environments uses. It returns their names.
func (e Engine) Clean(ctx context.Context, live func() []string, kept []*environment.Definition) (removed []string, err error) {
	var wanted []string
	for _, d := range kept {
		tag, _ := e.tag(ctx, d) // without its base, it has no image
		wanted = append(wanted, tag)
	}
	for _, kind := range []struct{ list, remove string }{
		{"ps --all --format={{.Names}}", "rm --force --volumes"}, {"volume ls --format={{.Name}}", "volume rm"}, {"images --format={{.Repository}}:{{.Tag}}", "rmi"},
	} {
		names, listErr := e.output(ctx, append(strings.Fields(kind.list), "--filter=label="+e.label)...)
		if listErr != nil {
			return removed, listErr
		}
		launches := live() // asked after the listing, so that one which starts meanwhile is among them
		for name := range strings.FieldsSeq(names) {
			if slices.Contains(wanted, name) || slices.Contains(launches, strings.TrimPrefix(name, namePrefix)) || strings.Contains(name, "<none>") {
				continue
			}
			if _, removeErr := e.output(ctx, append(strings.Fields(kind.remove), name)...); removeErr == nil {
				removed = append(removed, name)
			} else if kind.remove != "rmi" { // an image may be in use
				err = errors.Join(err, removeErr)
			}
		}
	}
	return removed, err
}
