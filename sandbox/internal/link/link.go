// Package link runs many calls at once over the standard input and output of
// one POSIX shell, which a client such as ssh connects to. It installs nothing
// at the far end: the scripts in this folder are sent each time.
//
// Requests are shell commands in ASCII. Answers are frames: a line with a slot
// and a kind, any bytes, and a random end that no content can know.
package link

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/bounded"
)

var (
	//go:embed far.sh
	farScript string
	//go:embed run.sh
	runScript string
	//go:embed files.sh
	filesScript string
)

// Boot is the script that the client must have "sh -c" run at the far end. It
// makes the link lead a process group, which it can then end in one blow.
const Boot = `command -v setsid >/dev/null || exec sh; exec 3>&2 2>/dev/null; (exec setsid sh 2>&3 3>&-); exit 0`

const (
	// maxFrame bounds the listing of a folder; other frames are small.
	maxFrame = 64 << 20
	// stopTimeout is how long the far end may take to end a command, or itself.
	stopTimeout = 10 * time.Second
	// A link is pinged each pingInterval, which also keeps proxies from closing
	// it, and is dropped after missedPings of them without a sign of life.
	pingInterval = 15 * time.Second
	missedPings  = 3
)

var (
	// ErrDropped is matched by the errors of a link that has ended unasked.
	ErrDropped = errors.New("the link dropped")
	// ErrClosed is the error of a link that was closed.
	ErrClosed = errors.New("the sandbox is closed")
)

// Link is an open connection. Its methods may be called concurrently.
type Link struct {
	// Shell, Temp and Home are the far end's: its best shell, the folder for
	// temporary files that ends with the link, and its home folder or "".
	Shell, Temp, Home string

	id, end, mark string
	client        *exec.Cmd
	stdin         io.WriteCloser
	stderr        bounded.Tail
	requests      chan string
	// alive is set by each sign of life.
	alive    atomic.Bool
	commands atomic.Int64
	// ended has the reason as its cause. The client has gone once exited is closed.
	ended  context.Context
	cancel context.CancelCauseFunc
	exited chan struct{}
	tasks  sync.WaitGroup
	slots  slots
}

// Open starts the client, which must run [Boot], and waits for the far end. Ctx
// bounds only that. A failure quotes what the client said.
func Open(ctx context.Context, client *exec.Cmd) (*Link, error) {
	l := &Link{
		id:       rand.Text(),
		end:      rand.Text(),
		mark:     rand.Text(),
		client:   client,
		requests: make(chan string),
		exited:   make(chan struct{}),
	}
	l.ended, l.cancel = context.WithCancelCause(context.Background())
	l.slots.room = make(chan struct{}, maxSlots)
	l.stderr.Max = stderrSize
	var err error
	l.stdin, err = client.StdinPipe()
	if err != nil {
		return nil, err
	}
	frames, stdout := io.Pipe()
	client.Stdout = stdout
	client.Stderr = &l.stderr
	// A master process of ssh may outlive the client, and keep its pipes.
	client.WaitDelay = 200 * time.Millisecond
	if err := client.Start(); err != nil {
		return nil, err
	}
	greeting := make(chan string, 1)
	l.tasks.Go(func() { l.wait(stdout) })
	l.tasks.Go(func() { l.read(frames, greeting) })
	l.tasks.Go(l.write)
	if err := l.greet(ctx, greeting); err != nil {
		// Nothing runs at the far end yet, so there is nothing to wait for.
		_ = client.Process.Kill()
		l.Close()
		if errors.Is(err, ErrDropped) {
			err = errors.Unwrap(err)
		}
		return nil, err
	}
	l.tasks.Go(l.watch)
	return l, nil
}

// greet sends the scripts to the supervisor, and then to the dispatcher. It
// waits in between because a shell may read ahead.
func (l *Link) greet(ctx context.Context, greeting <-chan string) error {
	scripts := fmt.Sprintf("_id=%s _end=%s _mark=%s\n", l.id, l.end, l.mark) + farScript + runScript + filesScript
	var text string
	for _, start := range []string{"_supervise", "_hello"} {
		if err := l.send(ctx, scripts+start); err != nil {
			return err
		}
		select {
		case text = <-greeting:
		case <-ctx.Done():
			return ctx.Err()
		case <-l.ended.Done():
			return l.Err()
		}
	}
	l.Shell, text, _ = strings.Cut(text, "\n")
	l.Temp, l.Home, _ = strings.Cut(text, "\n")
	return nil
}

// Err returns why the link has ended, or nil.
func (l *Link) Err() error { return context.Cause(l.ended) }

