package checkpoint_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pith/pith"
	"github.com/pith/pith/checkpoint"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// scribe stands in for a model. It writes the prompt into a file of the same name.
type scribe struct{}

func (scribe) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role != llm.RoleUser {
		return &llm.Message{Role: llm.RoleAssistant, Content: last.Content, StopReason: llm.StopDone}, nil
	}
	arguments := fmt.Appendf(nil, `{"path":%q,"content":%[1]q}`, last.Content.Text())
	call := llm.Block{Type: llm.BlockToolCall, ID: fmt.Sprint(len(req.Messages)), Name: "write", Arguments: arguments}
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{call}, StopReason: llm.StopToolUse}, nil
}

func Example() {
	project, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(project) }()

	keeper, err := checkpoint.New(checkpoint.Options{Root: project, StoreDir: filepath.Join(project, ".state")})
	if err != nil {
		log.Panic(err)
	}
	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:      llm.Model{ID: "scribe"},
		Provider:   scribe{},
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: project}),
		Tools:      []tool.Tool{tool.Write()},
		Extensions: []pith.Extension{keeper.Extension()},
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()
	for _, prompt := range []string{"first.txt", "second.txt"} {
		if _, err := session.Prompt(ctx, prompt); err != nil {
			log.Panic(err)
		}
	}

	checkpoints, err := keeper.List(ctx)
	if err != nil {
		log.Panic(err)
	}
	report, err := keeper.Restore(ctx, checkpoints[1].EntryID, checkpoint.RestoreOptions{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("Removed:", report.Removed)

	report, err = keeper.Undo(ctx, checkpoint.RestoreOptions{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("Restored:", report.Restored)
	// Output:
	// Removed: [second.txt]
	// Restored: [second.txt]
}
