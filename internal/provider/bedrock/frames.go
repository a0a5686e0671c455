package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"io"

	"github.com/aws/smithy-go/eventstream"

	"github.com/pith/pith/internal/base/jsonio"
)

// maxFrame is above the 24 MB that the format allows.
const maxFrame = 32 << 20

// AsServerSent turns AWS's binary event stream into server-sent events, which all that reads or observes a reply understands.
// The data of each is an object with one member, named after the event's type, as AWS's SDK for JavaScript gives it.
// A body in any other form, such as a proxy's web page, passes unchanged.
func AsServerSent(body io.Reader) io.Reader {
	return &frames{body: bufio.NewReader(body), decoder: eventstream.NewDecoder()}
}

type frames struct {
	body    *bufio.Reader
	decoder *eventstream.Decoder
	// checked says that the first byte has been seen, and binary that it was that of a frame.
	checked, binary bool
	// event is what is left to read of the latest event.
	event bytes.Buffer
	// err is kept, since no frame can be found after a damaged one.
	err error
}

func (f *frames) Read(into []byte) (int, error) {
	if !f.checked {
		first, _ := f.body.Peek(1) // An error shows again at the next read.
		f.checked = true
		f.binary = len(first) == 1 && first[0] <= 1 // A frame starts with its length, in four bytes.
	}
	if !f.binary {
		return f.body.Read(into)
	}
	if f.event.Len() == 0 && f.err == nil {
		f.err = f.decodeNext()
	}
	if f.err != nil {
		return 0, f.err
	}
	return f.event.Read(into)
}

func (f *frames) decodeNext() error {
	frame, err := f.decoder.Decode(io.LimitReader(f.body, maxFrame), nil)
	if err != nil {
		return err
	}
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	name := cmp.Or(header(":event-type"), header(":exception-type"))
	payload := frame.Payload
	if header(":message-type") == "error" { // The API does not describe this failure, so it has only headers.
		name = "unmodeledException"
		payload = jsonio.MustMarshal(map[string]string{"message": header(":error-code") + ": " + header(":error-message")})
	}
	if len(payload) == 0 {
		payload = []byte("{}")
	}
	f.event.WriteString("data: {")
	f.event.Write(jsonio.MustMarshal(name))
	f.event.WriteByte(':')
	for _, c := range payload {
		if c != '\n' && c != '\r' { // In JSON these are only ever blank space.
			f.event.WriteByte(c)
		}
	}
	f.event.WriteString("}\n\n")
	return nil
}