// Said returns the end of what the client has written to its standard error.
func (l *Link) Said() string { return l.stderr.String() }

// Close has the far end stop all that it runs, and waits for the client to go.
// It reports whether the client ended well.
func (l *Link) Close() bool {
	l.hangUp(ErrClosed)
	select {
	case <-l.exited:
	case <-time.After(stopTimeout):
		_ = l.client.Process.Kill()
	}
	l.tasks.Wait()
	return l.client.ProcessState != nil && l.client.ProcessState.Success()
}

// hangUp closes the far end's input, as the death of this process would.
func (l *Link) hangUp(reason error) {
	l.cancel(reason)
	_ = l.stdin.Close()
}

// drop gives up a link that no longer works.
func (l *Link) drop(reason error) {
	if l.Err() == nil {
		l.hangUp(dropError{reason})
		_ = l.client.Process.Kill()
	}
}

type dropError struct{ reason error }

func (e dropError) Error() string        { return ErrDropped.Error() + ": " + e.reason.Error() }
func (e dropError) Is(target error) bool { return target == ErrDropped }
func (e dropError) Unwrap() error        { return e.reason }

func (l *Link) wait(stdout io.Closer) {
	err := l.client.Wait()
	if said := StderrLine([]byte(l.stderr.String())); said != "" {
		err = errors.New(said)
	} else if err == nil {
		err = errors.New("the shell at the far end has ended")
	}
	l.cancel(dropError{err})
	_ = stdout.Close()
	close(l.exited)
}

// send queues a request whole, or not at all.
func (l *Link) send(ctx context.Context, request string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case l.requests <- request:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-l.ended.Done():
		return l.Err()
	}
}

func (l *Link) write() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for {
		request := "_confirm 0"
		select {
		case request = <-l.requests:
		case <-ticker.C:
		case <-l.ended.Done():
			return
		}
		// The braces keep a request that was cut short from running. A write fails
		// if the client is ending, which wait reports.
		_, _ = io.WriteString(l.stdin, "{ "+request+"\n}\n")
		if len(request) >= uploadChunk {
			// A ping may queue behind a long upload.
			l.alive.Store(true)
		}
	}
}

// watch counts ticks and not time, so that a laptop's sleep is no silence.
func (l *Link) watch() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	missed := 0
	for missed < missedPings {
		select {
		case <-ticker.C:
		case <-l.ended.Done():
			return
		}
		missed++
		if l.alive.Swap(false) {
			missed = 0
		}
	}
	l.drop(fmt.Errorf("no answer for %v", missedPings*pingInterval))
}

// read hands frames to their calls. It never waits for one, and does not trust
// the far end to keep to the protocol.
func (l *Link) read(stdout io.Reader, greeting chan<- string) {
	defer io.Copy(io.Discard, stdout) //nolint:errcheck // It only lets the client end.
	frames := bufio.NewScanner(stdout)
	frames.Buffer(nil, maxFrame)
	frames.Split(l.split())
	// What comes before the first end is the chatter of login scripts.
	if frames.Scan() {
		greeting <- ""
	}
	greeted := false
	for frames.Scan() {
		header, data, _ := bytes.Cut(frames.Bytes(), []byte("\n"))
		name, kind, _ := strings.Cut(string(header), " ")
		slot, err := strconv.Atoi(name)
		switch {
		case err != nil, slot != 0 && !l.slots.deliver(slot, frame{kind, bytes.Clone(data)}):
			l.drop(fmt.Errorf("the far end sent what was not asked for: %.60q", frames.Bytes()))
			return
		case !greeted:
			greeted = true
			select {
			case greeting <- string(data):
			case <-l.ended.Done():
			}
		}
	}
	if err := frames.Err(); err != nil {
		l.drop(fmt.Errorf("the far end sent over %d MB at once", maxFrame>>20))
	}
}

func (l *Link) split() bufio.SplitFunc {
	end := []byte(l.end)
	searched := 0
	return func(data []byte, _ bool) (int, []byte, error) {
		l.alive.Store(true)
		i := bytes.Index(data[searched:], end)
		if i < 0 {
			searched = max(len(data)-len(end), 0)
			return 0, nil, nil
		}
		i += searched
		searched = 0
		return i + len(end), data[:i:i], nil
	}
}

// stderrSize is how much is kept of what a client says on standard error.
const stderrSize = 1000

// StderrLine returns the end of a client's standard error, on one line.
func StderrLine(text []byte) string {
	text = bytes.ToValidUTF8(text[max(len(text)-stderrSize, 0):], nil)
	return strings.Join(strings.Fields(string(text)), " ")
}
