//go:build unix

package pith_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// farBox is a sandbox that keeps count. Its paths start with /far, which this
// machine does not have, so nothing reaches its files but through it.
type farBox struct {
	t    *testing.T
	root string
	host sandbox.Sandbox

	mu    sync.Mutex
	calls []string
	// broken is a path that cannot be resolved.
	broken string
	// noShell makes every command fail.
	noShell bool
}

func newFarBox(t *testing.T, files ...string) *farBox {
	root, err := filepath.EvalSymlinks(t.TempDir())
	NoError(t, err)
	env := []string{"HOME=" + root + "/home", "PATH=" + os.Getenv("PATH")}
	b := &farBox{t: t, root: root, host: sandbox.NewHost(sandbox.HostOptions{Dir: root + "/work", Env: env})}
	for _, name := range append(files, "work/.keep", "home/.keep") {
		NoError(t, b.host.WriteFile(t.Context(), root+"/"+name, []byte("content of "+name)))
	}
	return b
}

// near records a call, and returns the path on this machine for a name in the sandbox.
func (b *farBox) near(call, name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls = append(b.calls, call+" "+name)
	if rest, ok := strings.CutPrefix(name, "/far"); ok {
		return b.root + rest
	}
	return name
}

func (b *farBox) count(call string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(b.calls), func(c string) bool { return !strings.HasPrefix(c, call) }))
}

func (b *farBox) has(name string) bool { _, err := os.Stat(b.root + "/" + name); return err == nil }

func (b *farBox) Dir() string { return "/far/work" }

func (b *farBox) Resolve(ctx context.Context, name string) (string, error) {
	if name == b.broken {
		return "", fs.ErrNotExist
	}
	resolved, err := b.host.Resolve(ctx, b.near("resolve", name))
	return strings.Replace(resolved, b.root, "/far", 1), err
}

func (b *farBox) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return b.host.Stat(ctx, b.near("stat", name))
}

func (b *farBox) ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	return b.host.ReadDir(ctx, b.near("list", name))
}

func (b *farBox) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return b.host.Open(ctx, b.near("open", name))
}

func (b *farBox) WriteFile(ctx context.Context, name string, data []byte) error {
	return b.host.WriteFile(ctx, b.near("write", name), data)
}

func (b *farBox) CreateTemp(_ context.Context, pattern string) (io.WriteCloser, string, error) {
	file, err := os.CreateTemp(b.near("temp", "/far"), pattern)
	return file, "/far/" + filepath.Base(file.Name()), err
}

func (b *farBox) Run(ctx context.Context, cmd sandbox.Command) (int, error) {
	b.near("run", cmd.Script)
	if b.noShell {
		return 0, errors.ErrUnsupported
	}
	cmd.Script = strings.ReplaceAll(cmd.Script, "/far", b.root)
	return b.host.Run(ctx, cmd)
}

func (b *farBox) Close() error { b.t.Error("the caller's sandbox was closed"); return nil }

// agent is a session on a farBox with all built-in tools.
type agent struct {
	*pith.Session
	t       *testing.T
	model   *Script
	changed []string
}

func newAgent(t *testing.T, box *farBox, opts pith.Options) *agent {
	t.Helper()
	a := &agent{t: t, model: StartScript(t).Always(Say("ok"))}
	opts.Model = llm.Model{ID: "m"}
	opts.Provider = provider.ChatCompletions(provider.Endpoint{BaseURL: a.model.URL + "/v1"})
	opts.Sandbox = box
	opts.Tools = append(opts.Tools, tool.Read(tool.ReadOptions{}), tool.Write(), tool.Edit(), tool.Bash(), tool.Ls(), tool.Find(), tool.Grep())
	var err error
	a.Session, err = pith.New(t.Context(), opts)
	NoError(t, err)
	t.Cleanup(func() { NoError(t, a.Close()) })
	return a
}

func (a *agent) turn(turn pith.Turn) error {
	turn.Prompt = "go"
	for e, err := range a.Turn(a.t.Context(), turn) {
		if err != nil {
			return err
		}
		if e.Type == llm.FileChanged {
			a.changed = append(a.changed, e.Text)
		}
	}
	return nil
}

