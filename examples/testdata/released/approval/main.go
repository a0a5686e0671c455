// Approval gives the model a typed tool of the host's, and asks before each call.
//
//	go run ./examples/approval http://127.0.0.1:8080/v1 "Refund 12 euros for order A7"
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

type refund struct {
	Order string `json:"order" jsonschema:"the order's number"`
	Euros int    `json:"euros"`
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: approval BASE_URL PROMPT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url, prompt string) error {
	pay := tool.Func("refund", "Pay money back to a customer.", func(_ context.Context, _ tool.Call, r refund) (string, error) {
		return fmt.Sprintf("Paid %d euros for %s.", r.Euros, r.Order), nil
	})
	session, err := pith.New(ctx, pith.Options{
		Model: llm.Model{ID: "local"}, Provider: provider.ChatCompletions(provider.Endpoint{BaseURL: url}),
		Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: "."}),
		Tools:   []tool.Tool{pay}, Approve: pith.AskFor("refund"),
	})
	if err != nil {
		return err
	}
	defer session.Close()

	text, err := pith.Wait(session.Turn(ctx, pith.Turn{Prompt: prompt}))
	for errors.Is(err, pith.ErrPaused) {
		var answers []pith.Answer
		for _, call := range session.Pending() {
			fmt.Printf("Allow %s %q? [y/N] ", call.Name, call.Arguments)
			var word string
			_, _ = fmt.Scanln(&word) // no answer is a no
			answers = append(answers, pith.Answer{ID: call.ID, Approved: word == "y", Reason: "The operator said no."})
		}
		text, err = pith.Wait(session.Resume(ctx, answers...))
	}
	fmt.Println(text)
	return err
}
