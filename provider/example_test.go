package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// A client streams one reply. A session makes such requests for you.
func ExampleChatCompletions() {
	// This stands in for a model server, such as llama-server.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"Hello, "}}]}

data: {"choices":[{"delta":{"content":"world."},"finish_reason":"stop"}]}

data: [DONE]
`)
	}))
	defer server.Close()

	client := provider.ChatCompletions(provider.Endpoint{BaseURL: server.URL + "/v1"})
	request := &llm.Request{
		Model:    llm.Model{ID: "my-model"},
		Messages: []*llm.Message{{Role: llm.RoleUser, Content: llm.Content{llm.Text("Say hello.")}}},
	}
	reply, err := client.Stream(context.Background(), request, func(delta llm.Delta) {
		if delta.Type == llm.TextDelta {
			fmt.Printf("delta: %q\n", delta.Text)
		}
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(reply.Content.Text())
	// Output:
	// delta: "Hello, "
	// delta: "world."
	// Hello, world.
}

// The kind of an error says whether another try can help.
func ExampleMessages() {
	// This stands in for a service that is overloaded.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "20")
		http.Error(w, `{"error":{"message":"Overloaded"}}`, http.StatusServiceUnavailable)
	}))
	defer server.Close()

	client := provider.Messages(provider.Endpoint{BaseURL: server.URL, APIKey: "my-key"})
	request := &llm.Request{
		Model:    llm.Model{ID: "my-model"},
		Messages: []*llm.Message{{Role: llm.RoleUser, Content: llm.Content{llm.Text("Say hello.")}}},
	}
	_, err := client.Stream(context.Background(), request, func(llm.Delta) {})
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.Transient {
		fmt.Println(failure, "- try again in", failure.RetryAfter)
	}
	// Output: 503: Overloaded - try again in 20s
}

// New chooses the client by a model's API.
func ExampleNew() {
	model := llm.Model{ID: "gemini-2.5-pro", API: llm.APIGemini}
	client, err := provider.New(model.API, provider.Endpoint{
		BaseURL: "https://generativelanguage.googleapis.com",
		APIKey:  os.Getenv("GEMINI_API_KEY"),
	})
	if err != nil {
		log.Fatal(err)
	}
	_ = client // Give it to a session, with the model.
}

// Credentials is called before each request, so it can supply a token that expires.
func ExampleEndpoint_credentials() {
	client := provider.Responses(provider.Endpoint{
		BaseURL: "https://models.example.com/v1",
		Credentials: func(context.Context) (provider.Credentials, error) {
			token, err := os.ReadFile("/run/secrets/model-token")
			return provider.Credentials{APIKey: string(token), Bearer: true}, err
		},
	})
	_ = client // Give it to a session.
}
