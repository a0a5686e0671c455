package localmodel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// This file decides when a slot is saved, and which saved slot is restored. Nothing here can fail a request: without
// a saved slot the server reads the prompt again. The server compares tokens, so a slot that is out of date does no harm.

const (
	// bytesWorthAToken is how much disk traffic is worth it to spare the server one token of reading.
	bytesWorthAToken = 512 << 10
	// maxBorrowedSlot is the largest slot that is restored only for its system prompt.
	maxBorrowedSlot = 2 << 30
	// likelyTokenSize is a high guess at the bytes that a token adds to a slot.
	likelyTokenSize = 128 << 10
	// warmUpTokens covers the stand-in for a prompt with which a warm-up ends.
	warmUpTokens = 128
)

// prepare readies the slots for a request of c. It saves what c would push out, and restores what c can use.
func (l *ledger) prepare(ctx context.Context, c conversation) {
	idle := l.idleSlots(ctx)
	if e := l.Entries[c.Name]; e != nil && e.Slot != noSlot {
		return
	}
	for _, slot := range idle {
		if e := l.holder(slot.ID); e != nil && l.worthSaving(e) {
			l.save(ctx, e)
		}
	}
	if saved, found := l.choose(c); found {
		if err := l.restore(ctx, saved, idle); err != nil {
			l.serverDir.logf("cannot restore %s: %v", saved.name(), err)
		}
	}
	// Should this pith end before it learns that the server has taken its request, the slot must not count as the old holder's.
	holder := l.holder(0)
	if holder != nil && l.slots == 1 && holder.Name != c.Name {
		holder.Slot = noSlot
	}
	l.write()
}

// setLimit brings the store within a limit.
func (l *ledger) setLimit(ctx context.Context, limit int64) {
	l.Limit = limit
	for _, e := range l.Entries {
		e.TooLong = 0
	}
	// The next sweep tries again to remove what is left.
	_ = l.store.sweep(ctx)
	l.store.trim(limit)
}

// worthSaving reports whether a conversation is saved when another wants its slot. Two that take
// turns would write gigabytes at each turn, so a small gain is left to the server's prompt cache.
func (l *ledger) worthSaving(e *entry) bool {
	saved, found := l.savedOf(e.conversation)
	// To swap two conversations, the prompt cache must hold both.
	cached := l.setup.PromptCache < 0 || saved.Size <= l.setup.PromptCache/2
	return !found || !cached || !l.serverDir.isOpen(e.Name) || int64(e.Unsaved)*bytesWorthAToken >= saved.Size
}

func (l *ledger) savedOf(c conversation) (savedSlot, bool) {
	return l.store.find(savedSlot{conversation: c, Kind: l.setup.Kind}.name())
}

// saveAll saves whatever the slots hold, before the server is stopped.
func (l *ledger) saveAll(ctx context.Context) {
	// The call checks the ledger against the server. A busy slot is saved too, since its request ends with its pith.
	l.idleSlots(ctx)
	for _, e := range l.Entries {
		if e.Slot != noSlot {
			l.save(ctx, e)
		}
	}
	l.write()
	// The next sweep tries again to remove what is left.
	_ = l.store.sweep(ctx)
}

// save writes the slot of a conversation to the store, if it has changed and may be kept.
func (l *ledger) save(ctx context.Context, e *entry) {
	tooLong := e.TooLong > 0 && e.Tokens >= e.TooLong
	if !e.Savable || l.Limit == 0 || e.deleted() || tooLong {
		return
	}
	before, found := l.savedOf(e.conversation)
	if found && e.Unsaved == 0 {
		return
	}
	err := l.writeSlot(ctx, e, before)
	if err != nil {
		l.serverDir.logf("cannot save the slot: %v", err)
	}
	// The session may have been deleted during the save. The next sweep tries again to remove what is left.
	_ = l.store.sweep(ctx)
	l.store.trim(l.Limit)
}

