package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/uuid"

	"github.com/pith/pith/internal/base/jsonio"
)

// ErrInUse is the error for a session that another process is writing.
var ErrInUse = errors.New("another pith is using this session")

// Log is an open session. It holds an index of the entries, and decodes only
// those in the model's context. Its methods may be called concurrently.
type Log struct {
	mu     sync.Mutex
	path   string
	header Header
	closed bool

	// file is nil until the session has content. Until then, unsaved holds all of it.
	file    *os.File
	unsaved []byte
	// size and lines measure the session, wherever it is.
	size  int64
	lines int
	// torn says that the last line has no line end.
	torn bool

	// nodes has one element for each entry, in the order of the file.
	nodes []node
	// byID finds a node by its id. Indexed counts the nodes that it has so far.
	byID    map[string]int32
	indexed int
	// stats and replyCosts are made on demand. Counted is the number of nodes that they have so far.
	replyCosts map[string]float64
	stats      Stats
	counted    int

	context  branchContext
	warnings []string
	// incomingPrefix goes before each of the user's messages when it is sent.
	incomingPrefix string
}

// NewHeader returns the header of a new session. An empty id gets a fresh one.
func NewHeader(id, cwd string) Header {
	if id == "" {
		id = uuid.Must(uuid.NewV7()).String()
	}
	return Header{Type: string(kindHeader), Version: Version, ID: id, Timestamp: timestamp(), Cwd: cwd}
}

// New starts a session. Its file is made with the first content, so that an
// idle run leaves nothing behind; with an empty path it stays in memory.
func New(path string, header Header) *Log {
	firstLine := append(jsonio.MustMarshal(header), '\n')
	return &Log{
		path:    path,
		header:  header,
		unsaved: firstLine,
		size:    int64(len(firstLine)),
		lines:   1,
		byID:    map[string]int32{},
	}
}

// Open continues the session in a file, and locks it until Close. A file that
// is missing or empty becomes a new session in cwd.
func Open(path, cwd string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return New(path, NewHeader("", cwd)), nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the session: %w", err)
	}
	if err := lock(file); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	l, err := load(file, cwd)
	if err != nil {
		return nil, err
	}
	if l.size == 0 {
		return New(path, NewHeader("", cwd)), release(file)
	}
	l.rebuild()
	return l, nil
}

// Read opens a session only to read it, whether or not it is in use.
func Read(path string) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the session: %w", err)
	}
	l, err := load(file, "")
	if err != nil {
		return nil, err
	}
	l.rebuild()
	return l, nil
}

// load indexes a file, and closes it on failure.
func load(file *os.File, cwd string) (l *Log, err error) {
	defer func() {
		if err != nil {
			_ = release(file) // Nothing was written, so nothing can be lost.
		}
	}()
	l = &Log{path: file.Name(), file: file, byID: map[string]int32{}}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a session: not a regular file", l.path)
	}
	if err := l.index(); err != nil {
		return nil, fmt.Errorf("cannot read the session: %w", err)
	}
	if l.header.Type == "" && l.size > 0 {
		if l.leaf() == none {
			return nil, fmt.Errorf("%s is not a session: it has no header and no entries", l.path)
		}
		l.header = NewHeader(idFromName(filepath.Base(l.path)), cwd)
	}
	if l.header.Version > Version {
		l.warn("its format %d is newer than this pith knows; some entries may be ignored", l.header.Version)
	}
	l.header.Cwd = cmp.Or(l.header.Cwd, cwd)
	return l, nil
}

// Close releases the file and its lock.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasClosed := l.closed
	l.closed = true
	if l.file == nil || wasClosed {
		return nil
	}
	return release(l.file)
}

// Path returns where the session is or will be stored; "" if only in memory.
func (l *Log) Path() string { return l.path }

// Header returns the session's header.
func (l *Log) Header() Header { return l.header }
