package template

import (
	"context"
	"strings"

	"github.com/pith/pith/llm"
)

// Limits rule out some of the strategies.
type Limits struct {
	// TemplateThinking rules out the strategies that would show thinking which the template drops.
	TemplateThinking bool
	// TakesTokens reports whether the server reads the template's control tokens as
	// such if they stand in these messages. Otherwise turns cannot be Joined.
	TakesTokens func(ctx context.Context, shape Shape, messages []*llm.Message) bool
}

// Allow reports whether a shape that was found earlier suits the server, which may now be another program or build.
func (l Limits) Allow(ctx context.Context, render Render, shape Shape) bool {
	if shape.Turns != Joined {
		return true
	}
	prompt, err := confirmed(render)(ctx, shape, []*llm.Message{user(1)})
	return err == nil && l.TakesTokens(ctx, shape, []*llm.Message{userText(prompt)})
}

// probe is the search for a template's shape.
type probe struct {
	Limits
	render Render
	sample []*llm.Message
	// shape is what has been found so far.
	shape Shape
}

// Probe has a sample history rendered in one shape after another, and returns the
// first in which the model sees all its calls and the prompt only grows.
func Probe(ctx context.Context, render Render, limits Limits) (Shape, error) {
	p := &probe{Limits: limits, render: confirmed(render), sample: sample(), shape: Shape{Turns: AsSent}}
	first, err := p.show(ctx, p.shape, p.sample[:1])
	if err != nil {
		return Shape{}, err
	}
	if err := p.findDate(ctx, first); err != nil {
		return Shape{}, err
	}
	if err := p.findNeeds(ctx, first); err != nil {
		return Shape{}, err
	}
	if err := p.findStrategy(ctx); err != nil {
		return Shape{}, err
	}
	return p.shape, nil
}

// show returns the prompt for messages in a shape.
func (p *probe) show(ctx context.Context, shape Shape, messages []*llm.Message) (string, error) {
	writer := Writer{Shape: shape, Render: p.render, Own: func(*llm.Message) bool { return true }}
	shaped, _, err := writer.Add(ctx, messages)
	if err != nil {
		return "", err
	}
	return p.render(ctx, shape, shaped)
}

// findNeeds lengthens the history step by step. Where the template refuses it or
// leaves something out, the remedy for that step is tried.
func (p *probe) findNeeds(ctx context.Context, first string) error {
	steps := []struct {
		// The first messages of the sample are rendered, and the prompt must hold the text.
		messages int
		text     string
		remedy   func(*Needs)
	}{
		{afterOneCall, "", func(n *Needs) { n.ShortIDs = true }},
		{afterOneCall, sampleSystem, func(n *Needs) { n.SystemAsUser = true }},
		{afterOneCall, mark("Thing", 1), func(n *Needs) { n.Calls = syntaxFor(first) }},
		{afterTwoCalls, mark("Thing", 3), func(n *Needs) { n.OneCallEach = true }},
		{beforeSteering, mark("Thing", 5), func(n *Needs) { n.CallsAlone = true }},
		{afterSteering, "", func(n *Needs) { n.Bridge = true }},
		{beforeSecondPrompt + 1, mark("Text", 7), func(n *Needs) { n.NoThinking = true }},
	}
	for _, step := range steps {
		remedied := p.shape
		step.remedy(&remedied.Needs)
		for _, shape := range []Shape{p.shape, remedied} {
			prompt, err := p.show(ctx, shape, p.sample[:step.messages])
			if err != nil && !isUnsuitable(err) {
				return err
			}
			if err == nil && strings.Contains(prompt, step.text) {
				p.shape = shape
				break
			}
		}
	}
	return nil
}

// findStrategy finds the best strategy with which the prompt only grows.
func (p *probe) findStrategy(ctx context.Context) error {
	// Each strategy must show a turn in progress as the template itself does.
	native, err := p.show(ctx, p.shape, p.sample[:beforeSteering])
	if err != nil && !isUnsuitable(err) {
		return err
	}
	switch {
	case err != nil:
		p.shape.Fault = "refuses a history with tool calls"
	case !strings.Contains(native, sampleDescription):
		p.shape.Fault = "does not show the model its tools"
	case !showsAll(native, "Thing", 5):
		p.shape.Fault = "leaves the model's calls out of the history"
	case !showsAll(native, "Result", 5):
		p.shape.Fault = "leaves the results of tools out of the history"
	}
	strategies := []Strategy{AsSent, Inline, Joined}
	if p.TemplateThinking && strings.Contains(native, "ZzThought") {
		strategies = strategies[:1]
	}
	for _, strategy := range strategies {
		shape, err := p.try(ctx, strategy, native)
		if err == nil {
			p.shape = shape
			return nil
		}
		if !isUnsuitable(err) {
			return err
		}
	}
	p.shape.Turns = Rewritten
	return nil
}

// try returns the shape for a strategy, or errUnsuitable if the prompt does not only grow with it.
func (p *probe) try(ctx context.Context, strategy Strategy, native string) (shape Shape, err error) {
	shape = p.shape
	shape.Turns = strategy
	if strategy == Joined && !p.TakesTokens(ctx, shape, []*llm.Message{userText(native)}) {
		return shape, errUnsuitable
	}
	if strategy == Inline {
		shape.Inline, err = p.findPatterns(ctx)
		if err != nil {
			return shape, err
		}
	}
	return shape, p.checkGrowth(ctx, shape, native)
}

// checkGrowth fails with errUnsuitable unless each prompt starts with the one before, up to
// the end of that one's last message. What follows there is only the start of the reply.
func (p *probe) checkGrowth(ctx context.Context, shape Shape, native string) error {
	read := throughText(native, p.sample[beforeSteering-1])
	for _, count := range []int{afterSteering, beforeSecondPrompt + 1, len(p.sample)} {
		prompt, err := p.show(ctx, shape, p.sample[:count])
		if err != nil {
			return err
		}
		if !strings.HasPrefix(prompt, read) {
			return errUnsuitable
		}
		read = throughText(prompt, p.sample[count-1])
	}
	return nil
}

// throughText returns a prompt up to the end of a message's text.
func throughText(prompt string, m *llm.Message) string {
	before, _, _ := strings.Cut(prompt, m.Content.Text())
	return before + m.Content.Text()
}
