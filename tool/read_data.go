package tool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/pith/pith/internal/tool/output"
)

// maxDataBytes is the most text that one read gives to a script.
const maxDataBytes = 8 << 20

// readAsData returns the lines that args ask for, exactly. A script would take a note, or a part, for the file's content.
func readAsData(ctx context.Context, file *bufio.Reader, args readArguments) (Result, error) {
	r := lineReader{ctx: ctx, file: file}
	for r.lines < args.Offset.Or(1)-1 && r.next() {
	}
	var text strings.Builder
	for range args.Limit.Or(math.MaxInt) {
		if !r.next() {
			break
		}
		text.Write(r.start)
		for r.unfinished && text.Len() <= maxDataBytes && r.read() {
			text.Write(r.start)
		}
		if text.Len() > maxDataBytes {
			return Result{}, fmt.Errorf("a script can read %s of %s at once; use offset and limit, or filter it with bash",
				output.Size(maxDataBytes), args.Path)
		}
	}
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		return Result{}, r.err
	}
	return Text(strings.ToValidUTF8(text.String(), "\uFFFD")), nil
}
