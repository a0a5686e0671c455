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
	"time"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/export"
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

// request has the fields of all commands.
type request struct {
	ID   json.RawMessage `json:"id"`
	Type string          `json:"type"`

	Message           string      `json:"message"`
	Images            llm.Content `json:"images"`
	StreamingBehavior string      `json:"streamingBehavior"`

	CustomInstructions string `json:"customInstructions"`

	Provider string `json:"provider"`
	ModelID  string `json:"modelId"`
	Level    string `json:"level"`
	Mode     string `json:"mode"`
	Enabled  *bool  `json:"enabled"`

	Command            string `json:"command"`
	ExcludeFromContext bool   `json:"excludeFromContext"`

	ParentSession string `json:"parentSession"`
	SessionPath   string `json:"sessionPath"`
	OutputPath    string `json:"outputPath"`
	EntryID       string `json:"entryId"`
	Since         string `json:"since"`
	Name          string `json:"name"`
}

type response struct {
	ID      json.RawMessage `json:"id,omitzero"`
	Type    string          `json:"type"`
	Command string          `json:"command"`
	Success bool            `json:"success"`
	Data    any             `json:"data,omitzero"`
	Error   string          `json:"error,omitzero"`
}

// object is the data of a response.
type object map[string]any

// null is data that is present, and null.
var null = json.RawMessage("null")

func (r *request) respond(data any, err error) any {
	out := response{ID: r.ID, Type: "response", Command: r.Type, Success: err == nil}
	if err != nil {
		out.Error = err.Error()
		return out
	}
	if raw, ok := data.(json.RawMessage); ok { // it can be nested deeper than the encoder allows
		line := jsonio.MustMarshal(out)
		return json.RawMessage(fmt.Appendf(line[:len(line)-1], `,"data":%s}`, []byte(raw)))
	}
	out.Data = data
	return out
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
	if stop := s.stopCommand.Load(); stop != nil && jsonio.Unmarshal(line, &r) == nil && r.Type == "abort" {
		(*stop)()
	}
}

// finishShells gives the client's shell commands a moment to answer, as one
// that was piped in just before the end of the input needs.
func (s *Server) finishShells() {
	defer time.AfterFunc(time.Second, s.stopShells).Stop()
	s.shells.Wait()
	s.stopShells()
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
	case "extension_ui_response": // one that cannot be read
	default:
		if r.Type == "get_commands" && !s.app.Working() && s.app.Session().Running() == nil {
			s.app.Settle(ctx) // some come with session_start
		}
		data, err := s.answer(ctx, r)
		if errors.Is(err, feature.ErrCancelled) {
			data = object{"cancelled": true}
			err = nil
		}
		s.out.Write(r.respond(data, err))
	}
}

// answer carries out a command that is done by the time it is answered.
func (s *Server) answer(ctx context.Context, r *request) (any, error) {
	session := s.app.Session()
	done := object{"cancelled": false}
	switch r.Type {
	case "abort":
		s.app.Abort()
		return nil, nil
	case "abort_retry":
		if s.retrying.Load() {
			s.app.StopRun()
		}
		return nil, nil
	case "abort_bash":
		s.abortShells(ctx)
		return nil, nil
	case "clear_queue":
		steering, followUps := session.ClearQueues()
		return object{"steering": steering, "followUp": followUps}, nil

	case "new_session":
		s.abortShells(ctx)
		return done, s.app.Sessions.New(ctx, r.ParentSession)
	case "switch_session":
		s.abortShells(ctx)
		return done, s.app.Sessions.Switch(ctx, r.SessionPath)
	case "clone":
		s.abortShells(ctx)
		return done, s.app.Sessions.Clone(ctx)
	case "fork":
		s.abortShells(ctx)
		text, err := s.app.Sessions.Fork(ctx, r.EntryID)
		return object{"text": text, "cancelled": false}, err
	case "set_session_name":
		if strings.TrimSpace(r.Name) == "" {
			return nil, errors.New("the name is empty")
		}
		return nil, session.SetName(r.Name)

	case "set_model":
		err := s.app.Models.SetModel(ctx, r.Provider, r.ModelID)
		return s.model(ctx), err
	case "cycle_model":
		return s.cycleModel(ctx)
	case "set_thinking_level":
		return nil, session.SetThinking(llm.ThinkingLevel(r.Level))
	case "cycle_thinking_level":
		if changed, err := s.app.Models.CycleThinking(); !changed || err != nil {
			return null, err
		}
		return object{"level": session.Thinking()}, nil
	case "set_steering_mode", "set_follow_up_mode", "set_auto_retry", "set_auto_compaction":
		return nil, s.setBehavior(r)

	case "export_html":
		path, err := export.Current(s.app.Host, r.OutputPath)
		return object{"path": path}, err
	}
	return s.query(ctx, r)
}
