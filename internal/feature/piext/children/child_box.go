package children

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/sandbox"
)

// parentBox is the sandbox of a child that is a pith. Its tools do not use it, since the parent runs those. It serves
// what the child does besides, such as the commands of a skill or of --until, and has the parent judge and do that too.
type parentBox struct {
	// Sandbox is this machine, for the names and sizes of files.
	sandbox.Sandbox
	agent *feature.Agent
}

// Description implements [sandbox.Owned].
func (b parentBox) Description() string { return b.agent.Host.Parent.Sandbox }

// Close implements [sandbox.Owned].
func (parentBox) Close() error { return nil }

// Open implements [sandbox.Sandbox].
func (b parentBox) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	var data *[]byte
	if err := callParent(ctx, b.agent.Host.Parent, "readFile", fileParams{place: placeOf(b.agent), Path: path}, &data, nil); err != nil {
		return nil, err
	}
	if data == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return io.NopCloser(bytes.NewReader(*data)), nil
}

// WriteFile implements [sandbox.Sandbox].
func (b parentBox) WriteFile(ctx context.Context, path string, data []byte) error {
	return callParent(ctx, b.agent.Host.Parent, "writeFile", fileParams{place: placeOf(b.agent), Path: path, Data: data}, nil, nil)
}

// Run implements [sandbox.Sandbox]. The output comes when the command has ended.
func (b parentBox) Run(ctx context.Context, command sandbox.Command) (int, error) {
	if command.Stdin != nil {
		return 0, errors.New("the child of an extension cannot give input to a command in the session's sandbox")
	}
	params := commandParams{place: placeOf(b.agent), Script: command.Script, Env: command.Env, Merged: command.Stdout == command.Stderr}
	var outcome commandOutcome
	if err := callParent(ctx, b.agent.Host.Parent, "run", params, &outcome, nil); err != nil {
		return 0, err
	}
	return outcome.Code, errors.Join(writeTo(command.Stdout, outcome.Stdout), writeTo(command.Stderr, outcome.Stderr))
}

func writeTo(w io.Writer, text string) error {
	if w == nil || text == "" {
		return nil
	}
	_, err := io.WriteString(w, text)
	return err
}
