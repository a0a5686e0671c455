package permission

import (
	"github.com/pith/pith/internal/config/access"
	"github.com/pith/pith/internal/feature/dialect"
)

//go:fix inline
type Kind = access.Kind

//go:fix inline
type Rule = access.Rule

//go:fix inline
type Rules = access.Rules

//go:fix inline
type Mode = access.Mode

//go:fix inline
type Limit = access.Limit

//go:fix inline
const Undecided = access.Undecided

//go:fix inline
const Allow = access.Allow

//go:fix inline
const Ask = access.Ask

//go:fix inline
const Deny = access.Deny

//go:fix inline
const Open = access.Open

//go:fix inline
const AcceptEdits = access.AcceptEdits

//go:fix inline
const Default = access.Default

//go:fix inline
const DontAsk = access.DontAsk

//go:fix inline
const Plan = access.Plan

//go:fix inline
func Modes() []access.Mode { return access.Modes() }

//go:fix inline
func ParseMode(name string) (access.Mode, error) { return access.ParseMode(name) }

//go:fix inline
func LooksSecret(name string) bool { return access.LooksSecret(name) }

// useStandIn is for callers that give no Dialect yet. Delete it, and its call in New, when all of them do.
func (c *Config) useStandIn() {
	if c.Dialect == nil {
		c.Dialect = dialect.StandIn()
	}
}
