package acp

import (
	"errors"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith"
)

func TestNoFormAsksForASecret(t *testing.T) {
	for _, q := range []pith.Question{{Title: "The key", Secret: true}, {Title: "Your API key"}, {Title: "db_password (optional)"}} {
		t.Run(q.Title, func(t *testing.T) {
			// The session has no connection, so a request would panic.
			s := &session{editor: sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}}}
			if _, err := s.askForText(t.Context(), q); !errors.Is(err, pith.ErrUnattended) || len(s.held) != 1 {
				t.Errorf("got %v and %d notices; want ErrUnattended and one", err, len(s.held))
			}
		})
	}
}
