package provider_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

func TestRealLlamaServer(t *testing.T) {
	endpoint := provider.Endpoint{BaseURL: StartLlama(t, "-c", "4096").URL + "/v1"}
	const answer = "(" + TinyReasoning + ")" + TinyText
	// The Messages endpoint drops a logit_bias, and the others take it.
	calling := map[string]json.RawMessage{"logit_bias": []byte("[[262,30]]")}
	steering := map[string]map[string]json.RawMessage{
		llm.APIChatCompletions: calling, llm.APIResponses: calling, llm.APIMessages: {"tool_choice": []byte(`{"type":"any"}`)},
	}
	for api, steer := range steering {
		t.Run(api, func(t *testing.T) {
			k := newTalk(t, llm.Model{ID: "tiny", API: api, Reasoning: true, SamplingParams: steer}, endpoint).say("Hi from " + api)
			first := k.ask()
			Equal(t, show(first), answer+`[read {"path":"`+TinyArgument+`"}]`)
			Equal(t, first.StopReason, llm.StopToolUse)
			Contains(t, k.streamed(), answer, TinyArgument)

			k.Model.SamplingParams = nil
			second := k.answer().ask()
			Equal(t, show(second), answer)
			reused := second.Usage.CacheRead
			least := first.Usage.Prompt() + len(TinyReasoning+TinyText)
			if reused < least {
				t.Errorf("the server reused %d tokens; want the prompt and the reply, at least %d", reused, least)
			}

			for other := range steering {
				k.Model.API = other
				Equal(t, show(k.use(k.Model, endpoint).say("And through "+other+"?").ask()), answer)
			}
			k.Model.API = api
			k.use(k.Model, endpoint).Thinking = llm.ThinkingOff
			Equal(t, show(k.say("Quickly.").ask()), TinyText)

			k.Model.MaxTokens = 16
			Equal(t, k.say("Briefly.").ask().StopReason, llm.StopLength)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, err := k.client.Stream(ctx, &k.say("Stop.").Request, func(llm.Delta) { cancel() })
			Equal(t, err, context.Canceled)

			k.say(strings.Repeat("x", 5000)).fails(llm.Overflow)
		})
	}
}
