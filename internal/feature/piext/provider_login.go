package piext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/models/oauth"
)

// loginStep is something that an extension's sign-in wants of the user.
type loginStep struct {
	// Type is "visit", "tell", "progress", "ask", or "withdraw" for a question that needs no answer any more.
	Type string `json:"type"`
	// Address and Code are for a visit, and Text is for all that is only shown.
	Address string `json:"address"`
	Code    string `json:"code"`
	Text    string `json:"text"`
	// ID numbers a question. Optional says that the sign-in can end without its answer.
	ID       int          `json:"id"`
	Prompt   oauth.Prompt `json:"prompt"`
	Optional bool         `json:"optional"`
}

// loginDialog is the user's side of a sign-in that an extension leads.
type loginDialog struct {
	*bridge
	ui oauth.UI
	// abort ends the whole sign-in, and withdraw only the question that is open.
	abort    context.CancelCauseFunc
	withdraw context.CancelFunc
	asking   sync.WaitGroup
}

// login runs an extension's sign-in of a type, which is that of the credential that comes of it.
func (a providerAuth) login(ctx context.Context, kind string, ui oauth.UI) (credential, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	dialog := &loginDialog{bridge: a.bridge, ui: ui, abort: abort, withdraw: func() {}}
	defer dialog.closeQuestion()

	const maxWaiting = 256
	steps := make(chan loginStep, maxWaiting)
	queue := func(update json.RawMessage) {
		var step loginStep
		if err := jsonio.Unmarshal(update, &step); err != nil {
			abort(fmt.Errorf("the extension's sign-in has a step of the wrong shape: %w", err))
		} else if len(steps) < maxWaiting { // The reader of the pipe must never wait.
			steps <- step
		}
	}
	var obtained credential
	var err error
	go func() {
		defer close(steps)
		params := object{"provider": a.id, "type": kind}
		err = a.callProviders(ctx, request{method: "login", params: params, result: &obtained, onUpdate: queue})
	}()
	for step := range steps {
		dialog.take(ctx, step)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return obtained, err
}

func (d *loginDialog) take(ctx context.Context, step loginStep) {
	switch step.Type {
	case "visit":
		d.visit(step)
	case "tell":
		d.ui.Tell(step.Text)
	case "progress":
		d.ui.Progress(step.Text)
	case "withdraw":
		d.closeQuestion()
	case "ask":
		d.closeQuestion()
		asking, withdraw := context.WithCancel(ctx)
		d.withdraw = withdraw
		// The sign-in goes on meanwhile, since the browser may answer first.
		d.asking.Go(func() { d.ask(asking, step) })
	}
}

// visit opens only web pages: the system's opener would take anything else for a file or a program.
func (d *loginDialog) visit(step loginStep) {
	if page, err := url.Parse(step.Address); err == nil && (page.Scheme == "https" || page.Scheme == "http") {
		d.ui.Visit(step.Address, step.Code)
	} else {
		d.ui.Tell(strings.TrimSpace("Sign in at " + step.Address + "\n" + step.Code))
	}
	if step.Text != "" {
		d.ui.Tell(step.Text)
	}
}

func (d *loginDialog) ask(ctx context.Context, step loginStep) {
	answer, err := d.ui.Ask(ctx, step.Prompt)
	switch {
	case ctx.Err() != nil, step.Optional && errors.Is(err, io.EOF):
	case errors.Is(err, io.EOF):
		d.abort(fmt.Errorf("%q cannot be answered here; run pith auth login in a terminal", step.Prompt.Message))
	case err != nil:
		d.abort(err)
	default:
		// If Node has stopped, the call of the sign-in fails too.
		_ = d.callProviders(context.WithoutCancel(ctx), request{method: "loginAnswer", params: object{"id": step.ID, "answer": answer}})
	}
}

func (d *loginDialog) closeQuestion() {
	d.withdraw()
	d.asking.Wait()
}
