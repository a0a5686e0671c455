//go:build linux

package checkpoint_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
	"github.com/pith/pith/llm"
)

// project is a folder that is no git repository, with pith at work in it.
type project struct {
	*apptest.User
	t      *testing.T
	dir    string
	script *Script
	watch  *app.Watch

	mu      sync.Mutex
	notices []string
}

// token is a secret that pith knows from its environment.
const token = "ghp_Zx81kQw7LmN3pRt5VbY9cD2fGh4JsA6eUo0i"

func newProject(t *testing.T, settings, setUp string) *project {
	return newProjectIn(t, ".", settings, setUp)
}

// newProjectIn starts pith in a folder of the project, which setUp must then make a git repository.
func newProjectIn(t *testing.T, folder, settings, setUp string) *project {
	p := &project{t: t, script: StartScript(t)}
	opts := apptest.Options(t, p.script, settings)
	opts.OnEvent = func(e llm.Event) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if e.Type == llm.Notice {
			p.notices = append(p.notices, e.Text)
		}
	}
	p.dir = opts.Dir
	p.shell(setUp)
	opts.Dir = filepath.Join(opts.Dir, folder)
	opts.Environ = append(opts.Environ, "MY_API_KEY="+token)
	p.User = apptest.NewUser(t, opts)
	p.watch = &app.Watch{Ended: func(_ *llm.Message, err error) error { return err }}
	t.Cleanup(p.Watch(p.watch))
	return p
}

func shell(t *testing.T, dir, script, input string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", script, err, output, input)
	}
	return string(output)
}

// shell runs a script as the user.
func (p *project) shell(script string) string {
	p.t.Helper()
	return shell(p.t, p.dir, script, "")
}

func bash(script string) Reply { return Use("bash", `{"command":`+JSON(script)+`}`) }

// Enter waits as someone at a terminal would: for the runs, and not for the tasks in the background.
func (p *project) Enter(text string) {
	p.t.Helper()
	_, err := p.Submit(p.t.Context(), app.Input{Text: text})
	NoError(p.t, err)
	NoError(p.t, p.watch.WaitUntilIdle(p.t.Context()))
}

// run has the model give some replies and then end, and returns the notices of that run.
func (p *project) run(replies ...Reply) string {
	p.t.Helper()
	p.script.Then(append(replies, Say("Done."))...)
	p.Enter("go")
	return p.takeNotices()
}

func (p *project) takeNotices() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	said := strings.Join(p.notices, "\n")
	p.notices = nil
	return said
}

func (p *project) command(text string) string {
	p.t.Helper()
	p.Shown = nil
	p.Enter(text)
	return strings.Join(p.Shown, "\n")
}

func (p *project) refuses(text, reason string) {
	p.t.Helper()
	_, err := p.Submit(p.t.Context(), app.Input{Text: text})
	if err == nil {
		p.t.Fatalf("%s was not refused", text)
	}
	Contains(p.t, err.Error(), reason)
}

func TestTheLineAfterARun(t *testing.T) {
	const setUp = `seq 9 >a; echo x >b; printf 'out\n*.log\n.env\n' >.gitignore; mkdir out; touch out/kept .env`
	for name, c := range map[string]struct{ script, want string }{
		"nothing":               {"cat a", ""},
		"the same content":      {"seq 9 >a", ""},
		"what a build writes":   {"touch build.log out/new; mkdir empty", ""},
		"lines":                 {"sed -i s/5/five/ a; seq 2 >>b", "Changed a, b (+3 -1) · /diff"},
		"a rename":              {"mv a c", "Changed c · /diff"},
		"a rename and a change": {"mv a c; echo 10 >>c", "Changed c (+1 -0) · /diff"},
		"a binary file":         {`printf '\0' >c`, "Changed c · /diff"},
		"a large file":          {"truncate -s 3M c", "Changed c · /diff"},
		"an ignored secret":     {"echo A=1 >>.env", "Changed .env · /diff"},
		"an ignored folder":     {"rm -r out", "Changed out/ · /diff"},
		"an odd name":           {`touch $'x\n\e[2J'`, `Changed "x\n\x1b[2J" · /diff`},
		"many files":            {"touch long-file-name-{1..9}", "Changed long-file-name-1, long-file-name-2 and 7 more · /diff"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Equal(t, newProject(t, `{}`, setUp).run(bash(c.script)), c.want)
		})
	}
}

func TestEachRunCountsOnlyItsOwnChanges(t *testing.T) {
	p := newProject(t, `{"defaultTools":["+subagent"]}`, "seq 20 >a; echo '*.log' >.gitignore")
	Equal(t, p.run(bash("sed -i s/^2$/two/ a")), "Changed a (+1 -1) · /diff")
	p.shell("sed -i s/^10$/mine/ a; touch notes")
	delegate := Use("subagent", `{"tasks":[{"agent":"general-purpose","task":"do it"}]}`)
	Equal(t, p.run(delegate, bash("echo end >>a"), Say("Did it.")), "Changed a (+1 -0) · /diff")
	Equal(t, p.run(bash("touch test.log")), "")

	Lacks(t, p.command("/diff"), "two", "mine", "notes")
	session := p.command("/diff session")
	Contains(t, session, "+two\n", "+end\n")
	Lacks(t, session, "mine", "notes")

	p.command("/clone")
	Equal(t, p.command("/diff session"), session)
	p.command("/rewind 2")
	Contains(t, p.command("/diff"), "There is no change by the last run")
	p.command("/new")
	Equal(t, p.command("/diff session"), "There is no change by this session.")
}

