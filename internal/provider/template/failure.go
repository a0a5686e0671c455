package template

import (
	"context"
	"errors"
	"net/http"

	"github.com/pith/pith/llm"
)

// errMisfit says that a way does not suit a template.
var errMisfit = errors.New("the chat template does not render the history as expected")

// errUnwell says that a server refuses even the plainest request.
var errUnwell = errors.New("the server has stopped rendering prompts")

// isMisfit reports whether err may come from a template that will not have a history.
func isMisfit(err error) bool {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Status == http.StatusBadRequest || failure.Status == http.StatusInternalServerError
	}
	return errors.Is(err, errMisfit)
}

// confirmed returns a render whose refusals are the template's. A server gives its own faults the
// same status, and the outcome of a probe is kept. So a refusal counts only if the server then
// renders a plain prompt, and refuses the history again.
func confirmed(render Render) Render {
	checks := 0
	return func(ctx context.Context, shape Shape, messages []*llm.Message) (string, error) {
		prompt, err := render(ctx, shape, messages)
		if !isMisfit(err) {
			return prompt, err
		}
		// The text is new each time, so that no cache can answer.
		checks++
		if _, err := render(ctx, Shape{}, []*llm.Message{userText(mark("Check", checks))}); err != nil {
			return "", errUnwell
		}
		return render(ctx, shape, messages)
	}
}

// Forgiving returns a render for one call of [Writer.Add], with which a turn that the server
// fails to render stays as it is. That costs the turn's cache, and not the request.
// After a fault of the server it asks no more, since each question may wait for a timeout.
func Forgiving(render Render) Render {
	failed := false
	return func(ctx context.Context, shape Shape, messages []*llm.Message) (string, error) {
		if failed {
			return "", errMisfit
		}
		prompt, err := render(ctx, shape, messages)
		if err != nil {
			prompt, err = render(ctx, shape, messages)
		}
		if err == nil || ctx.Err() != nil {
			return prompt, err
		}
		failed = !isMisfit(err)
		return "", errMisfit
	}
}
