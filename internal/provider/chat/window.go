package chat

import (
	"context"
	"fmt"
	"time"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// checkWindow runs after a reply. It warns if the server has cut the prompt
// without saying so, or is about to. Counted is the server's count of the prompt.
func (c *Client) checkWindow(ctx context.Context, req *llm.Request, conv *conversation, counted int, emit func(llm.Delta)) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	// Ordinary text has 3 to 5 bytes to a token. Counts under the floor are taken
	// at their word only from a server known to drop messages.
	const bytesPerToken, floor = 4, 1000
	sent := conv.textSize / bytesPerToken
	tooFew := counted > 0 && counted < sent/2

	info := c.server.Known()
	offer := info.Offer(req.Model.ID)
	traits := info.Traits(req.Model.ID)
	mayHaveGrown := traits.Overflow == server.Cuts && offer.Window > 0 && offer.Window < SmallWindow
	mayHaveLoaded := traits.LoadsOnDemand && !offer.Loaded
	if offer.ID != "" && (mayHaveLoaded || mayHaveGrown) {
		// This request may have loaded the model, or loaded it again with another window.
		c.server.Forget()
		// If this fails, what is already known stays in use.
		_, _ = c.server.Recognize(ctx)
	} else if info.Kind == "" && tooFew && sent > 2*floor {
		_, _ = c.server.Recognize(ctx)
	}
	traits = c.server.Known().Traits(req.Model.ID)
	window := c.server.Window(req.Model.ID)
	if window > 0 && window < req.Model.ContextWindow && c.firstTime("configured", req.Model) {
		emit(llm.Delta{
			Type: llm.Warning,
			Text: fmt.Sprintf("%s is configured with a window of %d tokens, but the server has loaded %d, and that is what counts.",
				req.Model, req.Model.ContextWindow, window),
		})
	}
	if traits.Overflow == server.Refuses || traits.Overflow == server.Reads {
		return
	}
	tooFew = tooFew && (traits.Overflow == server.Cuts || counted >= floor)

	warn := func(format string, args ...any) {
		emit(llm.Delta{Type: llm.Warning, Text: fmt.Sprintf(format, args...) + " " + traits.WindowRemedy})
	}
	filled := counted >= window
	fewerThanSent := counted > 0 && sent > window && counted < sent*7/8
	overfull := window > 0 && (filled || fewerThanSent || conv.countStalled(counted, window))
	if overfull || tooFew && sent > window*3/4 {
		warn("The server cut the prompt: it read only %d tokens of it, so the model has not seen all of this session.", counted)
	} else if window > 0 && window < SmallWindow && traits.Overflow == server.Cuts && c.firstTime("cramped", req.Model) {
		warn("%s is loaded with a window of only %d tokens, beyond which the server can drop messages silently.", req.Model.ID, window)
	}
}

func (c *Client) firstTime(warning string, model llm.Model) bool {
	_, before := c.warned.LoadOrStore([2]string{warning, model.ID}, true)
	return !before
}

// countStalled reports whether the prompt has outgrown the window, at the rate
// of tokens to bytes that the server counted before, while its count has not kept up.
func (c *conversation) countStalled(counted, window int) bool {
	const minGrowth = 200
	if c.counted == 0 || counted == 0 {
		return false
	}
	expected := c.counted * c.textSize / c.countedSize
	return expected > window && expected-c.counted > minGrowth && counted-c.counted < (expected-c.counted)/2
}

// SmallWindow is the window, in tokens, below which the user is warned.
const SmallWindow = 8192
