package guard

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"
)

// gitTimeout bounds a run of git, since a command may have put a pipe where git expects a file.
const gitTimeout = 10 * time.Second

// runGit runs git on the host. Commands may have changed the repository's configuration. So it is only for subcommands that read,
// and it turns off every setting by which those could start a program.
func (g *Guard) runGit(dir, input string, args ...string) (string, error) {
	if g.git == "" {
		return "", errors.New("git is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	options := []string{"--no-pager", "--no-replace-objects", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "log.showSignature=false"}
	cmd := exec.CommandContext(ctx, g.git, append(options, args...)...)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(input)
	// A partial clone would fetch what it lacks.
	cmd.Env = []string{"HOME=" + g.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return string(output), err
}

// readRepository is runGit for the repository with this git folder.
func (g *Guard) readRepository(gitDir, input string, args ...string) (string, error) {
	return g.runGit("/", input, append([]string{"--git-dir=" + gitDir}, args...)...)
}
