//go:build unix

package subagent

import (
	"os"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

func emptyProject(t *testing.T) sandbox.Sandbox {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	return sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: env})
}

func runScript(t *testing.T, box sandbox.Sandbox, script string) string {
	t.Helper()
	var out strings.Builder
	code, err := box.Run(t.Context(), sandbox.Command{Script: "set -e; " + script, Stdout: &out, Stderr: &out})
	if err != nil || code != 0 {
		t.Fatalf("%s: %v\n%s", script, err, out.String())
	}
	return out.String()
}

func TestWhatBecomesOfAWorktree(t *testing.T) {
	for _, test := range []struct {
		name, work string
		report     string
		// lastCommit is the subject at the tip of the agent's branch, if that stays.
		lastCommit string
		stays      bool
	}{
		{name: "nothing changed", work: "true", report: "It changed nothing"},
		{name: "a new file", work: "echo a >a.txt", report: "committed on the branch pith/agent-id", lastCommit: "the task\n"},
		{name: "an ignored file", work: "echo a >local.conf", report: "Its worktree stays", stays: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			box := emptyProject(t)
			runScript(t, box, "git init -q; echo '*.conf' >.gitignore; git add .; git -c user.name=A -c user.email=a@example.invalid commit -qm first")
			tree, err := addCheckout(t.Context(), box, "id")
			testkit.NoError(t, err)
			runScript(t, box, "cd "+words.Quote(tree.dir)+"; "+test.work)

			report, whyKept := tree.finish(t.Context(), "the task\nin detail")
			testkit.Contains(t, report, test.report)
			testkit.Equal(t, whyKept != "", test.stays)
			_, err = os.Stat(tree.Top)
			testkit.Equal(t, err == nil, test.stays)
			testkit.Equal(t, runScript(t, box, "git for-each-ref --format='%(subject)' refs/heads/pith"), test.lastCommit)
			testkit.Equal(t, runScript(t, box, "git status --porcelain"), "")
		})
	}
}

func TestAWorktreeNeedsARepository(t *testing.T) {
	_, err := addCheckout(t.Context(), emptyProject(t), "id")
	testkit.ErrorContains(t, err, "needs a git repository with a commit")
}
