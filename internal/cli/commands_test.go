package cli

import (
	"io"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

// A subcommand that mentionsSubcommand missed would be sent to the model as a prompt.
func TestEverySubcommandIsNoticed(t *testing.T) {
	p, err := newParser(io.Discard, true)
	testkit.NoError(t, err)
	for _, command := range p.kong.Model.Children {
		for _, name := range append(command.Aliases, command.Name) {
			t.Run(name, func(t *testing.T) {
				testkit.Equal(t, mentionsSubcommand([]string{"--offline", name}), !isChat(command))
			})
		}
	}
}