// use has the model make one call, and returns the result.
func (a *agent) use(name, arguments string) string {
	a.t.Helper()
	a.model.Then(Use(name, arguments))
	NoError(a.t, a.turn(pith.Turn{}))
	return a.model.Last().Latest()
}

func (a *agent) read(path string) string { return a.use("read", `{"path":`+JSON(path)+`}`) }

func (a *agent) write(path string) string {
	return a.use("write", `{"path":`+JSON(path)+`,"content":"new"}`)
}

func TestTheLibraryDiscoversNothingAndTouchesOnlyItsSandbox(t *testing.T) {
	planted := []string{"AGENTS.md", "CLAUDE.md", ".pi/SYSTEM.md", ".agents/skills/planted/SKILL.md"}
	here := newFarBox(t)
	box := newFarBox(t, "work/a")
	for _, name := range planted {
		for _, b := range []*farBox{here, box} {
			NoError(t, b.host.WriteFile(t.Context(), name, []byte("---\nname: planted\ndescription: planted\n---\nplanted")))
			NoError(t, b.host.WriteFile(t.Context(), "~/"+name, []byte("planted")))
		}
	}
	t.Chdir(here.root + "/work")
	t.Setenv("HOME", here.root+"/home")
	environment := strings.Join(os.Environ(), "\n")

	a := newAgent(t, box, pith.Options{})
	Equal(t, a.read("a"), "content of work/a")
	a.write("b")
	Equal(t, a.use("bash", `{"command":"cat b"}`), "new")
	Lacks(t, a.model.Last().Prompt(), "planted", box.root)
	Equal(t, here.has("work/b"), false)
	Equal(t, strings.Join(os.Environ(), "\n"), environment)
	_, canClose := a.Sandbox().(io.Closer)
	Equal(t, canClose, false)
}

func TestTheSandboxIsPreparedAndResolvedOnceAtItsFirstUse(t *testing.T) {
	box := newFarBox(t)
	prepared := 0
	a := newAgent(t, box, pith.Options{
		WorkDir: "it's mine", Paths: &pith.Paths{Denied: []string{"/far/secret"}},
		Skills: []pith.Skill{{Name: "there", Description: "d", Path: "/far/skill/SKILL.md"}},
		Prepare: func(ctx context.Context, box sandbox.Sandbox) error {
			prepared++
			if prepared == 1 {
				return errors.New("not yet")
			}
			return box.WriteFile(ctx, "made", []byte("by Prepare"))
		},
	})
	NoError(t, a.turn(pith.Turn{Instructions: "Only chat."}))
	_, err := a.State()
	NoError(t, err)
	Equal(t, box.count("")+prepared, 0)

	Contains(t, a.read("made"), "not yet")
	Equal(t, a.use("bash", `{"command":"basename \"$PWD\""}`), "it's mine\n")
	Equal(t, box.count("resolve"), 0)
	box.broken = "/far/secret"
	Contains(t, a.read("made"), "root /far/secret cannot be resolved")
	box.broken = ""

	var users sync.WaitGroup
	for range 20 {
		users.Go(func() {
			_, err := a.Sandbox().Stat(t.Context(), "made")
			Equal(t, err, nil)
		})
	}
	users.Wait()
	Equal(t, box.count("resolve /far/secret"), 1)
	Equal(t, prepared, 2)
	Equal(t, a.read("made"), "by Prepare")
}

