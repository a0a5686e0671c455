package cloud_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/provider/clients"
	"github.com/pith/pith/internal/provider/server"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// env takes "NAME=value NAME=value".
func env(variables string) cloud.Env {
	return func(name string) string {
		_, rest, _ := strings.Cut(" "+variables, " "+name+"=")
		value, _, _ := strings.Cut(rest, " ")
		return value
	}
}

func TestEveryModelIsUsable(t *testing.T) {
	for _, p := range cloud.Providers {
		models := p.Models(env(""))
		if len(models) == 0 || p.KeyVar+p.BearerVar == "" {
			t.Errorf("%s has no model or no variable", p.ID)
		}
		for _, m := range append(models, p.Retired(env(""))...) {
			m.API = p.API(m.ID)
			_, err := provider.New(m.API, provider.Endpoint{})
			if cost := m.Cost; err != nil || m.MaxTokens >= m.ContextWindow || cost.CacheRead > cost.Input || cost.CacheWrite < cost.Input ||
				len(clients.IgnoredCompat(m)) > 0 {
				t.Errorf("%s: %v %+v", p.ID, err, m)
			}
		}
	}
	files, _ := filepath.Glob("models/*.json")
	retired, _ := filepath.Glob("models/retired/*.json")
	for _, file := range append(files, retired...) {
		if cloud.Find(strings.TrimSuffix(filepath.Base(file), ".json")) == nil {
			t.Errorf("%s belongs to no provider", file)
		}
	}
}

func model(name string) llm.Model {
	providerID, id, _ := strings.Cut(name, "/")
	return cloud.Find(providerID).Guess(id)[0]
}

func TestThinkingLevels(t *testing.T) {
	for name, want := range map[string]string{
		"anthropic/claude-opus-5":                       "off low medium high xhigh max",
		"anthropic/claude-fable-5":                      "low medium high xhigh max",
		"anthropic/claude-haiku-4-5-20251001":           "off minimal low medium high",
		"github-copilot/claude-sonnet-4.6":              "off low medium high max",
		"amazon-bedrock/global.anthropic.claude-opus-5": "off low medium high xhigh max",
		"openai/gpt-5":                                  "minimal low medium high",
		"openai/gpt-5.2":                                "off low medium high xhigh",
		"openai/gpt-5.2-codex":                          "low medium high",
		"openai/o3":                                     "low medium high",
		"openai/gpt-4.1":                                "off",
		"google/gemini-3-pro-preview":                   "low high",
		"google/gemini-2.5-flash":                       "off minimal low medium high",
		"deepseek/deepseek-v4-pro":                      "off high max",
		"groq/openai/gpt-oss-120b":                      "low medium high",
	} {
		Equal(t, name+fmt.Sprint(model(name).ThinkingLevels()), name+"["+want+"]")
	}
}

func TestPrices(t *testing.T) {
	for name, want := range map[string]string{
		"anthropic/claude-opus-5":      "5 25 0.5 6.25; 5 25",
		"openai/gpt-5.4":               "2.5 15 0.25 2.5; 5 22.5",
		"google/gemini-3-pro-preview":  "2 12 0.2 2; 4 18",
		"google/gemini-3.7-flash":      "0.75 3.75 0.075 0.75; 0.75 3.75",
		"anthropic/claude-opus-5-next": "0 0 0 0; 0 0",
	} {
		r := model(name).Cost
		long := r.Price(llm.Usage{Input: 1e6, Output: 1e6})
		Equal(t, fmt.Sprint(r.Input, r.Output, r.CacheRead, r.CacheWrite, "; ", long.Input, long.Output), want)
	}
}

