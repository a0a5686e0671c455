// Package textfile reads the small text files that people write by hand.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size of the largest file that is read, in bytes.
const MaxSize = 4 << 20

// Read returns the text of a regular file as UTF-8 with LF line ends.
func Read(path string) (string, error) {
	text, err := ReadVerbatim(path)
	return strings.ToValidUTF8(UnixLines(text), "\uFFFD"), err
}

// ReadVerbatim is [Read] for a file that will be written back: it only
// decodes what a byte order mark announces.
func ReadVerbatim(path string) (string, error) {
	// Without O_NONBLOCK, opening a FIFO would wait for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()

	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s is over the limit of %d MiB: shorten it", path, MaxSize>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w: save it as UTF-8", path, err)
	}
	return string(data), nil
}

// Decoded returns a reader that decodes what a byte order mark announces. It is for
// files that are too large for [ReadVerbatim].
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// UnixLines turns CRLF and CR into LF.
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Missing reports whether err says that there is nothing at a path.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
