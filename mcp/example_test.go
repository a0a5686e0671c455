package mcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/mcp"
	"github.com/pith/pith/provider"
)

// This session can use an issue tracker over HTTP, and a program that serves documentation.
func ExampleExtension() {
	tracker := mcp.Server{
		Name:    "tracker",
		URL:     "https://tracker.example.com/mcp",
		Headers: http.Header{"Authorization": {"Bearer " + os.Getenv("TRACKER_TOKEN")}},
		// The model cannot call the tools that delete.
		Rules: []mcp.Rule{{Tool: "delete_*", Exposure: mcp.Hidden}},
	}
	docs := mcp.Server{
		Name:    "docs",
		Command: "mcp-docs",
		// These tools cost no context until the model searches for them.
		Exposure:    mcp.Deferred,
		Description: "API documentation of our libraries",
	}

	ctx := context.Background()
	session, err := pith.New(ctx, pith.Options{
		Model:      llm.Model{ID: "qwen3-coder"},
		Provider:   provider.ChatCompletions(provider.Endpoint{BaseURL: "http://localhost:8080/v1"}),
		Extensions: []pith.Extension{mcp.Extension(tracker, docs)},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()

	reply, err := session.Prompt(ctx, "Which open issues mention the parser?")
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(reply.Content.Text())
}
