package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/sandbox/pipes"
	"github.com/pith/pith/sandbox/internal/launch"
)

const (
	// maxScriptArgument is below Linux's limit of 128 KiB for one argument.
	maxScriptArgument = 100 << 10
	// graceTime is how long a command that was asked to end may take to do so.
	graceTime = 500 * time.Millisecond
	// drainTime is how long the output of background processes is awaited.
	drainTime  = 100 * time.Millisecond
	inputChunk = 256 << 10
)

// Command is a script for Shell, to be run in Dir.
type Command struct {
	Dir, Shell, Script string
	// Env holds "NAME=value" pairs laid over the far end's variables.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Merged sends standard error to Stdout, in its true order.
	Merged bool
	// NearestDir lets the command start above a Dir that is gone.
	NearestDir bool
	// Left, if set, is told of processes that outlive the shell: done closes when they have ended, and stop ends them.
	Left func(done <-chan struct{}, stop func())
}

// Run runs a command as a sandbox's Run must.
func (l *Link) Run(ctx context.Context, command Command) (exitCode int, err error) {
	c, err := l.newCall(ctx)
	if err != nil {
		return 0, err
	}
	r := &run{call: c, tag: fmt.Sprintf("%s:%d:", l.id, l.commands.Add(1)), outputs: map[string]*output{}}
	defer func() {
		var waiting []string
		if r.wantsInput {
			waiting = []string{"in"}
		}
		if r.left && command.Left != nil {
			r.followLeftovers(command.Left, waiting...)
		} else {
			c.release(waiting...)
		}
	}()
	if err := r.launch(ctx, command); err != nil {
		return 0, err
	}
	if command.Stdin != nil {
		returned := make(chan struct{})
		defer close(returned)
		r.input = chunks(command.Stdin, returned)
	}
	if err := r.await(ctx); err != nil {
		r.stop()
		r.left = false
		return 0, err
	}
	for _, o := range r.outputs {
		err = errors.Join(err, o.err)
	}
	return r.exitCode, err
}

// run is the state of a command.
type run struct {
	*call
	// tag is in the variables of all that the command starts.
	tag                string
	outputs            map[string]*output
	input              <-chan []byte
	wantsInput, exited bool
	exitCode           int
	// left says that processes have outlived the shell.
	left bool
	// movedTo is told where the command starts, if that is not its Dir.
	movedTo func(dir string)
}

