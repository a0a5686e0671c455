// Package fault classifies the failures of a model server, and so tells those that a retry can fix from those that it cannot.
package fault

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/llm"
)

const (
	maxBody    = 64 << 10
	maxMessage = 1000
	concealed  = "[API key]"
	// misalignment is OpenAI's code for a block on what the model was doing.
	misalignment = "misalignment_policy_violation"
)

// Servers disagree on status codes, so the words of a message come first.
var (
	overflowPhrases = []string{
		"exceed_context_size", "exceeds the available context", "context_length_exceeded", "maximum context length",
		"max context length", "context length of", "than the context length", "model's context length",
		"exceeds the context", "prompt too long", "prompt is too long", "tokens when context", "maximum model length",
		"context_window_exceeded", "context window exceed", "exceed context limit", "input is too long", "input token count",
		"maximum prompt length", "reduce the length of the messages", "maximum allowed input length", "max_prompt_tokens_exceeded",
		"prompt token count of", "exceeded model token limit", "prompt exceeds max length", "range of input length",
		// Ollama says this when it has cut the prompt so far that the user's turn is gone.
		"no user query found",
	}
	quotaPhrases = []string{
		"insufficient_quota", "exceeded your current quota", "billing", "budget has been", "budget exceeded", "budget_exceeded", "exceededbudget",
		"exceeded budget", "over budget", "usage limit", "insufficient credit",
		"insufficient balance", "credit balance", "usage_limit", "usage_not_included", "spend limit", "spend_limit", "spending limit",
		"quota_exceeded", "key limit exceeded", "credit_balance",
	}
	// dailyPhrases mark limits that are worded as rate limits, but that no wait of minutes ends.
	dailyPhrases   = []string{"perday", "per day", "per-day", "limit: 0,"}
	refusalPhrases = []string{
		"content_filter", "content_policy", "content management policy", "content filtering policy", "invalid_prompt",
		"usage policy", "was flagged", "data_inspection_failed", "content exists risk",
	}
	// policyCodes are OpenAI's codes for a refusal. They count whatever the status and the message are.
	policyCodes = []string{"cyber_policy", "bio_policy", misalignment, "policy_violation"}
	// staleThinkingPhrases refuse thinking that was signed for another account, model or history.
	staleThinkingPhrases = []string{
		"`signature`", "thinking.signature", "thought signature", "thought_signature", "`thinking` block", "`redacted_thinking` block",
		"encrypted content", "encrypted_content", "of type 'reasoning'", "required 'reasoning' item", "items are not persisted",
	}
	// unrenderablePhrases mark requests that are answered with 500, or 502 through a proxy, and always will be.
	unrenderablePhrases = []string{
		"failed to parse tool call arguments", "jinja", "chat template", "roles must alternate", "system message must",
		"raise_exception", "failed to parse tools", "failed to parse messages",
	}
	permanentPhrases = []string{
		"not supported", "unsupported", "does not support", "are supported", "template", "while executing", "grammar",
		"json schema", "requires --", "more system memory", "failed to load image", "error loading model",
	}
	// permanentLabels mark an error as permanent, even without a status.
	permanentLabels = []string{
		"invalid_request", "badrequest", "bad_request", "validation", "invalid_argument", "invalidparameter", "invalid_parameter",
		"authentication", "invalid_api_key", "permission", "not_found", "notfound", "not_supported", "data_residency", "image",
	}
	// rateLimitPhrases outweigh quotaPhrases, because a rate limit's message often links to the billing page.
	rateLimitPhrases = []string{"rate limit", "rate_limit", "try again in", "retry in", "perminute", "per minute"}
	// transientLabels mark an error as transient, even without a status.
	transientLabels = []string{"overloaded", "timeout", "flex_unavailable", "connection_failed"}
	// garbledPhrases mark output that may come out right the next time.
	garbledPhrases   = []string{"failed to parse input", "error parsing tool call", "context size has been exceeded"}
	transientPhrases = []string{
		"internal", "server error", "server had an error", "overload", "unavailable", "temporar", "try again", "retry",
		"timeout", "timed out", "busy", "loading", "crash", "terminated", "unexpectedly stopped", "connection", "eof",
		"upstream", "rate limit", "shutting down", "restart",
	}
)

// FromResponse reads a response that is not a success.
func FromResponse(resp *http.Response) *llm.Error {
	// If the body cannot be read, the status alone will do.
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxBody))
	err := FromBody(resp.StatusCode, body)
	err.RetryAfter = max(err.RetryAfter, retryAfter(resp.Header))
	return err
}

// FromBody reads an error in any of the usual shapes. For one that came inside
// a stream, status is zero and the body's own code counts.
func FromBody(status int, body []byte) *llm.Error {
	report := describe(body)
	status = cmp.Or(status, report.status)
	message := strings.Join(strings.Fields(report.message), " ")
	kind := classify(status, strings.ToLower(message), report.labels)
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	if status != 0 {
		message = fmt.Sprintf("%d: %s", status, cmp.Or(message, http.StatusText(status)))
	}
	message = cmp.Or(message, "the server reported an error without a reason")
	if strings.Contains(report.labels, misalignment) && !strings.Contains(message, misalignment) {
		message += " (" + misalignment + ")"
	}
	if kind == llm.Quota {
		message += " (the account's quota is spent; add credit, wait for it to renew, or use another model)"
	}
	return &llm.Error{Kind: kind, Status: status, Message: message, RetryAfter: report.wait}
}

