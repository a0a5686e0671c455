package jsonio

import (
	"bufio"
	"bytes"
	"io"
)

// Lines returns a scanner for lines of up to limit bytes. [bufio.ScanLines] alone
// would search a line again after each read, which from a pipe takes quadratic time.
func Lines(r io.Reader, limit int) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	searched := 0
	scanner.Buffer(nil, limit)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	return scanner
}
