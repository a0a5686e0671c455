//go:build linux

package checkpoint_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pith/pith/internal/feature/tasks"
	. "github.com/pith/pith/internal/testkit"
)

func inBackground(script string) Reply {
	return Use("bash", `{"command":`+JSON(script)+`,"run_in_background":true}`)
}

// gate returns a command that waits until open is called.
func (p *project) gate() (command string, open func()) {
	pipe := filepath.Join(p.t.TempDir(), "gate")
	NoError(p.t, syscall.Mkfifo(pipe, 0o600))
	return "cat " + pipe, func() { NoError(p.t, os.WriteFile(pipe, nil, 0)) }
}

// hears waits for a notice that has a text, and for the end of any run. It returns all the notices since the last were taken.
func (p *project) hears(text string) string {
	p.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		p.mu.Lock()
		said := strings.Join(p.notices, "\n")
		p.mu.Unlock()
		if strings.Contains(said, text) && len(tasks.Of(p.Host).List()) == 0 {
			p.Wait()
			return p.takeNotices()
		}
	}
	p.t.Fatalf("no notice has %q: %s", text, p.takeNotices())
	return ""
}

func TestWhatATaskChangesAfterItsRun(t *testing.T) {
	const work = "echo late >>a; echo n >gen"
	for name, start := range map[string]func(wait string) Reply{
		"plain commands": func(wait string) Reply { return inBackground(wait + "; " + work) },
		"a program":      func(wait string) Reply { return inBackground(wait + "; sh work.sh") },
		"a job":          func(wait string) Reply { return bash("(" + wait + "; " + work + ") >/dev/null 2>&1 &") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, `{}`, "echo 1 >a; echo '"+work+"' >work.sh")
			p.script.Always(Say("Seen."))
			wait, open := p.gate()
			Equal(t, p.run(start(wait)), "")
			open()
			Equal(t, p.hears("Changed"), "Changed a, gen (+2 -0) while a command ran · /diff")
			Contains(t, p.command("/diff"), "# Changed while a command ran: a\n", "+late\n", "+++ b/gen")
			p.command("/review")
			Contains(t, p.script.Last().Chat(), "+late\n")

			Contains(t, p.command("/diff revert a"), "needs your yes: a")
			Contains(t, p.command("/rewind 1"), "needs your yes: a, gen")
			Equal(t, p.shell("cat a gen | xargs"), "1 late n\n")
		})
	}
}

func TestATaskThatFailsAfterItsRunIsOnlyNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, `{}`, "true")
	p.script.Always(Say("Seen."))
	wait, open := p.gate()
	p.shell("echo '" + wait + "; false' >serve")
	p.run(inBackground("sh serve"))
	p.shell("touch mine")
	open()
	const remark = "Changed between runs, by you or by task t1 (sh serve), and so not in the diff: mine"
	Equal(t, p.hears("Changed"), remark)
	Contains(t, p.command("/diff"), "pith cannot tell whether the last run changed a file", remark)
	p.refuses("/review", remark)
}

func TestEditsBesideAServerAreNoRunsWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, `{}`, "echo 1 | tee a b; echo 'exec sleep 600' >serve")
	p.run(inBackground("sh serve"))
	Contains(t, p.command("/diff"), "There is no change")

	p.shell("echo mine >>a; touch notes")
	const remark = "by you or by task t1 (sh serve), and so not in the diff: a, notes"
	Contains(t, p.command("/diff"), remark)
	p.shell("echo again >>a")
	Equal(t, p.run(bash("echo 2 >b")), "Changed b (+1 -1) · /diff")
	Lacks(t, p.command("/diff"), "mine", "again", "task t1")
	session := p.command("/diff session")
	Contains(t, session, "# Changed between runs, "+remark+"\n", "+++ b/b")
	Lacks(t, session, "mine")

	// What a rewind does is not the server's work.
	Contains(t, p.command("/rewind 2"), "Restored: b\n", "outside this session's calls: a, notes")
	Contains(t, p.command("/diff session"), remark)
	Equal(t, p.run(), "")
}

func TestWhatChangesBesideATaskDuringARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, `{}`, "echo 1 | tee a b c; echo 'exec sleep 600' >serve")
	p.run(inBackground("sh serve"))

	// Each change comes while the model is writing a reply, and so during no call.
	after := func(script string, reply Reply) Reply {
		return func(w http.ResponseWriter, r *Request) {
			p.shell(script)
			reply(w, r)
		}
	}
	p.script.Then(after("echo early >>a", bash("echo model >>a; echo model >>b")), after("echo late >>c", Say("Done.")))
	p.Enter("go")
	Equal(t, p.takeNotices(), "Changed a, b, c (+4 -0), 2 while a command ran · /diff")
	Contains(t, p.command("/rewind 1"), "Restored: b\n", "needs your yes: a, c")
}

func TestATaskThatOutlivesItsWatchIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, `{}`, "echo 'exec sleep 600' >serve")
	p.run(inBackground("sh serve"))
	p.command("/reload")
	Contains(t, p.command("/diff"), "pith cannot tell", "missed the end of task t1 (sh serve)")
}
