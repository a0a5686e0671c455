package server

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/pith/pith/llm"
)

// ClosingMessage ends a thought that has used up its budget. Without one, models
// go on thinking in their answer, and do much worse.
const ClosingMessage = ClosingSentence + "\n"

// ClosingSentence is [ClosingMessage] for a thought that goes through the chat template, which adds the newlines before its closing tag.
const ClosingSentence = "\n\nI have thought about this enough, and will now go on with what I have."

// FitLevels is the compat key that marks a model's ThinkingLevelMap as pith's
// guess, to which the chat template is not bound.
const FitLevels = "fitThinkingLevels"

// efforts are the levels above "off", in rising order. Their names are the usual words for an effort.
var efforts = []llm.ThinkingLevel{llm.ThinkingMinimal, llm.ThinkingLow, llm.ThinkingMedium, llm.ThinkingHigh, llm.ThinkingXHigh, llm.ThinkingMax}

// commonEfforts are those that every server and most templates with an effort take.
var commonEfforts = []llm.ThinkingLevel{llm.ThinkingLow, llm.ThinkingMedium, llm.ThinkingHigh}

// Thinking says how a model's thinking is steered on one server.
type Thinking struct {
	// levels are those that differ from each other. They are empty if the thinking cannot be steered.
	levels []llm.ThinkingLevel
	// words has the effort that is sent for a level, if one is.
	words map[llm.ThinkingLevel]string
	// guessed says that the levels are not known to be the model's.
	guessed bool

	// toggle turns the thinking on and off, and variable takes the effort. Both are variables of the chat template, and may be empty.
	toggle   toggle
	variable string
	// inField reports whether a word goes into the request's own reasoning_effort. It may be nil.
	inField func(word string) bool

	// budget adds a budget of tokens to a request's parameters. It is nil if the server takes none.
	budget func(params map[string]any, tokens int)
	// messageField takes [ClosingMessage], if it is not empty.
	messageField string
	// effortIsBudget says that the server makes a budget of the efforts up to medium, whatever the template.
	effortIsBudget bool
	// AbruptBudgetField names the parameter for the budget, if the server ends a thought there without [ClosingMessage].
	AbruptBudgetField string

	refused refusals
}

// toggle is a template's variable with its two values. One that is nil is not sent.
type toggle struct {
	name    string
	on, off any
}

// enableThinking is the usual toggle. A template that lacks it ignores it.
var enableThinking = toggle{"enable_thinking", true, false}

func anyWord(string) bool { return true }

func commonWord(word string) bool { return slices.Contains(commonEfforts, llm.ThinkingLevel(word)) }

// templateThinking is for a server that passes variables to a template which pith has not seen.
func templateThinking() Thinking {
	t := Thinking{guessed: true, toggle: enableThinking, variable: "reasoning_effort"}
	t.levels = []llm.ThinkingLevel{llm.ThinkingOff}
	t.addNamed(llm.ThinkingLow, llm.ThinkingMedium, llm.ThinkingHigh, llm.ThinkingXHigh)
	return t
}

// fieldThinking is for a server that takes reasoning_effort, and has not said whether the model thinks.
func fieldThinking() Thinking { return Thinking{guessed: true, inField: anyWord} }

// add offers a level, for which this word is sent unless it is empty.
func (t *Thinking) add(level llm.ThinkingLevel, word string) {
	t.levels = append(slices.Clip(t.levels), level)
	if word != "" {
		words := map[llm.ThinkingLevel]string{level: word}
		maps.Copy(words, t.words)
		t.words = words
	}
}

// addNamed offers levels that are sent under their own names.
func (t *Thinking) addNamed(levels ...llm.ThinkingLevel) {
	for _, level := range levels {
		t.add(level, string(level))
	}
}

// reset takes back what was guessed, for the levels of the model itself to be added.
func (t *Thinking) reset() {
	t.levels = nil
	t.words = nil
	t.guessed = false
}

// addOptions offers the levels of a server that takes reasoning_effort, and lists
// the settings of a model: "off", "on", and the names of efforts.
func (t *Thinking) addOptions(options []string) {
	t.reset()
	for _, level := range efforts {
		if slices.Contains(options, string(level)) {
			t.addNamed(level)
		}
	}
	if !slices.Contains(options, "off") {
		return
	}
	if len(t.levels) == 0 && slices.Contains(options, "on") {
		t.addNamed(llm.ThinkingMedium)
	}
	if len(t.levels) > 0 {
		t.add(llm.ThinkingOff, "none")
	}
}

