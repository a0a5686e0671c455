package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

const (
	// liteLLMAlive costs nothing and needs no key, while /health runs every model behind the proxy.
	liteLLMAlive = "/health/liveliness"
	// liteLLMCreated is the time that LiteLLM gives for all models.
	liteLLMCreated = 1677610602.0
)

// liteLLM is the LiteLLM proxy. Its models may cost money, so it gets no request but the user's.
func liteLLM() Traits {
	return Traits{
		Kind:     "litellm",
		Provider: string(Other),
		// A tool choice costs the cache at Anthropic and on SGLang, which may be behind the proxy.
		ChoiceCostsCache: true,
		WindowRemedy:     "Give the model a larger window on its server, and set max_input_tokens in its model_info.",

		thinking:      fieldThinking(),
		windowIsGuess: true,
		recognize:     recognizeLiteLLM,
		describe:      describeLiteLLM,
		check:         checkAt(liteLLMAlive),
		explain:       explainLiteLLM,
	}
}

// liteLLMModel is one deployment in /model/info. What it supports is false or missing where LiteLLM does not know.
type liteLLMModel struct {
	Name   string `json:"model_name"`
	Params struct {
		Model   string `json:"model"`
		APIBase string `json:"api_base"`
	} `json:"litellm_params"`
	Info struct {
		Mode      string   `json:"mode"`
		Window    float64  `json:"max_input_tokens"`
		Vision    bool     `json:"supports_vision"`
		Reasoning bool     `json:"supports_reasoning"`
		Efforts   []string `json:"supported_reasoning_efforts"`
	} `json:"model_info"`
}

// takesVariables reports whether the deployment is a server of the user's, to which unknown fields are passed on.
func (m liteLLMModel) takesVariables() bool {
	provider, _, _ := strings.Cut(m.Params.Model, "/")
	return provider == "hosted_vllm" || provider == "openai" && strings.HasPrefix(m.Params.APIBase, "http://")
}

func recognizeLiteLLM(ctx context.Context, s *Server, list listing, info *Info) bool {
	if !list.ownedBy("openai") {
		return false
	}
	var deployments struct {
		Data []liteLLMModel `json:"data"`
	}
	// The key may allow only the models, and not this endpoint.
	_ = s.ask(ctx, "/model/info", nil, &deployments)
	marked := slices.ContainsFunc(list.Data, func(m listed) bool { return m.Created == liteLLMCreated || m.MaxInputTokens > 0 })
	deployed := slices.ContainsFunc(deployments.Data, func(m liteLLMModel) bool { return m.Name != "" })
	if !marked && !deployed && !s.isLiteLLM(ctx) {
		return false
	}
	info.details = deployments.Data
	for _, deployment := range deployments.Data {
		i := slices.IndexFunc(info.Models, func(o Offer) bool { return o.ID == deployment.Name })
		if i < 0 {
			continue
		}
		mode := deployment.Info.Mode
		if mode != "" && mode != "chat" && mode != "responses" {
			info.Models = slices.Delete(info.Models, i, i+1)
			continue
		}
		offer := &info.Models[i]
		offer.Vision = offer.Vision || deployment.Info.Vision
		window := int(deployment.Info.Window)
		if window > 0 && (offer.Window == 0 || window < offer.Window) {
			// The smallest window counts, since a request may go to any deployment of the name.
			offer.Window = window
		}
	}
	return true
}

func (s *Server) isLiteLLM(ctx context.Context) bool {
	var answer string
	return s.ask(ctx, liteLLMAlive, nil, &answer) == nil && strings.Contains(answer, "alive")
}

// explainListFailure interprets a failure of GET /models. A LiteLLM without a database refuses a missing key with 500, and a wrong key
// with 400.
func (s *Server) explainListFailure(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	mayBeRefusal := failure.Status == http.StatusInternalServerError || failure.Status == http.StatusBadRequest
	if !mayBeRefusal || !s.isLiteLLM(ctx) {
		return err
	}
	s.keyRefused.Store(true)
	return &llm.Error{
		Status:  http.StatusUnauthorized,
		Message: "LiteLLM does not list its models (" + failure.Message + "); check the API key",
	}
}

func describeLiteLLM(_ context.Context, s *Server, offer Offer, p *Profile) {
	deployments, _ := s.Known().details.([]liteLLMModel)
	i := slices.IndexFunc(deployments, func(m liteLLMModel) bool { return m.Name == offer.ID })
	if i < 0 {
		return
	}
	p.described = true
	deployment := deployments[i]
	switch {
	case deployment.takesVariables():
		p.Traits.TakesVariables = true
		p.Thinking = templateThinking()
	case len(deployment.Info.Efforts) > 0:
		options := slices.Clone(deployment.Info.Efforts)
		if slices.Contains(options, "none") {
			options = append(options, "off")
		}
		p.Thinking.addOptions(options)
	case deployment.Info.Reasoning:
		p.Thinking.addOptions([]string{"off", "low", "medium", "high"})
	}
}

// explainLiteLLM judges an error by the words of the model's own server. LiteLLM
// calls every one that comes within a stream an APIConnectionError.
func explainLiteLLM(_ *Server, failure *llm.Error) {
	_, cause, wrapped := strings.Cut(failure.Message, "Exception - ")
	if wrapped && failure.Kind == llm.Transient && failure.Status == http.StatusInternalServerError {
		failure.Kind = fault.FromBody(failure.Status, []byte(cause)).Kind
	}
	if strings.Contains(failure.Message, "No connected db") {
		failure.Message += " (check the API key)"
	}
}

// explainRefusedKey is for a LiteLLM that did not list its models, and so was not recognized.
// Its answer to a request without a key reads like an outage.
func explainRefusedKey(failure *llm.Error) {
	missing := failure.Status == http.StatusInternalServerError && strings.HasSuffix(failure.Message, "Internal Server Error")
	if missing || strings.Contains(failure.Message, "No connected db") {
		failure.Kind = llm.Permanent
		failure.Message += " (LiteLLM does not list its models either; check the API key)"
	}
}
