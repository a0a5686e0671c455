package subagent_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/subagent"
)

// manager stands in for a model. It hands the prompt to an agent, and answers with the result.
type manager struct{}

func (manager) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role != llm.RoleUser {
		return &llm.Message{Role: llm.RoleAssistant, Content: last.Content, StopReason: llm.StopDone}, nil
	}
	arguments := fmt.Appendf(nil, `{"tasks":[{"agent":"crier","task":%q}]}`, last.Content.Text())
	call := llm.Block{Type: llm.BlockToolCall, ID: "1", Name: "subagent", Arguments: arguments}
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{call}, StopReason: llm.StopToolUse}, nil
}

// shouter stands in for the agent's model. It repeats its task in capitals.
type shouter struct{}

func (shouter) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	task := req.Messages[len(req.Messages)-1]
	answer := llm.Text(strings.ToUpper(task.Content.Text()))
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{answer}, StopReason: llm.StopDone}, nil
}

func ExampleExtension() {
	crier := subagent.Agent{
		Name:        "crier",
		Description: "Announces things",
		Prompt:      "You repeat what you are told, loudly.",
		Model:       llm.Model{ID: "shouter"},
		Provider:    shouter{},
	}
	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:      llm.Model{ID: "manager"},
		Provider:   manager{},
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: os.TempDir()}),
		Extensions: []pith.Extension{subagent.Extension(subagent.Options{Agents: []subagent.Agent{crier}})},
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	reply, err := session.Prompt(ctx, "the tests pass")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reply.Content.Text())
	// Output: THE TESTS PASS
}