func TestPathPolicy(t *testing.T) {
	box := newFarBox(t, "work/open", "work/vault/key", "work/vaulted", "docs/guide", "out/old", "other/file", "skill/SKILL.md", "skill/more")
	for link, target := range map[string]string{"work/in": "vault", "work/away": "../other", "work/dangling": "../other/new", "alias": "out"} {
		NoError(t, os.Symlink(target, box.root+"/"+link))
	}
	a := newAgent(t, box, pith.Options{
		Paths:  &pith.Paths{Readable: []string{"/far/docs", "/far/work/vault"}, Writable: []string{"/far/alias"}, Denied: []string{"/far/work/in"}},
		Skills: []pith.Skill{{Name: "there", Description: "Does things.", Path: "/far/skill/SKILL.md"}},
	})
	for _, path := range []string{"open", "vaulted", "../docs/guide", "/far/out/old", "/far/skill/more"} {
		Contains(t, a.read(path), "content of")
	}
	Contains(t, a.model.Last().System(), "there (/far/skill/SKILL.md): Does things.")
	for _, path := range []string{"vault/key", "in/key", "away/file", "../other/file", "~/.keep"} {
		Contains(t, a.read(path), "permission denied")
	}
	for _, path := range []string{"vault/new/deep", "away/new/deep", "dangling", "/far/docs/guide", "/far/skill/more", "../work2/file"} {
		Contains(t, a.write(path), "permission denied")
	}
	Equal(t, box.has("other/new") || box.has("work/vault/new") || box.has("work2"), false)

	a.write("/far/out/new")
	a.write("sub/new")
	a.use("edit", `{"path":"/far/work/open","edits":[{"oldText":"content","newText":"text"}]}`)
	Equal(t, box.has("out/new"), true)
	Equal(t, strings.Join(a.changed, " "), "sub/new open")

	listed := a.use("ls", `{}`) + a.use("find", `{"pattern":"*"}`) + a.use("grep", `{"pattern":"of work"}`)
	Contains(t, listed, "vaulted")
	Lacks(t, listed, "vault/", "key")
	Equal(t, a.use("bash", `{"command":"cat vault/key"}`), "content of work/vault/key")

	long := a.use("bash", `{"command":"seq 5000"}`)
	saved := regexp.MustCompile(`/far/\S+\.log`).FindString(long)
	Contains(t, a.read(saved), "1\n2\n3\n")
	restored := newAgent(t, box, pith.Options{State: state(t, a.Session), Paths: &pith.Paths{}})
	Contains(t, restored.read(saved), "1\n2\n3\n")
}

func TestSkillsThatAreGivenAsData(t *testing.T) {
	const dir = "home/.agents/skills/"
	box := newFarBox(t, dir+"theirs/SKILL.md")
	a := newAgent(t, box, pith.Options{Paths: &pith.Paths{}})
	deploy := pith.Skill{Name: "deploy", Description: "Ships: it.", Content: "Run go.sh", Files: map[string]string{"bin/go.sh": "true"}}
	a.model.Then(Use("read", `{"path":"~/.agents/skills/deploy/SKILL.md"}`))
	NoError(t, a.turn(pith.Turn{Skills: []pith.Skill{deploy}}))
	Contains(t, a.model.Last().Prompt(), "deploy (~/.agents/skills/deploy/SKILL.md)", "description: \"Ships: it.\"\n---\n\nRun go.sh")
	calls := box.count("")
	NoError(t, a.turn(pith.Turn{Skills: []pith.Skill{deploy}}))
	Equal(t, box.count(""), calls)

	deploy.Files = map[string]string{"other": ""}
	NoError(t, a.turn(pith.Turn{Skills: []pith.Skill{deploy}}))
	Equal(t, box.has(dir+"deploy/bin"), false)
	Equal(t, box.has(dir+"deploy/other"), true)
	ErrorContains(t, a.turn(pith.Turn{Skills: []pith.Skill{deploy, {Name: "theirs", Content: "x"}}}), "pith did not write it")

	state, err := a.State()
	NoError(t, err)
	a = newAgent(t, box, pith.Options{State: state})
	NoError(t, a.turn(pith.Turn{}))
	Equal(t, box.has(dir+"deploy"), false)
	Equal(t, box.has(dir+"theirs/SKILL.md"), true)
	calls = box.count("")
	NoError(t, a.turn(pith.Turn{}))

	for _, bad := range [][]pith.Skill{
		{{Name: "a b", Content: "x"}}, {{Name: "..", Content: "x"}}, {{Content: "x"}}, {{Name: "empty"}}, {deploy, deploy},
		{{Name: "a", Content: "x", Files: map[string]string{"/etc/x": ""}}}, {{Name: "a", Content: "x", Files: map[string]string{"b/../../x": ""}}},
	} {
		ErrorContains(t, a.turn(pith.Turn{Skills: bad}), "skill")
	}
	Equal(t, box.count(""), calls)
}

