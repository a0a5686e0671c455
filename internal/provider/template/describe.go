package template

import (
	"fmt"

	"github.com/pith/pith/llm"
)

// FaultError words a [Shape.Fault] for the user. ChooseModel says how to change to another model.
func FaultError(model llm.Model, fault, chooseModel string) error {
	return fmt.Errorf("the chat template of %s %s; %s, or give the server a template that is made for tools", model, fault, chooseModel)
}

// Describe tells the user what the template does to the cache, and what pith does about it.
func (s Shape) Describe() []string {
	var findings []string
	switch s.Turns {
	case AsSent:
		findings = append(findings, "the chat template keeps earlier turns as they were")
	case Inline, Joined:
		findings = append(findings, "the chat template would rewrite earlier turns, so pith sends them in a form that it keeps")
	case Rewritten:
		findings = append(findings, "the chat template rewrites each turn at the next message, so the server reads it again; "+
			"pith starts that when the turn ends")
	case Unknown:
		findings = append(findings, "the server does not show what its chat template does, so pith warms the cache after each turn with thinking")
	}
	if s.Calls != "" || s.OneCallEach || s.CallsAlone {
		findings = append(findings, "the template would leave out or refuse some of the model's calls, so pith writes them in a form that it shows")
	}
	if s.ChangesAtMidnight() {
		findings = append(findings, "the template prints today's date, so the server reads everything again after midnight")
	}
	return findings
}
