package chat

import (
	"fmt"
	"testing"

	"github.com/pith/pith/internal/provider/constraint"
	. "github.com/pith/pith/internal/testkit"
)

func TestOnlyARefusalEndsTheConstraints(t *testing.T) {
	for status, staysOn := range map[int]bool{400: false, 500: true} {
		t.Run(fmt.Sprint("status ", status), func(t *testing.T) {
			script := StartScript(t, Fail(status, "no"), Say("ok"), Say("ok"))
			script.Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`)
			client := clientFor(script)
			NoError(t, client.recognize(t.Context()))
			req := newRequest()
			ctx := constraint.With(t.Context(), func(constraint.Server) *constraint.Reply { return &constraint.Reply{Tools: req.Tools} })
			for range 2 {
				_, err := client.Stream(ctx, req, ignore)
				NoError(t, err)
			}
			for i, want := range []bool{true, false, staysOn} {
				Equal(t, script.Requests()[i].Field("response_format") != "", want)
			}
		})
	}
}
