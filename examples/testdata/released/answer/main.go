// Answer asks a local model one question about the current directory.
//
//	go run ./examples/answer http://127.0.0.1:8080/v1 "What does this project do?"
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
		log.Fatal("usage: answer BASE_URL QUESTION")
	}
	text, err := answer(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text)
}

func answer(ctx context.Context, url, question string) (string, error) {
	session, err := pith.New(ctx, pith.Options{
		Model: llm.Model{ID: "local"}, Provider: provider.ChatCompletions(provider.Endpoint{BaseURL: url}),
		Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: "."}), Paths: &pith.Paths{},
		Tools: []tool.Tool{tool.Read(tool.ReadOptions{}), tool.Grep(), tool.Ls()},
	})
	if err != nil {
		return "", err
	}
	defer session.Close()
	return pith.Wait(session.Turn(ctx, pith.Turn{Prompt: question}))
}
