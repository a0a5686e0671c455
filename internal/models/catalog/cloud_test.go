package catalog

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/internal/provider/wire"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

const (
	boxUp   = `"box": {"baseUrl": "http://127.0.0.1:1/up"}`
	boxDown = `"box": {"baseUrl": "http://127.0.0.1:1/down"}`
)

// box stands in for the network, and has one server.
type box struct{ t *testing.T }

func (b box) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	switch {
	case r.URL.Host != "127.0.0.1:1":
		b.t.Errorf("%s was contacted", r.URL.Host)
		fallthrough
	case strings.HasPrefix(r.URL.Path, "/down"):
		return nil, errors.New("connection refused")
	}
	_, _ = io.WriteString(w, `{"data": [{"id": "openai/gpt-oss-20b", "owned_by": "vllm"}, {"id": "qwen3-coder", "owned_by": "vllm"}]}`)
	return w.Result(), nil
}

type rig struct {
	*Catalog
	notices *strings.Builder
}

// newRig takes "NAME=value NAME=value", and the providers of models.json.
func newRig(t *testing.T, variables, providers string, files ...string) rig {
	home := t.TempDir()
	files = append(files, ".pith/models.json", `{"providers": {`+providers+`}}`)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(home, files[i])
		NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[i+1]), 0o600)))
	}
	values := map[string]string{"HOME": home, "USERPROFILE": home}
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	env := func(name string) string { return values[name] }
	user, err := config.LoadUser(env, "")
	NoError(t, err)
	r := rig{notices: new(strings.Builder)}
	r.Catalog, err = New(Options{
		User: user, Env: env, APIKey: values["flag"], Client: &http.Client{Transport: box{t}}, Retry: retry.Policy{Disabled: true},
		Notify: func(text string) { r.notices.WriteString(text + "\n") },
		NotifyOnce: func(texts ...string) {
			for _, text := range texts {
				r.notices.WriteString(text + "\n")
			}
		},
	})
	NoError(t, err)
	return r
}

const (
	anthropicKey = "ANTHROPIC_API_KEY=a "
	openAI       = "OPENAI_API_KEY=o "
	openRouter   = "OPENROUTER_API_KEY=r "
)

