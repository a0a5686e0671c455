package accounts

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/oauth"
)

// Editor is a [feature.UI] that must never be asked for a secret, and that may be able to open pages.
type Editor interface {
	// OpenPage sends the user to a page, if they agree. Done tells the editor that the page has served its purpose.
	// The error is [pith.ErrUnattended] if the editor cannot do that.
	OpenPage(ctx context.Context, message, address string) (done func(), err error)
}

// InBrowser runs a sign-in, and lets the user of a command attend to it.
func InBrowser(c *feature.Call, noBrowser bool, signIn func(context.Context, oauth.UI) error) error {
	ctx, cancel := context.WithCancelCause(c.Context())
	defer cancel(nil)
	v := &visitor{call: c, ctx: ctx, giveUp: cancel, noBrowser: noBrowser, done: func() {}}
	err := signIn(ctx, oauth.UI{Visit: v.visit, Paste: v.paste, Tell: c.UI.Show, Progress: c.UI.Busy, Ask: v.ask})
	v.done()
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, feature.ErrDismissed) {
		return cause
	}
	return err
}

// visitor is the user's side of one sign-in.
type visitor struct {
	call      *feature.Call
	ctx       context.Context
	giveUp    context.CancelCauseFunc
	noBrowser bool
	// done is that of [Editor.OpenPage].
	done func()
}

func (v *visitor) visit(address, code string) {
	c := v.call
	text := "Sign in on this page"
	if code != "" {
		text = "Enter the code " + code + " on this page"
	}
	if editor, ok := c.UI.(Editor); ok {
		done, err := editor.OpenPage(v.ctx, text+".", address)
		if err == nil {
			v.done()
			v.done = done
			return
		}
		if !errors.Is(err, pith.ErrUnattended) {
			v.giveUp(err)
			return
		}
	}
	c.UI.Show(text + ":\n" + address)
	c.UI.Busy("Waiting for the sign-in")
	if !v.noBrowser {
		// If no browser opens, the user has the address.
		_ = oauth.OpenPage(c.Env("BROWSER"), address, c.Environ)
	}
}

func (v *visitor) paste(ctx context.Context, problem string) (string, error) {
	ui := v.call.UI
	if _, inEditor := ui.(Editor); inEditor {
		return "", io.EOF // The address holds a code that grants access.
	}
	defer ui.Busy("Waiting for the sign-in")
	text, err := ui.Ask(ctx, pith.Question{
		Title: "Waiting for the browser",
		Body:  cmp.Or(problem, "If it is on another machine, it ends on a page that does not load: paste that page's address here."),
	})
	if errors.Is(err, feature.ErrNeedsTerminal) {
		err = io.EOF
	}
	return text, err
}

// ask puts a question of an extension's sign-in.
func (v *visitor) ask(ctx context.Context, prompt oauth.Prompt) (string, error) {
	ui := v.call.UI
	defer ui.Busy("Waiting for the sign-in")
	if len(prompt.Options) > 0 {
		return v.pick(ctx, prompt)
	}
	if _, inEditor := ui.(Editor); inEditor {
		return "", io.EOF // The answer may be a code that grants access.
	}
	question := pith.Question{Title: strings.TrimRight(prompt.Message, ": "), Secret: prompt.Secret}
	if prompt.Placeholder != "" {
		question.Body = "For example: " + prompt.Placeholder
	}
	answer, err := ui.Ask(ctx, question)
	if errors.Is(err, feature.ErrNeedsTerminal) {
		err = io.EOF
	}
	return strings.TrimSpace(answer), err
}

func (v *visitor) pick(ctx context.Context, prompt oauth.Prompt) (string, error) {
	picker := feature.Picker{Title: strings.TrimRight(prompt.Message, ": "), Verb: "choose"}
	for i, option := range prompt.Options {
		picker.Items = append(picker.Items, feature.Item{Label: option.Label, Detail: option.Description})
		if option.ID == prompt.Default {
			picker.Start = i
		}
	}
	pick, err := v.call.UI.Pick(ctx, picker)
	if err != nil {
		return "", err
	}
	return prompt.Options[pick.Index].ID, nil
}
