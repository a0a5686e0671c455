package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
)

// exitTimeout is how long a server has to end by itself, once its input is closed.
const exitTimeout = 300 * time.Millisecond

// process is the stdio transport. Unlike the SDK's, it skips lines that are not
// messages, can run in a sandbox, and ends all that the server started.
type process struct {
	config *Config
	log    *bounded.Tail

	stdin *io.PipeWriter
	lines *bufio.Scanner
	// sentMessage says that the program has sent a message, and so may have work to finish.
	sentMessage atomic.Bool
	// exited is closed after the program has exited and its output is closed.
	exited chan struct{}
	stop   func()
}

// exitError says why a server's process is not running.
type exitError struct{ reason string }

func (e *exitError) Error() string { return e.reason }

func (p *process) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	var env []string
	if p.config.Env != nil {
		env, err = p.config.Env(ctx)
		if err != nil {
			return nil, err
		}
	}
	stdin, toStdin := io.Pipe()
	fromStdout, stdout := io.Pipe()
	p.stdin = toStdin
	p.lines = jsonio.Lines(fromStdout, maxMessage)
	p.exited = make(chan struct{})
	ctx, kill := context.WithCancel(context.WithoutCancel(ctx))
	p.stop = sync.OnceFunc(func() {
		_ = toStdin.Close()
		if p.sentMessage.Load() {
			select {
			case <-p.exited:
			case <-time.After(exitTimeout):
			}
		}
		kill()
		_ = fromStdout.Close()
		<-p.exited
	})
	go func() {
		defer close(p.exited)
		stderrTail := bounded.Tail{Max: logSize}
		code, err := p.run(ctx, env, stdin, stdout, io.MultiWriter(p.log, &stderrTail))
		exit := p.describeExit(code, err, strings.TrimSpace(stderrTail.String()))
		_ = stdin.CloseWithError(exit)
		_ = stdout.CloseWithError(exit)
	}()
	return p, nil
}

func (p *process) run(ctx context.Context, env []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	c := p.config
	argv := append([]string{c.Command}, c.Args...)
	if c.Sandbox == nil {
		if c.Dir != "" {
			if _, err := os.Stat(c.Dir); err != nil {
				return 0, fmt.Errorf("cannot enter its folder: %w", err)
			}
		}
		return tether.Run(ctx, tether.Command{
			Argv:   argv,
			Dir:    c.Dir,
			Env:    env,
			Stdin:  stdin,
			Stdout: stdout,
			Stderr: stderr,
		})
	}
	script := "exec " + words.Quote(argv...)
	if c.Dir != "" {
		script = "cd -- " + words.Quote(c.Dir) + " && " + script
	}
	// The server runs in the background from the start, because nobody waits for it to exit.
	background := make(chan struct{})
	close(background)
	return c.Sandbox.Run(ctx, sandbox.Command{
		Script:     script,
		Env:        env,
		Stdin:      stdin,
		Stdout:     stdout,
		Stderr:     stderr,
		Background: background,
	})
}

func (p *process) describeExit(code int, err error, stderr string) error {
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(err.Error(), "fork/exec"):
		return &exitError{fmt.Sprintf("there is no program %q, or its interpreter is missing", p.config.Command)}
	case errors.Is(err, exec.ErrNotFound):
		return &exitError{fmt.Sprintf("there is no program %q in PATH; install it, or give its whole path", p.config.Command)}
	case err != nil:
		return &exitError{err.Error()}
	}
	reason := fmt.Sprintf("it exited with code %d", code)
	if code < 0 {
		reason = "it was ended by a signal"
	}
	if stderr != "" {
		lastLine := stderr[strings.LastIndexByte(stderr, '\n')+1:]
		reason += ": " + output.Prefix(lastLine, 300)
	}
	return &exitError{reason}
}

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		line := p.lines.Bytes()
		// A banner without a line end may stand before the message.
		if start := bytes.IndexByte(line, '{'); start >= 0 {
			if message, err := jsonrpc.DecodeMessage(bytes.Clone(line[start:])); err == nil {
				p.sentMessage.Store(true)
				repairer{p.log}.repair(message)
				return message, nil
			}
		}
		logLine(p.log, string(line))
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it sent a message of more than %s", output.Size(maxMessage))
	}
	return nil, cmp.Or(p.lines.Err(), io.EOF)
}

// Write gives up with ctx, since a server that hangs reads nothing.
func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	go func() {
		_, err := p.stdin.Write(append(line, '\n'))
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *process) Close() error {
	p.stop()
	return nil
}

func (*process) SessionID() string { return "" }
