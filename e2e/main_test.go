package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pith/pith/internal/cli"
	. "github.com/pith/pith/internal/testkit"
)

// patience only keeps a failing test from hanging.
const patience = 20 * time.Second

// binary is pith, built as users build it.
var binary string

func TestMain(m *testing.M) {
	// The go command repeats a cached result unless the test binary has changed, so the binary must contain the command.
	runtime.KeepAlive(cli.Main)
	binary = os.Getenv("PITH_TEST_BINARY")
	if binary != "" {
		os.Exit(RunIsolated(m))
	}
	exitCode, err := buildAndRun(m)
	if err != nil {
		fmt.Println("FAIL:", err)
		exitCode = 1
	}
	os.Exit(exitCode)
}

// buildAndRun builds pith, and runs the tests against it. With PITH_TEST_RACE=1, a race in any pith fails the run.
func buildAndRun(m *testing.M) (exitCode int, err error) {
	dir, err := os.MkdirTemp("", "pith-test")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Some tests run pith as another user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return 0, err
	}
	binary = filepath.Join(dir, "pith")
	if err := buildPith(); err != nil {
		return 0, err
	}
	if err := os.Setenv("PITH_TEST_BINARY", binary); err != nil {
		return 0, err
	}
	if !wantsRaceDetector() {
		return RunIsolated(m), nil
	}

	reports := filepath.Join(dir, "races")
	if err := collectRaceReports(reports); err != nil {
		return 0, err
	}
	exitCode = RunIsolated(m)
	return exitCode, checkRaceReports(reports)
}

func buildPith() error {
	args := []string{"build", "-o", binary}
	cgo := "CGO_ENABLED=0"
	if wantsRaceDetector() {
		args = append(args, "-race")
		cgo = "CGO_ENABLED=1"
	}
	build := exec.Command("go", append(args, "../cmd/pith")...)
	build.Env = append(os.Environ(), cgo)
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build pith: %w\n%s", err, out)
	}
	return nil
}

func needProgram(t testing.TB, name string) {
	t.Helper()
	_, err := exec.LookPath(name)
	Need(t, name+" on PATH", err)
}

// world is a user with a scratch home and a project.
type world struct {
	t         testing.TB
	home, dir string
	env       []string
	model     *Script
}

// emptyWorld has no configuration and no model.
func emptyWorld(t testing.TB) *world { return worldIn(t, t.TempDir()) }

// worldIn makes an empty world in the folders home, project and tmp of root.
func worldIn(t testing.TB, root string) *world {
	root, err := filepath.EvalSymlinks(root)
	NoError(t, err)
	w := &world{t: t, home: filepath.Join(root, "home"), dir: filepath.Join(root, "project")}
	tmp := filepath.Join(root, "tmp")
	for _, dir := range []string{w.home, w.dir, tmp} {
		NoError(t, os.MkdirAll(dir, 0o700))
	}
	w.env = []string{
		"HOME=" + w.home,
		"PATH=" + os.Getenv("PATH"),
		"TMPDIR=" + tmp,
		"PITH_CLAUDE_MANAGED_DIR=" + w.path("~/managed"),
	}
	w.env = append(w.env, raceEnv()...)
	return w
}

// newWorld has a scripted server with the models m1, which thinks and sees, and m2.
func newWorld(t testing.TB, replies ...Reply) *world { return emptyWorld(t).withModel(replies...) }

