package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Lines returns the header and all entries, as a valid file would hold them.
func (l *Log) Lines() []json.RawMessage {
	l.mu.Lock()
	defer l.mu.Unlock()
	header := l.header
	header.Version = Version
	var file bytes.Buffer
	_ = l.export(&file, header, l.allNodes()) // Writing to a buffer cannot fail.
	var lines []json.RawMessage
	for line := range bytes.Lines(file.Bytes()) {
		lines = append(lines, line[:len(line)-1])
	}
	return lines
}

// FromLines is the reverse of [Log.Lines], for a session in memory. Unlike a
// file's reader it refuses any damage, since nobody would see a warning.
func FromLines(lines []json.RawMessage) (*Log, error) {
	var file bytes.Buffer
	for _, line := range lines {
		if err := json.Compact(&file, line); err != nil {
			return nil, err
		}
		file.WriteByte('\n')
	}
	l := &Log{unsaved: file.Bytes(), byID: map[string]int32{}}
	if err := l.index(); err != nil {
		return nil, err
	}
	if l.header.ID == "" {
		return nil, errors.New("its history has no header")
	}
	if l.header.Version > Version {
		return nil, fmt.Errorf("its history has format %d, which needs a newer pith", l.header.Version)
	}
	l.rebuild()
	if len(l.warnings) > 0 {
		return nil, errors.New("its history is damaged" + l.warnings[0])
	}
	return l, nil
}
