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
			l.indexIDs()
			return nil
		}
	}
}

// indexLine takes a line as the header, or adds a node for it.
func (l *Log) indexLine(ln *line) {
	env, intact := l.readEnvelope(ln)
	isFirstHeader := intact && env.Kind == kindHeader && l.header.Type == ""
	if isFirstHeader && jsonio.Read(l.readerOf(ln), &l.header) == nil {
		return
	}
	isVersion1 := l.header.Type != "" && l.header.Version < 2
	if isVersion1 && intact && env.ID == "" {
		env.ID = legacyID(len(l.nodes) + 1)
		env.ParentID.id = l.idOf(len(l.nodes) - 1)
	}
	n := node{
		id:         env.ID,
		kind:       unique.Make(env.Kind),
		role:       unique.Make(env.Message.Role),
		offset:     ln.offset,
		size:       ln.size,
		lineNumber: int32(l.lines),
	}
	if !intact || env.ID == "" || env.Kind == kindHeader {
		l.markDamaged(&n)
	}
	switch {
	case env.ParentID.root:
		n.parent = none
	case n.damaged && env.ParentID.id == "":
		n.parent = int32(len(l.nodes) - 1)
	default:
		n.parent = l.findParent(env.ParentID.id)
	}
	// Doubling the list copies less than append does, which grows a long one in small steps.
	if len(l.nodes) == cap(l.nodes) {
		l.nodes = slices.Grow(l.nodes, len(l.nodes))
	}
	l.nodes = append(l.nodes, n)
}

// readEnvelope decodes the whole line only if its start does not tell, or it may be cut short.
// For a damaged line it returns what the start told.
func (l *Log) readEnvelope(ln *line) (env envelope, intact bool) {
	env, sniffed := sniff(ln.head)
	if ln.size > maxLine {
		l.warn("line %d is over the limit of %d MB", l.lines, maxLine>>20)
		return env, false
	}
	if sniffed && ln.last == '}' && !l.torn {
		return env, true
	}
	var parsed envelope
	if jsonio.Read(l.readerOf(ln), &parsed) != nil || parsed.Kind == "" {
		return env, false
	}
	return parsed, true
}

func (l *Log) readerOf(ln *line) io.Reader {
	return io.NewSectionReader(l.source(), ln.offset, int64(ln.size))
}

// findParent returns the node with that id. If its line was lost, the line
// before takes its place, so that the history above the gap stays reachable.
func (l *Log) findParent(id string) int32 {
	previous := int32(len(l.nodes) - 1)
	if previous != none && l.nodes[previous].id == id {
		return previous
	}
	l.indexIDs()
	if i, ok := l.byID[id]; ok {
		return i
	}
	if previous != none && !l.nodes[previous].damaged {
		l.warn("line %d follows an entry that is missing; it was joined to the line before", l.lines)
	}
	return previous
}

// indexIDs brings byID up to date. Filling it at once is several times faster than letting it grow.
func (l *Log) indexIDs() {
	if len(l.byID) == 0 {
		l.byID = make(map[string]int32, len(l.nodes))
	}
	for ; l.indexed < len(l.nodes); l.indexed++ {
		if id := l.nodes[l.indexed].id; id != "" {
			l.byID[id] = int32(l.indexed)
		}
	}
}

// legacyID names the entry at an index of a version 1 file, which has no ids.
// The header is index 0.
func legacyID(index int) string { return fmt.Sprintf("%08x", index) }

// source returns the session's bytes, wherever they are.
func (l *Log) source() io.ReaderAt {
	if l.file == nil {
		return bytes.NewReader(l.unsaved)
	}
	return l.file
}