func (r *run) launch(ctx context.Context, command Command) error {
	if strings.Contains(command.Script, "\x00") {
		return errors.New(`the command holds a NUL byte, which a shell cannot take; write it as printf '\0'`)
	}
	shell := cmp.Or(command.Shell, r.Shell)
	command.Script, command.Env = pipes.Instrument(shell, command.Script, command.Env)
	var script strings.Builder
	for _, pair := range command.Env {
		name, _, ok := strings.Cut(pair, "=")
		if !ok || !isName(name) || strings.Contains(pair, "\x00") {
			return fmt.Errorf("a shell cannot set the variable %q; use letters, digits and _ in its name, and no NUL byte in its value", name)
		}
		script.WriteString("export " + words.Quote(pair) + "\n")
	}
	if len(command.Script) <= maxScriptArgument {
		argument, env := launch.Script(shell, "", command.Script)
		for _, pair := range env {
			script.WriteString("export " + words.Quote(pair) + "\n")
		}
		script.WriteString("exec $_setsid " + words.Quote(shell, "-c", argument))
	} else {
		script.WriteString("exec $_setsid " + words.Quote(shell) + ` "$_at.script"`)
		if err := r.upload(ctx, "script", []byte(command.Script)); err != nil {
			return err
		}
	}
	stdin := "no"
	stdout := "no"
	stderr := "no"
	if command.Stdin != nil {
		stdin = "yes"
	}
	mark := []byte("\x1e" + r.mark)
	if command.Stdout != nil {
		stdout = "yes"
		r.outputs["out"] = &output{w: command.Stdout, mark: mark}
	}
	if command.Merged {
		stderr = "merged"
	} else if command.Stderr != nil {
		stderr = "yes"
		r.outputs["err"] = &output{w: command.Stderr, mark: mark}
	}
	if err := cmp.Or(r.upload(ctx, "stop", nil), r.upload(ctx, "run", []byte(script.String()))); err != nil {
		return err
	}
	r.movedTo = func(dir string) {
		if command.Stderr != nil {
			_, _ = io.WriteString(command.Stderr, launch.DirNote(command.Dir, dir)) // The command's own writes report a failure.
		}
	}
	return r.start(ctx, "_run", command.Dir, shell, r.tag, stdin, stdout, stderr, yesOrNo(command.NearestDir), yesOrNo(command.Left != nil))
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func isName(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.Contains(digits, name[:1]) &&
		strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"+digits) == ""
}

// chunks reads input until it ends or done is closed. A failure is an end, as it
// is for a pipe.
func chunks(input io.Reader, done <-chan struct{}) <-chan []byte {
	all := make(chan []byte)
	go func() {
		defer close(all)
		buffer := make([]byte, inputChunk)
		for {
			n, err := input.Read(buffer)
			if n > 0 {
				select {
				case all <- bytes.Clone(buffer[:n]):
				case <-done:
					return
				}
			}
			if err != nil {
				return
			}
		}
	}()
	return all
}

// await returns when the shell has exited, and its output is delivered.
func (r *run) await(ctx context.Context) error {
	if err := r.follow(ctx, func() bool { return r.exited }); err != nil {
		return err
	}
	drain, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	if err := r.follow(drain, r.drained); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if err := r.confirm(ctx, fmt.Sprintf("_confirm %d _mark_output", r.number)); err != nil {
		return err
	}
	return r.follow(ctx, func() bool {
		for _, o := range r.outputs {
			if !o.ended && o.mark != nil {
				return false
			}
		}
		return true
	})
}

// drained reports whether nothing can write to the command's output any more.
func (r *run) drained() bool {
	for _, o := range r.outputs {
		if !o.ended {
			return false
		}
	}
	return r.exited
}

// follow moves input and output until enough holds.
func (r *run) follow(ctx context.Context, enough func() bool) error {
	for !enough() {
		var input <-chan []byte
		if r.wantsInput {
			input = r.input
		}
		select {
		case f := <-r.frames:
			if err := r.handle(f); err != nil {
				return err
			}
		case chunk, more := <-input:
			if err := r.upload(ctx, "data", chunk); err != nil {
				r.input = nil
				return err
			}
			r.wantsInput = false
			r.answer("in", more)
		case <-ctx.Done():
			return ctx.Err()
		case <-r.ended.Done():
			return r.Err()
		}
	}
	return nil
}

func (r *run) handle(f frame) (err error) {
	r.note(f)
	switch f.kind {
	case "out", "err":
		if o := r.outputs[f.kind]; o != nil {
			o.deliver(f.data)
		}
	case "end":
		if o := r.outputs[string(f.data)]; o != nil {
			o.end()
		}
	case "ask":
		if stream := string(f.data); stream == "in" {
			r.wantsInput = true
		} else {
			r.answer(stream, true)
		}
	case "moved":
		r.movedTo(string(f.data))
	case "left":
		r.left = true
	case "exit":
		r.exited = true
		r.exitCode, err = strconv.Atoi(string(f.data))
	case "fail":
		err = fmt.Errorf("%.300s", cmp.Or(string(f.data), errNoAnswer.Error()))
	case "done":
		err = errNoAnswer
	}
	return err
}

// stop ends all that the command started. Asking first lets programs remove
// their lock files. If the far end does not confirm, the link is dropped, which
// ends everything.
func (r *run) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	request := fmt.Sprintf("_stop %d %s ", r.number, r.tag)
	if r.running && r.send(ctx, request+"_signal TERM") == nil {
		grace, cancel := context.WithTimeout(ctx, graceTime)
		defer cancel()
		_ = r.follow(grace, r.drained)
	}
	err := r.confirm(ctx, fmt.Sprintf("%s_kill; _confirm %d", request, r.number))
	for r.unconfirmed > 0 && ctx.Err() == nil && r.Err() == nil {
		_ = r.follow(ctx, func() bool { return r.unconfirmed == 0 })
	}
	if err != nil || r.unconfirmed > 0 {
		r.drop(errors.New("a command could not be stopped"))
	}
}

// output passes a stream to its writer, without the mark.
type output struct {
	w io.Writer
	// mark is nil once it has come. Until then, held is what may be its start.
	mark, held []byte
	ended      bool
	// err stops the writing but not the command.
	err error
}

func (o *output) deliver(data []byte) {
	if o.mark != nil {
		data = append(o.held, data...)
		o.held = nil
		if before, after, found := bytes.Cut(data, o.mark); found {
			data = slices.Concat(before, after)
			o.mark = nil
		} else if i := bytes.LastIndexByte(data, o.mark[0]); i >= 0 && bytes.HasPrefix(o.mark, data[i:]) {
			o.held = bytes.Clone(data[i:])
			data = data[:i]
		}
	}
	o.write(data)
}

func (o *output) end() {
	o.ended = true
	o.write(o.held)
}

func (o *output) write(data []byte) {
	if o.err == nil && len(data) > 0 {
		_, o.err = o.w.Write(data)
	}
}
