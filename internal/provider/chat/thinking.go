package chat

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// thinking is a request's thinking level in the provider's terms.
type thinking struct {
	on bool
	// effort is empty when thinking is off, unless the model has a word for that.
	effort string
	// fitted says that pith has chosen the effort for this server, and not the user.
	fitted bool
	// budget is what the caller has set for the level.
	budget int
	// serverBudget goes into the server's own field for it. It is zero if the user has settled that.
	serverBudget int
}

// thinkingOf fits a request's level to what the server says of the model. The user's settings come first.
func thinkingOf(req *llm.Request, compat compat, steering server.Thinking) thinking {
	level := cmp.Or(req.Thinking, llm.ThinkingOff)
	t := thinking{on: wire.Thinks(req)}
	if t.on {
		t.effort = cmp.Or(compat.ReasoningEffort, string(level))
		t.budget = capBudget(req, req.ThinkingBudget)
	}
	t.effort = wire.Effort(req, t.effort)
	if !steering.Steers() || !req.Model.Reasoning {
		return t
	}

	word := req.Model.ThinkingLevelMap[level]
	mapsWord := word != nil && (!compat.FitThinkingLevels || *word != string(level))
	usersWord := mapsWord || (t.on && compat.ReasoningEffort != "")
	fit, effort := steering.Fit(level)
	switch {
	case usersWord:
	case compat.ThinkingFormat == "":
		t.on = fit != llm.ThinkingOff
		t.effort = effort
		t.fitted = true
	case t.on && effort != "":
		t.effort = effort
		t.fitted = true
	}

	if samplingSetsEffort(req) {
		t.effort = ""
		t.fitted = false
	}

	if !t.on || compat.ThinkingTokenBudgetField != "" || compat.SupportsThinkingTokenBudget != nil {
		return t
	}
	switch level {
	case llm.ThinkingOff:
		// The model cannot turn its thinking off, so it gets the budget of its nearest level.
		t.serverBudget = wire.Budget(&llm.Request{Thinking: fit})
	case llm.ThinkingXHigh, llm.ThinkingMax:
		t.serverBudget = req.ThinkingBudget
	default:
		t.serverBudget = wire.Budget(req)
	}
	t.serverBudget = capBudget(req, t.serverBudget)
	return t
}

// samplingParam returns the value that the user's sampling parameters have for a request, or nil.
func samplingParam(req *llm.Request, name string) json.RawMessage {
	if value := req.Model.SamplingParamsByLevel[req.Thinking][name]; value != nil {
		return value
	}
	return req.Model.SamplingParams[name]
}

// samplingSetsEffort reports whether those parameters hold an effort, in either of the places where servers look for it.
func samplingSetsEffort(req *llm.Request) bool {
	var variables jsonio.Object
	// The user may have set no variables.
	_ = jsonio.Unmarshal(samplingParam(req, "chat_template_kwargs"), &variables)
	return samplingParam(req, "reasoning_effort") != nil || variables.Get("reasoning_effort") != nil
}

// capBudget returns as much of a thinking budget as the model's output limit has room for, next to an answer.
func capBudget(req *llm.Request, budget int) int {
	const minAnswer = 1024
	if req.Model.MaxTokens == 0 {
		return budget
	}
	return min(budget, max(req.Model.MaxTokens-minAnswer, 0))
}

// addThinking adds the thinking level to a request's parameters, and to its template's variables.
func (c *Client) addThinking(p, variables params, req *llm.Request, compat compat, steering server.Thinking) error {
	t := thinkingOf(req, compat, steering)
	t.addBudget(p, compat, steering)
	if compat.ThinkingFormat == "" && steering.Steers() {
		if !compat.SupportsReasoningEffort {
			t.effort = ""
		}
		steering.Steer(p, variables, t.on, t.effort)
		return nil
	}

	switch compat.ThinkingFormat {
	case "", "openai":
		switch {
		case t.on || t.effort != "" || compat.vendor:
		case steering.Steers():
			_, word := steering.Fit(llm.ThinkingOff)
			steering.Steer(p, variables, false, word)
		default:
			c.server.GuessThinkingOff(p, variables)
		}
	case "qwen":
		p["enable_thinking"] = t.on
	case "zai", "deepseek", "ant-ling":
		p["thinking"] = params{"type": "disabled"}
		if t.on {
			p["thinking"] = params{"type": "enabled"}
		}
	case "together":
		p["reasoning"] = params{"enabled": t.on}
	case "baseten":
		p["chat_template_args"] = t.fill(params{}, compat.ChatTemplateArgs)
	case "qwen-chat-template":
		variables["enable_thinking"] = t.on
		variables["preserve_thinking"] = true
		return nil
	case "chat-template":
		t.fill(variables, compat.ChatTemplateKwargs)
		return nil
	case "openrouter":
		p["reasoning"] = params{"effort": cmp.Or(t.effort, "none")}
		return nil
	case "string-thinking":
		p["thinking"] = cmp.Or(t.effort, "none")
		return nil
	default:
		return fmt.Errorf("%s has the unknown compat.thinkingFormat %q; %s",
			req.Model, compat.ThinkingFormat, c.server.Remedies().ListThinkingFormats)
	}
	if t.effort != "" && compat.SupportsReasoningEffort {
		p["reasoning_effort"] = t.effort
	}
	return nil
}

func (t thinking) addBudget(p params, compat compat, steering server.Thinking) {
	if t.serverBudget > 0 {
		steering.Budget(p, t.serverBudget)
	}
	field := compat.ThinkingTokenBudgetField
	if field == "" && isTrue(compat.SupportsThinkingTokenBudget) {
		field = "thinking_token_budget"
	}
	if field != "" && t.budget > 0 {
		p[field] = t.budget
		steering.Close(p)
	}
}

// fill adds a template's variables to filled, and replaces each {"$var": NAME} among them.
func (t thinking) fill(filled params, variables jsonio.Object) params {
	for _, variable := range variables {
		var ref struct {
			Name        string `json:"$var"`
			OmitWhenOff bool   `json:"omitWhenOff"`
		}
		switch {
		case jsonio.Unmarshal(variable.Value, &ref) != nil || ref.Name == "":
			filled[variable.Key] = json.RawMessage(variable.Value)
		case ref.OmitWhenOff && !t.on:
		case ref.Name == "thinking.enabled":
			filled[variable.Key] = t.on
		case ref.Name == "thinking.effort" && t.effort != "":
			filled[variable.Key] = t.effort
		case ref.Name == "thinking.budget" && t.budget > 0:
			filled[variable.Key] = t.budget
		}
	}
	return filled
}
