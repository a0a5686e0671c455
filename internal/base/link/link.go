// Package link carries calls to a running pith from other processes of the same user, over a Unix socket.
//
// Each call has a connection of its own, and closing that cancels the call. Both sides write lines of JSON. The caller sends
// a request. The server sends any number of requests back, some of which await an answer, and at last its own answer.
package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"

	"github.com/pith/pith/internal/base/jsonio"
)

// maxLine bounds one message.
const maxLine = 256 << 20

// ErrGone is the error of a call whose other side has ended.
var ErrGone = errors.New("the other process has ended")

// message is a request if it has a Method, and otherwise an answer.
type message struct {
	Token  string          `json:"token,omitzero"`
	Method string          `json:"method,omitzero"`
	Params json.RawMessage `json:"params,omitzero"`
	// Awaits says that the server waits for the answer to this request.
	Awaits bool            `json:"awaits,omitzero"`
	Result json.RawMessage `json:"result,omitzero"`
	Error  string          `json:"error,omitzero"`
}

func answerOf(result any, err error) message {
	var answer message
	if err == nil {
		answer.Result, err = jsonio.Marshal(result)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	return answer
}

// decode returns the error of an answer, or else stores its result.
func (m message) decode(result any) error {
	if m.Error != "" {
		return errors.New(m.Error)
	}
	if result == nil || m.Result == nil {
		return nil
	}
	return jsonio.Unmarshal(m.Result, result)
}

// send may be called concurrently, since a connection writes each buffer whole.
func send(conn net.Conn, m message) error {
	line, err := jsonio.Marshal(m)
	if err != nil {
		return err
	}
	if _, err := conn.Write(append(line, '\n')); err != nil {
		return ErrGone
	}
	return nil
}

func receive(lines *bufio.Scanner) (message, error) {
	var m message
	if !lines.Scan() {
		return m, ErrGone
	}
	err := jsonio.Unmarshal(lines.Bytes(), &m)
	return m, err
}

// Address is all that a caller needs. The token keeps out a process that can reach the socket, but not the user's files.
type Address struct {
	Socket string `json:"socket"`
	Token  string `json:"token"`
}

// Callback serves a request that the server makes during a call.
type Callback func(method string, params json.RawMessage) (any, error)

// Call calls a method, and stores its answer in result. Result may be nil, and so may back if the method makes no requests.
func (a Address) Call(ctx context.Context, method string, params, result any, back Callback) error {
	encoded, err := jsonio.Marshal(params)
	if err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", a.Socket)
	if err != nil {
		return orEnded(ctx, fmt.Errorf("%w: %w", ErrGone, err))
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() }) // This ends the read that is waiting.
	defer stop()
	if err := send(conn, message{Token: a.Token, Method: method, Params: encoded}); err != nil {
		return orEnded(ctx, err)
	}
	return orEnded(ctx, awaitAnswer(conn, result, back))
}

func awaitAnswer(conn net.Conn, result any, back Callback) error {
	lines := jsonio.Lines(conn, maxLine)
	for {
		m, err := receive(lines)
		if err != nil {
			return err
		}
		if m.Method == "" {
			return m.decode(result)
		}
		answer := answerOf(back(m.Method, m.Params))
		if !m.Awaits {
			continue
		}
		if err := send(conn, answer); err != nil {
			return err
		}
	}
}

// orEnded returns the context's error in place of one that the end of the context has caused.
func orEnded(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
