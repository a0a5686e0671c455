package pith_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// shouter stands in for a model. It repeats the last message in capitals.
type shouter struct{}

func (shouter) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	last := req.Messages[len(req.Messages)-1]
	answer := llm.Text(strings.ToUpper(last.Content.Text()))
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{answer}, StopReason: llm.StopDone}, nil
}

// converse starts a session on a history, which may be nil, and sends it the prompts.
func converse(history *pith.History, prompts ...string) *pith.Session {
	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:    llm.Model{ID: "shouter"},
		Provider: shouter{},
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: os.TempDir()}),
		History:  history,
	})
	if err != nil {
		log.Panic(err)
	}
	for _, prompt := range prompts {
		if _, err := session.Prompt(ctx, prompt); err != nil {
			log.Panic(err)
		}
	}
	return session
}

func printEntries(session *pith.Session) {
	for _, entry := range session.Entries() {
		fmt.Printf("%s: %s\n", entry.Message.Role, entry.Message.Content.Text())
	}
}

func ExampleSession_Entries() {
	session := converse(nil, "hello", "goodbye")
	defer session.Close()

	for _, entry := range session.Entries() {
		// Edit, Delete, Fork and MoveTo take entry.ID.
		fmt.Printf("%s: %s\n", entry.Message.Role, entry.Message.Content.Text())
	}
	// Output:
	// user: hello
	// assistant: HELLO
	// user: goodbye
	// assistant: GOODBYE
}

func ExampleSession_Edit() {
	session := converse(nil, "hello", "goodbye")
	defer session.Close()

	reply := session.Entries()[1]
	reply.Message = &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("Good morning.")}}
	if err := session.Edit(reply); err != nil {
		log.Panic(err)
	}
	printEntries(session)
	// Output:
	// user: hello
	// assistant: Good morning.
	// user: goodbye
	// assistant: GOODBYE
}

func ExampleSession_Delete() {
	session := converse(nil, "hello", "goodbye")
	defer session.Close()

	if err := session.Delete(session.Entries()[1].ID); err != nil {
		log.Panic(err)
	}
	printEntries(session)
	// Output:
	// user: hello
	// user: goodbye
	// assistant: GOODBYE
}

func ExampleSession_Restore() {
	session := converse(nil, "hello", "goodbye")
	defer session.Close()

	deleted, err := session.DeleteLast(2)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("Deleted", strings.Join(deleted, " and "))

	restored, err := session.Restore(1)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("Restored", restored[0])
	printEntries(session)
	// Output:
	// Deleted the reply “GOODBYE” and your message “goodbye”
	// Restored your message “goodbye”
	// user: hello
	// assistant: HELLO
	// user: goodbye
}

func ExampleSession_Fork() {
	session := converse(nil, "hello", "goodbye")
	defer session.Close()

	// A fork at a prompt ends before it, and returns its text to be sent anew.
	history, draft, err := session.Fork(session.Entries()[2].ID, pith.ForkOptions{})
	if err != nil {
		log.Panic(err)
	}
	defer history.Close()

	fork := converse(history, draft+" for now")
	defer fork.Close()
	printEntries(fork)
	// Output:
	// user: hello
	// assistant: HELLO
	// user: goodbye for now
	// assistant: GOODBYE FOR NOW
}

func ExampleSession_StoreData() {
	type bookmarks struct {
		Files []string `json:"files"`
	}
	session := converse(nil, "hello")
	defer session.Close()

	if err := session.StoreData("bookmarks", bookmarks{Files: []string{"main.go"}}); err != nil {
		log.Panic(err)
	}

	// The data is part of the history, so a copy has it too.
	history, err := session.Clone(pith.ForkOptions{})
	if err != nil {
		log.Panic(err)
	}
	defer history.Close()
	clone := converse(history)
	defer clone.Close()

	var stored bookmarks
	if clone.LoadData("bookmarks", &stored) {
		fmt.Println(stored.Files)
	}
	// Output: [main.go]
}

func ExampleEventJSON() {
	session := converse(nil)
	defer session.Close()

	for event, err := range session.Turn(context.Background(), pith.Turn{Prompt: "hello"}) {
		if err != nil {
			log.Panic(err)
		}
		if event.Message != nil || event.Messages != nil {
			continue // Messages hold the time, so this example leaves them out.
		}
		line, err := pith.EventJSON(event)
		if err != nil {
			log.Panic(err)
		}
		if line != nil {
			fmt.Println(string(line))
		}
	}
	// Output:
	// {"type":"agent_start"}
	// {"type":"turn_start"}
	// {"type":"agent_settled","aborted":false}
}
