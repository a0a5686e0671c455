// Service is an agent over HTTP that keeps nothing between requests: the client
// sends back the state of the last response. Writing a file needs its approval.
//
//	go run ./examples/service http://127.0.0.1:8080/v1 127.0.0.1:9000
//	curl 127.0.0.1:9000 --json '{"prompt": "Write a haiku to haiku.txt"}'
//	curl 127.0.0.1:9000 --json '{"state": …, "answers": [{"id": …, "approved": true}]}'
//
// The client is trusted: it could change the state, or send one twice.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

type request struct {
	State   json.RawMessage `json:"state"`
	Prompt  string          `json:"prompt"`
	Answers []pith.Answer   `json:"answers"`
}

type response struct {
	State   json.RawMessage    `json:"state"`
	Answer  string             `json:"answer"`
	Pending []pith.PendingCall `json:"pending,omitempty"`
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: service BASE_URL ADDRESS")
	}
	listener, err := net.Listen("tcp", os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	log.Print("listening on ", listener.Addr())
	agent := service{provider.ChatCompletions(provider.Endpoint{BaseURL: os.Args[1]})}
	server := http.Server{Handler: http.NewCrossOriginProtection().Handler(agent), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.Serve(listener))
}

type service struct{ provider llm.Provider }

func (s service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 64<<20)).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	out, err := s.step(r.Context(), in)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(out); err != nil {
		log.Print(err)
	}
}

func (s service) step(ctx context.Context, in request) (out response, err error) {
	session, err := pith.New(ctx, pith.Options{
		Model: llm.Model{ID: "local"}, Provider: s.provider, State: in.State,
		Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: "."}), Paths: &pith.Paths{},
		Tools: []tool.Tool{tool.Read(tool.ReadOptions{}), tool.Write()}, Approve: pith.AskFor("write"),
	})
	if err != nil {
		return out, err
	}
	defer session.Close()
	events := session.Turn(ctx, pith.Turn{Prompt: in.Prompt})
	if len(in.Answers) > 0 {
		events = session.Resume(ctx, in.Answers...)
	}
	if out.Answer, err = pith.Wait(events); err != nil && !errors.Is(err, pith.ErrPaused) {
		return out, err
	}
	out.Pending = session.Pending()
	out.State, err = session.State()
	return out, err
}