func TestWorkDirIsMadeInASandboxWithoutAShell(t *testing.T) {
	box := newFarBox(t)
	box.noShell = true
	a := newAgent(t, box, pith.Options{WorkDir: "jobs/1", Paths: &pith.Paths{}})
	Lacks(t, a.use("ls", "{}"), "cannot prepare")
	a.write("notes")
	Equal(t, ReadFile(t, box.root+"/work/jobs/1/notes"), "new")
}

func TestASkillIsRenewedAndRemovedInASandboxWithoutAShell(t *testing.T) {
	box := newFarBox(t)
	box.noShell = true
	dir := box.root + "/home/.agents/skills/deploy/"
	a := newAgent(t, box, pith.Options{})
	deploy := pith.Skill{Name: "deploy", Description: "d", Content: "Run go.sh", Files: map[string]string{"bin/go.sh": "true"}}
	NoError(t, a.turn(pith.Turn{Skills: []pith.Skill{deploy}}))

	deploy.Content = "Do it by hand"
	deploy.Files = nil
	NoError(t, a.turn(pith.Turn{Skills: []pith.Skill{deploy}}))
	Contains(t, ReadFile(t, dir+"SKILL.md"), "Do it by hand")
	Equal(t, ReadFile(t, dir+"bin/go.sh"), "")

	NoError(t, a.turn(pith.Turn{}))
	Equal(t, ReadFile(t, dir+"SKILL.md"), "")

	NoError(t, a.turn(pith.Turn{Skills: []pith.Skill{deploy}}))
	Contains(t, ReadFile(t, dir+"SKILL.md"), "Do it by hand")
}

func TestSessionsThatShareASandboxShareASkill(t *testing.T) {
	const path = "~/.agents/skills/deploy/SKILL.md"
	box := newFarBox(t)
	turn := pith.Turn{Skills: []pith.Skill{{Name: "deploy", Description: "d", Content: "Run go.sh"}}}
	var sessions sync.WaitGroup
	for range 10 {
		a := newAgent(t, box, pith.Options{})
		sessions.Go(func() { Equal(t, a.turn(turn), nil) })
	}
	sessions.Wait()
	Equal(t, box.count("write "+path), 1)

	parent := newAgent(t, newFarBox(t), pith.Options{Paths: &pith.Paths{}})
	script := StartScript(t, Use("read", `{"path":"`+path+`"}`), Say("ok"))
	child, err := pith.New(t.Context(), pith.Options{
		Model: llm.Model{ID: "m"}, Provider: provider.ChatCompletions(provider.Endpoint{BaseURL: script.URL + "/v1"}),
		Sandbox: parent.Sandbox(), Skills: turn.Skills, Tools: []tool.Tool{tool.Read(tool.ReadOptions{})},
	})
	NoError(t, err)
	prompt(t, child)
	NoError(t, child.Close())
	Contains(t, script.Last().Latest(), "Run go.sh")
}

func TestAnExtensionIsSetUpOnceAndSeesEachTurn(t *testing.T) {
	setUps := 0
	a := newAgent(t, newFarBox(t), pith.Options{WorkDir: "/far/elsewhere", Instructions: "standing", Extensions: []pith.Extension{{
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			setUps++
			return pith.Hooks{Tools: []tool.Tool{tool.Func("ls", "", func(context.Context, tool.Call, struct{}) ([]string, error) {
				return []string{s.Sandbox().Dir(), s.Instructions()}, nil
			})}}, nil
		},
	}}})
	a.model.Then(Use("ls", "{}"))
	NoError(t, a.turn(pith.Turn{Instructions: "this turn's", Tools: []tool.Tool{}}))
	Equal(t, a.model.Last().ToolNames()+a.model.Last().Latest(), `ls["/far/elsewhere","this turn's"]`)
	Equal(t, a.use("ls", "{}"), `["/far/elsewhere","standing"]`)
	Equal(t, setUps, 1)
}
