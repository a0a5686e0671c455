package sandboxtest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pith/pith/internal/sandbox/pipes"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

func (s suite) outputAndExitCode(t *testing.T) {
	for _, c := range []struct {
		script, output string
		code           int
	}{
		{"echo a; echo b >&2; printf c; exit 3", "a\nb\nc", 3},
		{"", "", 0},
		{`printf 'a\036'`, "a\x1e", 0},
		{"echo a >/dev/stdout; echo b >/dev/stderr", "a\nb\n", 0},
		{"exit 255", "", 255},
		{"kill -9 $$", "", 137},
		{"kill 0", "", 143},
		{"cd /; left=over; export left; exec >&-", "", 0},
		{`pwd; echo "[$left]"`, s.Dir() + "\n[]\n", 0},
		{"cat <<'END'\n'\"\\n $x `é` %s\nEND", "'\"\\n $x `é` %s\n", 0},
		{"exec 2>/dev/null; eval 'echo \"unclosed'", "", 2},
		{": " + strings.Repeat("x", 300<<10) + "\ncat; echo long; exit 4", "long\n", 4},
	} {
		var out bytes.Buffer
		code, err := s.Run(t.Context(), sandbox.Command{Script: c.script, Stdout: &out, Stderr: &out})
		if out.String() != c.output || code != c.code || err != nil {
			t.Errorf("%.40s: got %q, %d, %v", c.script, &out, code, err)
		}
	}
	_, err := s.Run(t.Context(), sandbox.Command{Script: ": \x00"})
	ErrorContains(t, err, "NUL byte")
}

func (s suite) failuresInPipes(t *testing.T) {
	const script = `cd / && sh -c 'echo failed; exit 3' 2>&1 | tail -n 1`
	var out bytes.Buffer
	watcher := pipes.NewWatcher(script, &out)
	code, err := s.Run(t.Context(), sandbox.Command{Script: script, Env: watcher.Env(), Stdout: watcher, Stderr: watcher})
	exits := watcher.Close()
	if out.String() != "failed\n" || code != 0 || err != nil || len(exits) != 1 || exits[0].Code != 3 {
		t.Errorf("got %q, %d, %v and %v", &out, code, err, exits)
	}
}

func (s suite) streams(t *testing.T) {
	data := noise(270 << 10)
	var stdout, stderr bytes.Buffer
	code, err := s.Run(t.Context(), sandbox.Command{
		Script: "tee streams; cat streams streams streams streams streams >&2",
		Stdin:  bytes.NewReader(data),
		Stdout: &stdout,
		Stderr: &stderr,
	})
	if code != 0 || err != nil || !bytes.Equal(stdout.Bytes(), data) || !bytes.Equal(stderr.Bytes(), bytes.Repeat(data, 5)) {
		t.Errorf("got %d and %d bytes, %d, %v", stdout.Len(), stderr.Len(), code, err)
	}
	stderr.Reset()
	code, err = s.Run(t.Context(), sandbox.Command{
		Script: "cat streams; echo unread input >&2",
		Stdin:  bytes.NewReader(data),
		Stderr: &stderr,
	})
	if code != 0 || err != nil || stderr.String() != "unread input\n" {
		t.Errorf("got %.40q, %d, %v", &stderr, code, err)
	}
}

func (s suite) variables(t *testing.T) {
	const value = "a b='\"$(exit)\n\\é"
	var out bytes.Buffer
	_, err := s.Run(t.Context(), sandbox.Command{
		Script: `printf %s "$ONE|$TWO"`,
		Env:    []string{"ONE=" + value, "TWO=1", "TWO=2"},
		Stdout: &out,
	})
	NoError(t, err)
	Equal(t, out.String(), value+"|2")
	Equal(t, Shell(t, s, `printf %s "$ONE"`), "")
}

// conversation is what a server on standard input and output needs.
func (s suite) conversation(t *testing.T) {
	stdin, questions := io.Pipe()
	answers, stdout := io.Pipe()
	go func() {
		_, err := s.Run(t.Context(), sandbox.Command{
			Script: `while read -r line; do echo "<$line>"; done; echo end`,
			Stdin:  stdin,
			Stdout: stdout,
		})
		stdout.CloseWithError(err)
		stdin.CloseWithError(err)
	}()
	lines := bufio.NewReader(answers)
	for i := range 20 {
		_, err := fmt.Fprintln(questions, i)
		NoError(t, err)
		line, err := lines.ReadString('\n')
		NoError(t, err)
		Equal(t, line, fmt.Sprintf("<%d>\n", i))
	}
	NoError(t, questions.Close())
	rest, err := io.ReadAll(lines)
	NoError(t, err)
	Equal(t, string(rest), "end\n")
}

