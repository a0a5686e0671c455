package secret

import (
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/sandbox"
)

// listLifetime is how long a stream goes on with the secrets that it has. Listing them for each write would slow it down.
const listLifetime = 100 * time.Millisecond

// Writer masks a stream, however its writes divide it. It holds back only an end
// that could be the start of a secret. Its methods may be called concurrently.
type Writer struct {
	keys *Keys
	to   io.Writer

	mu       sync.Mutex
	matcher  *matcher
	listedAt time.Time
	held     string
}

// Writer returns a writer to w. Call [Writer.Flush] at the end of the stream.
func (k *Keys) Writer(w io.Writer) *Writer { return &Writer{keys: k, to: w} }

func (w *Writer) Write(data []byte) (int, error) {
	if w.keys == nil {
		return w.to.Write(data)
	}
	if err := w.forward(data, streamSoFar); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Flush writes what has been held back.
func (w *Writer) Flush() error { return w.forward(nil, streamEnd) }

// forward masks what was held back together with data, and writes as much as is decided.
func (w *Writer) forward(data []byte, e extent) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.held + string(data)
	if text == "" {
		return nil
	}
	if time.Since(w.listedAt) > listLifetime {
		w.matcher = w.keys.current()
		w.listedAt = time.Now()
	}
	masked, held := w.matcher.split(text, e)
	w.held = held
	if masked == "" {
		return nil
	}
	_, err := io.WriteString(w.to, masked)
	return err
}

// Sandbox returns a box that masks output where it arises: that of a command whose
// Stdout and Stderr are one writer, and all that is written to a temporary ".log" file.
// Separate streams and other files are data that a tool may write back, and stay as they are.
func (k *Keys) Sandbox(box sandbox.Sandbox) sandbox.Sandbox {
	if k == nil {
		return box
	}
	return &maskingBox{Sandbox: box, keys: k}
}

type maskingBox struct {
	sandbox.Sandbox
	keys *Keys
}

// Unwrap returns the box beneath.
func (b *maskingBox) Unwrap() sandbox.Sandbox { return b.Sandbox }

// Mask lets package output mask a text before it cuts that.
func (b *maskingBox) Mask(text string) string { return b.keys.Mask(text) }

func (b *maskingBox) Run(ctx context.Context, command sandbox.Command) (int, error) {
	earlier, isMasked := command.Stdout.(*Writer)
	hasSameMasks := isMasked && earlier.keys == b.keys
	if hasSameMasks || !isOneWriter(command.Stdout, command.Stderr) {
		return b.Sandbox.Run(ctx, command)
	}
	output := b.keys.Writer(command.Stdout)
	command.Stdout = output
	command.Stderr = output
	code, err := b.Sandbox.Run(ctx, command)
	_ = output.Flush() // A writer that fails does not fail a command.
	return code, err
}

func isOneWriter(a, b io.Writer) bool {
	return a != nil && reflect.ValueOf(a).Comparable() && a == b
}

func (b *maskingBox) CreateTemp(ctx context.Context, pattern string) (io.WriteCloser, string, error) {
	file, path, err := b.Sandbox.CreateTemp(ctx, pattern)
	if err != nil || !strings.HasSuffix(pattern, ".log") {
		return file, path, err
	}
	if earlier, isMasked := file.(*maskedFile); isMasked && earlier.keys == b.keys {
		return file, path, nil
	}
	return &maskedFile{Writer: b.keys.Writer(file), file: file}, path, nil
}

type maskedFile struct {
	*Writer
	file io.Closer
}

func (f *maskedFile) Close() error { return errors.Join(f.Flush(), f.file.Close()) }
