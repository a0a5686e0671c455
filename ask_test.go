package pith_test

import (
	"context"
	"io"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
)

func TestAskPassesOnOnlyAChoice(t *testing.T) {
	for _, c := range []struct {
		name, given, want string
		givenErr, wantErr error
	}{
		{name: "a choice", given: "Allow", want: "Allow"},
		{name: "a choice with an error", given: "Allow", givenErr: io.EOF, wantErr: io.EOF},
		{name: "a wrong answer", given: "maybe", wantErr: pith.ErrDismissed},
		{name: "an empty answer", wantErr: pith.ErrDismissed},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := start(t, StartScript(t), pith.Options{Ask: func(context.Context, pith.Question) (string, error) { return c.given, c.givenErr }})
			answer, err := s.Ask(t.Context(), pith.Question{Choices: []string{"Allow", "Refuse"}})
			Equal(t, answer, c.want)
			Equal(t, err, c.wantErr)
		})
	}
}
