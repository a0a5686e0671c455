package client

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/pith/pith/internal/base/jsonio"
)

// repairBody repairs the messages in a response as they are read. Wrapping the SDK's
// connection instead would hide the private methods by which it keeps a session.
func (m repairer) repairBody(resp *http.Response) {
	body := &repairedBody{Closer: resp.Body}
	if isStream(resp) {
		lines := jsonio.Lines(resp.Body, maxMessage)
		body.next = func() ([]byte, error) { return m.nextEvent(lines) }
	} else {
		whole := resp.Body
		body.next = func() ([]byte, error) {
			data, err := io.ReadAll(whole)
			return m.repairEncoded(data), cmp.Or(err, io.EOF)
		}
	}
	resp.Body = body
}

// repairedBody reads the pieces that next returns, up to its first error.
type repairedBody struct {
	io.Closer
	next   func() ([]byte, error)
	unread []byte
	err    error
}

func (b *repairedBody) Read(into []byte) (int, error) {
	for len(b.unread) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.unread, b.err = b.next()
	}
	n := copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// repairEncoded repairs an encoded message. It returns any other data unchanged.
func (m repairer) repairEncoded(data []byte) []byte {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return data
	}
	m.repair(message)
	repaired, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return data
	}
	return repaired
}

// nextEvent returns the next event of a stream. One whose data is not JSON, such as a
// keep-alive, goes to the log instead: the SDK would end the session for it.
func (m repairer) nextEvent(lines *bufio.Scanner) ([]byte, error) {
	var fields, data []byte
	var end error
	for {
		if !lines.Scan() {
			end = cmp.Or(lines.Err(), io.EOF)
			break
		}
		line := lines.Bytes()
		if len(line) == 0 {
			break
		}
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(append(data, value...), '\n')
		} else {
			fields = append(append(fields, line...), '\n')
		}
		if len(fields)+len(data) > maxMessage {
			return nil, bufio.ErrTooLong
		}
	}
	data = bytes.TrimSpace(data)
	switch {
	case len(data) == 0:
		return append(fields, '\n'), end
	case jsonio.Valid(data):
		data = m.repairEncoded(data)
	case !bytes.Contains(fields, []byte("endpoint")):
		// Only the event "endpoint" may hold other text: the address for the legacy transport's requests.
		logLine(m.log, string(data))
		return nil, end
	}
	data = bytes.ReplaceAll(data, []byte("\n"), []byte("\ndata: "))
	return fmt.Appendf(fields, "data: %s\n\n", data), end
}
