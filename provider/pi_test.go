//go:build unix

package provider_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Pi reads the stand-ins with the vendors' own SDKs, so this checks them too.
func TestPiAndPithReplayEachOthersThinking(t *testing.T) {
	NeedIsolation(t)
	pi, err := exec.LookPath("pi")
	Need(t, "Pi 1.11 on PATH (npm install @earendil-works/pi-coding-agent)", err)
	eachFormat(t, func(t *testing.T, f *format) {
		t.Parallel()
		reading := func(who string) turn {
			return turn{thinking: who + " plans.", calls: []string{`{"path":"a"}`, `{"path":"a"}`}}
		}
		c := newCloud(t, f, reading("Pith"), done, reading("Pi"), done, done)
		c.lenient = true
		c.Start()
		home, model := t.TempDir(), c.describe()
		model.Provider, model.Name = "stand-in", model.ID
		path := filepath.Join(t.TempDir(), "session.jsonl")
		NoError(t, os.WriteFile(filepath.Join(home, "a"), []byte("text"), 0o600))
		NoError(t, os.WriteFile(filepath.Join(home, "models.json"), []byte(JSON(map[string]any{"providers": map[string]any{model.Provider: map[string]any{
			"baseUrl": c.URL + f.base, "api": f.api, "apiKey": apiKey, "models": []any{map[string]any{"id": model.ID, "reasoning": true}},
		}}})), 0o600))
		askPith := func(text string) {
			history, err := pith.OpenHistory(path, home)
			NoError(t, err)
			defer history.Close()
			client, err := provider.New(f.api, c.endpoint())
			NoError(t, err)
			session, err := pith.New(t.Context(), pith.Options{
				Model: model, Provider: client, History: history,
				Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: home}), Tools: []tool.Tool{tool.Read(tool.ReadOptions{})},
			})
			NoError(t, err)
			defer session.Close()
			_, err = session.Prompt(t.Context(), text)
			NoError(t, err)
		}

		askPith("One")
		cmd := exec.CommandContext(t.Context(), pi, "--offline", "--session", path, "-p", "Two")
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "PI_CODING_AGENT_DIR=" + home, "PATH=" + os.Getenv("PATH"), "AWS_BEDROCK_FORCE_HTTP1=1", "AWS_EC2_METADATA_DISABLED=true"}
		if output, err := cmd.CombinedOutput(); err != nil || string(output) != "Done.\n" {
			t.Fatalf("pi: %v\n%s", err, output)
		}
		Contains(t, c.last().prompt(), "thought: Pith plans.\n", "thought: All read.\n")
		askPith("Three")
		Contains(t, c.last().prompt(), "thought: Pith plans.\n", "thought: Pi plans.\n")
		Equal(t, strings.Count(c.last().prompt(), "thought: All read.\n"), 2)
		Lacks(t, string(c.last().body), "skip_thought_signature_validator")
		Equal(t, len(c.all()), 5)
	})
}