func TestMatch(t *testing.T) {
	for _, test := range []struct{ env, providers, pattern, want string }{
		{anthropicKey + openRouter, "", "sonnet:high", "anthropic/claude-sonnet-5-6 high"},
		{anthropicKey, "", "claude", "anthropic/claude-opus-5-6 "},
		{anthropicKey, "", "Opus 4", "anthropic/claude-opus-4-8 "},
		{openAI, "", "codex", "openai/gpt-5.3-codex "},
		{openAI, "", "gpt-5", "openai/gpt-5 "},
		{openAI, "", "gpt-4", "openai/gpt-4.1 "},
		{anthropicKey, "", "Anthropic/haiku", "anthropic/claude-haiku-5-5 "},
		{anthropicKey, "", "anthropic/claude-next:low", "anthropic/claude-next low"},
		{openRouter, "", "anthropic/claude-sonnet-4.6", "openrouter/anthropic/claude-sonnet-4.6 "},
		{openRouter + anthropicKey, "", "openrouter/anthropic/claude-sonnet-5", "openrouter/anthropic/claude-sonnet-5 "},
		{"AWS_BEARER_TOKEN_BEDROCK=b", "", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0 "},

		{openRouter + openAI, boxUp, "qwen", "box/qwen3-coder "},
		{openRouter + openAI, boxUp, "openai/gpt-oss-20b", "box/openai/gpt-oss-20b "},
		{anthropicKey, boxUp, "sonnet", "anthropic/claude-sonnet-5-6 "},
		{anthropicKey, boxDown, "anthropic/sonnet", "anthropic/claude-sonnet-5-6 "},
		{openRouter, boxDown, "qwen", "cannot list the models of box"},
		{openAI, boxDown, "openai/gpt-oss-20b", "cannot list the models of box"},

		{"", "", "anthropic/sonnet", "no credentials for anthropic: run pith auth login anthropic, or set ANTHROPIC_API_KEY"},
		{"AZURE_OPENAI_API_KEY=z", "", "azure/gpt-5", "azure has no address: set AZURE_OPENAI_BASE_URL"},
		{"HF_TOKEN=h", "", "kimi", "no model matches"},
		{"HF_TOKEN=h", "", "huggingface/Kimi-K3", "huggingface/moonshotai/Kimi-K3 "},
		{"", "", "openai-codex/gpt-5", "use the provider openai"},
		{"", `"anthropic": {"models": [{"id": "odd", "api": "pi-messages"}], "apiKey": "k"}`, "anthropic/odd", "which pith does not speak"},
		{anthropicKey + "PI_DISABLE_CLOUD_PROVIDERS=1", "", "anthropic/sonnet", "unset PI_DISABLE_CLOUD_PROVIDERS"},
		{anthropicKey + "PI_DISABLE_CLOUD_PROVIDERS=1", "", "sonnet", "there is no model to use"},

		{"flag=k", boxUp, "anthropic/sonnet", "anthropic/claude-sonnet-5-6 "},
		{"flag=k " + anthropicKey, "", "sonnet", "--api-key needs --model PROVIDER/ID"},
		{"flag=k", boxUp, "openai/gpt-oss-20b", "add --provider"},
	} {
		choice, err := newRig(t, test.env, test.providers).Match(t.Context(), "", test.pattern)
		got := fmt.Sprint(err)
		if err == nil {
			got = choice.Model().String() + " " + string(choice.Thinking)
		}
		if got != test.want && (err == nil || !strings.Contains(got, test.want)) {
			t.Errorf("%s with %s: got %q, want %q", test.pattern, test.env, got, test.want)
		}
	}
}

func TestCloudNeverStandsInForAServer(t *testing.T) {
	r := newRig(t, openRouter+anthropicKey, "")
	entry, err := r.First(t.Context())
	NoError(t, err)
	Equal(t, entry.Model().String(), "anthropic/claude-opus-5-6")
	Contains(t, r.notices.String(), "Using anthropic/claude-opus-5-6, with the credentials in ANTHROPIC_API_KEY.")

	_, err = r.Exact(t.Context(), "ollama", "gone")
	NoError(t, err)
	_, err = r.First(t.Context())
	ErrorContains(t, err, "no model to use", "pith --model anthropic/")

	_, err = newRig(t, anthropicKey, boxDown).First(t.Context())
	ErrorContains(t, err, "cannot list the models of box")
	_, err = newRig(t, "HF_TOKEN=h ANTHROPIC_AUTH_TOKEN=t GCLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=l", "").First(t.Context())
	ErrorContains(t, err, "no model to use")
}

func TestLocalModelReadsNoCatalogue(t *testing.T) {
	r := newRig(t, anthropicKey+openRouter+"GROQ_API_KEY=g", boxUp)
	_, firstErr := r.First(t.Context())
	_, matchErr := r.Match(t.Context(), "", "box/qwen")
	entry, exactErr := r.Exact(t.Context(), "box", "qwen3-coder")
	NoError(t, errors.Join(firstErr, matchErr, exactErr))
	r.Open(t.Context(), entry)
	Equal(t, len(r.Scope(t.Context(), []string{"qwen*", "box/*"})), 2)
	Equal(t, len(r.clouds), 0)
}

func TestScope(t *testing.T) {
	for providers, want := range map[string]string{
		boxUp:   "box/qwen3-coder: anthropic/claude-sonnet-5:low anthropic/claude-fable-5-2: anthropic/claude-fable-5-1: anthropic/claude-fable-5: anthropic/claude-next:",
		boxDown: "anthropic/claude-sonnet-5:low",
	} {
		var got []string
		patterns := []string{"qwen", "anthropic/*-sonnet-5:low", "claude-fable*", "anthropic/claude-next", "anthropic/none*"}
		for _, choice := range newRig(t, anthropicKey, providers).Scope(t.Context(), patterns) {
			got = append(got, choice.Model().String()+":"+string(choice.Thinking))
		}
		Equal(t, strings.Join(got, " "), want)
	}
}

func TestChangesToABuiltInProvider(t *testing.T) {
	r := newRig(t, "", `"anthropic": {"baseUrl": "http://127.0.0.1:1/proxy", "compat": {"forceAdaptiveThinking": false},
		"models": [{"id": "claude-sonnet-5", "contextWindow": 9}],
		"modelOverrides": {"claude-opus-5": {"cost": {"tiers": [{"inputTokensAbove": 5, "input": 7}]}}, "claude-next": {"contextWindow": 8}}}`)
	describe := func(id string) string {
		entry, err := r.Exact(t.Context(), "anthropic", id)
		NoError(t, err)
		m := entry.Model()
		return fmt.Sprintf("%s %s %d %v %d %s", m.API, m.BaseURL, m.ContextWindow, m.Cost.Input, len(m.Cost.Tiers), m.Compat["forceAdaptiveThinking"])
	}
	Equal(t, describe("claude-opus-5"), "anthropic-messages http://127.0.0.1:1/proxy 1000000 5 1 false")
	Equal(t, describe("claude-sonnet-5"), "anthropic-messages http://127.0.0.1:1/proxy 9 0 0 false")
	Equal(t, describe("claude-next"), "anthropic-messages http://127.0.0.1:1/proxy 8 0 0 false")
	Equal(t, r.notices.String(), "")
}

func TestKeyPrecedence(t *testing.T) {
	const configured = `"anthropic": {"apiKey": "configured"}`
	stored := func(key string) string { return `{"anthropic": {"type": "api_key", "key": "` + key + `"}}` }
	const piToken = `{"anthropic": {"type": "oauth", "access": "Pi's", "refresh": "r", "expires": 1}}`
	for _, test := range []struct {
		want string
		rig
	}{
		{"flag false", newRig(t, anthropicKey+"flag=flag", configured, ".pith/auth.json", stored("x"))},
		{"stored false", newRig(t, anthropicKey, configured, ".pith/auth.json", stored("stored"))},
		{"configured false", newRig(t, anthropicKey, configured)},
		{"Pi's false", newRig(t, anthropicKey, "", ".pi/agent/auth.json", stored("Pi's"))},
		{"a false", newRig(t, anthropicKey+"ANTHROPIC_AUTH_TOKEN=t", "", ".pi/agent/auth.json", piToken, ".pith/auth.json", piToken)},
		{"t true", newRig(t, "ANTHROPIC_AUTH_TOKEN=t", "")},
		{"a true", newRig(t, anthropicKey, `"anthropic": {"authHeader": true}`)},
	} {
		choice, err := test.Match(t.Context(), "anthropic", "sonnet")
		NoError(t, err)
		got, err := choice.source.resolve(t.Context(), nil)
		NoError(t, err)
		Equal(t, fmt.Sprint(got.APIKey, " ", got.Bearer), test.want)
	}
}

func TestSigningOutStopsAnOpenClient(t *testing.T) {
	r := newRig(t, "", "")
	account, err := r.Account("amazon-bedrock")
	NoError(t, err)
	ErrorContains(t, account.SaveKey(t.Context(), "k", []Variable{{"AWS_REGION", "eu west"}}), "nothing is stored: set AWS_REGION")
	NoError(t, account.SaveKey(t.Context(), "k", []Variable{{"AWS_REGION", "eu-west-1"}}))
	entry, err := r.First(t.Context())
	NoError(t, err)
	Equal(t, entry.Model().ID+" "+entry.Model().BaseURL, "eu.anthropic.claude-opus-5-5 https://bedrock-runtime.eu-west-1.amazonaws.com")
	NoError(t, account.Forget(t.Context()))
	_, err = entry.source.resolve(t.Context(), nil)
	ErrorContains(t, err, "no credentials for amazon-bedrock")
}

func TestOnlyAWrittenOutputLimitIsTheUsers(t *testing.T) {
	r := newRig(t, "ANTHROPIC_API_KEY=made-up", `"anthropic": {"modelOverrides": {"claude-opus-5": {"maxTokens": 900}, "claude-sonnet-5": {"contextWindow": 900000}}}`)
	for id, want := range map[string]bool{"claude-opus-5": true, "claude-sonnet-5": false} {
		t.Run(id, func(t *testing.T) {
			entry, err := r.Exact(t.Context(), "anthropic", id)
			NoError(t, err)
			Equal(t, entry.Model().MaxTokens > 0, true)
			Equal(t, wire.UserLimitsOutput(&llm.Request{Model: entry.Model()}), want)
		})
	}
}
