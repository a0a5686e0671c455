package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Copy starts a session at path with all branches of the one in the file
// source, which may be in use and is left as it is. An empty path keeps the
// copy in memory.
func Copy(source, path string, header Header) (*Log, error) {
	file, err := os.Open(source)
	if err != nil {
		return nil, fmt.Errorf("cannot open the session: %w", err)
	}
	from, err := load(file, header.Cwd)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	copied, err := from.copyTo(path, header, from.allNodes())
	if err != nil {
		return nil, err
	}
	copied.warnings = append(from.warnings, copied.warnings...)
	return copied, nil
}

// Clone starts a session at path with the active branch.
func (l *Log) Clone(path string, header Header) (*Log, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.copyTo(path, header, l.branch(l.leaf()))
}

// WriteBranch writes the active branch as a session file of its own.
func (l *Log) WriteBranch(w io.Writer) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	header := l.header
	header.Version = Version
	return l.export(w, header, l.branch(l.leaf()))
}

// Fork starts a session at path from a message: just before it if it is the
// user's, whose text it then returns, and otherwise just after it. Edits that
// were made later to what it keeps come along, and so does a compaction that kept the message.
func (l *Log) Fork(entryID, path string, header Header) (fork *Log, draft string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, e := l.find(entryID)
	if e == nil || !l.nodes[i].isMessage(llm.RoleUser) && !l.nodes[i].isMessage(llm.RoleAssistant) {
		return nil, "", fmt.Errorf("the session has no message %q to fork from", entryID)
	}
	from := forkPoint{node: i, message: e.Message, tip: i}
	if at := slices.Index(l.context.nodes, i); at >= 0 {
		from.message = l.context.messages[at]
		from.inContext = true
	}
	if from.message.Role == llm.RoleUser {
		from.tip = int(l.nodes[i].parent)
		draft = from.message.Content.Text()
	}
	fork, err = l.copyTo(path, header, l.branch(from.tip))
	if err != nil {
		return nil, "", err
	}
	if later := l.laterChanges(from, fork); len(later) > 0 {
		if err := fork.Append(later...); err != nil {
			return nil, "", errors.Join(err, fork.Close())
		}
	}
	return fork, draft, nil
}

// forkPoint is the message from which a fork starts.
type forkPoint struct {
	node    int
	message *llm.Message
	// inContext says that the model still gets the message.
	inContext bool
	// tip is the last node that the fork has a copy of.
	tip int
}

// laterChanges returns the edits and the compaction that the active branch has after a
// fork point, as far as they apply to the fork.
func (l *Log) laterChanges(from forkPoint, fork *Log) (later []Entry) {
	active := l.branch(l.leaf())
	if !slices.Contains(active, from.node) {
		return nil
	}
	for _, i := range active {
		edit := l.entryOf(i, KindContextEdit)
		if edit == nil || i <= from.tip {
			continue
		}
		// Whoever forks from a deleted message wants to have it.
		deletesForkPoint := !from.inContext && edit.TargetID == l.idOf(from.node) && edit.edited(from.message) == nil
		_, hasTarget := fork.byID[edit.TargetID]
		if hasTarget && !deletesForkPoint {
			later = append(later, *edit)
		}
	}

	at, compaction := l.latest(active, KindCompaction)
	if compaction == nil || !from.inContext || active[at] <= from.tip {
		return later
	}
	if _, hasKept := fork.byID[compaction.FirstKeptEntryID]; !hasKept {
		compaction.FirstKeptEntryID = compaction.ID
	}
	compaction.Usage = nil
	return append(later, *compaction)
}

// copyTo writes these nodes as a new session. Like any other, it gets a file
// only once it has content.
func (l *Log) copyTo(path string, header Header, nodes []int) (*Log, error) {
	hasContent := slices.ContainsFunc(nodes, func(i int) bool { return l.nodes[i].isContent() })
	copied := &Log{path: path, byID: map[string]int32{}}
	if path == "" || !hasContent {
		var buffer bytes.Buffer
		_ = l.export(&buffer, header, nodes) // Writing to a buffer cannot fail.
		copied.unsaved = buffer.Bytes()
	} else {
		file, err := create(path)
		if err != nil {
			return nil, fmt.Errorf("cannot copy the session: %w", err)
		}
		if err := errors.Join(l.export(file, header, nodes), file.Sync()); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot copy the session: %w", err), file.Close(), os.Remove(path))
		}
		copied.file = file
	}
	if err := copied.index(); err != nil {
		return nil, errors.Join(err, copied.Close())
	}
	copied.rebuild()
	return copied, nil
}

// export writes a whole and valid file: damaged lines are left out, and the
// entries below them joined to the ones above.
func (l *Log) export(w io.Writer, header Header, nodes []int) error {
	out := bufio.NewWriterSize(w, 64<<10)
	writeLine := func(data []byte) { _, _ = out.Write(append(data, '\n')) } // Flush reports an error.
	writeLine(jsonio.MustMarshal(header))
	for _, i := range nodes {
		var entry jsonio.Object
		if l.decode(i, &entry) {
			entry.Set("parentId", jsonio.MustMarshal(nullable(l.idOf(l.intactParent(i)))))
			writeLine(jsonio.MustMarshal(entry))
		}
	}
	return out.Flush()
}