func (s suite) noTerminal(t *testing.T) {
	Equal(t, Shell(t, s, `cat; read -r x || echo no input; (: </dev/tty) 2>/dev/null || echo no terminal
		for fd in 3 4 5 6 7 8 9; do if (eval ": >&$fd") 2>/dev/null; then echo "inherited $fd"; fi; done`), "no input\nno terminal\n")
}

// signals finds a signal that commands ignore because something above them did.
func (s suite) signals(t *testing.T) {
	Equal(t, Shell(t, s, `for name in HUP INT QUIT PIPE TERM; do sh -c "trap 'printf $name.' $name; kill -s $name \$\$"; done`), "HUP.INT.QUIT.PIPE.TERM.")
}

func (s suite) writers(t *testing.T) {
	total := 0
	slow := writerFunc(func(data []byte) (int, error) {
		if total == 0 {
			time.Sleep(250 * time.Millisecond)
		}
		total += len(data)
		// The bash tool saves long output from inside its writer.
		_, err := s.Stat(t.Context(), ".")
		return len(data), err
	})
	_, err := s.Run(t.Context(), sandbox.Command{
		Script: "head -c 200000 /dev/zero; sleep 1 &",
		Stdout: slow,
		Stderr: slow,
	})
	if err != nil || total != 200_000 {
		t.Errorf("slow: got %d bytes, %v", total, err)
	}
	broken := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	code, err := s.Run(t.Context(), sandbox.Command{Script: "head -c 2000000 /dev/zero", Stdout: broken})
	if code != 0 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("failing: got %d, %v", code, err)
	}
}

// backgroundServer keeps the first call's output open, and later prints more
// than a pipe holds.
func (s suite) backgroundServer(t *testing.T) {
	Equal(t, Shell(t, s, `mkfifo request reply
		{ read -r word <request; head -c 3000000 /dev/zero && echo "got $word" >reply; } & echo up`), "up\n")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	other, stop := context.WithCancel(ctx)
	defer stop()
	_, err := s.Run(other, sandbox.Command{Script: "echo ready; sleep 300", Stdout: calling(stop)})
	Equal(t, errors.Is(err, context.Canceled), true)
	var out bytes.Buffer
	_, err = s.Run(ctx, sandbox.Command{Script: "echo hello >request; cat reply", Stdout: &out})
	NoError(t, err)
	Equal(t, out.String(), "got hello\n")
}

func calling(f func()) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		f()
		return len(data), nil
	})
}

func (s suite) cancel(t *testing.T) {
	const child = `sh -c 'echo ready; exec sleep 300'`
	for name, script := range map[string]string{
		"background child": child + " & wait",
		"ignoring TERM":    "trap '' TERM; " + child + " & wait",
		"another group":    "timeout 300 env -i " + child + "; :",
		"endless output":   "yes",
	} {
		t.Run(name, func(t *testing.T) {
			// Every process holds the pipe open, so its end is the end of them all.
			Shell(t, s, "rm -f alive; mkfifo alive")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var command sync.WaitGroup
			command.Go(func() {
				_, err := s.Run(ctx, sandbox.Command{Script: "exec 3>alive; " + script, Stdout: calling(cancel)})
				if !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			})
			watch, stop := context.WithTimeout(t.Context(), patience)
			defer stop()
			if code, err := s.Run(watch, sandbox.Command{Script: "cat alive"}); code != 0 || err != nil {
				t.Errorf("waiting for all to end: %d, %v", code, err)
			}
			command.Wait()
		})
	}
}

func (s suite) timeout(t *testing.T) {
	// The short ones end while the command is still starting.
	for _, limit := range []time.Duration{100 * time.Microsecond, 2 * time.Millisecond, 100 * time.Millisecond} {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		_, err := s.Run(ctx, sandbox.Command{Script: "until [ -e late ]; do sleep 0.01; done; : >survived"})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %v: got %v", limit, err)
		}
	}
	Shell(t, s, ": >late; sleep 0.1; [ ! -e survived ]")
}

func (s suite) concurrentCalls(t *testing.T) {
	var calls sync.WaitGroup
	for i := range 12 {
		calls.Go(func() {
			name := fmt.Sprint("concurrent/", i)
			data := noise(20 << 10)
			var out bytes.Buffer
			writeErr := s.WriteFile(t.Context(), name, data)
			code, err := s.Run(t.Context(), sandbox.Command{
				Script: fmt.Sprintf("cat %s; exit %d", name, i),
				Stdout: &out,
			})
			if err := errors.Join(writeErr, err); err != nil || code != i || !bytes.Equal(out.Bytes(), data) {
				t.Errorf("call %d: got %d bytes, %d, %v", i, out.Len(), code, err)
			}
		})
	}
	calls.Wait()
}
