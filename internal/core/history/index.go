package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unique"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// node is all that a log holds of an entry: its place in the tree and the file.
type node struct {
	id     string
	kind   unique.Handle[Kind]
	role   unique.Handle[llm.Role]
	offset int64
	size   int
	parent int32 // an index into Log.nodes, or none
	number int32 // of the line, from 1
	// damaged marks a line that cannot be read. It keeps its place in the tree.
	damaged bool
}

const none = -1

func (n *node) is(kind Kind) bool { return !n.damaged && n.kind.Value() == kind }

func (n *node) isMessage(role llm.Role) bool { return n.is(KindMessage) && n.role.Value() == role }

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

// line is a line of the file, without the padding around it.
type line struct {
	head   []byte // its first bytes, up to headSize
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

// index reads the file once, in constant memory for any length of line, and
// looks only at the start of each line.
func (l *Log) index() error {
	r := bufio.NewReaderSize(io.NewSectionReader(l.source(), 0, math.MaxInt64), 256<<10)
	current := line{head: make([]byte, 0, headSize)}
	for {
		consumed, err := current.read(r, l.size)
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err
		}
		if consumed > 0 {
			l.size += consumed
			l.lines++
			l.torn = atEnd
		}
		if current.size > 0 {
			l.indexLine(&current)
		}
		if atEnd {
			l.nameNodes()
			return nil
		}
	}
}

// read takes the next line, which starts at offset, and returns its full length.
func (ln *line) read(r *bufio.Reader, offset int64) (consumed int64, err error) {
	ln.head = ln.head[:0]
	ln.size = 0
	for more := true; more; {
		var chunk []byte
		chunk, err = r.ReadSlice('\n')
		more = errors.Is(err, bufio.ErrBufferFull)
		consumed += int64(len(chunk))
		if ln.size == 0 {
			chunk = bytes.TrimLeft(bytes.TrimPrefix(chunk, []byte(bom)), padding)
			ln.offset = offset + consumed - int64(len(chunk))
		}
		ln.head = append(ln.head, chunk[:min(len(chunk), headSize-len(ln.head))]...)
		if body := bytes.TrimRight(chunk, padding); len(body) > 0 {
			ln.last = body[len(body)-1]
			ln.size = int(offset+consumed-ln.offset) - (len(chunk) - len(body))
		}
	}
	return consumed, err
}

func (l *Log) indexLine(ln *line) {
	whole := func() io.Reader { return io.NewSectionReader(l.source(), ln.offset, int64(ln.size)) }
	env, intact := sniff(ln.head)
	if ln.size > maxLine {
		intact = false
		l.warn("line %d is over the limit of %d MB", l.lines, maxLine>>20)
	} else if !intact || ln.last != '}' || l.torn {
		var parsed envelope
		intact = jsonio.Read(whole(), &parsed) == nil && parsed.Kind != ""
		if intact {
			env = parsed
		}
	}
	if intact && env.Kind == "session" && l.header.Type == "" && jsonio.Read(whole(), &l.header) == nil {
		return
	}
	if env.ID == "" && intact && l.header.Type != "" && l.header.Version < 2 {
		env.ID, env.ParentID.id = legacyID(len(l.nodes)+1), l.idOf(len(l.nodes)-1)
	}
	n := node{
		id:     env.ID,
		kind:   unique.Make(env.Kind),
		role:   unique.Make(env.Message.Role),
		offset: ln.offset,
		size:   ln.size,
		number: int32(l.lines),
		parent: none,
	}
	if !intact || env.ID == "" || env.Kind == "session" {
		l.markDamaged(&n)
	}
	switch {
	case env.ParentID.root:
	case n.damaged && env.ParentID.id == "":
		n.parent = int32(len(l.nodes) - 1)
	default:
		n.parent = l.findParent(env.ParentID.id)
	}
	if len(l.nodes) == cap(l.nodes) { // append grows a long list by too little
		l.nodes = slices.Grow(l.nodes, len(l.nodes))
	}
	l.nodes = append(l.nodes, n)
}

// findParent returns the node with that id. If its line was lost, the line
// before takes its place, so that the history above the gap stays reachable.
func (l *Log) findParent(id string) int32 {
	previous := int32(len(l.nodes) - 1)
	if previous != none && l.nodes[previous].id == id {
		return previous
	}
	l.nameNodes()
	if i, ok := l.byID[id]; ok {
		return i
	}
	if previous != none && !l.nodes[previous].damaged {
		l.warn("line %d follows an entry that is missing; it was joined to the line before", l.lines)
	}
	return previous
}

// nameNodes brings byID up to date. Filling it at once is several times faster than letting it grow.
func (l *Log) nameNodes() {
	if len(l.byID) == 0 {
		l.byID = make(map[string]int32, len(l.nodes))
	}
	for ; l.named < len(l.nodes); l.named++ {
		if id := l.nodes[l.named].id; id != "" {
			l.byID[id] = int32(l.named)
		}
	}
}

func (l *Log) markDamaged(n *node) {
	n.damaged = true
	l.warn("line %d is damaged and was skipped", n.number)
}

// legacyID names the entry at an index of a version 1 file, which has no ids.
// The header is index 0.
func legacyID(index int) string { return fmt.Sprintf("%08x", index) }

// sniff reads the envelope from the start of a line whose keys are in the
// order that Pi and pith write. For any other line it returns what it got
// as far as, and false.
func sniff(head []byte) (env envelope, ok bool) {
	ok = true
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

// source returns the session's bytes, wherever they are.
func (l *Log) source() io.ReaderAt {
	if l.file == nil {
		return bytes.NewReader(l.unsaved)
	}
	return l.file
}
