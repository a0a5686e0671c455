package link

import (
	"context"
	"fmt"
)

// followLeftovers keeps the slot for as long as the far end's job lasts, which is until the last of the
// command's processes has ended. Meanwhile it tells the streams to stop, as [call.release] does.
func (r *run) followLeftovers(report func(done <-chan struct{}, stop func()), waiting ...string) {
	done := make(chan struct{})
	wanted, want := context.WithCancel(context.Background())
	go func() {
		defer r.release()
		defer close(done)
		defer want()
		for _, stream := range waiting {
			r.answer(stream, false)
		}
		for r.running && r.Err() == nil && wanted.Err() == nil {
			if f, _ := r.next(wanted); f.kind == "ask" {
				r.answer(string(f.data), false)
			}
		}
		if r.running && r.Err() == nil {
			r.stopLeftovers()
		}
	}()
	report(done, func() {
		want()
		<-done
	})
}

// stopLeftovers returns when the far end has confirmed the kill, or has had its time for that.
func (r *run) stopLeftovers() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if r.confirm(ctx, fmt.Sprintf("_confirm %d _stop %[1]d %s _end_all", r.number, r.tag)) != nil {
		return
	}
	for r.unconfirmed > 0 && r.Err() == nil && ctx.Err() == nil {
		if f, _ := r.next(ctx); f.kind == "ask" {
			r.answer(string(f.data), false)
		}
	}
}