// writeSlot has the server write a slot. Before is the last save of the same conversation, or zero.
func (l *ledger) writeSlot(ctx context.Context, e *entry, before savedSlot) error {
	part := l.serverDir.partFile()
	if err := l.store.begin(part); err != nil {
		return err
	}
	// After a commit there is nothing to remove.
	defer func() { _ = os.Remove(l.store.path(part)) }()
	likelySize := before.Size + int64(max(e.Tokens-before.Tokens, 0))*likelyTokenSize
	if free, err := FreeSpace(l.store.dir()); err == nil && !l.store.makeRoom(min(likelySize, l.Limit), free) {
		return errors.New("the disk is nearly full")
	}
	tokens, size, err := l.server.saveSlot(ctx, e.Slot, part)
	switch {
	case err != nil:
		return err
	case tokens == 0:
		return errors.New("the server has emptied it")
	case size > l.Limit:
		e.TooLong = e.Tokens
		return fmt.Errorf("it takes %s, which is more than savedSlots.maxSizeMB", Size(size))
	}
	err = l.store.commit(ctx, part, savedSlot{
		conversation: e.conversation,
		Kind:         l.setup.Kind,
		Tokens:       tokens,
		Size:         size,
	})
	if err == nil {
		e.Unsaved = 0
	}
	return err
}

// choose returns the saved slot that has the most of c's prompt, unless the server itself has as much.
func (l *ledger) choose(c conversation) (savedSlot, bool) {
	own, found := l.savedOf(c)
	if e := l.Entries[c.Name]; e != nil {
		// If there are unsaved tokens, the server's prompt cache has a later state.
		return own, found && e.Unsaved == 0
	}
	if found {
		return own, true
	}
	// A fork can use its parent's slot, and a new session any that has the same system prompt.
	inSlots := unrelated
	for _, e := range l.Entries {
		if e.Slot != noSlot {
			inSlots = max(inSlots, c.similarityTo(e.conversation))
		}
	}
	var best savedSlot
	for _, saved := range l.store.list() {
		like := c.similarityTo(saved.conversation)
		if saved.Kind != l.setup.Kind || like <= inSlots || like < c.similarityTo(best.conversation) {
			continue
		}
		smallest := best.Size == 0 || saved.Size < best.Size
		if like == sameOpening || smallest && saved.Size <= maxBorrowedSlot {
			best = saved
		}
	}
	return best, best.Size > 0
}

// restore reads a saved slot into one of the idle slots. A file that the server does not take is removed.
func (l *ledger) restore(ctx context.Context, saved savedSlot, idle []slotStatus) error {
	slot, err := l.freeSlot(ctx, idle)
	if err != nil {
		return err
	}
	l.markEmpty(slot.ID)
	l.write()
	l.store.touch(saved)
	if err := l.server.restoreSlot(ctx, slot.ID, saved.name()+slotSuffix); err != nil {
		l.store.remove(saved)
		return err
	}
	e := l.Entries[saved.Name]
	if e == nil || (e.Slot == noSlot && e.Unsaved == 0) {
		restored := l.assign(saved.conversation, slot.ID, slot.task())
		restored.Tokens = saved.Tokens
	}
	return nil
}

// freeSlot returns a slot that can be overwritten without loss.
func (l *ledger) freeSlot(ctx context.Context, idle []slotStatus) (slotStatus, error) {
	if i := slices.IndexFunc(idle, func(slot slotStatus) bool { return l.holder(slot.ID) == nil }); i >= 0 {
		return idle[i], nil
	}
	if i := slices.IndexFunc(idle, func(slot slotStatus) bool { return l.holder(slot.ID).Unsaved == 0 }); i >= 0 {
		return idle[i], nil
	}
	if err := l.server.clearSlot(ctx); err != nil {
		return slotStatus{}, err
	}
	slot := l.latestSlot(ctx)
	if slot.ID == noSlot {
		return slot, errors.New("the server does not say which slot is free")
	}
	return slot, nil
}

// record notes that the server has taken a request of c.
func (l *ledger) record(ctx context.Context, c conversation, prompt promptProgress, warming bool) {
	slot := l.latestSlot(ctx)
	if slot.ID == noSlot {
		return
	}
	e := l.assign(c, slot.ID, slot.task())
	// The last reply is in the server's cache, but not in the last prompt.
	gained := max(prompt.Total-min(prompt.Cached, e.Tokens), 1)
	unchanged := warming && e.Tokens > 0 && prompt.Total > 0 && gained <= warmUpTokens
	if !unchanged {
		e.Unsaved += gained
	}
	e.Tokens = prompt.Total
	l.write()
}

// logf adds a line to the server's log, for a user who wonders why a prompt was read again.
func (dir serverDir) logf(format string, args ...any) {
	log, err := os.OpenFile(dir.path(logFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer log.Close()
	// The disk may be full, and there is nowhere else to report that.
	_, _ = fmt.Fprintf(log, "pith, %s: %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
