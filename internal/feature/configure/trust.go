package configure

import (
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
)

// The answers to [TrustQuestion].
const (
	Trust    = "Trust it"
	Distrust = "Do not trust it"
)

// TrustQuestion asks whether to load a project's files. The first choice is the
// safe one, for an Enter that was meant for something else.
func TrustQuestion(a config.Approval) pith.Question {
	q := pith.Question{Title: "Trust " + a.Dir + "?"}
	q.Offer(pith.ChoiceRefuse, Distrust)
	q.Offer(pith.ChoiceAllow, Trust)
	switch {
	case a.Changed:
		q.Title = "Trust " + a.Dir + " again?"
		q.Body = "It has changed since you agreed."
	case len(a.Files) > 0:
		q.Body = "It has " + strings.Join(a.Files, ", ") + ", which can steer the agent. The answer is remembered."
	default:
		q.Body = "Its settings, skills, templates and system prompt can steer the agent. The answer is remembered."
	}
	q.Body += Grants(a)
	return q
}

// Grants lists what a project would run or allow, on lines that follow a sentence.
func Grants(a config.Approval) string {
	if len(a.Grants) == 0 {
		return ""
	}
	lines := []string{"\nWith trust, it runs or allows:"}
	for _, g := range a.Grants {
		lines = append(lines, "- "+g.Text)
	}
	return strings.Join(lines, "\n")
}

func askTrust(c *feature.Call) (err error) {
	approval := c.User.Approval(c.Project().Dir)
	var answer string
	switch c.Args {
	case "yes":
		answer = Trust
	case "no":
		answer = Distrust
	}
	given := answer != ""
	if !given {
		answer, err = c.UI.Ask(c.Context(), TrustQuestion(approval))
		if err != nil {
			return err
		}
	}
	if err := c.User.SaveTrust(approval, answer == Trust); err != nil {
		return err
	}
	c.Load.Approve = nil // This answer replaces that of --approve or --no-approve.
	switch {
	case answer != Trust:
		c.Showf("%s is not trusted.", approval.Dir)
	case given:
		c.Showf("%s is trusted.%s", approval.Dir, Grants(approval))
	default:
		c.Showf("%s is trusted.", approval.Dir)
	}
	return reload(c)
}
