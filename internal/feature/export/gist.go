package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/feature"
)

// gitHub is GitHub's own program, gh, which has the user's sign-in.
type gitHub struct {
	// dir is outside the project, so that no repository has a say in where gh goes.
	dir string
	env []string
}

func newGitHub(host *feature.Host, dir string) gitHub {
	// With these, gh asks nothing, prints plainly, and makes no request of its own.
	own := []string{"GH_PROMPT_DISABLED=1", "GH_FORCE_TTY=", "GH_DEBUG=0", "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0"}
	if proxy := host.Settings().HTTPProxy; proxy != "" {
		own = append(own, "HTTPS_PROXY="+proxy)
	}
	return gitHub{dir: dir, env: slices.Concat(host.Environ, own)}
}

// account returns the address of the profile of the user who is signed in. Its host is where a gist goes.
func (g gitHub) account(ctx context.Context) (*url.URL, error) {
	profile, err := g.address(ctx, nil, "api", "user", "--jq", ".html_url")
	if err != nil {
		return nil, fmt.Errorf("nothing is shared: %w", err)
	}
	return profile, nil
}

// createGist uploads one file as a secret gist, and returns its address.
func (g gitHub) createGist(ctx context.Context, name string, content []byte) (*url.URL, error) {
	return g.address(ctx, content, "gist", "create", "--public=false", "--filename", name, "--desc", "A pith session", "-")
}

// address runs gh for the address that it prints.
func (g gitHub) address(ctx context.Context, input []byte, args ...string) (*url.URL, error) {
	var stdout, stderr strings.Builder
	code, err := tether.Run(ctx, tether.Command{
		Argv:   append([]string{"gh"}, args...),
		Dir:    g.dir,
		Env:    g.env,
		Stdin:  bytes.NewReader(input),
		Stdout: &stdout,
		Stderr: &stderr,
	})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("gh is not installed; get it from https://cli.github.com, or save the session with /export --redact")
	case err != nil:
		return nil, err
	case code != 0:
		return nil, explainGitHub(code, stderr.String())
	}
	printed := plain.Line(stdout.String())
	address, err := url.Parse(printed)
	if err != nil || address.Host == "" {
		return nil, fmt.Errorf("gh printed %.200q in place of an address; run gh auth status", printed)
	}
	return address, nil
}

func explainGitHub(code int, stderr string) error {
	const needsSignIn = 4
	reason := strings.TrimPrefix(plain.Line(stderr), "gh: ")
	switch {
	case code == needsSignIn:
		return errors.New("gh is not signed in; run in a shell: gh auth login")
	case strings.Contains(reason, "HTTP 401"):
		return errors.New("GitHub refuses the sign-in of gh; run in a shell: gh auth login")
	case strings.Contains(reason, "scope"), strings.Contains(reason, "HTTP 404"), strings.Contains(reason, "not accessible by"):
		return errors.New("the sign-in of gh may not create gists; run in a shell: gh auth refresh --scopes gist")
	}
	return fmt.Errorf("gh failed: %.500s; gh auth status checks its connection", reason)
}
