package permission_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/permission"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// runner stands in for a model. It runs the prompt as a command, and answers with the result.
type runner struct{}

func (runner) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role != llm.RoleUser {
		return &llm.Message{Role: llm.RoleAssistant, Content: last.Content, StopReason: llm.StopDone}, nil
	}
	arguments := fmt.Appendf(nil, `{"command":%q}`, last.Content.Text())
	call := llm.Block{Type: llm.BlockToolCall, ID: fmt.Sprint(len(req.Messages)), Name: "bash", Arguments: arguments}
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{call}, StopReason: llm.StopToolUse}, nil
}

func ExampleExtension() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	rules := permission.Extension(permission.Options{
		Mode:  permission.Manual,
		Allow: []string{"Bash(printf *)"},
		Deny:  []string{"Read(.env)"},
	})
	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:      llm.Model{ID: "runner"},
		Provider:   runner{},
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: dir}),
		Tools:      []tool.Tool{tool.Bash()},
		Extensions: []pith.Extension{rules},
		Ask: func(_ context.Context, q pith.Question) (string, error) {
			fmt.Println(q.Title)
			return "", pith.ErrDismissed
		},
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for _, command := range []string{"printf hello", "cat .env", "touch notes.txt"} {
		reply, err := session.Prompt(ctx, command)
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(reply.Content.Text())
	}
	// Output:
	// hello
	// the call is refused: the rule Read(.env) denies it
	// Allow this call to bash?
	// the user refused the call; do not try it in another way
}
