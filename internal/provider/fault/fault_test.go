package fault

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestKinds(t *testing.T) {
	for _, c := range []struct {
		status        int
		code, message string
		want          llm.ErrorKind
	}{
		{400, "", "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000", llm.Overflow},
		{400, "", "Input is too long for requested model.", llm.Overflow},
		{400, "", "This model's maximum prompt length is 131072 but the request contains 537812 tokens.", llm.Overflow},
		{400, "model_max_prompt_tokens_exceeded", "prompt token count of 130000 exceeds the limit of 128000", llm.Overflow},
		{400, "", "Please reduce the length of the messages or completion.", llm.Overflow},
		{429, "rate_limit_exceeded", "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 50000.", llm.Overflow},
		{429, "", "Too many tokens, please wait before trying again.", llm.Transient},
		{429, "", "Resource exhausted. Please try again later.", llm.Transient},
		{429, "", "You exceeded your current quota, please check your plan and billing details. Please retry in 31s.", llm.Transient},
		{529, "overloaded_error", "Overloaded", llm.Transient},
		{0, "api_error", "Internal server error", llm.Transient},
		{429, "", "Rate limit exceeded: free-models-per-day", llm.Quota},
		{429, "usage_limit_reached", "The usage limit has been reached", llm.Quota},
		{402, "", "This request requires more credits, or fewer max_tokens.", llm.Quota},
		{400, "", "You have reached your specified API usage limits.", llm.Quota},
		{400, "content_filter", "The response was filtered", llm.Refusal},
		{400, "invalid_prompt", "Invalid prompt", llm.Refusal},
		{400, "", "Output blocked by content filtering policy", llm.Refusal},
		{400, "", "`max_tokens` must be greater than `thinking.budget_tokens`", llm.Permanent},
		{400, "", "Budget 0 is invalid. This model only works in thinking mode.", llm.Permanent},
		{400, "", "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", llm.Quota},
	} {
		if got := FromBody(c.status, []byte(JSON(map[string]any{"error": map[string]string{"code": c.code, "message": c.message}}))); got.Kind != c.want {
			t.Errorf("%q is of the kind %d; want %d", got, got.Kind, c.want)
		}
	}
}

func TestTokenLongerThanTheMessageIsConcealed(t *testing.T) {
	token := strings.Repeat("eyJ0", 500)
	err := Redact(FromBody(401, []byte("Refused: "+token)), &http.Request{URL: new(url.URL), Header: http.Header{"Authorization": {"Bearer " + token}}})
	Equal(t, err.Error(), "401: Refused: [API key]…")
}

func TestSecretsThatStartAlikeAreConcealedWhole(t *testing.T) {
	header := http.Header{"X-Api-Key": {"sk-ant-api03-first"}, "X-Token": {"sk-ant-api03-second"}}
	Equal(t, Redact(FromBody(401, []byte("sk-ant-api03-second, sk-ant-api03-first")), &http.Request{URL: new(url.URL), Header: header}).Error(), "401: [API key], [API key]")
}

func TestWaits(t *testing.T) {
	Equal(t, retryAfter(http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"1"}}), 250*time.Millisecond)
	Contains(t, FromBody(429, []byte(`{"error":{"type":"usage_limit_reached","message":"Reached","resets_at":1800014400}}`)).Message, "resets at", "January")
}

func TestOnlySomeFaultsOfTLSPass(t *testing.T) {
	for text, want := range map[string]llm.ErrorKind{
		"remote error: tls: bad record MAC": llm.Transient, "remote error: tls: internal error": llm.Transient, "remote error: tls: certificate required": llm.Permanent,
	} {
		if got := FromTransport(new(url.URL), errors.New(text)).Kind; got != want {
			t.Errorf("%s is %v", text, got)
		}
	}
}
