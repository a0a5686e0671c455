package tool

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/filename"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/internal/tool/picture"
	"github.com/pith/pith/llm"
)

const (
	// sniffBytes is how much of a file decides whether it is text, as in git.
	sniffBytes    = 8000
	maxImageBytes = 64 << 20
)

// readers are reused, since a buffer is many times the size of the usual file.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, readBufferSize) }}

// ReadOptions configure [Read].
type ReadOptions struct {
	// KeepImageSize stops large images from being scaled down.
	KeepImageSize bool
}

// Read returns the tool that shows a text file, an image, or the entries of a folder.
func Read(options ReadOptions) Tool {
	const description = "Read a text file or an image (png, jpeg, gif, webp, bmp). Of a large file it shows the start and an outline; use offset for more."
	t := Func("read", description, options.run)
	t.Aliases = []string{"Read"}
	t.ParameterAliases = map[string]string{"path": "file_path"}
	t.Summary = "Read a file or view an image"
	t.Subject = readSubject
	t.ReadOnly = true
	t.Repair = repairRead
	return t
}

func (o ReadOptions) run(ctx context.Context, call Call, args readArguments) (Result, error) {
	if args.Offset < 0 {
		return Result{}, errors.New("offset counts lines from 1; for the end of a file, run tail with bash")
	}
	if page, ok := strings.CutPrefix(args.Path, callctx.ManualPrefix); ok {
		return readManual(ctx, page, args, call.MaxBytes)
	}
	info, err := stat(ctx, call.Sandbox, args.Path)
	if errors.Is(err, fs.ErrNotExist) && strings.EqualFold(path.Ext(args.Path), ".png") {
		// The name of a macOS screenshot has a narrow space, which models cannot type.
		if other := filename.Twin(ctx, call.Sandbox, args.Path); other != "" {
			args.Path = other
			info, err = stat(ctx, call.Sandbox, other)
		}
	}
	if err != nil {
		return Result{}, err
	}
	if info.IsDir() {
		return readFolder(ctx, call, args)
	}
	file, err := call.Sandbox.Open(ctx, args.Path)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	reader := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	reader.Reset(file)
	head, err := reader.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Result{}, err
	}
	if picture.Sniff(head) {
		return o.readImage(reader, args.Path)
	}
	if err := checkText(args.Path, head, info.Size()); err != nil {
		return Result{}, err
	}
	if callctx.WantsData(ctx) {
		return readAsData(ctx, reader, args)
	}
	hasRange := args.Offset > 0 || args.Limit > 0
	if !hasRange && info.Size() > int64(largeFrom(call.MaxBytes)) && !isInstructions(ctx, call.Sandbox.Dir(), args.Path) {
		return readLarge(ctx, call, reader, args)
	}
	return readLines(ctx, reader, args, call.MaxBytes)
}

// readFolder lists a folder as ls does. The offset and the limit count its entries.
func readFolder(ctx context.Context, call Call, args readArguments) (Result, error) {
	list, err := listFolder(ctx, call, args.Path, args.Offset.Or(1)-1, args.Limit.Or(defaultLsLimit))
	if err != nil {
		return Result{}, err
	}
	if list.rows == 0 && args.Offset > 1 {
		return Result{}, fmt.Errorf("offset %d is past the last entry of the folder %s", args.Offset, args.Path)
	}
	if list.rows > 0 {
		list.notes = slices.Insert(list.notes, 0, "These are the entries of a folder.")
	}
	return list.result("(empty folder)"), nil
}

// checkText says what a file that starts with head is, if it is not text.
func checkText(name string, head []byte, size int64) error {
	head = head[:min(len(head), sniffBytes)]
	switch {
	case isUTF16(string(head)):
		return fmt.Errorf("%s is UTF-16 text; convert it with bash: iconv -f UTF-16 -t UTF-8", name)
	case bytes.IndexByte(head, 0) >= 0:
		return fmt.Errorf("%s is a binary file of %s; inspect it with bash (file, strings, od)", name, output.Size(size))
	}
	return nil
}

func isUTF16(text string) bool {
	return strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")
}

func (o ReadOptions) readImage(file io.Reader, name string) (Result, error) {
	data, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
	if err != nil {
		return Result{}, err
	}
	if len(data) > maxImageBytes {
		return Result{}, fmt.Errorf("%s is an image of over %s; scale it first", name, output.Size(maxImageBytes))
	}
	image, err := picture.Load(data, !o.KeepImageSize)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", name, err)
	}
	// Load has decoded the one and made the other.
	original, _ := picture.Size(bytes.NewReader(data))
	sent, _ := picture.Size(base64.NewDecoder(base64.StdEncoding, strings.NewReader(image.Data)))
	note := fmt.Sprintf("Image %s, %dx%d", name, original.X, original.Y)
	if sent != original {
		note += fmt.Sprintf(", shown at %dx%d", sent.X, sent.Y)
	}
	return Result{Content: llm.Content{llm.Text(note), image}}, nil
}

// readManual serves a page, or lists the pages if there is none of that name.
func readManual(ctx context.Context, page string, args readArguments, maxBytes int) (Result, error) {
	pages := callctx.ManualFrom(ctx)
	if pages == nil {
		return Result{}, errors.New("this session has no manual")
	}
	page = path.Clean("./" + page)
	if text, err := fs.ReadFile(pages, page); err == nil {
		return readLines(ctx, bufio.NewReaderSize(bytes.NewReader(text), readBufferSize), args, maxBytes)
	}
	var list strings.Builder
	info, err := fs.Stat(pages, page)
	missing := err != nil || !info.IsDir()
	if missing {
		fmt.Fprintf(&list, "There is no page %s. The pages are:\n", args.Path)
		page = "."
	}
	err = fs.WalkDir(pages, page, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			list.WriteString(callctx.ManualPrefix + name + "\n")
		}
		return err
	})
	result := Text(list.String())
	result.IsError = missing
	return result, err
}
