package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/words"
)

const (
	// maxSlots bounds the calls under way, each of which has a worker.
	maxSlots = 200
	// maxQueued is more than the frames that a job's streams may send ahead.
	maxQueued = 96
	// uploadChunk keeps an argument of printf short, and lets calls take turns.
	uploadChunk = 16 << 10
)

type frame struct {
	kind string
	data []byte
}

// slot is a worker at the far end, with its files. It serves one call at a time.
type slot struct {
	number int
	// hasWorker says that the far end has started the slot's worker.
	hasWorker bool
	frames    chan frame
}

type slots struct {
	// room holds a token for each slot in use.
	room      chan struct{}
	mu        sync.Mutex
	all, free []*slot
}

func (s *slots) take() *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.free) - 1; last >= 0 {
		taken := s.free[last]
		s.free = s.free[:last]
		return taken
	}
	taken := &slot{number: len(s.all) + 1, frames: make(chan frame, maxQueued)}
	s.all = append(s.all, taken)
	return taken
}

func (s *slots) put(free *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, free)
	<-s.room
}

// deliver reports whether the frame had a place to go.
func (s *slots) deliver(number int, f frame) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if number < 1 || number > len(s.all) {
		return false
	}
	select {
	case s.all[number-1].frames <- f:
		return true
	default:
		return false
	}
}

// call is one job at the far end.
type call struct {
	*Link
	*slot
	// running holds from the job's start until its "done" frame is read.
	running bool
	// unconfirmed counts the requests whose "confirmed" frame is still to be read.
	unconfirmed int
}

var errNoAnswer = errors.New("the far end gave no answer; see whether its /dev/shm or temporary folder is full")

func (l *Link) newCall(ctx context.Context) (*call, error) {
	select {
	case l.slots.room <- struct{}{}:
		return &call{Link: l, slot: l.slots.take()}, nil
	case <-time.After(time.Minute):
		return nil, fmt.Errorf("%d commands or their background processes are still running in the sandbox; restart pith to end them", maxSlots)
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.ended.Done():
		return nil, l.Err()
	}
}

// upload fills the slot's file with this suffix.
func (c *call) upload(ctx context.Context, suffix string, data []byte) error {
	if len(data) == 0 {
		return c.send(ctx, c.fill("_put", suffix, nil))
	}
	verb := "_put"
	for chunk := range slices.Chunk(data, uploadChunk) {
		if err := c.send(ctx, c.fill(verb, suffix, chunk)); err != nil {
			return err
		}
		verb = "_add"
	}
	return nil
}

func (c *call) fill(verb, suffix string, data []byte) string {
	return fmt.Sprintf("%s %d.%s '%s'", verb, c.number, suffix, format(data))
}

// start has the slot's worker run a command of the far end's scripts.
func (c *call) start(ctx context.Context, job ...string) error {
	if err := c.upload(ctx, "job", []byte(words.Quote(job...))); err != nil {
		return err
	}
	request := "_hire %d"
	if c.hasWorker {
		request = "_order %d.work go"
	}
	if err := c.send(ctx, fmt.Sprintf(request, c.number)); err != nil {
		return err
	}
	c.hasWorker = true
	c.running = true
	return nil
}

// confirm sends a request that ends in the far end's _confirm.
func (c *call) confirm(ctx context.Context, request string) error {
	err := c.send(ctx, request)
	if err == nil {
		c.unconfirmed++
	}
	return err
}

// note keeps track of what the far end still does with the slot.
func (c *call) note(f frame) {
	switch f.kind {
	case "done":
		c.running = false
	case "confirmed":
		c.unconfirmed--
	}
}

// next waits for a frame. The job's end is an error, since the caller wanted more.
func (c *call) next(ctx context.Context) (frame, error) {
	select {
	case f := <-c.frames:
		c.note(f)
		if f.kind == "done" {
			return frame{}, errNoAnswer
		}
		return f, nil
	case <-ctx.Done():
		return frame{}, ctx.Err()
	case <-c.ended.Done():
		return frame{}, c.Err()
	}
}

// answer tells a stream that has asked whether to go on. It takes no context
// because the stream would wait for ever; a link that is stuck gets dropped.
func (c *call) answer(stream string, more bool) {
	if !slices.Contains([]string{"in", "out", "err"}, stream) {
		return
	}
	word := "stop"
	if more {
		word = "more"
	}
	_ = c.send(context.Background(), fmt.Sprintf("_order %d.%s %s", c.number, stream, word))
}

// release frees the slot once the job has ended, and until then tells its
// streams to stop: those that are waiting now, and those that ask later.
func (c *call) release(waiting ...string) {
	go func() {
		for _, stream := range waiting {
			c.answer(stream, false)
		}
		for (c.running || c.unconfirmed > 0) && c.Err() == nil {
			if f, _ := c.next(context.Background()); f.kind == "ask" {
				c.answer(string(f.data), false)
			}
		}
		c.slots.put(c.slot)
	}()
}