func (w *world) withModel(replies ...Reply) *world {
	w.model = StartScript(w.t, replies...)
	w.write("~/.pith/models.json", w.modelsJSON())
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1}}`)
	return w
}

func (w *world) modelsJSON() string {
	return strings.Replace(ReadFile(w.t, "testdata/pi/models.json"), "http://127.0.0.1:8080", w.model.URL, 1)
}

func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.dir, name)
}

func (w *world) write(name, content string) {
	w.t.Helper()
	NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	NoError(w.t, os.WriteFile(w.path(name), []byte(content), 0o600))
}

func (w *world) read(name string) string { return ReadFile(w.t, w.path(name)) }

func (w *world) sessions() []string {
	paths, err := filepath.Glob(w.path("~/.pith/sessions/*/*.jsonl"))
	NoError(w.t, err)
	return paths
}

// session returns the path of the only session.
func (w *world) session() string {
	w.t.Helper()
	paths := w.sessions()
	if len(paths) != 1 {
		w.t.Fatalf("want one session, got %q", paths)
	}
	return paths[0]
}

// fixture returns one of Pi's sessions, as if it had been made in this project.
func (w *world) fixture(name string) string {
	return strings.Replace(ReadFile(w.t, "testdata/pi/sessions/"+name+".jsonl"), "/home/user/project", w.dir, 1)
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (w *world) finish(cmd *exec.Cmd) outcome {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	NoError(w.t, cmd.Start())
	stuck := time.AfterFunc(4*patience, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // the exit code tells
	if !stuck.Stop() {
		w.t.Fatalf("%q did not end:\n%s%s", cmd.Args, &stdout, &stderr)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed runs a command that must exit with 0.
func (w *world) succeed(cmd *exec.Cmd) outcome {
	w.t.Helper()
	o := w.finish(cmd)
	if o.code != 0 {
		w.t.Fatalf("%q exited with %d:\n%s%s", cmd.Args, o.code, o.stdout, o.stderr)
	}
	return o
}

func (w *world) pith(args ...string) outcome {
	w.t.Helper()
	return w.succeed(w.command(binary, args...))
}

// fails runs pith, and wants exit code 1 with the reason on standard error.
func (w *world) fails(reason string, args ...string) outcome {
	w.t.Helper()
	o := w.finish(w.command(binary, args...))
	Equal(w.t, o.code, 1)
	Contains(w.t, o.stderr, reason)
	return o
}

// process is a pith that is still running.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr *bufio.Reader
	// seen holds the records that have been read from stdout.
	seen []record
	wait func() int
}

func (w *world) start(args ...string) *process {
	w.t.Helper()
	return w.startProgram(binary, args...)
}

func (w *world) startProgram(program string, args ...string) *process {
	w.t.Helper()
	p := &process{t: w.t, cmd: w.command(program, args...)}
	stdin, inErr := p.cmd.StdinPipe()
	stdout, outErr := p.cmd.StdoutPipe()
	stderr, errErr := p.cmd.StderrPipe()
	NoError(w.t, errors.Join(inErr, outErr, errErr, p.cmd.Start()))
	p.stdin = stdin
	p.stdout = bufio.NewReader(stdout)
	p.stderr = bufio.NewReader(stderr)
	p.wait = sync.OnceValue(func() int {
		_, _ = io.Copy(io.Discard, p.stdout)
		_ = p.cmd.Wait()
		return p.cmd.ProcessState.ExitCode()
	})
	stuck := time.AfterFunc(4*patience, func() { _ = p.cmd.Process.Kill() })
	w.t.Cleanup(func() { stuck.Stop(); p.wait() }) // the end of the test's context has killed it
	return p
}

// startPrint starts a pith whose standard input is empty.
func (w *world) startPrint(args ...string) *process {
	p := w.start(args...)
	NoError(w.t, p.stdin.Close())
	return p
}

// says reads standard error up to a line with this text.
func (p *process) says(text string) {
	p.t.Helper()
	for all := ""; !strings.Contains(all, text); {
		line, err := p.stderr.ReadString('\n')
		all += line
		if err != nil {
			p.t.Fatalf("pith ended without saying %q:\n%s", text, all)
		}
	}
}

// record is a line of JSON.
type record map[string]any

func parseRecords(t testing.TB, text string) []record {
	t.Helper()
	var records []record
	for line := range strings.Lines(text) {
		var r record
		NoError(t, json.Unmarshal([]byte(line), &r))
		records = append(records, r)
	}
	return records
}

// get returns the value at a dotted path: a string as it is, anything else as JSON.
func (r record) get(path string) string {
	var value any = map[string]any(r)
	for key := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			value = nil
			i := int(key[0] - '0')
			if key == "#" {
				value = len(parent)
			} else if i < len(parent) {
				value = parent[i]
			}
		default:
			value = nil
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	return JSON(value)
}

// next reads a record from standard output.
func (p *process) next() record {
	p.t.Helper()
	line, err := p.stdout.ReadString('\n')
	if err != nil {
		rest, _ := io.ReadAll(p.stderr)
		p.t.Fatalf("pith ended too soon:\n%s", rest)
	}
	p.seen = append(p.seen, parseRecords(p.t, line)...)
	return p.seen[len(p.seen)-1]
}

// until reads up to a record with this value at path.
func (p *process) until(path, value string) record {
	p.t.Helper()
	for {
		if r := p.next(); r.get(path) == value {
			return r
		}
	}
}

// send writes an RPC command, whose other fields are given as JSON without braces.
func (p *process) send(command, fields string) (id string) {
	p.t.Helper()
	id = fmt.Sprint(command, len(p.seen))
	_, err := fmt.Fprintf(p.stdin, `{"id":%q,"type":%q,%s}`+"\n", id, command, cmp.Or(fields, `"x":0`))
	NoError(p.t, err)
	return id
}

func (p *process) response(id string) record {
	p.t.Helper()
	for {
		if r := p.until("id", id); r.get("type") == "response" {
			return r
		}
	}
}

// call makes an RPC that must succeed.
func (p *process) call(command, fields string) record {
	p.t.Helper()
	r := p.response(p.send(command, fields))
	if r.get("success") != "true" {
		p.t.Fatalf("%s failed: %s", command, r.get("error"))
	}
	return r
}

// refuses makes an RPC that must fail for this reason.
func (p *process) refuses(command, fields, reason string) {
	p.t.Helper()
	r := p.response(p.send(command, fields))
	Equal(p.t, r.get("success"), "false")
	Contains(p.t, r.get("error"), reason)
}

// prompt sends a prompt over RPC and waits until the run has settled.
func (p *process) prompt(text string) record {
	p.t.Helper()
	p.call("prompt", `"message":`+JSON(text))
	return p.until("type", "agent_settled")
}

// folderName is what Pi calls the folder for a directory's sessions.
func folderName(dir string) string { return "-" + strings.ReplaceAll(dir, "/", "-") + "--" }

// with is write, for a chain of calls.
func (w *world) with(name, content string) *world {
	w.write(name, content)
	return w
}

// has reports whether a file exists.
func (w *world) has(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// hasFiles fails the test for each of these files that is missing.
func (w *world) hasFiles(names ...string) {
	w.t.Helper()
	for _, name := range names {
		if !w.has(name) {
			w.t.Errorf("%s is missing", name)
		}
	}
}

// lacksFiles fails the test for each of these files that exists.
func (w *world) lacksFiles(names ...string) {
	w.t.Helper()
	for _, name := range names {
		if w.has(name) {
			w.t.Errorf("%s should not exist", name)
		}
	}
}
