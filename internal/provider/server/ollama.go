package server

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/llm"
)

const ollamaWindowRemedy = "Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more, or set num_ctx in a Modelfile."

// ollamaEffortPhrases are those with which Ollama refuses an effort. A proxy passes them on, so they count from any server.
var ollamaEffortPhrases = []string{"invalid reasoning value", "invalid think value"}

// ollama is Ollama, through its OpenAI API. How it gets a window is in variant.go.
func ollama() Traits {
	return Traits{
		Kind:           "ollama",
		Provider:       "ollama",
		ReasoningField: "reasoning",
		Warms:          true,
		TakesSchema:    true,
		RenderLoads:    true,
		LoadsOnDemand:  true,
		Overflow:       Cuts,
		WindowRemedy:   ollamaWindowRemedy,
		// Once a token is out, it sends an empty chunk in place of any error.
		SilentFailure: &llm.Error{
			Kind: llm.Erratic,
			Message: "Ollama failed in the middle of the reply, and tells why only in its log; " +
				"often the model wrote a call that it could not parse, or ran out of memory",
		},

		thinking:   fieldThinking(),
		recognize:  recognizeOllama,
		adjust:     markOllamaLoaded,
		describe:   describeOllama,
		render:     renderOnOllama,
		template:   ollamaTemplate,
		parsesText: alwaysParsesText,
	}
}

// hasOllamaPort reports whether the server listens where Ollama does by default.
func (s *Server) hasOllamaPort() bool { return strings.Contains(s.baseURL+"/", ":11434/") }

// ollamaLoaded is a row of Ollama's list of the models in memory.
type ollamaLoaded struct {
	Name   string `json:"name"`
	Window int    `json:"context_length"`
}

func recognizeOllama(ctx context.Context, s *Server, _ listing, info *Info) bool {
	var running struct {
		Models *[]ollamaLoaded `json:"models"`
	}
	if s.ask(ctx, "/api/ps", nil, &running) != nil || running.Models == nil {
		return false
	}
	info.details = *running.Models
	info.Models = slices.DeleteFunc(info.Models, func(o Offer) bool { return original(o.ID) != o.ID })
	return true
}

// markOllamaLoaded marks the models that Ollama has in memory the way that pith's
// next request needs them. For any other, that request will load it anew.
func markOllamaLoaded(s *Server, info *Info) {
	inMemory, _ := info.details.([]ollamaLoaded)
	for i := range info.Models {
		offer := &info.Models[i]
		offer.Loaded = false
		offer.Window = 0
		w := s.wantedWindowOf(offer.ID)
		for _, loaded := range inMemory {
			fits := loaded.Name == offer.ID
			if w != nil && !w.refused.Load() {
				fits = loaded.Name == w.variant(offer.ID) || fits && loaded.Window >= w.window
			}
			if fits {
				offer.Loaded = true
				offer.Window = loaded.Window
			}
		}
	}
}

// ollamaModel is the answer of /api/show.
type ollamaModel struct {
	Capabilities []string `json:"capabilities"`
	// Thinking is nil in older versions. Its values are true, false and the names of efforts.
	Thinking *struct {
		Values []any `json:"values"`
	} `json:"thinking"`
	// Parameters has a name and a value on each line.
	Parameters string         `json:"parameters"`
	Metadata   map[string]any `json:"model_info"`
	Template   string         `json:"template"`
	Modelfile  string         `json:"modelfile"`
	RemoteHost string         `json:"remote_host"`
}

func describeOllama(ctx context.Context, s *Server, offer Offer, p *Profile) {
	var model ollamaModel
	if s.ask(ctx, "/api/show", map[string]string{"model": offer.ID}, &model) != nil {
		return
	}
	p.described = true
	p.Sampling = model.sampling()
	p.template = model.templateText()
	if model.Capabilities != nil {
		p.vision = slices.Contains(model.Capabilities, "vision")
		p.toolless = !slices.Contains(model.Capabilities, "tools")
	}
	if model.Capabilities != nil || model.Thinking != nil {
		p.Thinking.addOptions(model.thinkingOptions())
	}
	// The model runs in Ollama's cloud, which counts each request.
	if model.RemoteHost != "" {
		p.Traits.Warms = false
		p.Traits.render = nil
	}
}

func (m ollamaModel) thinkingOptions() []string {
	if m.Thinking == nil && slices.Contains(m.Capabilities, "thinking") {
		return []string{"off", "low", "medium", "high"}
	}
	if m.Thinking == nil {
		return nil
	}
	var options []string
	for _, value := range m.Thinking.Values {
		name, named := value.(string)
		switch {
		case named:
			options = append(options, name)
		case value == true:
			options = append(options, "on")
		case value == false:
			options = append(options, "off")
		}
	}
	return options
}

// sampling returns the temperature and top_p that Ollama's own API would use.
// Its OpenAI API sets both to 1 unless the request has them.
func (m ollamaModel) sampling() map[string]any {
	sampling := map[string]any{}
	if m.RemoteHost == "" {
		sampling["temperature"] = 0.8
		sampling["top_p"] = 0.9
	}
	metadataKeys := map[string]string{
		"temperature": "general.sampling.temp",
		"top_p":       "general.sampling.top_p",
	}
	for name, key := range metadataKeys {
		if value, ok := m.Metadata[key].(float64); ok {
			sampling[name] = value
		}
	}
	for line := range strings.Lines(m.Parameters) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		valid := err == nil && value >= 0 && value <= 100
		if valid && (name == "temperature" || name == "top_p") {
			sampling[name] = value
		}
	}
	return sampling
}

// templateText adds the name of the built-in renderer, which many models have in place of a template.
func (m ollamaModel) templateText() string {
	for line := range strings.Lines(m.Modelfile) {
		if strings.HasPrefix(line, "RENDERER ") {
			return line + m.Template
		}
	}
	return m.Template
}

func ollamaTemplate(ctx context.Context, s *Server, modelID string) string {
	var model ollamaModel
	// Without an answer the template is empty, which means unknown.
	_ = s.ask(ctx, "/api/show", map[string]string{"model": modelID}, &model)
	return model.templateText()
}

// ollamaRenders reports whether this is Ollama 0.12 or later. An earlier one would
// answer the request, and so push the user's prompt out of its cache.
func (s *Server) ollamaRenders(ctx context.Context) bool {
	var answer struct {
		Version string `json:"version"`
	}
	if s.ask(ctx, "/api/version", nil, &answer) != nil {
		return false
	}
	var major, minor int
	_, err := fmt.Sscanf(answer.Version, "%d.%d", &major, &minor)
	return err == nil && (major > 0 || minor >= 12)
}

func renderOnOllama(ctx context.Context, s *Server, _ string, request []byte) (string, error) {
	if !s.ollamaRenders(ctx) {
		return "", ErrNoRender
	}
	body, err := withFields(request, map[string]any{"_debug_render_only": true, "stream": false, "stream_options": nil})
	if err != nil {
		return "", err
	}
	var answer struct {
		Debug struct {
			Prompt string `json:"rendered_template"`
		} `json:"_debug_info"`
	}
	if err := s.askAndLoad(ctx, "chat/completions", body, &answer); err != nil {
		return "", err
	}
	return checkPrompt(answer.Debug.Prompt)
}
