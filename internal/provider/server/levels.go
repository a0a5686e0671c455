package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// The names under which templates take an effort and a switch, the usual one first.
var (
	effortVariables = []string{"reasoning_effort", "reasoning_strength", "thinking_effort"}
	toggles         = []toggle{
		enableThinking,
		{name: "thinking", on: true, off: false},
		{name: "thinking_mode", off: "disabled"},
		{name: "disable_reasoning", off: true},
		{name: "thinking_budget", off: 0},
	}
	// offWords are efforts that mean no thinking.
	offWords = []string{"none", "no_think"}
)

// unknownWord is an effort that no template knows. It shows what a template does with those.
const unknownWord = "unheard"

// effortUse is what a chat template does with each word for an effort.
type effortUse struct {
	// own are the words that give a different prompt than an unknown word does.
	own []string
	// refused are the words that make the template raise an exception.
	refused []string
	// takesUnknown says that an unknown word raises no exception.
	takesUnknown bool
}

func (u effortUse) knows(level llm.ThinkingLevel) bool { return slices.Contains(u.own, string(level)) }

// printsAnything reports whether the template writes any word into the prompt, as that of gpt-oss does.
func (u effortUse) printsAnything() bool {
	for _, level := range efforts {
		if !u.knows(level) {
			return false
		}
	}
	return u.takesUnknown
}

// offWord returns the effort with which the template does not think, if it has one.
func (u effortUse) offWord() string {
	for _, word := range offWords {
		if slices.Contains(u.own, word) && !u.printsAnything() {
			return word
		}
	}
	return ""
}

// chatTemplate finds out which thinking levels a model's template has.
type chatTemplate struct {
	// source is empty if the server does not show it.
	source string
	// render returns the prompt for these parameters and one user message. It is nil if the server cannot.
	render func(params map[string]any) (string, error)
	// reported is the server's own account of the efforts, if it has one.
	reported *effortUse
	// listed are the efforts that the server has found to change the prompt. They may be all that it tells.
	listed []string
}

// templateOn returns the template of a model, to be rendered in the way of these traits.
func templateOn(ctx context.Context, s *Server, traits Traits, modelID, source string) chatTemplate {
	if traits.render == nil {
		return chatTemplate{source: source}
	}
	return chatTemplate{
		source: source,
		render: func(params map[string]any) (string, error) {
			params["model"] = modelID
			params["messages"] = []map[string]string{{"role": "user", "content": "Hello"}}
			return traits.render(ctx, s, modelID, jsonio.MustMarshal(params))
		},
	}
}

// describe replaces the guessed levels with the template's own. It reports whether it has found out anything.
func (c chatTemplate) describe(t *Thinking) bool {
	found := *t
	found.reset()
	found.variable = c.effortVariable()
	var use effortUse
	var rendered bool
	var wg sync.WaitGroup
	wg.Go(func() { use, rendered = c.efforts(found) })
	toggle, hasToggle := c.findToggle()
	wg.Wait()
	if c.source == "" && !rendered {
		return false
	}
	if hasToggle {
		found.toggle = toggle
	}

	switches := hasToggle || use.offWord() != ""
	switch {
	case use.printsAnything():
		// Models are trained on no other efforts.
		found.addNamed(commonEfforts...)
	case slices.ContainsFunc(efforts, use.knows):
		found.addEfforts(use)
	case found.effortIsBudget && (switches || c.thinks()):
		found.addNamed(llm.ThinkingMinimal, llm.ThinkingLow, llm.ThinkingMedium, llm.ThinkingHigh)
		found.add(llm.ThinkingOff, "none")
		// The level "off" has been added already.
		switches = false
	case found.budget != nil && (switches || c.thinks()):
		// The levels end with xhigh, which is the one without a budget.
		for _, level := range efforts[:slices.Index(efforts, llm.ThinkingMax)] {
			found.add(level, "")
		}
	case switches:
		found.add(llm.ThinkingMedium, "")
	}
	if switches {
		found.add(llm.ThinkingOff, use.offWord())
	}
	*t = found
	return true
}

// addEfforts offers the efforts that a template knows. Of those that it treats like
// its default, each is offered that has a budget to set it apart, or else one.
func (t *Thinking) addEfforts(use effortUse) {
	for _, level := range efforts {
		word := string(level)
		switch {
		case slices.Contains(use.refused, word):
		case use.knows(level):
			t.addNamed(level)
		case commonWord(word) && (t.budget != nil || level == llm.ThinkingMedium):
			t.addNamed(level)
		}
	}
}

// effortVariable returns the template's name for the effort, or nothing if its source shows that it has none.
func (c chatTemplate) effortVariable() string {
	if c.source == "" {
		return effortVariables[0]
	}
	for _, name := range effortVariables {
		if strings.Contains(c.source, name) {
			return name
		}
	}
	return ""
}

