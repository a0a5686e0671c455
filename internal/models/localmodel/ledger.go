package localmodel

import (
	"context"
	"os"
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonio"
)

// These are the files of a post through which its users and its keeper agree on what the slots hold.
const (
	slotsLock  = "slots.lock" // held while the ledger is open
	setupFile  = "slots.json"
	ledgerFile = "ledger.json"
	doubtFile  = "ledger.doubt" // there if a request has gone past the ledger
	openFolder = "open"         // has an empty file for each session that a pith is working on
)

// noSlot is the place of a conversation that has had to give up its slot.
const noSlot = -1

// ledger records the conversations that a server has read. Only the holder of [slotsLock] may use it.
type ledger struct {
	// Server is the key of the server that it is about.
	Server string `json:"server"`
	// Limit is how many bytes all saved slots may take.
	Limit   int64             `json:"limit"`
	Entries map[string]*entry `json:"entries"`

	post   post
	server state
	setup  slotSetup
	store  slotStore
	// slots is how many the server has.
	slots int
}

// entry is a conversation that the server has read.
type entry struct {
	conversation
	// Slot is where it is now, or [noSlot]. In that case the server's prompt cache may still have it.
	Slot int `json:"slot"`
	// Task is the server's number for its latest request. It is known only if there are several slots.
	Task int `json:"task,omitzero"`
	// Tokens is the length of its latest prompt, and Unsaved how many tokens the saved slot lacks.
	Tokens  int `json:"tokens"`
	Unsaved int `json:"unsaved"`
	// TooLong is the length at which its slot was larger than the limit, or zero.
	TooLong int `json:"tooLong,omitzero"`
}

func (p post) partFile() string { return filepath.Base(string(p)) + partSuffix }

// openLedger reads the ledger of a server. It returns nil if that server's slots are not saved.
func (p post) openLedger(ctx context.Context, server state) *ledger {
	l := new(ledger)
	if readJSON(p.path(ledgerFile), l) != nil || l.Server != server.Key {
		l = &ledger{Server: server.Key}
	}
	var props serverProps
	if readJSON(p.path(setupFile), &l.setup) != nil || server.call(ctx, "/props", nil, &props) != nil {
		return nil
	}
	if l.Entries == nil || props.Sleeping {
		l.Entries = make(map[string]*entry)
	}
	l.post = p
	l.server = server
	l.store = slotStore{root: filepath.Dir(filepath.Dir(string(p)))}
	l.slots = props.Slots
	l.setup.Kind = digest(l.setup.Kind, props.Build) // the program can be a script that runs another build by now
	if os.Remove(p.path(doubtFile)) == nil {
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
	if writeWhole(l.post.path(ledgerFile), jsonio.MustMarshal(l)) != nil {
		_ = os.Remove(l.post.path(ledgerFile)) // there is nothing else to try
	}
}

// doubt tells the next reader of the ledger that the slots may hold anything.
func (p post) doubt() {
	if os.WriteFile(p.path(doubtFile), nil, 0o600) != nil {
		_ = os.Remove(p.path(ledgerFile)) // there is nothing else to try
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

// vacate notes that a slot no longer holds what it did.
func (l *ledger) vacate(slot int) {
	if e := l.holder(slot); e != nil {
		e.Slot = noSlot
	}
}

// seat notes that a slot holds a conversation, and returns its entry.
func (l *ledger) seat(c conversation, slot, task int) *entry {
	l.vacate(slot)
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
		return []slotStatus{{ID: 0}} // every request has to wait for this one anyway
	}
	statuses, _ := l.server.slotStatuses(ctx) // with --no-slots, none is known to be idle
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
	statuses, _ := l.server.slotStatuses(ctx) // with --no-slots, it stays unknown
	for _, status := range statuses {
		if status.task() > latest.task() {
			latest = status
		}
	}
	return latest
}

// markOpen and markClosed say whether a pith is working on a session. That only decides how eagerly its slot is saved.
func (p post) markOpen(name string) {
	_ = os.MkdirAll(p.path(openFolder), 0o700)
	_ = os.WriteFile(p.openMark(name), nil, 0o600)
}

func (p post) markClosed(name string) {
	if name != "" {
		_ = os.Remove(p.openMark(name))
	}
}

func (p post) isOpen(name string) bool {
	_, err := os.Stat(p.openMark(name))
	return err == nil
}

func (p post) openMark(name string) string { return filepath.Join(p.path(openFolder), name) }
