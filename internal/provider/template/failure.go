package template

import (
	"context"
	"errors"
	"net/http"

	"github.com/pith/pith/llm"
)

// errUnsuitable says that a strategy does not suit a template.
var errUnsuitable = errors.New("the chat template does not render the history as expected")

// errServerFailing says that a server refuses even the plainest request.
var errServerFailing = errors.New("the server has stopped rendering prompts")

// isUnsuitable reports whether err may come from a template that refuses a history.
func isUnsuitable(err error) bool {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Status == http.StatusBadRequest || failure.Status == http.StatusInternalServerError
	}
	return errors.Is(err, errUnsuitable)
}

// confirmed returns a render whose refusals really come from the template. A server gives its own faults the same status, and the
// outcome of a probe is stored. So a refusal counts only if the server then renders a plain prompt, and refuses the history again.
func confirmed(render Render) Render {
	checks := 0
	return func(ctx context.Context, shape Shape, messages []*llm.Message) (string, error) {
		prompt, err := render(ctx, shape, messages)
		if !isUnsuitable(err) {
			return prompt, err
		}
		// The text is new each time, so that no cache can answer.
		checks++
		if _, err := render(ctx, Shape{}, []*llm.Message{userText(mark("Check", checks))}); err != nil {
			return "", errServerFailing
		}
		return render(ctx, shape, messages)
	}
}

// SkipFailures returns a render for one call of [Writer.Add]. If the server fails to render a turn, that turn stays as it is, which
// costs the turn's cache but not the request. After a fault of the server it makes no more requests, since each may wait for a
// timeout.
func SkipFailures(render Render) Render {
	failed := false
	return func(ctx context.Context, shape Shape, messages []*llm.Message) (string, error) {
		if failed {
			return "", errUnsuitable
		}
		prompt, err := render(ctx, shape, messages)
		if err != nil {
			prompt, err = render(ctx, shape, messages)
		}
		if err == nil || ctx.Err() != nil {
			return prompt, err
		}
		failed = !isUnsuitable(err)
		return "", errUnsuitable
	}
}