func TestTheNewestModels(t *testing.T) {
	const alwaysThinks = "[low medium high xhigh max]"
	for name, want := range map[string]string{
		"anthropic/claude-opus-5-6":                       "1000000 4 20 " + alwaysThinks,
		"anthropic/claude-sonnet-5-6":                     "1000000 2 10 " + alwaysThinks,
		"anthropic/claude-opus-5-5":                       "1000000 4 20 " + alwaysThinks,
		"anthropic/claude-haiku-5-5":                      "1000000 0.1 0.5 [off low medium high xhigh max]",
		"anthropic/claude-mythos-5-2":                     "1000000 8 40 " + alwaysThinks,
		"anthropic/claude-sonnet-4-6":                     "1000000 3 15 [off low medium high max]",
		"google-vertex/claude-opus-5-5":                   "1000000 4 20 " + alwaysThinks,
		"amazon-bedrock/us.anthropic.claude-opus-5-5":     "1000000 4.4 22 " + alwaysThinks,
		"amazon-bedrock/global.anthropic.claude-opus-5-5": "1000000 4 20 " + alwaysThinks,
		"openai/gpt-6-astra":                              "922000 10 50 " + alwaysThinks,
		"openai/gpt-6-luna":                               "922000 0.1 0.5 [off low medium high xhigh max]",
		"openai/gpt-6.2-sol":                              "922000 2 10 " + alwaysThinks,
		"openai/gpt-5.4-mini":                             "272000 0.75 4.5 [off low medium high xhigh]",
		"vercel-ai-gateway/openai/gpt-6.2-sol":            "1050000 2 10 " + alwaysThinks,
		"google/gemini-4-carbon":                          "1048576 4 20 [low medium high]",
		"google/gemini-2.5-pro":                           "1048576 1.25 10 [minimal low medium high]",
	} {
		t.Run(name, func(t *testing.T) {
			m := model(name)
			Equal(t, fmt.Sprint(m.ContextWindow, m.Cost.Input, m.Cost.Output, m.ThinkingLevels()), want)
		})
	}
}

func TestADefaultIsNotRetired(t *testing.T) {
	for _, p := range cloud.Providers {
		id := p.Models(env(""))[0].ID
		if slices.ContainsFunc(p.Retired(env("")), func(m llm.Model) bool { return m.ID == id }) {
			t.Errorf("%s starts with %s", p.ID, id)
		}
	}
	Equal(t, cloud.Find("openai").Models(env(""))[0].ID, "gpt-6.2-sol")
	Equal(t, cloud.Find(cloud.Bedrock).Models(env("AWS_REGION=us-gov-west-1"))[0].ID, "us-gov.anthropic.claude-opus-5-5")
}

func TestUnknownModelTakesAfterItsRelative(t *testing.T) {
	next := model("anthropic/claude-opus-5-next")
	Equal(t, fmt.Sprint(next.ID, next.ContextWindow, next.Vision()), "claude-opus-5-next1000000 true")
	stranger := model("anthropic/other")
	Equal(t, fmt.Sprint(stranger.ContextWindow, stranger.Reasoning, stranger.Vision()), "128000 false false")
}

