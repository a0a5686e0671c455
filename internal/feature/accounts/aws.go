package accounts

import (
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
)

// choosesAWS asks whether to use AWS's credentials in place of a key, if the provider takes them. Only the interactive terminal
// asks, since a script gives the key as its first answer.
func choosesAWS(c *feature.Call, account catalog.Account, opts LoginOptions) (bool, error) {
	if opts.ByAWS && !account.TakesAWS() {
		return false, fmt.Errorf("%s takes no AWS credentials; they are for amazon-bedrock", account.ID)
	}
	if !account.TakesAWS() || opts.ByKey || !c.InTerminal() {
		return opts.ByAWS, nil
	}
	const useAWS = "Use AWS credentials: a profile, SSO or a role"
	answer, err := c.UI.Ask(c.Context(), pith.Question{Title: account.Name, Choices: []string{useAWS, "Use an API key"}})
	return answer == useAWS, err
}

func askAWS(c *feature.Call, account catalog.Account) error {
	profile, err := c.UI.Ask(c.Context(), pith.Question{
		Title: "AWS profile",
		Body:  "Leave it empty for the credentials that AWS's own programs would take.",
		Text:  c.Env("AWS_PROFILE"),
	})
	if err != nil {
		return err
	}
	region, err := c.UI.Ask(c.Context(), pith.Question{Title: "AWS region", Body: "Leave it empty for that of AWS_REGION or the profile."})
	if err != nil {
		return err
	}
	c.UI.Busy("Getting the AWS credentials")
	return account.UseAWS(c.Context(), profile, region)
}
