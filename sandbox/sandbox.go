// Package sandbox defines the only way by which tools reach files and
// processes, and provides the host itself as a backend.
package sandbox

import (
	"context"
	"io"
	"io/fs"
)

// Sandbox is a place with files and a shell. Its methods may be called
// concurrently. A relative path starts at Dir, and "~" is the sandbox's own
// home folder. The error for a missing file matches [fs.ErrNotExist].
type Sandbox interface {
	// Dir returns the absolute working directory, without touching the sandbox.
	Dir() string
	// Resolve returns the absolute path with symbolic links followed. For a
	// file that does not exist, it resolves the part that does.
	Resolve(ctx context.Context, path string) (string, error)
	// Stat describes a file, following symbolic links.
	Stat(ctx context.Context, path string) (fs.FileInfo, error)
	// ReadDir lists a folder, sorted by name.
	ReadDir(ctx context.Context, path string) ([]fs.DirEntry, error)
	// Open reads a regular file. It refuses pipes and devices, which could
	// block or never end.
	Open(ctx context.Context, path string) (io.ReadCloser, error)
	// WriteFile replaces a file's content, making the file and its folders if
	// need be. Links to the file, its mode and its owner stay as they were.
	WriteFile(ctx context.Context, path string, data []byte) error
	// CreateTemp makes a private file that Open can read later, named as by
	// [os.CreateTemp].
	CreateTemp(ctx context.Context, pattern string) (w io.WriteCloser, path string, err error)
	// Run runs a shell command without a terminal, and returns its exit code
	// when the shell exits; a signal gives 128 plus its number. Background
	// processes run on. If ctx ends first, Run ends all that the command started
	// and returns ctx's error.
	Run(ctx context.Context, cmd Command) (exitCode int, err error)
}

// Command is a script for the sandbox's shell.
type Command struct {
	Script string
	// Env holds "NAME=value" pairs laid over the sandbox's variables.
	Env []string
	// Stdin is empty if nil.
	Stdin io.Reader
	// Stdout and Stderr are discarded if nil, and not written to after Run
	// returns. If they are one writer, it gets the output in its true order.
	Stdout, Stderr io.Writer

	// The fields below are hints. A sandbox that ignores them still works.

	// NearestDir lets the command start in the nearest folder above Dir if Dir
	// has been removed. A line on Stderr then says so.
	NearestDir bool
	// Background, if not nil, is closed once the tool call that started the
	// command has returned, while the command runs on.
	Background <-chan struct{}
	// Left, if not nil, is called before Run returns if processes that the command
	// started are still running.
	Left func(Leftovers)
}

// Leftovers are the processes that have outlived a command's shell.
type Leftovers struct {
	// Done is closed once all of them have ended.
	Done <-chan struct{}
	// Stop ends them, and returns when it has done what it can.
	Stop func()
	// PIDs returns the arguments with which kill(1) would end them now. It is nil
	// in a sandbox whose closing ends them.
	PIDs func() []int
}