func TestGitAppliesThePatch(t *testing.T) {
	const setUp = `seq 30 >moved; seq 5 9 >gone; printf 'a\r\nb\r\n' >crlf; printf open >open; echo f >swap; echo l >linked; ln -s gone link
		echo s >script; echo 1 >'a "b" é'; echo 1 >'with space'; printf '\xff\n' >latin; touch empty; printf '\0a' >image`
	p := newProject(t, `{}`, setUp)
	p.run(bash(`mkdir sub; mv moved 'sub/new name'; echo 31 >>'sub/new name'; rm gone empty swap link; printf 'a\r\nc\r\n' >crlf; printf opened >open
		mkdir swap; echo in >swap/in; ln -sf crlf linked; echo file >link; chmod +x script; echo 2 | tee a*é 'with space' $'new\nline' >>latin; touch blank
		printf '\0b' >image`))
	patch := p.command("/diff")
	Contains(t, patch, "# Not in this patch: image (binary)\n", "rename from moved\n")

	other := t.TempDir()
	shell(t, other, setUp+"\ngit apply; printf '\\0b' >image", patch)
	const describe = `find . -printf '%p %y %m %l\n' | sort; find . -type f -exec sha256sum {} + | sort`
	Equal(t, shell(t, other, describe, ""), p.shell(describe))

	Equal(t, p.command("/diff ./open"), "diff --git a/open b/open\n--- a/open\n+++ b/open\n@@ -1 +1 @@\n"+
		"-open\n\\ No newline at end of file\n+opened\n\\ No newline at end of file\n")
	p.refuses("/diff ope", "no change to ope by the last run")
}

func TestTakingBackOneFile(t *testing.T) {
	p := newProject(t, `{}`, "seq 9 >a; seq 3 >b; echo old >c")
	p.run(bash("sed -i s/2/two/ a b; mkdir -p new/deep; mv c new/deep/d"))
	p.shell("sed -i s/8/mine/ a; sed -i s/two/ours/ b")

	Contains(t, p.command("/diff revert a"), "Restored: a\n", "/rewind undo")
	Equal(t, p.shell("xargs <a"), "1 2 3 4 5 6 7 mine 9\n")
	Lacks(t, p.command("/diff")+p.command("/diff session"), "a/a")

	// The user has changed the very line, and nobody can be asked.
	Contains(t, p.command("/diff revert b"), "Nothing was taken back", "needs your yes: b")
	Equal(t, p.shell("xargs <b"), "1 ours 3\n")

	p.command("/rewind undo")
	Equal(t, p.shell("xargs <a"), "1 two 3 4 5 6 7 mine 9\n")
	Contains(t, p.command("/diff a"), "+two")

	p.command("/diff session revert new")
	Equal(t, p.shell("ls | xargs; cat c"), "a b c\nold\n")
	p.run()
	chat := p.script.Last().Chat()
	Contains(t, chat, "needs nothing from you", "a is as it was earlier\n", "c exists again\n", "new/deep/d no longer exists\n")
	Lacks(t, chat, "restore ", "remove ")
	p.refuses("/diff revert", "name a file")
}

func TestADiffHoldsNoSecret(t *testing.T) {
	const key = "sk-test-4f9a8b7c6d5e4f3a2b1c0d9e"
	t.Parallel()
	script := StartScript(t, bash("sh setup.sh"), Say("Done."))
	opts := apptest.Options(t, script, `{"permissions":{"deny":["Read(private)"]}}`)
	opts.Environ = append(opts.Environ, "MY_API_KEY="+key)
	shell(t, opts.Dir, "echo HIDDEN >id_rsa; cat >setup.sh", "echo $MY_API_KEY >config; echo HIDDEN | tee .env >private; mv id_rsa notes")
	user := apptest.NewUser(t, opts)
	user.Enter("go")
	user.Enter("/diff")
	Contains(t, user.Shown[0], "Secrets are masked", "+++ b/config", ".env (new, secret", "notes (renamed from id_rsa, secret")
	Lacks(t, user.Shown[0], key, "HIDDEN")
}

func TestWithoutCheckpointsThereIsNoDiff(t *testing.T) {
	p := newProject(t, `{"checkpoints":{"enabled":false}}`, "true")
	Equal(t, p.run(bash("touch a")), "")
	p.refuses("/diff", "checkpoints.enabled is off")
	p.refuses("/review", "checkpoints.enabled is off")
}

