package acp_test

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/acp"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

// editor is the protocol's own client, connected to a server in this process.
type editor struct {
	sdk.Client
	t    *testing.T
	conn *sdk.ClientSideConnection
	dir  string

	mu      sync.Mutex
	updates map[sdk.SessionId]string
	// requests has those for permission and for elicitation, and the notices of completion.
	requests string

	methods []sdk.AuthMethod
	// button is the name of the option to select. Without it, the editor refuses.
	button string
	// elicited answers a request for elicitation.
	elicited func(sdk.CreateElicitationRequest) sdk.CreateElicitationResponse
}

func connect(t *testing.T, script *Script, settings string) *editor {
	return connectWith(t, apptest.Options(t, script, settings), sdk.ClientCapabilities{})
}

func connectWith(t *testing.T, opts feature.Options, can sdk.ClientCapabilities) *editor {
	requests, toAgent := io.Pipe()
	responses, toEditor := io.Pipe()
	e := &editor{t: t, dir: opts.Dir, updates: map[sdk.SessionId]string{}}
	e.conn = sdk.NewClientSideConnection(e, toAgent, responses)
	served := make(chan error, 1)
	go func() { served <- acp.Serve(context.Background(), opts, requests, toEditor) }()
	t.Cleanup(func() {
		NoError(t, toAgent.Close())
		NoError(t, <-served)
		NoError(t, toEditor.Close())
	})
	response, err := e.conn.Initialize(t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: can})
	NoError(t, err)
	e.methods = response.AuthMethods
	return e
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.updates[n.SessionId] += JSON(n.Update) + "\n"
	return nil
}

func (e *editor) RequestPermission(_ context.Context, r sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	e.record(r)
	var response sdk.RequestPermissionResponse
	for _, option := range r.Options {
		if option.Name == cmp.Or(e.button, "Refuse") {
			response.Outcome.Selected = &sdk.RequestPermissionOutcomeSelected{OptionId: option.OptionId}
		}
	}
	return response, nil
}

func (e *editor) CreateElicitation(_ context.Context, r sdk.CreateElicitationRequest) (sdk.CreateElicitationResponse, error) {
	e.record(r)
	return e.elicited(r), nil
}

func (e *editor) CompleteElicitation(_ context.Context, n sdk.CompleteElicitationNotification) error {
	e.record(n)
	return nil
}

func (e *editor) record(request any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.requests += JSON(request) + "\n"
}

func (e *editor) asked() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.requests
}

// take returns the updates of a session since it was last called.
func (e *editor) take(id sdk.SessionId) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer delete(e.updates, id)
	return e.updates[id]
}

func (e *editor) newSession() sdk.SessionId {
	response, err := e.conn.NewSession(e.t.Context(), sdk.NewSessionRequest{Cwd: e.dir, McpServers: []sdk.McpServer{}})
	NoError(e.t, err)
	return response.SessionId
}

func (e *editor) try(id sdk.SessionId, text string) (sdk.PromptResponse, error) {
	return e.conn.Prompt(e.t.Context(), sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}})
}

func (e *editor) prompt(id sdk.SessionId, text string) sdk.StopReason {
	response, err := e.try(id, text)
	if err != nil {
		e.t.Error(err)
	}
	return response.StopReason
}

func TestTwoSessionsRunSideBySide(t *testing.T) {
	waiting, arrived, _ := Gate(Say("never"))
	e := connect(t, StartScript(t, waiting, Say("from the second")), `{}`)
	first := e.newSession()
	second := e.newSession()
	stopped := make(chan sdk.StopReason)
	go func() { stopped <- e.prompt(first, "wait") }()
	<-arrived

	Equal(t, e.prompt(second, "answer"), sdk.StopReasonEndTurn)
	NoError(t, e.conn.Cancel(t.Context(), sdk.CancelNotification{SessionId: first}))
	Equal(t, <-stopped, sdk.StopReasonCancelled)
	Contains(t, e.take(second), "from the second")
	Lacks(t, e.take(first), "from the second")
}

func TestARefusedCallDoesNotRun(t *testing.T) {
	script := StartScript(t, Use("bash", `{"command": "echo $((6 * 7))x"}`), Say("fine"))
	e := connect(t, script, `{"permissions": {"ask": ["Bash"]}}`)
	id := e.newSession()
	e.prompt(id, "go")
	updates := e.take(id)
	Contains(t, updates, `"kind":"execute"`, `"status":"failed"`)
	Lacks(t, updates, "42x")
}

func TestACallIsTitledAsItsToolSays(t *testing.T) {
	e := connect(t, StartScript(t, Use("task_stop", `{"id": "t7"}`), Say("fine")), `{}`)
	id := e.newSession()
	e.prompt(id, "go")
	Contains(t, e.take(id), `"title":"task_stop t7"`)
}

func TestALoadedSessionIsReplayed(t *testing.T) {
	e := connect(t, StartScript(t, Say("the answer")), `{}`)
	id := e.newSession()
	e.prompt(id, "the question")
	e.take(id)

	_, err := e.conn.LoadSession(t.Context(), sdk.LoadSessionRequest{SessionId: id, Cwd: e.dir, McpServers: []sdk.McpServer{}})
	NoError(t, err)
	before, _, found := strings.Cut(e.take(id), "the answer")
	Equal(t, found, true)
	Contains(t, before, "the question")
}

func TestAPromptDuringARunCancelsThatRun(t *testing.T) {
	waiting, arrived, _ := Gate(Say("never"))
	e := connect(t, StartScript(t, waiting, Say("Not yet.")), `{}`)
	id := e.newSession()
	stopped := make(chan sdk.StopReason)
	go func() { stopped <- e.prompt(id, "Grow") }()
	<-arrived

	Equal(t, e.prompt(id, "/btw Is it ripe?"), sdk.StopReasonEndTurn)
	Equal(t, <-stopped, sdk.StopReasonCancelled)
	Contains(t, e.take(id), "Not yet.")
}
