package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unique"

	"github.com/google/uuid"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// ErrInUse is the error for a session that another process is writing.
var ErrInUse = errors.New("another pith is using this session")

// Log is an open session. It holds an index of the entries, and decodes only
// those in the model's context. Its methods may be called concurrently.
type Log struct {
	mu     sync.Mutex
	path   string
	header Header

	file    *os.File // nil until the session has content
	unsaved []byte   // the whole session while there is no file
	size    int64
	lines   int
	torn    bool // the last line has no line end

	nodes    []node
	byID     map[string]int32
	named    int // nodes in byID
	context  branchContext
	stats    Stats
	counted  int // nodes in stats
	warnings []string
	closed   bool
	// incomingPrefix goes before each of the user's messages when it is sent.
	incomingPrefix string
}

// NewHeader returns the header of a new session. An empty id gets a fresh one.
func NewHeader(id, cwd string) Header {
	if id == "" {
		id = uuid.Must(uuid.NewV7()).String()
	}
	return Header{Type: "session", Version: Version, ID: id, Timestamp: timestamp(), Cwd: cwd}
}

// New starts a session. Its file is made with the first content, so that an
// idle run leaves nothing behind; with an empty path it stays in memory.
func New(path string, header Header) *Log {
	first := append(jsonio.MustMarshal(header), '\n')
	return &Log{path: path, header: header, unsaved: first, size: int64(len(first)), lines: 1, byID: map[string]int32{}}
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
	if err == nil {
		l.rebuild()
	}
	return l, err
}

// load indexes a file, and closes it on failure.
func load(file *os.File, cwd string) (l *Log, err error) {
	defer func() {
		if err != nil {
			_ = release(file) // nothing was written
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

// Append adds entries below the leaf, all or none. When it returns they are
// on disk, unless the session has no content yet.
func (l *Log) Append(entries ...Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.appendBelow(l.leaf(), entries)
}

func (l *Log) appendBelow(parent int, entries []Entry) error {
	moved := parent != l.leaf()
	var data []byte
	if l.torn {
		data = append(data, '\n')
	}
	nodes := make([]node, len(entries))
	parentID := l.idOf(parent)
	worthSaving := false
	for i := range entries {
		e := &entries[i]
		e.ID = cmp.Or(e.ID, l.newID())
		e.ParentID = nullable(parentID)
		e.Timestamp = timestamp()
		encoded, err := e.encode()
		if err != nil {
			return fmt.Errorf("cannot store a %s entry: %w", e.Kind, err)
		}
		var role llm.Role
		if e.Message != nil {
			role = e.Message.Role
		}
		nodes[i] = node{
			id:     e.ID,
			kind:   unique.Make(e.Kind),
			role:   unique.Make(role),
			parent: int32(parent),
			offset: l.size + int64(len(data)),
			size:   len(encoded),
			number: int32(l.lines + 1 + i),
		}
		data = append(append(slices.Grow(data, len(encoded)+1), encoded...), '\n')
		parent = len(l.nodes) + i
		parentID = e.ID
		worthSaving = worthSaving || nodes[i].isContent()
	}
	if err := l.write(data, worthSaving); err != nil {
		return fmt.Errorf("cannot save the session: %w", err)
	}
	l.size = l.size + int64(len(data))
	l.lines = l.lines + len(entries)
	l.torn = false
	for i, n := range nodes {
		l.nodes = append(l.nodes, n)
		l.nameNodes()
		moved = moved || n.is(KindCompaction) || n.is(KindContextEdit)
		if !moved {
			l.context.add(&entries[i], len(l.nodes)-1, true)
		}
	}
	if moved {
		l.rebuild()
	}
	return nil
}

// isContent reports whether an entry starts a conversation. Settings, a shell command and an
// extension's greeting do not: a file with only those would be the one that -c continues.
func (n *node) isContent() bool {
	return n.isMessage(llm.RoleUser) || n.isMessage(llm.RoleAssistant) || n.is(KindBranchSummary) || n.is(KindCompaction)
}

func (l *Log) write(data []byte, worthSaving bool) error {
	if l.closed {
		return os.ErrClosed
	}
	if l.file != nil {
		return appendDurably(l.file, l.size, data)
	}
	if l.path == "" || !worthSaving {
		l.unsaved = append(l.unsaved, data...)
		return nil
	}
	file, err := create(l.path)
	if err != nil {
		return err
	}
	if err := appendDurably(file, 0, slices.Concat(l.unsaved, data)); err != nil {
		return errors.Join(err, release(file))
	}
	l.file = file
	l.unsaved = nil
	return nil
}

// create makes and locks a session file, private to the user.
func create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// appendDurably adds data to a file of the given size, or leaves it as it was.
// The check catches writers that take no lock, such as Pi and text editors.
func appendDurably(file *os.File, size int64, data []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(file.Name()); err != nil || !os.SameFile(info, named) || info.Size() != size {
		return fmt.Errorf("another program changed or removed %s; open the session again to go on", file.Name())
	}
	_, err = file.Write(data)
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		_ = file.Truncate(size) // a torn line that stays is skipped by the next reader
	}
	return err
}

// leaf returns the tip of the active branch: the last intact entry.
func (l *Log) leaf() int {
	for i, n := range slices.Backward(l.nodes) {
		if !n.damaged {
			return i
		}
	}
	return none
}

func (l *Log) idOf(i int) string {
	if i == none {
		return ""
	}
	return l.nodes[i].id
}

func (l *Log) newID() string {
	for {
		id := fmt.Sprintf("%08x", rand.Uint32())
		if _, taken := l.byID[id]; !taken {
			return id
		}
	}
}

func nullable(id string) *string {
	if id == "" {
		return nil
	}
	return &id
}

const maxWarnings = 10

func (l *Log) warn(format string, args ...any) {
	switch {
	case len(l.warnings) < maxWarnings:
		l.warnings = append(l.warnings, l.path+": "+fmt.Sprintf(format, args...))
	case len(l.warnings) == maxWarnings:
		l.warnings = append(l.warnings, l.path+": more lines are damaged")
	}
}

// TakeWarnings returns the damage found since the last call.
func (l *Log) TakeWarnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	warnings := l.warnings
	l.warnings = nil
	return warnings
}