// RefusesThinking reports whether a request failed over the thinking in its history.
func RefusesThinking(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && (e.Kind == llm.Permanent || e.Kind == llm.Erratic) && phrase.AnyIn(strings.ToLower(e.Message), staleThinkingPhrases...)
}

// IsUnparsedCall reports whether the server has failed over a call that the model wrote wrongly.
func IsUnparsedCall(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && e.Kind == llm.Erratic && strings.Contains(strings.ToLower(e.Message), "pars")
}

// Redact returns err without the secrets of a request. Some servers
// quote the key that they refuse.
func Redact(err error, req *http.Request) error {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	secrets := secretsOf(req)
	clean := *e
	// Whole ones go first, and the longest of them: two secrets may start alike.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		clean.Message = strings.ReplaceAll(clean.Message, secret, concealed)
	}
	for _, secret := range secrets {
		clean.Message = conceal(clean.Message, secret)
	}
	if clean.Message == e.Message {
		return err
	}
	return &clean
}

// secretsOf returns a request's password, and the headers and query values whose names suggest a secret.
func secretsOf(req *http.Request) []string {
	const shortestSecret = 8
	password, _ := req.URL.User.Password()
	secrets := []string{password}
	for _, fields := range []map[string][]string{req.Header, req.URL.Query()} {
		for name, values := range fields {
			if phrase.AnyIn(strings.ToLower(name), "auth", "key", "token", "secret", "cookie", "pass", "cred", "sig", "code") {
				for _, value := range values {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
}

// conceal replaces a secret that the limit on a message's length has cut short, as happens to a long token.
func conceal(message, secret string) string {
	const prefixLength = 12
	before, after, found := strings.Cut(message, secret[:min(len(secret), prefixLength)])
	if !found {
		return message
	}
	rest := secret[min(len(secret), prefixLength):]
	for rest != "" && after != "" && rest[0] == after[0] {
		rest = rest[1:]
		after = after[1:]
	}
	return before + concealed + conceal(after, secret)
}

func classify(status int, message, labels string) llm.ErrorKind {
	all := message + " " + labels
	unclear := status == 0 || status == http.StatusInternalServerError
	switch {
	// This case comes first, because such a message quotes the model, and so may hold any other phrase.
	case unclear && phrase.AnyIn(message, garbledPhrases...):
		return llm.Erratic
	case phrase.AnyIn(labels, policyCodes...), status < 500 && phrase.AnyIn(message, policyCodes...):
		return llm.Refusal
	case status == http.StatusRequestEntityTooLarge, status != http.StatusTooManyRequests && phrase.AnyIn(all, overflowPhrases...):
		return llm.Overflow
	case strings.HasPrefix(message, "request too large for") && !phrase.AnyIn(all, dailyPhrases...):
		// The request is larger than a whole minute's allowance of tokens.
		return llm.Overflow
	case status == http.StatusTooManyRequests && phrase.AnyIn(all, dailyPhrases...):
		return llm.Quota
	case status == http.StatusPaymentRequired, status < 500 && phrase.AnyIn(all, quotaPhrases...) && !phrase.AnyIn(all, rateLimitPhrases...), strings.Contains(labels, "spend_limit"):
		return llm.Quota
	case status < 500 && phrase.AnyIn(all, refusalPhrases...):
		return llm.Refusal
	case phrase.AnyIn(message, unrenderablePhrases...):
		return llm.Permanent
	case status == http.StatusRequestTimeout, status == http.StatusTooEarly, status == http.StatusTooManyRequests:
		return llm.Transient
	case status == http.StatusNotImplemented, status == http.StatusHTTPVersionNotSupported:
		return llm.Permanent
	case status > 500:
		return llm.Transient
	case !unclear, phrase.AnyIn(message, permanentPhrases...), phrase.AnyIn(labels, permanentLabels...):
		return llm.Permanent
	case message == "", phrase.AnyIn(message, transientPhrases...), phrase.AnyIn(labels, transientLabels...):
		return llm.Transient
	}
	return llm.Erratic
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	value := header.Get("Retry-After")
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return wait
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}

// FromTransport classifies a request that got no response.
func FromTransport(target *url.URL, err error) *llm.Error {
	if known, ok := errors.AsType[*llm.Error](err); ok {
		return known
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	kind := llm.Transient
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	misconfigured := []string{"unsupported protocol scheme", "no Host", "invalid header", "malformed HTTP", "tls: ", "redirects"}
	said := func(phrase string) bool { return strings.Contains(err.Error(), phrase) }
	transientTLS := said("tls: bad record MAC") || said("tls: internal error")
	isMisconfigured := slices.ContainsFunc(misconfigured, said) && !transientTLS
	if badCertificate || errors.Is(err, http.ErrSchemeMismatch) || isMisconfigured {
		kind = llm.Permanent
	}
	return &llm.Error{
		Kind:    kind,
		Cause:   err,
		Message: fmt.Sprintf("cannot reach %s://%s: %v", target.Scheme, target.Host, err),
	}
}

// Address returns a URL without the parts that can hold a secret.
func Address(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }
