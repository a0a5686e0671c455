package checkpoint

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// keeperInSession returns a keeper that is set up in a session, whose model is never asked.
func keeperInSession(t testing.TB, root, dir string) *Keeper {
	store := &Store{Root: root, Dir: Folder(filepath.Join(dir, "checkpoints"), root), MaxBytes: 1 << 30, Retention: time.Hour}
	k := &Keeper{Store: store}
	session, err := pith.New(t.Context(), pith.Options{
		Model:      llm.Model{ID: "unused"},
		Provider:   unusedProvider{},
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: root}),
		Extensions: []pith.Extension{k.Extension()},
	})
	testkit.NoError(t, err)
	t.Cleanup(func() { testkit.NoError(t, session.Close()) })
	return k
}

type unusedProvider struct{ llm.Provider }

// BenchmarkCheckpoints has 50,000 files of 2 KB in 1,000 folders. For a call, it measures what the watching adds.
func BenchmarkCheckpoints(b *testing.B) {
	root := b.TempDir()
	for i := range 50_000 {
		dir := filepath.Join(root, fmt.Sprint(i/50))
		testkit.NoError(b, os.MkdirAll(dir, 0o700))
		testkit.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".go")), []byte(strings.Repeat(fmt.Sprintf("%08d", i), 256)), 0o600))
	}
	time.Sleep(settleTime)
	b.Run("first prompt", func(b *testing.B) {
		for b.Loop() {
			testkit.NoError(b, keeperInSession(b, root, b.TempDir()).take("1.session", 1))
		}
	})
	k := keeperInSession(b, root, b.TempDir())
	testkit.NoError(b, k.take("1.session", 1))
	b.Run("later prompt", func(b *testing.B) {
		for b.Loop() {
			testkit.NoError(b, k.take("1.session", 1))
		}
	})
	for _, row := range []struct{ name, tool, arguments string }{
		{"a command that only reads", "bash", `{"command":"grep -rn x . | head"}`},
		{"write", "write", `{"path":"7/350.go"}`},
		{"a command that names its files", "bash", `{"command":"sed -i s/a/b/ 7/350.go"}`},
		{"any other command", "bash", `{"command":"make"}`},
	} {
		b.Run(row.name, func(b *testing.B) {
			hooks := k.callHooks()
			call := tool.Call{Name: row.tool, Arguments: []byte(row.arguments), Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: root})}
			for b.Loop() {
				result, err := hooks.AroundTool(b.Context(), call, func(context.Context, tool.Call) (tool.Result, error) {
					return tool.Result{}, os.WriteFile(filepath.Join(root, "7/350.go"), []byte(time.Now().String()), 0o600)
				})
				testkit.NoError(b, err)
				testkit.NoError(b, hooks.AfterTool(b.Context(), call, &result))
			}
		})
	}
}