func TestAddresses(t *testing.T) {
	for _, test := range []struct{ provider, model, configured, env, want string }{
		{"anthropic", "", "http://proxy", "", "http://proxy"},
		{"azure", "", "", "", "set AZURE_OPENAI_BASE_URL"},
		{"azure", "", "http://proxy", "AZURE_OPENAI_RESOURCE_NAME=mine", "https://mine.openai.azure.com/openai/v1"},
		{"azure", "", "", "AZURE_OPENAI_RESOURCE_NAME=x AZURE_OPENAI_BASE_URL=https://r.ai.azure.com/", "https://r.ai.azure.com/openai/v1"},
		{"azure", "", "https://r.openai.azure.com/openai/v1/responses?a=b", "", "https://r.openai.azure.com/openai/v1"},
		{"azure", "", "", "AZURE_OPENAI_API_VERSION=preview AZURE_OPENAI_RESOURCE_NAME=r", "https://r.openai.azure.com/openai/v1?api-version=preview"},
		{"azure", "", "", "AZURE_OPENAI_RESOURCE_NAME=other.example/", "set AZURE_OPENAI_RESOURCE_NAME to a name of only"},
		{"amazon-bedrock", "", "", "", "https://bedrock-runtime.us-east-1.amazonaws.com"},
		{"amazon-bedrock", "", "", "AWS_DEFAULT_REGION=eu-west-1", "https://bedrock-runtime.eu-west-1.amazonaws.com"},
		{"amazon-bedrock", "arn:aws:bedrock:eu-west-3:1:x/y", "", "AWS_REGION=us-west-2", "https://bedrock-runtime.eu-west-3.amazonaws.com"},
		{"amazon-bedrock", "arn:aws:bedrock:other.example/:1:x/y", "", "", "set AWS_REGION to a name of only"},
		{"amazon-bedrock", "", "", "AWS_REGION=us-gov-west-1 AWS_USE_FIPS_ENDPOINT=true", "https://bedrock-runtime-fips.us-gov-west-1.amazonaws.com"},
		{"amazon-bedrock", "", "", "AWS_REGION=cn-north-1", "https://bedrock-runtime.cn-north-1.amazonaws.com.cn"},
		{"amazon-bedrock", "", "", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=https://vpc.example/", "https://vpc.example"},
		{"amazon-bedrock", "", "", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=vpc.example", "set AWS_ENDPOINT_URL_BEDROCK_RUNTIME to a URL"},
		{"cloudflare-ai-gateway", "", "", "CLOUDFLARE_ACCOUNT_ID=a", "set CLOUDFLARE_GATEWAY_ID"},
		{"cloudflare-ai-gateway", "claude-x", "", "CLOUDFLARE_ACCOUNT_ID=a CLOUDFLARE_GATEWAY_ID=g", "https://gateway.ai.cloudflare.com/v1/a/g/anthropic"},
	} {
		got, err := cloud.Find(test.provider).Address(llm.Model{ID: test.model, BaseURL: test.configured}, env(test.env))
		if strings.HasPrefix(test.want, "set ") {
			ErrorContains(t, err, test.want)
		} else {
			Equal(t, got, test.want)
		}
	}
	for location, host := range map[string]string{"global": "aiplatform", "us-east5": "us-east5-aiplatform"} {
		got, _ := cloud.VertexProject(env("GCLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=" + location))
		Equal(t, got, "https://"+host+".googleapis.com/v1/projects/p/locations/"+location)
	}
	Equal(t, cloud.Find(cloud.Bedrock).Models(env("AWS_REGION=eu-west-1"))[0].ID, "eu.anthropic.claude-opus-5-5")
	Equal(t, cloud.Find(cloud.Bedrock).Models(env("AWS_REGION=ap-south-1"))[0].ID, "global.anthropic.claude-opus-5-5")
	Equal(t, cloud.Find("vercel-ai-gateway").API("anthropic/claude-sonnet-5"), llm.APIMessages) // for its cache breakpoints
}

func TestBedrockListsEachModelOnceForARegion(t *testing.T) {
	ids := func(models []llm.Model) string {
		var all []string
		for _, m := range models {
			all = append(all, m.ID)
		}
		return " " + strings.Join(all, " ") + " "
	}
	bedrock := cloud.Find(cloud.Bedrock)
	europe := ids(bedrock.Models(env("AWS_REGION=eu-west-1")))
	Contains(t, europe, " eu.amazon.nova-pro-v1:0 ", " global.openai.gpt-6-sol ", " qwen.qwen3-coder-next ")
	Lacks(t, europe, " us.", " amazon.nova-pro", " global.anthropic.claude-opus-5-5 ")
	Contains(t, ids(bedrock.Retired(env("AWS_REGION=ap-northeast-1"))), " jp.anthropic.claude-opus-5-5 ")
}

func TestList(t *testing.T) {
	for answer, want := range map[string][]string{
		`{"data": [{"id": "a", "max_context_length": 9, "capabilities": {"vision": true, "reasoning": true}}, {"id": "b", "capabilities": {"function_calling": false}},
			{"id": "whisper-3", "context_window": 1}, {"id": "c", "context_window": 7}]}`: {"a 9 true true", "c 7 false false"},
		`[{"id": "moonshotai/Kimi-K3", "type": "chat"}, {"id": "flux", "type": "image"}]`: {"moonshotai/Kimi-K3 1048576 true true"},
		`<html>`: nil,
	} {
		script := StartScript(t).Route("/v1/models", answer)
		models, err := cloud.Find("together").List(t.Context(), server.New(script.URL+"/v1", nil, nil))
		var got []string
		for _, m := range models {
			got = append(got, fmt.Sprintf("%s %d %t %t", m.ID, m.ContextWindow, m.Vision(), m.Reasoning))
		}
		if !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func BenchmarkModels(b *testing.B) {
	for _, id := range []string{"anthropic", "openrouter"} {
		b.Run(id, func(b *testing.B) {
			for b.Loop() {
				cloud.Find(id).Models(env(""))
			}
		})
	}
}
