// Package container runs an agent and its MCP servers in a container, whose only way to the network is a proxy in this process.
package container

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
	"github.com/pith/pith/internal/config/envfile"
)

//go:embed dockerfiles
var dockerfiles embed.FS

// Engine is docker or podman, on this machine.
type Engine struct {
	program string
	// label marks what belongs to one agent directory.
	label string
}

// FindEngine returns the engine that is named, or else the first that is installed.
func FindEngine(name, agentDir string) (Engine, error) {
	for _, program := range []string{"docker", "podman"} {
		if name != "" && name != program {
			continue
		}
		if _, err := exec.LookPath(program); err == nil {
			label := fmt.Sprintf("pith.env=%.8x", sha256.Sum256([]byte(agentDir)))
			return Engine{program: program, label: label}, nil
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
	// An agent without an adapter has no Dockerfile.
	text, _ := dockerfiles.ReadFile("dockerfiles/" + name + ".Dockerfile")
	return string(text)
}

// dockerfileOf returns the Dockerfile of an environment. Only the base image and what is to be installed go into it.
func dockerfileOf(d *envfile.Definition) string {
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

// tag returns the name of an environment's image. It changes with the Dockerfile, and with a base image of the user's own.
func (e Engine) tag(ctx context.Context, d *envfile.Definition) (string, error) {
	var base string
	var err error
	if d.Base != "" {
		base, err = e.output(ctx, "image", "inspect", "--format={{.Id}}", d.Base)
	}
	hash := sha256.Sum256([]byte(e.label + strings.TrimPrefix(base, "sha256:") + dockerfileOf(d)))
	return fmt.Sprintf("localhost/pith-env:%s-%.8x", cmp.Or(d.Agent.Name, "other"), hash), err
}

// Image returns the image of an environment. It builds the image if that is missing, or if fresh is set. The engine's output goes to
// progress.
func (e Engine) Image(ctx context.Context, d *envfile.Definition, fresh bool, progress io.Writer) (string, error) {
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
		// The base image is missing.
		err = show("", "pull", d.Base)
		if err == nil {
			tag, err = e.tag(ctx, d)
		}
	}
	if err != nil {
		return tag, err
	}
	_, err = e.output(ctx, "image", "inspect", "--format={{.Id}}", tag)
	if err == nil && !fresh {
		return tag, nil
	}
	dir, err := os.MkdirTemp("", "pith-build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the build's outcome matters more
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(dockerfileOf(d)), 0o600); err != nil {
		return "", err
	}
	_, _ = fmt.Fprintln(progress, "pith: Building the image for "+d.Name+". It is kept until what goes into it changes.")
	return tag, show(dir, "build", "--force-rm", fmt.Sprint("--no-cache=", fresh), "--label="+e.label, "--tag="+tag, ".")
}

// Clean removes the containers and volumes of all launches but the live ones, and the
// images that none of these environments uses. It returns their names.
func (e Engine) Clean(ctx context.Context, live func() []string, kept []*envfile.Definition) (removed []string, err error) {
	var wanted []string
	for _, d := range kept {
		// An environment whose base image is missing has no image either.
		tag, _ := e.tag(ctx, d)
		wanted = append(wanted, tag)
	}
	kinds := []struct{ list, remove string }{
		{"ps --all --format={{.Names}}", "rm --force --volumes"},
		{"volume ls --format={{.Name}}", "volume rm"},
		{"images --format={{.Repository}}:{{.Tag}}", "rmi"},
	}
	for _, kind := range kinds {
		names, listErr := e.output(ctx, append(strings.Fields(kind.list), "--filter=label="+e.label)...)
		if listErr != nil {
			return removed, listErr
		}
		// The live launches are looked up after the listing, so that one which starts meanwhile is among them.
		launches := live()
		for name := range strings.FieldsSeq(names) {
			if slices.Contains(wanted, name) || slices.Contains(launches, strings.TrimPrefix(name, namePrefix)) || strings.Contains(name, "<none>") {
				continue
			}
			_, removeErr := e.output(ctx, append(strings.Fields(kind.remove), name)...)
			if removeErr == nil {
				removed = append(removed, name)
			} else if kind.remove != "rmi" {
				// An image may be in use, so only a container or a volume that stays is an error.
				err = errors.Join(err, removeErr)
			}
		}
	}
	return removed, err
}
