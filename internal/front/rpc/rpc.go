// Package rpc serves Pi's RPC protocol: commands on standard input, responses
// and events on standard output, one JSON object on each line.
package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/jsonl"
	"github.com/pith/pith/llm"
)

const (
	maxLine = 256 << 20
	// maxWaiting is how many commands are read ahead, to reach the answer to a dialog that the command in hand waits for.
	maxWaiting = 256
)

// Server answers the commands of one client, in the order in which they come.
type Server struct {
	app *app.App
	out *jsonl.Writer
	// retrying says that the run is waiting to try a request again.
	retrying, compacting atomic.Bool

	// backlog holds the commands that wait for slow work. Only queries and aborts are answered during it.
	backlog     []*request
	stopCommand atomic.Pointer[context.CancelFunc]

	// questions holds a channel for each open dialog, by its id.
	questions  sync.Map
	inputEnded chan struct{}

	shells     sync.WaitGroup
	shellCtx   context.Context
	stopShells context.CancelFunc
}

// New returns a server that writes to out.
func New(out *jsonl.Writer) *Server { return &Server{out: out, inputEnded: make(chan struct{})} }

// Event passes an event of the session on to the client.
func (s *Server) Event(e llm.Event) {
	switch e.Type {
	case llm.RetryStart, llm.AgentStart:
		s.retrying.Store(e.Type == llm.RetryStart)
	case llm.CompactionStart, llm.CompactionEnd:
		s.compacting.Store(e.Type == llm.CompactionStart)
	}
	s.out.Event(e)
}

// Serve handles commands until in or ctx ends, and then aborts what is running.
func (s *Server) Serve(ctx context.Context, a *app.App, in io.Reader) error {
	s.app = a
	a.Front = s.front()
	s.shellCtx, s.stopShells = context.WithCancel(ctx)
	defer s.finishShells()
	defer a.Abort()

	lines := make(chan []byte, maxWaiting)
	failure := make(chan error, 1)
	go func() {
		defer close(lines)
		failure <- s.readLines(ctx, in, lines)
	}()
	receive := func(line []byte) { s.receive(ctx, line) }
	if err := app.Serve(ctx, a, lines, receive, func() { s.handleBacklog(ctx) }); err != nil {
		return err
	}
	return <-failure
}

func (s *Server) handleBacklog(ctx context.Context) {
	for !s.app.Working() && len(s.backlog) > 0 {
		next := s.backlog[0]
		s.backlog = s.backlog[1:]
		s.handle(ctx, next)
	}
}

// readLines splits on LF alone: other line separators are valid inside JSON strings.
func (s *Server) readLines(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	defer close(s.inputEnded)
	scanner := jsonio.Lines(in, maxLine)
	for scanner.Scan() {
		if line := bytes.Trim(scanner.Bytes(), " \t\r\uFEFF"); len(line) > 0 && !s.takeReply(line) {
			s.noticeAbort(line)
			select {
			case lines <- bytes.Clone(line):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a command is longer than the limit of %d MB", maxLine>>20)
	}
	return scanner.Err()
}

// noticeAbort ends a slash command that is in hand, since the abort would otherwise wait for it.
func (s *Server) noticeAbort(line []byte) {
	var r request
	stop := s.stopCommand.Load()
	if stop != nil && jsonio.Unmarshal(line, &r) == nil && r.Type == "abort" {
		(*stop)()
	}
}

func (s *Server) receive(ctx context.Context, line []byte) {
	var r request
	if err := jsonio.Unmarshal(line, &r); err != nil {
		var envelope struct {
			ID   json.RawMessage `json:"id"`
			Type string          `json:"type"`
		}
		r = request{Type: "parse"}
		if jsonio.Unmarshal(line, &envelope) == nil {
			r.ID = envelope.ID
			r.Type = envelope.Type
		}
		s.out.Write(r.respond(nil, fmt.Errorf("Failed to parse command: %w", err))) //nolint:staticcheck // Pi's clients match these words
		return
	}
	if !s.app.Working() || strings.HasPrefix(r.Type, "get_") || strings.HasPrefix(r.Type, "abort") {
		s.handle(ctx, &r)
	} else {
		s.backlog = append(s.backlog, &r)
	}
}

func (s *Server) handle(ctx context.Context, r *request) {
	switch r.Type {
	case "prompt", "steer", "follow_up":
		s.prompt(ctx, r)
	case "compact":
		s.compact(ctx, r)
	case "bash":
		s.startShell(r)
	case "extension_ui_response": // Only an answer that cannot be read gets here.
	default:
		if r.Type == "get_commands" && !s.app.Working() && s.app.Session().Running() == nil {
			s.app.CatchUp(ctx) // An extension may add commands when the session starts.
		}
		data, err := s.answer(ctx, r)
		if errors.Is(err, feature.ErrCancelled) {
			data = object{"cancelled": true}
			err = nil
		}
		s.out.Write(r.respond(data, err))
	}
}
