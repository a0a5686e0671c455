package tasks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// reportBytes is how much of a command's last output comes with the news of its end.
const reportBytes = 4 << 10

// Bash returns the bash tool with the parameter run_in_background.
func (t *Tasks) Bash() tool.Tool {
	bash := tool.Bash()
	foreground := bash.Run
	bash.Description, _, _ = strings.Cut(bash.Description, "Start servers")
	bash.Description += "For a server or a long job, set run_in_background: you are told when it ends."
	bash.Parameters = bytes.Replace(bash.Parameters, []byte(`"timeout":`), []byte(`"run_in_background":{"type":"boolean"},"timeout":`), 1)
	bash.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		var args struct {
			Command    string `json:"command"`
			Background bool   `json:"run_in_background"`
		}
		if _ = jsonio.Unmarshal(call.Arguments, &args); !args.Background { // they have been checked
			return foreground(ctx, call)
		}
		file, path, err := call.Sandbox.CreateTemp(context.WithoutCancel(ctx), "pith-task-*.log")
		if err != nil {
			return tool.Result{}, err
		}
		id, err := t.Start(args.Command, false, func(ctx context.Context, _ func(string)) string {
			defer file.Close()
			call.Sandbox, call.Progress, call.MaxBytes = logged{call.Sandbox, &limited{file, output.MaxSavedBytes}}, nil, reportBytes
			result, err := foreground(ctx, call)
			if err != nil {
				return err.Error()
			}
			return result.Content.Text()
		})
		if err != nil {
			return tool.Result{}, errors.Join(err, file.Close())
		}
		return tool.Text(fmt.Sprintf("It runs as task %s, and its output goes to %s. Do not wait for it: you are told when it ends.", id, path)), nil
	}
	return bash
}

// logged also writes the output of commands to a file, as it comes.
type logged struct {
	sandbox.Sandbox
	file io.Writer
}

func (l logged) Run(ctx context.Context, command sandbox.Command) (int, error) {
	command.Stdout = io.MultiWriter(command.Stdout, l.file)
	command.Stderr = command.Stdout
	return l.Sandbox.Run(ctx, command)
}

// limited drops what does not fit or cannot be written, since that must not stop the command.
type limited struct {
	to   io.Writer
	room int
}

func (l *limited) Write(data []byte) (int, error) {
	if fits := min(len(data), l.room); fits > 0 {
		l.room -= fits
		_, _ = l.to.Write(data[:fits])
	}
	return len(data), nil
}
