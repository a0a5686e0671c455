package link

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/internal/base/jsonio"
)

// Method answers a call. Its context ends when the caller gives up.
type Method func(ctx context.Context, caller *Caller, params json.RawMessage) (any, error)

// NewMethod returns a method that decodes its parameters, and passes them to answer.
func NewMethod[P, R any](answer func(context.Context, *Caller, P) (R, error)) Method {
	return func(ctx context.Context, caller *Caller, raw json.RawMessage) (any, error) {
		var params P
		if err := jsonio.Unmarshal(raw, &params); err != nil {
			return nil, fmt.Errorf("an argument has the wrong shape: %w", err)
		}
		return answer(ctx, caller, params)
	}
}

// Server answers calls, each on a goroutine of its own.
type Server struct {
	Address  Address
	methods  map[string]Method
	listener net.Listener
	end      context.CancelFunc
	serving  sync.WaitGroup
	active   atomic.Int64
}

// Listen makes the socket, and serves it until [Server.Close].
func Listen(socket string, methods map[string]Method) (*Server, error) {
	ctx, end := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		end()
		return nil, err
	}
	s := &Server{Address: Address{Socket: socket, Token: rand.Text()}, methods: methods, listener: listener, end: end}
	s.serving.Go(func() { s.accept(ctx) })
	return s, nil
}

// Busy reports whether a call is being answered.
func (s *Server) Busy() bool { return s.active.Load() > 0 }

// Close cancels the calls, and waits for their methods.
func (s *Server) Close() error {
	s.end()
	err := s.listener.Close()
	s.serving.Wait()
	return err
}

func (s *Server) accept(ctx context.Context) {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			_ = s.listener.Close() // Callers are then refused, and not left waiting.
			return
		}
		s.serving.Go(func() { s.serve(ctx, conn) })
	}
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // Nothing more is written to it.
	lines := jsonio.Lines(conn, maxLine)
	request, err := receive(lines)
	if err != nil {
		return
	}
	caller := &Caller{conn: conn, answers: make(chan message, 1)}
	go func() {
		defer cancel()
		for {
			answer, err := receive(lines)
			if err != nil {
				return
			}
			select {
			case caller.answers <- answer:
			case <-ctx.Done():
			}
		}
	}()
	_ = send(conn, answerOf(s.answer(ctx, caller, request))) // The caller may have given up.
}

func (s *Server) answer(ctx context.Context, caller *Caller, request message) (any, error) {
	if subtle.ConstantTimeCompare([]byte(request.Token), []byte(s.Address.Token)) != 1 {
		return nil, errors.New("the token is wrong")
	}
	method, known := s.methods[request.Method]
	if !known {
		return nil, errors.New("pith has no call " + request.Method)
	}
	s.active.Add(1)
	defer s.active.Add(-1)
	return method(ctx, caller, request.Params)
}

// Caller is the process that has made a call. Its methods may be called concurrently, until the call is answered.
type Caller struct {
	conn    net.Conn
	asking  sync.Mutex
	answers chan message
}

// Tell sends a request that has no answer. It is lost if the caller has given up.
func (c *Caller) Tell(method string, params any) {
	if encoded, err := jsonio.Marshal(params); err == nil {
		_ = send(c.conn, message{Method: method, Params: encoded})
	}
}

// Ask sends a request, and stores its answer in result, which may be nil.
func (c *Caller) Ask(ctx context.Context, method string, params, result any) error {
	encoded, err := jsonio.Marshal(params)
	if err != nil {
		return err
	}
	c.asking.Lock()
	defer c.asking.Unlock()
	if err := send(c.conn, message{Method: method, Params: encoded, Awaits: true}); err != nil {
		return err
	}
	select {
	case answer := <-c.answers:
		return answer.decode(result)
	case <-ctx.Done():
		return ctx.Err()
	}
}
