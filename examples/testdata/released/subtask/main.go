// Subtask adds a task tool, which runs a child session on its parent's sandbox
// with the instructions of the parent's turn, and streams the parent's answer.
//
//	go run ./examples/subtask http://127.0.0.1:8080/v1 "Have a task count the Go files"
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: subtask BASE_URL PROMPT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url, prompt string) error {
	server := provider.ChatCompletions(provider.Endpoint{BaseURL: url})
	session, err := pith.New(ctx, pith.Options{
		Model: llm.Model{ID: "local"}, Provider: server,
		Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: "."}), Paths: &pith.Paths{},
		Extensions: []pith.Extension{tasks(server)},
	})
	if err != nil {
		return err
	}
	defer session.Close()
	for event, err := range session.Turn(ctx, pith.Turn{Prompt: prompt, Instructions: "Answer in one sentence."}) {
		if err != nil {
			return err
		}
		if event.Delta.Type == llm.TextDelta {
			fmt.Print(event.Delta.Text)
		}
	}
	fmt.Println()
	return nil
}

type task struct {
	Prompt string `json:"prompt" jsonschema:"the whole job; the task sees nothing else"`
}

func tasks(server llm.Provider) pith.Extension {
	return pith.Extension{Name: "tasks", Setup: func(_ context.Context, parent *pith.Session) (pith.Hooks, error) {
		delegate := func(ctx context.Context, _ tool.Call, t task) (string, error) {
			child, err := pith.New(ctx, pith.Options{
				Model: parent.Model(), Provider: server, Sandbox: parent.Sandbox(), Instructions: parent.Instructions(),
				Tools: []tool.Tool{tool.Read(tool.ReadOptions{}), tool.Find(), tool.Grep()},
			})
			if err != nil {
				return "", err
			}
			defer child.Close()
			return pith.Wait(child.Turn(ctx, pith.Turn{Prompt: t.Prompt}))
		}
		return pith.Hooks{Tools: []tool.Tool{tool.Func("task", "Have another agent look into the files.", delegate)}}, nil
	}}
}
