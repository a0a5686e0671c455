package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// llamaBudgetField takes the thinking budget in every build of llama-server.
const llamaBudgetField = "thinking_budget_tokens"

// llamaCpp is llama-server, with one model or as a router.
func llamaCpp() Traits {
	thinking := templateThinking()
	thinking.budget = func(params map[string]any, tokens int) { params[llamaBudgetField] = tokens }
	thinking.messageField = "reasoning_budget_message" // Only newer builds know this field.
	return Traits{
		Kind:           LlamaCpp,
		Provider:       string(LlamaCpp),
		TakesVariables: true,
		ReasoningField: "reasoning_content",
		Params:         map[string]any{"return_progress": true},
		Prefill: Prefill{
			// Stock builds and the prefill fork each ignore the other's word for the echo.
			Params: map[string]any{
				"continue_final_message": true,
				"add_generation_prompt":  false,
				"echo":                   true,
				"return_prefill":         true,
			},
			Text:           true,
			Thinking:       true,
			Calls:          true,
			EchoesText:     true,
			EchoesThinking: true,
			HasLookalikes:  true,
		},
		Warms:         true,
		TakesGrammar:  true,
		TakesSchema:   true,
		LoadsOnDemand: true,
		Overflow:      Refuses,
		WindowRemedy:  "Start llama-server with -c 32768.",
		// The server closes the connection even though it offers to keep it.
		ClosesStreams: true,

		thinking:        thinking,
		listsWithoutKey: true,
		recognize:       recognizeLlama,
		describe:        describeLlama,
		load:            loadOnRouter,
		render:          renderOnLlama,
		template:        llamaTemplate,
		tokenize:        tokenizeOnLlama,
		parsesText:      llamaParsesText,
		check:           checkLlama,
	}
}

// unnamedLlama is a llama-server whose list of models a proxy has rewritten.
func unnamedLlama() Traits {
	traits := llamaCpp()
	traits.recognize = func(ctx context.Context, s *Server, _ listing, info *Info) bool {
		return len(info.Models) == 1 && s.fillOnlyModel(ctx, info)
	}
	return traits
}

func recognizeLlama(ctx context.Context, s *Server, list listing, info *Info) bool {
	if !list.ownedBy("llamacpp") {
		return false
	}
	for i, m := range list.Data {
		_, routed := m.Status.(map[string]any)
		info.Models[i].Loaded = info.Models[i].Loaded || !routed
	}
	info.anyName = len(info.Models) == 1
	// Older builds do not list the window.
	if info.anyName && info.Models[0].Window == 0 {
		s.fillOnlyModel(ctx, info)
	}
	return true
}

// fillOnlyModel completes a server's one model from /props, and reports whether that told the window.
func (s *Server) fillOnlyModel(ctx context.Context, info *Info) bool {
	window := s.llamaProps(ctx, info.Models[0].ID).Settings.Window
	if window == 0 {
		return false
	}
	info.anyName = true
	info.Models[0].Loaded = true
	info.Models[0].Window = window
	return true
}

type llamaProps struct {
	Settings struct {
		Window int `json:"n_ctx"`
	} `json:"default_generation_settings"`
	Modalities struct {
		Vision bool `json:"vision"`
	} `json:"modalities"`
	Sleeping bool   `json:"is_sleeping"`
	Slots    int    `json:"total_slots"`
	Template string `json:"chat_template"`
	Caps     struct {
		// Efforts leaves out those that render like an unknown word. Both lists are nil in older builds.
		Efforts        []string `json:"reasoning_effort_levels"`
		RefusedEfforts []string `json:"reasoning_effort_rejected"`
		// ToolCalls is false for a template that does not render calls, from which the server would learn their notation.
		ToolCalls *bool `json:"supports_tool_calls"`
	} `json:"chat_template_caps"`
}

// llamaProps is zero for a model that a router has not loaded.
func (s *Server) llamaProps(ctx context.Context, modelID string) llamaProps {
	var props llamaProps
	if s.ask(ctx, "/props?autoload=false&model="+url.QueryEscape(modelID), nil, &props) != nil {
		return llamaProps{}
	}
	return props
}

func describeLlama(ctx context.Context, s *Server, offer Offer, p *Profile) {
	props := s.llamaProps(ctx, offer.ID)
	props.describe(ctx, s, offer.ID, p)
	// A build that does not list its efforts is also too old to take the closing message.
	if p.described && props.Caps.Efforts == nil {
		p.Thinking.AbruptBudgetField = llamaBudgetField
	}
}

