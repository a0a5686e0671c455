package chat

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// pipes is a network inside a synctest bubble, where the clock is fake.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p <- far
	return near, nil
}

func TestSilenceOfHoursIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		network := make(pipes)
		web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/chat/completions" { // too busy even for that
				<-r.Context().Done()
				return
			}
			asked.Add(1)
			time.Sleep(2 * time.Hour)
			Raw(Deltas(Text("Hi")))(w, nil)
			time.Sleep(time.Hour)
			Raw(Finish("stop"))(w, nil)
		})}
		go func() { _ = web.Serve(network) }()
		defer web.Close()

		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.DialContext, transport.Proxy = network.dial, nil
		var shown time.Duration
		m, err := New(server.New("http://model.test/v1", &http.Client{Transport: transport}, nil)).Stream(t.Context(), newRequest(), func(d llm.Delta) {
			shown = max(shown, d.Progress.Elapsed)
		})
		NoError(t, err)
		Equal(t, show(m), "Hi")
		Equal(t, asked.Load(), 1)
		Equal(t, shown.Round(time.Hour), 3*time.Hour)
	})
}

func impatient(s *Script) *Client {
	client := clientFor(s)
	client.silenceLimit = 5 * time.Millisecond
	return client
}

const llamaModels = `{"data":[{"id":"m","owned_by":"llamacpp","meta":{"n_ctx":32768}}]}`

func TestSilentStreamOfADeadServerIsGivenUp(t *testing.T) {
	for name, die := range map[string]func(*Script){
		"it closed its port": (*Script).StopListening,
		"its successor loads": func(s *Script) {
			s.Handle("/health", func(w http.ResponseWriter, _ *http.Request) { Fail(503, "Loading model")(w, nil) })
		},
		"its successor is idle": func(s *Script) { s.Route("/slots", `[{"is_processing":false}]`) },
	} {
		t.Run(name, func(t *testing.T) {
			s := StartScript(t, Hang(Text("Hal"))).Route("/v1/models", llamaModels).Route("/slots", `[{"is_processing":true}]`)
			client := impatient(s)
			_, err := client.server.Recognize(t.Context())
			NoError(t, err)
			var spoke bool
			waits := 0
			m, err := client.Stream(t.Context(), newRequest(), func(d llm.Delta) {
				spoke = spoke || d.Type == llm.TextDelta
				if spoke && d.Type == llm.Waiting {
					waits++
					if waits == 5 {
						die(s)
					}
				}
			})
			Equal[error](t, err, wire.ErrGone)
			Equal(t, show(m), "Hal")
			Equal(t, waits >= 5, true)
		})
	}
}

func TestFinishedStreamThatStaysOpenIsASuccess(t *testing.T) {
	for _, end := range []string{Finish("stop"), strings.TrimSuffix(Finish("stop"), "data: [DONE]\n\n")} {
		m, err := impatient(StartScript(t, func(w http.ResponseWriter, r *Request) {
			Raw(Deltas(Text("Hi"))+end)(w, r)
			Hang()(w, r)
		})).Stream(t.Context(), newRequest(), ignore)
		NoError(t, err)
		Equal(t, show(m), "Hi")
	}
}

func TestCancelClosesTheSocketAndKeepsThePartialReply(t *testing.T) {
	hungUp := make(chan struct{})
	s := StartScript(t, func(w http.ResponseWriter, r *Request) {
		Hang(Thought("hm"), Text("Hal"))(w, r)
		close(hungUp)
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := clientFor(s).Stream(ctx, newRequest(), func(d llm.Delta) {
		if d.Type == llm.TextDelta {
			cancel()
		}
	})
	Equal(t, errors.Is(err, context.Canceled), true)
	Equal(t, show(m), "(hm)Hal")
	<-hungUp
}

func TestLlamaServerIsAskedForProgress(t *testing.T) {
	s := StartScript(t, recorded(t, 200, "llama-server/progress.sse")).Route("/v1/models", llamaModels)
	client := clientFor(s)
	_, err := client.server.Recognize(t.Context())
	NoError(t, err)
	var last llm.Progress
	_, err = client.Stream(t.Context(), newRequest(), func(d llm.Delta) {
		if d.Type == llm.Waiting {
			last = d.Progress
		}
	})
	NoError(t, err)
	Equal(t, s.Last().Field("return_progress"), "true")
	Equal(t, [3]int{last.Total, last.Cached, last.Processed}, [3]int{5020, 1, 5020})
}

func TestSilentlyCutPromptIsReported(t *testing.T) {
	ollama := func(s *Script, window string) {
		s.Route("/v1/models", `{"data":[{"id":"m:latest","owned_by":"library"}]}`)
		s.Handle("/api/ps", func(w http.ResponseWriter, _ *http.Request) {
			if len(s.Requests()) == 0 {
				Raw(`{"models":[]}`)(w, nil)
				return
			}
			Raw(`{"models":[{"name":"m:latest","context_length":`+window+`}]}`)(w, nil)
		})
	}
	for name, c := range map[string]struct {
		recording, window string
		size              int
		want              string
	}{
		"one message cut":        {"chat-truncated.sse", "2048", 32000, "cut the prompt: it read only 2048"},
		"old messages dropped":   {"chat-dropped-messages.sse", "2048", 32000, "cut the prompt: it read only 101"},
		"dense text cut":         {"chat-truncated.sse", "2048", 4000, "cut the prompt"},
		"an unrecognized server": {"chat-truncated.sse", "", 32000, "cut the prompt"},
		"it fits, for now":       {"chat.sse", "4096", 100, "only 4096 tokens"},
		"it fits":                {"chat-truncated.sse", "32768", 9000, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := StartScript(t, recorded(t, 200, "ollama/"+c.recording))
			client := clientFor(s)
			if c.window != "" {
				ollama(s, c.window)
				_, err := client.server.Recognize(t.Context())
				NoError(t, err)
			}
			var warnings string
			_, err := client.Stream(t.Context(), newRequest(user(strings.Repeat("word", c.size/4))), func(d llm.Delta) {
				if d.Type == llm.Warning {
					warnings += d.Text
				}
			})
			NoError(t, err)
			if c.want == "" {
				Equal(t, warnings, "")
				return
			}
			Contains(t, warnings, c.want, "OLLAMA_CONTEXT_LENGTH")
		})
	}
}

func TestCountThatStopsGrowingMeansACutPrompt(t *testing.T) {
	c := conversation{encoding: encoding{counted: 7016, countedSize: 7500, textSize: 10000}}
	Equal(t, c.countStalled(7084, 8192), true)
	Equal(t, c.countStalled(7084, 16384), false)
	Equal(t, c.countStalled(8190, 8192), false)
}