// efforts finds out what the template does with each word. Rendered is false if that is not from its prompts.
func (c chatTemplate) efforts(t Thinking) (use effortUse, rendered bool) {
	switch {
	case t.variable == "":
		return effortUse{}, false
	case c.reported != nil:
		return *c.reported, false
	}
	if use, err := c.renderEfforts(t); err == nil {
		return use, true
	}
	if len(c.listed) > 0 {
		return c.listedEfforts(), false
	}
	return c.readEfforts(), false
}

// listedEfforts interprets a server's list, which leaves out both the efforts that are refused and those that equal the default. If
// the list has no common effort, it lacks only those that equal the default.
func (c chatTemplate) listedEfforts() effortUse {
	use := effortUse{own: c.listed, takesUnknown: !c.raisesOverEffort()}
	if !use.takesUnknown || slices.ContainsFunc(c.listed, commonWord) {
		use.refused = slices.DeleteFunc(candidateWords(), func(word string) bool { return slices.Contains(c.listed, word) })
	}
	return use
}

// candidateWords returns the words that are worth trying.
func candidateWords() []string {
	words := slices.Clone(offWords)
	for _, level := range efforts {
		words = append(words, string(level))
	}
	return words
}

func (c chatTemplate) renderEfforts(t Thinking) (effortUse, error) {
	if c.render == nil {
		return effortUse{}, ErrNoRender
	}
	words := append(candidateWords(), unknownWord)
	prompts := make([]string, len(words))
	errs := make([]error, len(words))
	var wg sync.WaitGroup
	for i, word := range words {
		wg.Go(func() {
			variables := map[string]any{}
			params := map[string]any{"chat_template_kwargs": variables}
			t.Steer(params, variables, true, word)
			prompts[i], errs[i] = c.render(params)
		})
	}
	wg.Wait()

	last := len(words) - 1
	use := effortUse{takesUnknown: errs[last] == nil}
	for i, word := range words {
		switch {
		case errs[i] != nil && !isTemplateError(errs[i]):
			return effortUse{}, errs[i]
		case errs[i] != nil:
			use.refused = append(use.refused, word)
		case prompts[i] != prompts[last]:
			use.own = append(use.own, word)
		}
	}
	// A template that refuses every word fails for another reason.
	if len(use.refused) == len(words) {
		return effortUse{}, errs[0]
	}
	return use, nil
}

// isTemplateError reports whether a rendering failed over the request, and not over the server's state.
func isTemplateError(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind == llm.Transient {
		return false
	}
	switch failure.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return true
	}
	return false
}

// readEfforts goes by the words that stand in the source as strings, for a template that cannot be rendered.
func (c chatTemplate) readEfforts() effortUse {
	var use effortUse
	var unnamed []string
	for _, word := range candidateWords() {
		if strings.Contains(c.source, `'`+word+`'`) || strings.Contains(c.source, `"`+word+`"`) {
			use.own = append(use.own, word)
		} else {
			unnamed = append(unnamed, word)
		}
	}
	switch {
	case len(use.own) == 0, slices.Equal(use.own, []string{"medium"}):
		// A template that names no effort, or only its default, prints whatever word it is given.
		return effortUse{own: candidateWords(), takesUnknown: true}
	case c.raisesOverEffort():
		use.refused = unnamed
	}
	return use
}

func (c chatTemplate) raisesOverEffort() bool {
	for line := range strings.Lines(c.source) {
		_, message, raises := strings.Cut(line, "raise_exception")
		if raises && strings.Contains(strings.ToLower(message), "effort") {
			return true
		}
	}
	return false
}

// findToggle returns the variable that turns the template's thinking off.
func (c chatTemplate) findToggle() (toggle, bool) {
	if strings.Contains(c.source, enableThinking.name) {
		return enableThinking, true
	}
	for _, candidate := range toggles {
		if c.render == nil || c.source != "" && !strings.Contains(c.source, candidate.name) {
			continue
		}
		on, onErr := c.renderWith(candidate.name, candidate.on)
		off, offErr := c.renderWith(candidate.name, candidate.off)
		err := cmp.Or(onErr, offErr)
		switch {
		case err == nil && on != off:
			return candidate, true
		case err != nil && !isTemplateError(err):
			// The other candidates would fail in the same way.
			return toggle{}, false
		}
	}
	return toggle{}, false
}

func (c chatTemplate) renderWith(name string, value any) (string, error) {
	variables := map[string]any{}
	if value != nil {
		variables[name] = value
	}
	return c.render(map[string]any{"chat_template_kwargs": variables})
}

// thinks reports whether a template that has no switch is that of a model which thinks.
func (c chatTemplate) thinks() bool {
	if c.source != "" {
		return slices.ContainsFunc([]string{"reasoning_content", "<think>", "[THINK]"}, func(mark string) bool {
			return strings.Contains(c.source, mark)
		})
	}
	// If there is no prompt, the model is not known to think.
	prompt, _ := c.renderWith("", nil)
	return strings.HasSuffix(strings.TrimSpace(prompt), "<think>")
}