// describe serves every program that has llama-server's /props.
func (props llamaProps) describe(ctx context.Context, s *Server, modelID string, p *Profile) {
	p.described = props.Settings.Window > 0 || props.Slots > 0 || props.Template != ""
	p.vision = p.vision || props.Modalities.Vision
	p.slots = max(props.Slots, 1)
	p.template = props.Template
	p.CallsUnparsed = props.Caps.ToolCalls != nil && !*props.Caps.ToolCalls
	if props.Template == "" {
		return
	}
	template := templateOn(ctx, s, p.Traits, modelID, props.Template)
	template.listed = props.Caps.Efforts
	if props.Sleeping && !s.isLatest(modelID) {
		// Rendering would wake the server.
		template.render = nil
	}
	caps := props.Caps
	listsEfforts := len(caps.Efforts) > 0 && caps.RefusedEfforts != nil
	if listsEfforts && !strings.Contains(props.Template, "no_think") {
		template.reported = &effortUse{
			own:          caps.Efforts,
			refused:      caps.RefusedEfforts,
			takesUnknown: !template.raisesOverEffort(),
		}
	}
	template.describe(&p.Thinking)
}

// loadOnRouter asks in the way that a chat request does, so that a router which is not to load on demand does not.
func loadOnRouter(ctx context.Context, s *Server, modelID string) error {
	return s.askAndLoad(ctx, "/props?model="+url.QueryEscape(modelID), nil, new(any))
}

func renderOnLlama(ctx context.Context, s *Server, _ string, request []byte) (string, error) {
	var rendered struct {
		Prompt string `json:"prompt"`
	}
	if err := s.ask(ctx, "/apply-template?autoload=false", json.RawMessage(request), &rendered); err != nil {
		return "", err
	}
	return checkPrompt(rendered.Prompt)
}

// ClosesThoughts reports whether a llama-server can be given a finished thought, and continue with the answer.
func (s *Server) ClosesThoughts(ctx context.Context, modelID string) bool {
	const thought = "A whole thought."
	request := map[string]any{
		"model": modelID,
		"messages": []map[string]string{{"role": "user", "content": "Hello"}, {
			"role":              "assistant",
			"content":           "",
			"reasoning_content": thought,
		}},
		"continue_final_message": "content",
		"add_generation_prompt":  false,
	}
	// A server that refuses the request cannot continue a thought.
	prompt, _ := s.Render(ctx, modelID, jsonio.MustMarshal(request))
	_, closing, found := strings.Cut(prompt, thought)
	return found && strings.TrimSpace(closing) != ""
}

// checkLlama checks more than the port, since a llama-server that is told to stop often closes its port and leaves its streams open
// for ever.
func checkLlama(ctx context.Context, s *Server, modelID string) Health {
	err := s.ask(ctx, "/health", nil, new(any))
	if errors.Is(err, syscall.ECONNREFUSED) {
		return Gone
	}
	// Either of the following is a new process on the old one's port.
	e, ok := errors.AsType[*llm.Error](err)
	if ok && e.Status == http.StatusServiceUnavailable && strings.Contains(e.Message, "Loading model") {
		return Gone
	}
	var slots []struct {
		Processing *bool `json:"is_processing"`
	}
	if s.ask(ctx, "/slots?autoload=false&model="+url.QueryEscape(modelID), nil, &slots) != nil || len(slots) == 0 {
		return Working
	}
	for _, slot := range slots {
		if slot.Processing == nil || *slot.Processing {
			return Working
		}
	}
	return Idle
}

func llamaTemplate(ctx context.Context, s *Server, modelID string) string {
	return s.llamaProps(ctx, modelID).Template
}

func tokenizeOnLlama(ctx context.Context, s *Server, modelID string, request []byte) ([]int, error) {
	return s.llamaTokens(ctx, modelID, request, false)
}

// llamaTokens returns the tokens of a request's prompt, with the one that starts every text if that is asked for.
func (s *Server) llamaTokens(ctx context.Context, modelID string, request []byte, withStart bool) ([]int, error) {
	prompt, err := renderOnLlama(ctx, s, modelID, request)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Tokens []int `json:"tokens"`
	}
	err = s.ask(ctx, "/tokenize", map[string]any{
		"model":       modelID,
		"content":     prompt,
		"add_special": withStart,
	}, &answer)
	return answer.Tokens, err
}

// llamaParsesText compares the server's own count of a request with that of its
// prompt as one string. Builds that cannot count a request always read it so.
func llamaParsesText(ctx context.Context, s *Server, modelID string, request []byte) (bool, error) {
	var counted struct {
		Tokens int `json:"input_tokens"`
	}
	err := s.ask(ctx, "chat/completions/input_tokens?autoload=false", json.RawMessage(request), &counted)
	if lacksRoute(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	tokens, err := s.llamaTokens(ctx, modelID, request, true)
	return len(tokens) == counted.Tokens, err
}
