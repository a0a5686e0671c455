package codemode

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature/codemode/protocol"
	"github.com/pith/pith/internal/tool/output"
)

// process is the engine of one script.
type process struct {
	cmd    *exec.Cmd
	cancel context.CancelFunc
	stdout io.Reader
	stderr bytes.Buffer

	// writing guards stdin, since replies come from several goroutines.
	writing sync.Mutex
	stdin   io.Writer
}

// startEngine starts a copy of pith as the engine. It is killed when ctx ends. Of the variables, it gets only the time zone.
func startEngine(ctx context.Context, timeZone string) (*process, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	p := new(process)
	ctx, p.cancel = context.WithCancel(ctx)
	p.cmd = exec.CommandContext(ctx, program, protocol.EngineFlag)
	p.cmd.Args[0] = "pith"
	p.cmd.Env = []string{"GOTRACEBACK=none"}
	if timeZone != "" {
		p.cmd.Env = append(p.cmd.Env, "TZ="+timeZone)
	}
	p.cmd.Stderr = &p.stderr
	p.stdin, err = p.cmd.StdinPipe()
	if err == nil {
		p.stdout, err = p.cmd.StdoutPipe()
	}
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.cancel()
		return nil, err
	}
	return p, nil
}

// ownProgram returns the path of the running pith. On Linux, that holds even after an upgrade has replaced the file.
func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// send writes a message. A failure means that the engine has ended, which its reader will find.
func (p *process) send(message any) {
	line := append(jsonio.MustMarshal(message), '\n')
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = p.stdin.Write(line)
}

// messages yields what the engine sends, until it ends or sends something that is no message.
func (p *process) messages(yield func(protocol.Message) bool) {
	lines := jsonio.Lines(p.stdout, protocol.MaxMessage+1)
	for lines.Scan() {
		var message protocol.Message
		if jsonio.Unmarshal(lines.Bytes(), &message) != nil || !yield(message) {
			return
		}
	}
}

// stop ends the engine, and says how it has ended. That is of use if it has not said so itself.
func (p *process) stop() string {
	p.cancel()
	err := p.cmd.Wait()
	complaint := p.stderr.String()
	if strings.Contains(complaint, "stack overflow") {
		return "InternalError: stack overflow"
	}
	first, _, _ := strings.Cut(complaint, "\n")
	return strings.TrimSpace(fmt.Sprintf("The script's engine has ended unexpectedly (%v). %s", err, output.Prefix(first, 200)))
}
