package pith_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// obedient stands in for a model, which a real program gets from package provider. It takes
// a prompt such as `add {"a":1,"b":2}` for the call to make, and then reports the call's result.
type obedient struct{}

func (obedient) Stream(_ context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == llm.RoleToolResult {
		text := "The tool says: " + last.Content.Text()
		emit(llm.Delta{Type: llm.TextDelta, Text: text})
		return &llm.Message{Content: llm.Content{llm.Text(text)}}, nil
	}
	name, arguments, _ := strings.Cut(last.Content.Text(), " ")
	call := llm.Block{
		Type:      llm.BlockToolCall,
		ID:        fmt.Sprint("call_", len(req.Messages)),
		Name:      name,
		Arguments: []byte(arguments),
	}
	return &llm.Message{Content: llm.Content{call}}, nil
}

type refund struct {
	Euros int `json:"euros"`
}

func refundTool() tool.Tool {
	return tool.Func("refund", "Pay money back.", func(_ context.Context, _ tool.Call, r refund) (string, error) {
		return fmt.Sprintf("Paid %d euros.", r.Euros), nil
	})
}

func Example() {
	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:    llm.Model{ID: "obedient"},
		Provider: obedient{},
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: os.TempDir()}),
		Tools:    []tool.Tool{refundTool()},
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	reply, err := session.Prompt(ctx, `refund {"euros":12}`)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reply.Content.Text())
	// Output: The tool says: Paid 12 euros.
}

func ExampleSession_Turn() {
	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:    llm.Model{ID: "obedient"},
		Provider: obedient{},
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: os.TempDir()}),
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	// Only this turn has the tool.
	turn := pith.Turn{Prompt: `refund {"euros":12}`, Tools: []tool.Tool{refundTool()}}
	for event, err := range session.Turn(ctx, turn) {
		switch {
		case err != nil:
			log.Panic(err)
		case event.Type == llm.ToolStart:
			fmt.Printf("Calling %s with %s\n", event.Call.Name, event.Call.Arguments)
		case event.Delta.Type == llm.TextDelta:
			fmt.Print(event.Delta.Text)
		}
	}
	// Output:
	// Calling refund with {"euros":12}
	// The tool says: Paid 12 euros.
}

func ExampleExtension() {
	// This extension brings a tool, and a guard that allows one call to it in a conversation.
	setUp := func(_ context.Context, session *pith.Session) (pith.Hooks, error) {
		return pith.Hooks{
			Tools: []tool.Tool{refundTool()},
			PermitTool: func(_ context.Context, call tool.Call) error {
				var paid bool
				session.LoadData("refunds.paid", &paid)
				if call.Name == "refund" && paid {
					return errors.New("this customer has had a refund")
				}
				return nil
			},
			AfterTool: func(_ context.Context, call tool.Call, result *tool.Result) error {
				if call.Name != "refund" || result.IsError {
					return nil
				}
				return session.StoreData("refunds.paid", true)
			},
		}, nil
	}

	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:      llm.Model{ID: "obedient"},
		Provider:   obedient{},
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: os.TempDir()}),
		Extensions: []pith.Extension{{Name: "refunds", Setup: setUp}},
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for range 2 {
		reply, err := session.Prompt(ctx, `refund {"euros":12}`)
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(reply.Content.Text())
	}
	// Output:
	// The tool says: Paid 12 euros.
	// The tool says: this customer has had a refund
}

func ExampleAskFor() {
	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:    llm.Model{ID: "obedient"},
		Provider: obedient{},
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: os.TempDir()}),
		Tools:    []tool.Tool{refundTool()},
		Approve:  pith.AskFor("refund"),
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	text, err := pith.Wait(session.Turn(ctx, pith.Turn{Prompt: `refund {"euros":12}`}))
	for errors.Is(err, pith.ErrPaused) {
		var answers []pith.Answer
		for _, call := range session.Pending() {
			fmt.Printf("Approving %s with %s\n", call.Name, call.Arguments)
			answers = append(answers, pith.Answer{ID: call.ID, Approved: true})
		}
		text, err = pith.Wait(session.Resume(ctx, answers...))
	}
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(text)
	// Output:
	// Approving refund with {"euros":12}
	// The tool says: Paid 12 euros.
}

func ExampleSession_NewChild() {
	ctx := context.Background()
	parent, err := pith.New(ctx, pith.Options{
		Model:    llm.Model{ID: "obedient"},
		Provider: obedient{},
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: os.TempDir()}),
		Tools:    []tool.Tool{refundTool()},
		Approve:  pith.AskFor("refund"),
		// A child cannot pause, so a call that needs approval comes here as a question.
		Ask: func(_ context.Context, q pith.Question) (string, error) {
			fmt.Println(q.Title, q.Choices)
			return "Refuse", nil
		},
	})
	if err != nil {
		log.Panic(err)
	}
	defer parent.Close()

	child, err := parent.NewChild(ctx, pith.ChildOptions{Tools: []tool.Tool{refundTool()}})
	if err != nil {
		log.Panic(err)
	}
	defer child.Close()

	reply, err := child.Prompt(ctx, `refund {"euros":900}`)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reply.Content.Text())
	// Output:
	// Allow a child session this call to refund? [Refuse Allow]
	// The tool says: {"type":"execution-denied","reason":"the user refused the call"}
}
