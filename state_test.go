package pith_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// agreeingModel says "ok" to everything, and keeps the last request.
type agreeingModel struct {
	last *llm.Request
}

func (m *agreeingModel) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	m.last = req
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("ok")}, StopReason: llm.StopDone}, nil
}

func TestAStateOfTheFirstReleaseResumesAsItDidThen(t *testing.T) {
	deploy := tool.Tool{
		Name:       "deploy",
		Parameters: []byte(`{"type":"object","properties":{"to":{"type":"string"}}}`),
		Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
			return tool.Text("deployed " + string(call.Arguments)), nil
		},
	}
	model := &agreeingModel{}
	saved := strings.TrimSpace(ReadFile(t, "testdata/state_v1.json"))
	s, err := pith.New(t.Context(), pith.Options{
		Model:    llm.Model{ID: "m"},
		Provider: model,
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{}}),
		Tools:    []tool.Tool{deploy, {Name: "lookup"}},
		Approve:  pith.AskFor("deploy"),
		State:    []byte(saved),
	})
	NoError(t, err)
	t.Cleanup(func() { NoError(t, s.Close()) })
	Equal(t, s.Name(), "release")
	Equal(t, len(s.Pending()), 3)
	savedAgain, err := s.State()
	NoError(t, err)
	Equal(t, string(savedAgain), saved)

	_, err = pith.Wait(s.Resume(t.Context(),
		pith.Answer{ID: "call_1", Approved: true},
		pith.Answer{ID: "call_2", Reason: "not yet"},
		pith.Answer{ID: "call_3", Result: new(tool.Text("found"))},
	))
	NoError(t, err)
	Contains(t, model.last.System, "Be careful.")

	_, err = s.Prompt(t.Context(), "Anything else?")
	NoError(t, err)
	var sent strings.Builder
	for _, m := range model.last.Messages {
		fmt.Fprintf(&sent, "%s: %s\n", m.Role, m.Content.Text())
	}
	Equal(t, sent.String(), ReadFile(t, "testdata/state_v1_resumed.txt"))
}
