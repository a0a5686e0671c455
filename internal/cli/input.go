package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/front/print"
	"github.com/pith/pith/internal/tool/picture"
)

const maxInput = 64 << 20

// readInput gathers standard input, @files and messages.
func (c *cli) readInput(ctx context.Context, a *app.App, args []string) (print.Input, error) {
	input, err := readArguments(a, args)
	args = append(args, a.Unclaimed...)
	if err != nil {
		return input, err
	}
	piped, err := c.readStdin(ctx)
	switch {
	case err != nil:
		return input, fmt.Errorf("cannot read standard input: %w", err)
	case len(args) == 0 && piped == "":
		return input, errors.New(`there is no prompt; give one as in: pith -p "Explain this repository"`)
	case len(args) == 0:
		input.Messages = []string{piped}
	case piped != "":
		a.Piped = piped
		input.Preface = piped + "\n\n" + input.Preface
	}
	return input, nil
}

// readArguments sorts messages from @files, and reads those.
func readArguments(a *app.App, args []string) (print.Input, error) {
	input := print.Input{Messages: a.Unclaimed}
	var files strings.Builder
	for _, arg := range args {
		name, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			input.Messages = append(input.Messages, arg)
			continue
		}
		text, err := attach(&input, a.Abs(name), a.Settings().Images.AutoResize)
		if err != nil {
			return input, fmt.Errorf("cannot attach %s: %w", arg, err)
		}
		fmt.Fprintf(&files, "<file name=\"%s\">%s</file>\n", html.EscapeString(a.Abs(name)), text)
	}
	input.Preface = files.String()
	return input, nil
}

// attach returns a text file's content, or adds an image to input.
func attach(input *print.Input, path string, resize bool) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := readAll(file)
	if err != nil {
		return "", err
	}
	if picture.Sniff(data) {
		image, err := picture.Load(data, resize)
		input.Images = append(input.Images, image)
		return "", err
	}
	text, err := decodeText(data)
	return "\n" + strings.TrimSuffix(text, "\n") + "\n", err
}

// readStdin waits for the end of piped input, and says so if that takes long:
// a pipe that the caller merely left open looks just like a slow producer.
func (c *cli) readStdin(ctx context.Context) (string, error) {
	if isTerminal(c.stdin) {
		return "", nil
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = readAll(c.stdin)
		done <- err
	}()
	reminder := time.AfterFunc(2*time.Second, func() {
		c.status.Say("waiting for the end of standard input (stdin); to skip it, run pith with < " + os.DevNull)
	})
	defer reminder.Stop()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", err
		}
	}
	text, err := decodeText(data)
	return strings.TrimRight(strings.TrimLeft(text, "\r\n"), " \t\r\n"), err
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInput+1))
	if len(data) > maxInput {
		return nil, fmt.Errorf("it is over the limit of %d MB; name the file in the prompt, and the model reads what it needs", maxInput>>20)
	}
	return data, err
}

func decodeText(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 {
		return "", errors.New("it is binary data, not text")
	}
	return string(text), err
}