func TestAnEditedSecretIsNotGivenAway(t *testing.T) {
	p := newProject(t, `{}`, "echo url=https://x/"+token+" | tee conf gone >beside; echo 1 >>beside")
	Equal(t, p.run(bash("sed -i s/ghp_/gho_/ conf; sed -i s/^1/2/ beside; rm gone")), "Changed beside, conf, gone (+1 -2) · /diff")
	patch := p.command("/diff")
	Contains(t, patch, "Secrets are masked", "conf (changes a secret, so no diff is shown)", "-1\n+2\n", "-url=https://x/[secret ")
	Lacks(t, patch, "kQw7LmN3")

	p.script.Then(Say("No fault."))
	p.command("/review")
	Contains(t, p.script.Last().Chat(), "conf (changes a secret")
	Lacks(t, p.script.Last().Chat(), "kQw7LmN3")

	diffs := p.rewindDiffs()
	Equal(t, diffs[1].Note, "changes a secret, so no diff is shown")
	Lacks(t, JSON(diffs), "kQw7LmN3")

	p.command("/diff revert .")
	Equal(t, p.shell("cat conf"), "url=https://x/"+token+"\n")
}

// rewindDiffs returns the diffs in the question of a rewind of the last run.
func (p *project) rewindDiffs() []pith.FileDiff {
	p.t.Helper()
	ui := &onlooker{UI: p.Front.UI}
	p.Front.UI = ui
	p.Enter("/rewind")
	p.Front.UI = ui.UI
	return ui.diffs
}

// onlooker picks the first item, and looks at a question without answering it.
type onlooker struct {
	feature.UI
	diffs []pith.FileDiff
}

func (*onlooker) Pick(context.Context, feature.Picker) (feature.Pick, error) {
	return feature.Pick{}, nil
}

func (o *onlooker) Ask(_ context.Context, q pith.Question) (string, error) {
	o.diffs = q.Diffs
	return "", nil
}

func TestAPathIsFromTheWorkingDirectory(t *testing.T) {
	p := newProjectIn(t, "sub", `{}`, "git init -q; mkdir sub sub/docs docs; echo old | tee a b c README docs/x sub/README")
	p.run(bash("cd ..; echo new | tee a b c README docs/x"))
	for _, path := range []string{".", "./", "./a", "README", "docs", "docs/.."} {
		p.refuses("/diff revert "+path, "no change to "+path)
	}
	p.command("/diff revert a")
	p.command("/diff revert ../b")
	Equal(t, p.shell("cat a b c README docs/x | xargs"), "old old new new new\n")
}

func TestARunThatLeavesNoChangeHidesNoEarlierOne(t *testing.T) {
	p := newProject(t, `{}`, "echo 1 | tee a b")
	p.run(bash("echo 2 >b"))
	p.run(bash("echo 2 >a"), bash("touch tmp.py"), bash("rm tmp.py"))
	want := p.command("/diff")
	Contains(t, want, "+++ b/a")
	Lacks(t, want, "+++ b/b")

	Equal(t, p.run(bash("echo x >tmp.py"), bash("rm tmp.py")), "")
	Equal(t, p.run(bash("echo 3 >b"), bash("echo 2 >b")), "")
	Equal(t, p.command("/diff"), want)
}

func TestARewindDoesNotAskAboutWhatIsOnlyTheUsers(t *testing.T) {
	p := newProject(t, `{}`, "seq 9 | tee a b >c")
	p.run(bash("sed -i s/2/two/ a b c"))
	p.shell("sed -i s/8/mine/ a b c; sed -i s/two/2/ b")
	p.command("/diff revert a")
	Contains(t, p.command("/rewind 1"), "outside this session's calls: a, b\n", "needs your yes: c")
	Equal(t, p.shell("xargs <a"), "1 2 3 4 5 6 7 mine 9\n")
}

func TestEachKindOfRewindSaysWhatItDid(t *testing.T) {
	p := newProject(t, `{}`, "true")
	p.run(bash("touch a"))
	Equal(t, p.command("/rewind 1"), "Rewound. 1 file changed. /rewind undo takes this back.\nRemoved: a")
	Equal(t, p.command("/redo"), "Brought back what was rewound. 1 file changed. To rewind it again, use /rewind redo.\nRestored: a")
	Equal(t, p.command("/rewind redo"), "Rewound again. 1 file changed. /rewind undo takes this back.\nRemoved: a")
}

func TestAHugeChangeIsCountedAndAskedAboutInPart(t *testing.T) {
	p := newProject(t, `{}`, `echo 1 >a; yes "$(printf %0999d 0)" | head -1500 | tee b c d >e`)
	Equal(t, p.run(bash("sed -i s/^./x/ a b c d e")), "Changed a, b, c, d, e (+3001 -3001, 2 files not counted) · /diff")
	Equal(t, strings.Count(p.command("/diff"), "\n+x"), 6001)

	var notes []string
	size := 0
	for _, diff := range p.rewindDiffs() {
		notes = append(notes, diff.Note)
		size += len(diff.Patch)
	}
	const cut, skipped = "too long to show whole", "not compared, since there are too many changes"
	Equal(t, JSON(notes), JSON([]string{"", cut, cut, skipped, skipped}))
	if size < 200<<10 || size > 256<<10 {
		t.Errorf("the question has %d bytes of patches", size)
	}
}