// Steers reports whether pith knows how this server takes a thinking level.
func (t Thinking) Steers() bool { return t.toggle.name != "" || t.inField != nil }

// Offer returns model with these levels, if there are any. The model's own ThinkingLevelMap takes precedence.
func (t Thinking) Offer(model llm.Model) llm.Model {
	if len(t.levels) == 0 {
		return model
	}
	model.Reasoning = true
	own := model.ThinkingLevelMap
	if t.guessed && len(own) > 0 {
		return model
	}
	model.ThinkingLevelMap = t.levelMap()
	maps.Copy(model.ThinkingLevelMap, own)
	if len(own) == 0 {
		compat := map[string]json.RawMessage{FitLevels: json.RawMessage("true")}
		maps.Copy(compat, model.Compat)
		model.Compat = compat
	}
	return model
}

// levelMap names no more than it must: the usual levels that are hidden, and the highest ones that are offered.
func (t Thinking) levelMap() map[llm.ThinkingLevel]*string {
	levelMap := map[llm.ThinkingLevel]*string{}
	for _, level := range append([]llm.ThinkingLevel{llm.ThinkingOff}, efforts...) {
		offered := slices.Contains(t.levels, level)
		usual := level != llm.ThinkingXHigh && level != llm.ThinkingMax
		switch {
		case usual && !offered:
			levelMap[level] = nil
		case !usual && offered:
			levelMap[level] = new(string(level))
		}
	}
	return levelMap
}

// Fit returns the model's level for the one that is wanted, and the word for
// its effort. The word is empty if none is to be sent.
func (t Thinking) Fit(wanted llm.ThinkingLevel) (llm.ThinkingLevel, string) {
	switch {
	case len(t.levels) > 0:
	case !t.guessed:
		return wanted, ""
	case wanted == llm.ThinkingOff:
		// From here on, only the user's settings say that the model thinks.
		return wanted, t.refused.replace("none")
	default:
		return wanted, t.refused.replace(string(wanted))
	}
	level := llm.Model{Reasoning: true, ThinkingLevelMap: t.levelMap()}.ClampThinking(wanted)
	return level, t.refused.replace(t.words[level])
}

// Steer adds what turns the thinking on or off, and gives it this effort, to a
// request's parameters and to its template's variables.
func (t Thinking) Steer(params, variables map[string]any, on bool, word string) {
	// The usual toggle is sent too, since the server's own parser looks at it.
	for _, toggle := range []toggle{enableThinking, t.toggle} {
		value := toggle.off
		if on {
			value = toggle.on
		}
		if t.toggle.name != "" && value != nil {
			variables[toggle.name] = value
		}
	}
	if word != "" && t.variable != "" {
		variables[t.variable] = word
	}
	if word != "" && t.inField != nil && t.inField(word) {
		params["reasoning_effort"] = word
	}
}

// Close adds the closing message to the parameters of a request with a budget, if the server takes one.
func (t Thinking) Close(params map[string]any) {
	if t.messageField != "" {
		params[t.messageField] = ClosingMessage
	}
}

// Budget adds a budget of tokens to a request's parameters, if the server takes one.
func (t Thinking) Budget(params map[string]any, tokens int) {
	if t.budget != nil && !t.refused.budget {
		t.budget(params, tokens)
		t.Close(params)
	}
}

// GuessThinkingOff turns thinking off on a self-hosted server that pith does not recognize.
// Its models think unless they are told not to, and only the address hints at how to tell them.
func (s *Server) GuessThinkingOff(params, variables map[string]any) {
	switch {
	case s.hasOllamaPort():
		ollama().thinking.Steer(params, variables, false, "none")
	case s.SelfHosted():
		variables[enableThinking.name] = enableThinking.off
	}
}

// Skip has a server that takes a budget end the thought as soon as it begins, without a closing message.
func (t Thinking) Skip(params map[string]any) {
	if t.budget == nil || t.refused.budget {
		return
	}
	t.budget(params, 0)
	if t.messageField != "" {
		params[t.messageField] = "\n"
	}
}
