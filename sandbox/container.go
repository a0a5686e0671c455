package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/sandbox/guard"
	"github.com/pith/pith/sandbox/internal/link"
)

// removeTimeout is how long an engine may take to remove a container by force.
const removeTimeout = 10 * time.Second

// OpenContainer returns a sandbox in a container of the image, which needs only
// a POSIX shell and its utilities. The engine is "docker" or "podman", on this
// machine. The project is mounted at its own path, new files belong to the user,
// and options.Policy holds. The container starts with the first call that needs
// it, and ends with Close or with this process.
func OpenContainer(ctx context.Context, engine, image string, options Options) (Owned, error) {
	description := engine + ":" + image
	switch {
	case engine != "docker" && engine != "podman":
		return nil, fmt.Errorf("%q is no container engine; use docker or podman", engine)
	case !isPlainName(image):
		return nil, fmt.Errorf("the sandbox %q names no image; write it as %s:IMAGE", description, engine)
	case runtime.GOOS == "windows":
		return nil, errors.New("a container cannot hold the project at its Windows path; run pith in WSL, or use an ssh:// sandbox")
	}
	if err := findClient(engine, description); err != nil {
		return nil, err
	}
	user := new(string)
	return confineContainer(ctx, options, description, func(_ context.Context, plan guard.Plan) (instance, error) {
		c := &container{image: image, name: "pith-" + strings.ToLower(rand.Text()[:12]), plan: plan, user: user}
		c.remote = newRemote(route{
			dir:         plan.Dir,
			description: description,
			program:     engine,
			args:        c.runArgs,
			abandon:     c.remove,
			once:        true,
			remedy:      fmt.Sprintf("check that `%s run --rm -it --entrypoint sh %s` gives a shell", engine, image),
		}, RemoteOptions{
			Shell:         options.Shell,
			CommandPrefix: options.CommandPrefix,
			Env:           options.Env,
			Variables:     plan.Env,
			Notify:        options.Notify,
		})
		return c, nil
	})
}

// container is an instance whose first process is the link's shell, so that the end
// of the link is the end of the container, however it comes.
type container struct {
	*remote
	image, name string
	plan        guard.Plan
	mounts      mountList
	// user is found once for a sandbox, whose instances come one after another.
	user *string
}

// confinement returns the arguments that all of pith's containers start with.
func confinement() []string {
	return []string{
		"run", "--rm", "--entrypoint=sh", "--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--userns=host",
		// SELinux would refuse the mounts, short of relabelling the user's files.
		"--security-opt=label=disable",
		// A log would keep every file that is read, and other processes would count as busy.
		"--log-driver=none", "--init=false", "--no-healthcheck", "--stop-timeout=0",
	}
}

func (c *container) runArgs(ctx context.Context) (args []string, err error) {
	// The plan may be hours old by the first call, and a new instance gets a new one.
	for _, m := range c.plan.Mounts {
		if _, err := os.Lstat(m.Source); err != nil && m.Access != guard.Hidden {
			return nil, fmt.Errorf("%w: %s has gone", errInstanceGone, m.Source)
		}
	}
	if *c.user == "" {
		*c.user, err = c.findUser(ctx)
		if err != nil {
			return nil, err
		}
	}
	mounts, err := c.mounts.args(c.plan.Mounts)
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the mounts: %w", err)
	}
	args = append(confinement(), "--interactive", "--name="+c.name, "--workdir="+c.plan.Dir, "--user="+*c.user)
	// Both engines would pass on the host's proxies, whose addresses can hold passwords.
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"} {
		args = append(args, "--env="+name+"=", "--env="+strings.ToLower(name)+"=")
	}
	// The link itself needs these two. The others go through it, out of the sight of ps.
	for _, pair := range c.plan.Env {
		if strings.HasPrefix(pair, "HOME=") || strings.HasPrefix(pair, "TMPDIR=") {
			args = append(args, "--env="+pair)
		}
	}
	return slices.Concat(args, mounts, []string{c.image, "-c", link.Boot}), nil
}

// findUser returns who, in a container, is this process's user outside it. It
// looks from inside one, since not every engine says whether it is rootless.
func (c *container) findUser(ctx context.Context) (string, error) {
	var stderr bytes.Buffer
	args := append(confinement(), c.image, "-c", "cat /proc/self/uid_map; exit 0")
	cmd := clientCommand(ctx, c.options.Env, c.program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", errors.New(cmp.Or(link.StderrLine(stderr.Bytes()), err.Error()))
	}
	// A rootless engine maps root, and root alone, to the user.
	first := strings.Fields(string(output))
	if len(first) >= 3 && first[0] == "0" && first[2] == "1" {
		return "0:0", nil
	}
	return fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()), nil
}

// remove ends a container that its client has left. A failure means that it has
// gone, or that the engine has.
func (c *container) remove() {
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	_ = clientCommand(ctx, c.options.Env, c.program, "rm", "--force", "--volumes", c.name).Run()
}

func (c *container) Close() error { return errors.Join(c.remote.Close(), c.mounts.close()) }
