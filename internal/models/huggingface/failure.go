package huggingface

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

// maxWait is twice the window in which the hub counts requests.
const maxWait = 10 * time.Minute

// failure explains a response that is no success. The error is transient if another try may help.
func (h *Hub) failure(repo string, resp *http.Response) error {
	status := resp.StatusCode
	answer := fmt.Sprintf("%s answers %d for %s", h.Host(), status, repo)
	reason := resp.Header.Get("X-Error-Message")
	if reason != "" {
		answer += fmt.Sprintf(" (%.300q)", reason)
	}
	code := resp.Header.Get("X-Error-Code")
	switch {
	case code == "GatedRepo":
		return fmt.Errorf("%s: the model is gated; %s", answer, h.accessHint(repo))
	case code == "EgressLimitReached":
		return fmt.Errorf("%s: the allowance for downloads is spent; wait until it renews, or set HF_ENDPOINT to a mirror", answer)
	case reason == "Access to this resource is disabled.":
		return fmt.Errorf("%s: the repository is disabled; choose another", answer)
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound:
		// The hub does not tell a stranger which of these it is.
		return fmt.Errorf("%s: check the name. If the model is private or gated, %s", answer, h.accessHint(repo))
	case status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout:
		return fmt.Errorf("%s; try again later", answer)
	}
	wait := askedWait(resp)
	if wait > maxWait {
		return fmt.Errorf("%s; try again in %s", answer, plain.Duration(wait))
	}
	return &llm.Error{Kind: llm.Transient, Status: status, RetryAfter: wait, Message: answer + "; try again later"}
}

// askedWait returns how long the hub wants to be left alone. Every response has
// a RateLimit header, such as `"api";r=0;t=55`. It counts only where no request remains.
func askedWait(resp *http.Response) time.Duration {
	wait := fault.FromResponse(resp).RetryAfter
	if resp.StatusCode != http.StatusTooManyRequests {
		return wait
	}
	limits := strings.ReplaceAll(strings.Join(resp.Header.Values("RateLimit"), ","), " ", "")
	for limit := range strings.SplitSeq(limits, ",") {
		fields := map[string]string{}
		for field := range strings.SplitSeq(limit, ";") {
			name, value, _ := strings.Cut(field, "=")
			fields[name] = value
		}
		if reset, err := time.ParseDuration(fields["t"] + "s"); err == nil && fields["r"] == "0" {
			wait = max(wait, reset+time.Second) // The hub rounds the seconds.
		}
	}
	return wait
}

func (h *Hub) accessHint(repo string) string {
	page := fmt.Sprintf("%s://%s/%s", h.endpoint.Scheme, h.Host(), repo)
	if h.tokenRefused.Load() {
		return fmt.Sprintf("%s, since the token in %s has lapsed or is not valid", h.token.remedy, h.token.origin)
	}
	if h.token.value != "" {
		return fmt.Sprintf("get access at %s for the token in %s, or set HF_TOKEN to another", page, h.token.origin)
	}
	return fmt.Sprintf("get access at %s and set HF_TOKEN", page)
}

func (h *Hub) brokeOff(cause error) error {
	return &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf("the connection to %s broke off (%v)", h.Host(), cause)}
}

// IsOutOfReach reports whether err says that there is no connection to be had, or no answer in time.
func IsOutOfReach(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect") || errors.Is(err, context.DeadlineExceeded)
}

// await waits for the next try after a failure. It returns an error if there is to be none.
func (h *Hub) await(ctx context.Context, tries *retry.Tries, failure error) error {
	delay, again := tries.Next(retry.Policy{MaxRetries: 5, BaseDelay: h.pause}, failure)
	if !again {
		return failure
	}
	if e, ok := errors.AsType[*llm.Error](failure); ok && e.Status == http.StatusTooManyRequests {
		h.notify(fmt.Sprintf("%s gets too many requests from here, so pith asks again in %s.", h.Host(), plain.Duration(delay)))
	}
	if !retry.Sleep(ctx, delay) {
		return ctx.Err()
	}
	return nil
}
