//go:build unix

package checkpoint

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func scopeOfCommand(t *testing.T, root, command string) *scope {
	arguments := JSON(map[string]string{"command": command})
	return scopeOf(t.Context(), tool.Call{Name: "bash", Arguments: []byte(arguments), Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: root})}, root)
}

func TestScopeOfACommand(t *testing.T) {
	root := t.TempDir()
	shell(t, root, "mkdir src; touch src/a.go src/b.go; ln -s src link")
	for _, row := range []struct {
		command string
		// names ends in "..." if the command may change other paths too.
		names string
	}{
		{command: "grep -rn x . 2>/dev/null | head; git status; sed -n 1p f; find . -name x"},
		{command: `cat >'a b' <<EOF` + "\nrm x\nEOF", names: "a b"},
		{command: "cd src && rm -r out", names: "out src/out"},
		{command: "cp f g src", names: "src src/f src/g"},
		{command: "mv f g", names: "f g"},
		{command: "rm -- -f", names: "-f"},
		{command: "echo $(touch f) >link/g", names: "f src/g"},
		{command: "rm link", names: "link src"},
		{command: "rm src/*.go", names: "src/a.go src/b.go ..."},
		{command: "rm $f; touch {a,b}", names: "..."},
		{command: "go test ./src >log", names: "log ..."},
		{command: "rm -r ..", names: "..."},
		{command: "cp -t src f", names: "..."},
		{command: "find . -delete", names: "..."},
		{command: "git -C src status", names: "..."},
		{command: "echo 'unclosed", names: "..."},
	} {
		t.Run(row.command, func(t *testing.T) {
			r := scopeOfCommand(t, root, row.command)
			names := slices.Sorted(maps.Keys(r.named))
			if !r.complete {
				names = append(names, "...")
			}
			Equal(t, strings.Join(names, " "), row.names)
		})
	}
}

func TestWhoseChangeItIs(t *testing.T) {
	for _, row := range []struct {
		name, command string
		took          time.Duration
		want          string
	}{
		{"plain commands, however long", "sleep 9; echo >named", time.Hour, "named"},
		{"a brief program", "make >named", briefCall, "named other"},
		{"a long program", "make >named", briefCall + 1, "named other?"},
	} {
		t.Run(row.name, func(t *testing.T) {
			root := t.TempDir()
			w := watch{scope: scopeOfCommand(t, root, row.command), before: &snapshot{}}
			file := state{Kind: kindFile, Hash: "1"}
			var got []string
			for _, c := range w.step(&snapshot{states: map[string]state{"named": file, "other": file}}, row.took).Changes {
				name := string(c.Path)
				if c.Doubt == MaybeOthers {
					name += "?"
				}
				got = append(got, name)
			}
			Equal(t, strings.Join(got, " "), row.want)
		})
	}
}

func TestTrackedFilesAreReadFromEveryKindOfIndex(t *testing.T) {
	long := strings.Repeat("x", 200)
	for name, commands := range map[string][2]string{
		"version 2": {"", "true"},
		"version 3": {"", "git update-index --skip-worktree a"},
		"version 4": {"", "git update-index --index-version 4"},
		"split":     {"", "git update-index --split-index"},
		"SHA-256":   {"--object-format=sha256", "true"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			shell(t, root, fmt.Sprintf("git init -q %s; mkdir d; touch a d/%s d/y e; git add .; %s", commands[0], long, commands[1]))
			got := slices.Sorted(maps.Keys(new(Store).trackedIn(root)))
			Equal(t, strings.Join(slices.DeleteFunc(got, func(name string) bool { return name == "" }), " "), "a d d/"+long+" d/y e")
		})
	}
}

func FuzzGitIndex(f *testing.F) {
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x01" + strings.Repeat("\x00", 60) + "\x00\x01\x00a\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range namesInGitIndex(data) {
			Lacks(t, name, "\x00")
		}
	})
}

// rewound returns the report of taking back all that a keeper has watched since the checkpoint of the prompt with the timestamp 1.
func rewound(t *testing.T, k *Keeper) Report {
	plan, err := k.PlanRewind(t.Context(), []int64{1}, time.Time{})
	NoError(t, err)
	NoError(t, k.Apply(t.Context(), plan, Undo, ""))
	return plan.Report()
}

func TestPruningDuringACallKeepsWhatTheCallReplaces(t *testing.T) {
	root := t.TempDir()
	k := keeperInSession(t, root, t.TempDir())
	NoError(t, k.take(promptName(1, k.session.ID()), k.now()))
	shell(t, root, "echo user >a")
	w := k.startWatch(scopeOfCommand(t, root, "echo agent >a"))
	NoError(t, k.pruneAll(t.Context(), "another session"))
	shell(t, root, "echo agent >a")
	k.endWatch(w)
	rewound(t, k)
	Equal(t, ReadFile(t, filepath.Join(root, "a")), "user\n")
}

func TestCallsThatOverlapEachGetTheirOwnChanges(t *testing.T) {
	root := t.TempDir()
	k := keeperInSession(t, root, t.TempDir())
	NoError(t, k.take(promptName(1, k.session.ID()), k.now()))
	long := k.startWatch(scopeOfCommand(t, root, "make"))
	long.started = long.started.Add(-time.Hour)
	short := k.startWatch(scopeOfCommand(t, root, "touch a"))
	shell(t, root, "touch a")
	k.endWatch(short)
	k.endWatch(long)
	Equal(t, fmt.Sprint(rewound(t, k).Removed), "[a]")
}

func TestPruningLeavesAFolderThatIsNoStore(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "mkdir -p checkpoints/model-1/objects; echo weights >checkpoints/model-1/objects/a")
	k := keeperInSession(t, t.TempDir(), dir)
	NoError(t, k.take(promptName(1, k.session.ID()), k.now()))
	NoError(t, k.pruneAll(t.Context(), k.session.ID()))
	Equal(t, ReadFile(t, filepath.Join(dir, "checkpoints/model-1/objects/a")), "weights\n")
	Equal(t, ReadFile(t, filepath.Join(k.Dir, "pruned")), "\n")
}
