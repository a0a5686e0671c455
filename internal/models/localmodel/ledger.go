package localmodel

import (
	"context"
	"os"
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonio"
)

// These files in a server's folder tell its users and its keeper what the slots hold.
const (
	// slotsLock is held while the ledger is open.
	slotsLock  = "slots.lock"
	setupFile  = "slots.json"
	ledgerFile = "ledger.json"
	// staleFile exists if a request has bypassed the ledger.
	staleFile = "ledger.doubt"
	// openFolder has an empty file for each session that a pith is working on.
	openFolder = "open"
)

// noSlot is the place of a conversation that has had to give up its slot.
const noSlot = -1

// ledger records which conversations a server has read, and which slot holds each. Only the holder of [slotsLock] may use it.
type ledger struct {
	// Server is the API key of the server that the ledger describes.
	Server string `json:"server"`
	// Limit is how many bytes all saved slots may take.
	Limit   int64             `json:"limit"`
	Entries map[string]*entry `json:"entries"`

	serverDir serverDir
	server    serverInfo
	setup     slotSetup
	store     slotStore
	// slots is how many the server has.
	slots int
}

// entry is a conversation that the server has read.
type entry struct {
	conversation
	// Slot is the slot that holds the conversation now, or [noSlot]. In that case the server's prompt cache may still have it.
	Slot int `json:"slot"`
	// Task is the server's number for its latest request. It is known only if there are several slots.
	Task int `json:"task,omitzero"`
	// Tokens is the length of its latest prompt, and Unsaved how many tokens the saved slot lacks.
	Tokens  int `json:"tokens"`
	Unsaved int `json:"unsaved"`
	// TooLong is the length at which its slot was larger than the limit, or zero.
	TooLong int `json:"tooLong,omitzero"`
}

func (dir serverDir) partFile() string { return filepath.Base(string(dir)) + partSuffix }

// openLedger reads the ledger of a server. It returns nil if that server's slots are not saved.
func (dir serverDir) openLedger(ctx context.Context, server serverInfo) *ledger {
	l := new(ledger)
	if readJSON(dir.path(ledgerFile), l) != nil || l.Server != server.Key {
		l = &ledger{Server: server.Key}
	}
	var props serverProps
	if readJSON(dir.path(setupFile), &l.setup) != nil || server.call(ctx, "/props", nil, &props) != nil {
		return nil
	}
	if l.Entries == nil || props.Sleeping {
		l.Entries = make(map[string]*entry)
	}
	l.serverDir = dir
	l.server = server
	l.store = slotStore{root: filepath.Dir(filepath.Dir(string(dir)))}
	l.slots = props.Slots
	// The program can be a script that runs another build by now.
	l.setup.Kind = digest(l.setup.Kind, props.Build)
	if os.Remove(dir.path(staleFile)) == nil {
		for _, e := range l.Entries {
			e.Slot = noSlot
		}
	}
	return l
}

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return jsonio.Unmarshal(data, v)
}

// write stores the ledger. If it cannot, it removes the old one, by which a slot could be saved under the wrong name.
func (l *ledger) write() {
	if writeAtomic(l.serverDir.path(ledgerFile), jsonio.MustMarshal(l)) != nil {
		// If the removal fails too, there is nothing else to try.
		_ = os.Remove(l.serverDir.path(ledgerFile))
	}
}

// markStale tells the next reader of the ledger that the slots may hold anything.
func (dir serverDir) markStale() {
	if os.WriteFile(dir.path(staleFile), nil, 0o600) != nil {
		// If the removal fails too, there is nothing else to try.
		_ = os.Remove(dir.path(ledgerFile))
	}
}

// holder returns the conversation that is in a slot, or nil.
func (l *ledger) holder(slot int) *entry {
	for _, e := range l.Entries {
		if e.Slot == slot {
			return e
		}
	}
	return nil
}

// markEmpty records that a slot no longer holds its conversation.
func (l *ledger) markEmpty(slot int) {
	if e := l.holder(slot); e != nil {
		e.Slot = noSlot
	}
}

// assign records that a slot holds a conversation, and returns the conversation's entry.
func (l *ledger) assign(c conversation, slot, task int) *entry {
	l.markEmpty(slot)
	e := l.Entries[c.Name]
	if e == nil {
		e = new(entry)
		l.Entries[c.Name] = e
	}
	e.conversation = c
	e.Slot = slot
	e.Task = task
	return e
}

// idleSlots returns the slots that can be saved or replaced without a wait for another slot's reply. It also
// checks the ledger against the server, which chooses among several slots by itself.
func (l *ledger) idleSlots(ctx context.Context) []slotStatus {
	if l.slots == 1 {
		// Every request has to wait for the only slot anyway.
		return []slotStatus{{ID: 0}}
	}
	// With --no-slots the request fails, and no slot is known to be idle.
	statuses, _ := l.server.slotStatuses(ctx)
	var idle []slotStatus
	for _, status := range statuses {
		if e := l.holder(status.ID); e != nil && e.Task != status.task() {
			e.Slot = noSlot
		}
		if !status.Busy {
			idle = append(idle, status)
		}
	}
	return idle
}

// latestSlot returns the slot that has taken the server's latest request. Its ID is [noSlot] if that is unknown.
func (l *ledger) latestSlot(ctx context.Context) slotStatus {
	if l.slots == 1 {
		return slotStatus{ID: 0}
	}
	latest := slotStatus{ID: noSlot}
	// With --no-slots the request fails, and the slot stays unknown.
	statuses, _ := l.server.slotStatuses(ctx)
	for _, status := range statuses {
		if status.task() > latest.task() {
			latest = status
		}
	}
	return latest
}

// markOpen and markClosed say whether a pith is working on a session. That only decides how eagerly its slot is saved.
func (dir serverDir) markOpen(name string) {
	_ = os.MkdirAll(dir.path(openFolder), 0o700)
	_ = os.WriteFile(dir.openMark(name), nil, 0o600)
}

func (dir serverDir) markClosed(name string) {
	if name != "" {
		_ = os.Remove(dir.openMark(name))
	}
}

func (dir serverDir) isOpen(name string) bool {
	_, err := os.Stat(dir.openMark(name))
	return err == nil
}

func (dir serverDir) openMark(name string) string { return filepath.Join(dir.path(openFolder), name) }
