package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/llm"
)

// UsualPorts are those of llama-server (single and router), Ollama, LM Studio,
// vLLM, SGLang and KoboldCpp, in order of preference. llama-swap and mlx-lm use the first.
// LiteLLM's is left out, since its models may cost money.
var UsualPorts = []int{8080, 9931, 11434, 1234, 8000, 30000, 5001}

// UnknownOwner stands for the user of a port where the system does not tell.
const UnknownOwner = -1

// Found is a model server on a port of this machine.
type Found struct {
	*Server
	// Kind is known even if the server is still loading.
	Kind Kind
	// Owner is the id of the user who runs it.
	Owner int
}

// Mine reports whether the server is known to belong to this user.
func (f Found) Mine() bool { return f.Owner != UnknownOwner && f.Owner == os.Getuid() }

// Search looks for model servers on these loopback ports. It sends them
// nothing but the question of what they are.
func Search(ctx context.Context, ports []int) []Found {
	// Other programs use these ports too, and some never answer.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	results := make([]Found, len(ports))
	var wg sync.WaitGroup
	for i, port := range ports {
		wg.Go(func() { results[i] = probe(ctx, port) })
	}
	wg.Wait()
	var found []Found
	for _, result := range results {
		if result.Server != nil {
			found = append(found, result)
		}
	}
	return found
}

func probe(ctx context.Context, port int) Found {
	owner := sync.OnceValue(func() int { return portOwner(port) })
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	client := &http.Client{
		Transport:     &http.Transport{DialContext: dialSameOwner(port, owner)},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	s := New("http://"+address+"/v1", client, nil)
	info, err := s.Recognize(ctx)
	if e, ok := errors.AsType[*llm.Error](err); ok && strings.Contains(e.Message, "Loading model") {
		s.Forget()
		return Found{s, LlamaCpp, owner()}
	}
	if err != nil || info.Kind == Other && len(info.Models) == 0 {
		return Found{}
	}
	return Found{s, info.Kind, owner()}
}

// dialSameOwner refuses a port that has passed to another user, as it can
// while pith waits for a server to come back.
func dialSameOwner(port int, first func() int) func(context.Context, string, string) (net.Conn, error) {
	var connected atomic.Bool
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		owner := first()
		if connected.Swap(true) {
			if now := portOwner(port); now != owner {
				refusal := &llm.Error{Message: fmt.Sprintf("another user's program now listens on %s; pith sends it nothing", address)}
				// The server has stopped since the connection was made.
				if now == UnknownOwner {
					refusal = &llm.Error{Kind: llm.Transient, Message: "the server on " + address + " has stopped"}
				}
				return nil, errors.Join(refusal, conn.Close())
			}
		}
		return conn, nil
	}
}

// WithCredentials returns the same server, with these from now on.
func (f Found) WithCredentials(credentials func(context.Context) (Credentials, error)) *Server {
	return f.derive(f.baseURL, credentials)
}
