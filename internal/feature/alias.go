package feature

import (
	"context"
	"strings"

	"github.com/pith/pith"
)

// aliasesOf returns a command for each of a command's [Details.Aliases].
func aliasesOf(command pith.Command) []pith.Command {
	var aliases []pith.Command
	details := DetailsOf(command)
	for _, entry := range details.Aliases {
		name, fixed, _ := strings.Cut(entry, " ")
		aliasDetails := details
		aliasDetails.Aliases = nil
		aliasDetails.AliasOf = strings.TrimSpace(command.Name + " " + fixed)

		alias := command
		alias.Name = name
		alias.Description = "Same as /" + aliasDetails.AliasOf
		alias.Details = aliasDetails
		if fixed != "" {
			alias.Usage = ""
			alias.Complete = nil
			alias.Run = func(ctx context.Context, args string) (pith.CommandResult, error) {
				input := ctx.Value(inputKey{}).(typedInput)
				ctx = WithInput(ctx, input.ui, " "+fixed+input.raw)
				return command.Run(ctx, strings.TrimSpace(fixed+" "+args))
			}
		}
		aliases = append(aliases, alias)
	}
	return aliases
}
