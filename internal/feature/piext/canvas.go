package piext

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
)

// components implements [feature.Components] for a set in one run of Node. The other side is in host/canvas.
type components struct {
	set     *Set
	process *process
	canvas  feature.Canvas
}

// canvasMethods returns the methods with which components draw. Those that wait for the
// screen are slow, since the user may have given the terminal to another program.
func (s *Set) canvasMethods() map[string]method {
	var open atomic.Pointer[components]
	return map[string]method{
		"canvas.open": slow(getter(func() *feature.CanvasUpdate { return s.openCanvas(&open) })),
		"canvas.draw": withCanvas(&open, func(_ context.Context, c feature.Canvas, frame feature.Frame) (any, error) {
			c.Draw(frame)
			return nil, nil
		}),
		"canvas.swapEditor": slow(withCanvas(&open, func(_ context.Context, c feature.Canvas, p swapParams) (feature.Draft, error) {
			return c.SwapEditor(p.Replaced), nil
		})),
		"canvas.act": withCanvas(&open, func(_ context.Context, c feature.Canvas, action feature.EditorAction) (any, error) {
			c.Act(action)
			return nil, nil
		}),
		"canvas.suggest": withCanvas(&open, func(ctx context.Context, c feature.Canvas, p suggestParams) (feature.Suggestions, error) {
			return c.Suggest(ctx, p.Before, p.Forced), nil
		}),
		"canvas.run": slow(withCanvas(&open, func(ctx context.Context, c feature.Canvas, p feature.Program) (feature.ProgramResult, error) {
			return c.Run(ctx, p)
		})),
		// A handler that waits for a dialog keeps this call open, and so does not count as hung.
		"canvas.wait": slow(newMethod(func(ctx context.Context, _ struct{}) (any, error) {
			<-ctx.Done()
			return nil, nil
		})),
	}
}

type swapParams struct {
	Replaced bool `json:"replaced"`
}

type suggestParams struct {
	Before string `json:"before"`
	Forced bool   `json:"forced"`
}

func withCanvas[P, R any](open *atomic.Pointer[components], do func(context.Context, feature.Canvas, P) (R, error)) method {
	return newMethod(func(ctx context.Context, params P) (result R, err error) {
		c := open.Load()
		if c == nil {
			return result, errors.New("there is no terminal to draw in")
		}
		return do(ctx, c.canvas, params)
	})
}

// openCanvas returns the state of the screen, or nil if the set cannot draw. The canvas lasts until the session or Node ends.
func (s *Set) openCanvas(open *atomic.Pointer[components]) *feature.CanvasUpdate {
	if s.UI.OpenCanvas == nil || s.lifetime.Err() != nil {
		return nil
	}
	c := &components{set: s, process: s.host.currentProcess()}
	ctx, cancel := context.WithCancel(c.process.lifetime)
	stop := context.AfterFunc(s.lifetime, func() {
		cancel()
		c.tell("canvasClose", struct{}{})
	})
	context.AfterFunc(c.process.lifetime, func() { stop() })
	canvas, state := s.UI.OpenCanvas(ctx, c)
	c.canvas = canvas
	open.Store(c)
	return &state
}

func (c *components) tell(method string, params any) {
	if c.process.lifetime.Err() == nil {
		c.process.send(message{SetID: c.set.id, Method: method, Params: jsonio.MustMarshal(params)})
	}
}

// ask is never cancelled, since that would end a process that is only busy for a while.
func (c *components) ask(method string, params, result any) error {
	return c.process.call(context.Background(), c.set.id, request{method: method, params: params, result: result})
}

func (c *components) Update(update feature.CanvasUpdate) { c.tell("canvasUpdate", update) }

func (c *components) Press(key feature.Keystroke) (outcome feature.KeyOutcome, err error) {
	err = c.ask("canvasPress", key, &outcome)
	return outcome, err
}

func (c *components) Dismiss() {
	hung := time.AfterFunc(abortTime, func() { c.process.end(errors.New("one of its components did not answer")) })
	defer hung.Stop()
	_ = c.ask("canvasDismiss", struct{}{}, nil) // Any answer will do, and a process that has ended is reported elsewhere.
}

func (c *components) Suggest(before string, forced bool) (found *feature.Suggestions, err error) {
	err = c.ask("canvasSuggest", suggestParams{Before: before, Forced: forced}, &found)
	return found, err
}

func (c *components) Accept(index int) (before string, err error) {
	err = c.ask("canvasAccept", object{"index": index}, &before)
	return before, err
}

func (c *components) Mask(text string) string { return c.set.UI.Mask(text) }
