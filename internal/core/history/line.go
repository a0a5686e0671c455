package history

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// line is a line of the file, without the padding around it.
type line struct {
	// head holds its first bytes, up to headSize, and last is its last byte.
	head   []byte
	last   byte
	offset int64
	size   int
}

const (
	headSize = 512
	// padding includes NUL, which a file system can leave after a power cut.
	padding = " \t\r\n\x00"
	bom     = "\uFEFF"
)

// read takes the next line, which starts at offset, and returns its full length.
func (ln *line) read(r *bufio.Reader, offset int64) (consumed int64, err error) {
	ln.head = ln.head[:0]
	ln.size = 0
	for more := true; more; {
		var chunk []byte
		chunk, err = r.ReadSlice('\n')
		more = errors.Is(err, bufio.ErrBufferFull)
		consumed += int64(len(chunk))
		chunkEnd := offset + consumed
		if ln.size == 0 {
			chunk = bytes.TrimPrefix(chunk, []byte(bom))
			chunk = bytes.TrimLeft(chunk, padding)
			ln.offset = chunkEnd - int64(len(chunk))
		}
		room := headSize - len(ln.head)
		ln.head = append(ln.head, chunk[:min(len(chunk), room)]...)
		if body := bytes.TrimRight(chunk, padding); len(body) > 0 {
			ln.last = body[len(body)-1]
			trailingPadding := len(chunk) - len(body)
			ln.size = int(chunkEnd-ln.offset) - trailingPadding
		}
	}
	return consumed, err
}

// envelope is the part of an entry that the index needs.
type envelope struct {
	Kind     Kind     `json:"type"`
	ID       string   `json:"id"`
	ParentID parentID `json:"parentId"`
	Message  struct {
		Role llm.Role `json:"role"`
	} `json:"message"`
}

// parentID tells a root, whose parent is null, from an entry that names none.
type parentID struct {
	id   string
	root bool
}

func (p *parentID) UnmarshalJSON(data []byte) error {
	p.root = string(data) == "null"
	return jsonio.Unmarshal(data, &p.id)
}

// sniff reads the envelope from the start of a line whose keys are in the
// order that Pi and pith write. For any other line it returns the fields
// that it could read, and false.
func sniff(head []byte) (env envelope, ok bool) {
	ok = true
	// field takes a key and its string off the head. After one has failed, all fail.
	field := func(before string) []byte {
		rest, found := bytes.CutPrefix(head, []byte(before))
		value, after, closed := bytes.Cut(rest, []byte{'"'})
		ok = ok && found && closed && bytes.IndexByte(value, '\\') < 0
		if !ok {
			return nil
		}
		head = after
		return value
	}
	env.Kind = Kind(field(`{"type":"`))
	env.ID = string(field(`,"id":"`))
	if rest, isRoot := bytes.CutPrefix(head, []byte(`,"parentId":null`)); isRoot {
		head = rest
		env.ParentID.root = true
	} else {
		env.ParentID.id = string(field(`,"parentId":"`))
	}
	if env.Kind == KindMessage {
		field(`,"timestamp":"`)
		env.Message.Role = llm.Role(field(`,"message":{"role":"`))
	}
	return env, ok
}
