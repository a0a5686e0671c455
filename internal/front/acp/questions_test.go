package acp_test

import (
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

var (
	withForms = sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}}
	withPages = sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{Url: &sdk.ElicitationUrlCapabilities{}}}
	declined  = sdk.CreateElicitationResponse{Decline: &sdk.CreateElicitationDecline{Action: "decline"}}
)

func accepted(answer sdk.ElicitationContentValue) sdk.CreateElicitationResponse {
	content := map[string]sdk.ElicitationContentValue{"answer": answer}
	return sdk.CreateElicitationResponse{Accept: &sdk.CreateElicitationAccept{Action: "accept", Content: content}}
}

func typed(text string) sdk.CreateElicitationResponse {
	return accepted(sdk.NewElicitationContentValueString(text))
}

func (e *editor) answerWith(response sdk.CreateElicitationResponse) {
	e.elicited = func(sdk.CreateElicitationRequest) sdk.CreateElicitationResponse { return response }
}

func TestTheModelsQuestionIsAFormIfTheEditorHasThose(t *testing.T) {
	const open = `{"questions":[{"question":"Which name?"}]}`
	const closed = `{"questions":[{"question":"Which name?","options":[{"label":"Ash"},{"label":"Elm"}]}]}`
	for name, c := range map[string]struct {
		can           sdk.ClientCapabilities
		question      string
		response      sdk.CreateElicitationResponse
		request, want string
	}{
		"a text":             {withForms, open, typed("Oak"), `"mode":"form"`, "Answer: Oak"},
		"a choice":           {withForms, closed, typed("1"), `{"const":"1","title":"Elm"}`, "Answer: Elm"},
		"none of them":       {withForms, closed, typed("7"), `"oneOf"`, "put the questions away"},
		"a number":           {withForms, open, accepted(sdk.NewElicitationContentValueInteger(1)), "Which name?", "put the questions away"},
		"declined":           {withForms, open, declined, "Which name?", "put the questions away"},
		"only pages":         {withPages, open, declined, "", "nobody can be asked"},
		"no mode at all":     {sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{}}, open, declined, "", "nobody can be asked"},
		"a choice, no forms": {sdk.ClientCapabilities{}, closed, declined, `"name":"Elm"`, "Answer: Ash"},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, Use("question", c.question), Say("fine"))
			e := connectWith(t, apptest.Options(t, script, `{"defaultTools": ["+question"]}`), c.can)
			e.button = "Ash"
			e.answerWith(c.response)
			e.prompt(e.newSession(), "go")
			Contains(t, e.asked(), c.request)
			Equal(t, e.asked() == "", c.request == "")
			Contains(t, script.Last().Latest(), c.want)
		})
	}
}

func TestACallIsRefusedWithAReason(t *testing.T) {
	script := StartScript(t, Use("bash", `{"command": "true"}`), Say("fine"))
	e := connectWith(t, apptest.Options(t, script, `{"permissions": {"ask": ["Bash"]}}`), withForms)
	e.button = "Refuse, and say why"
	e.answerWith(typed("use make"))
	e.prompt(e.newSession(), "go")
	Equal(t, script.Last().Latest(), "the user refused the call, and says: use make")
}

func TestAWriteShowsItsTrueDiffWhenAskedWhenDoneAndWhenLoaded(t *testing.T) {
	const diff = `"newText":"kept\nnew\n","oldText":"kept\nold\n"`
	script := StartScript(t, Use("read", `{"path": "f"}`), Use("write", `{"path": "f", "content": "kept\nnew\n"}`), Say("fine"))
	e := connect(t, script, `{"permissions": {"defaultMode": "default"}}`)
	e.button = "Allow"
	NoError(t, os.WriteFile(filepath.Join(e.dir, "f"), []byte("kept\nold\n"), 0o600))
	id := e.newSession()
	e.prompt(id, "go")
	Contains(t, e.asked(), diff+`,"path":`+JSON(filepath.Join(e.dir, "f")), "Asked because")
	Lacks(t, e.asked(), "@@", "say why")
	Contains(t, e.take(id), diff)

	_, err := e.conn.LoadSession(t.Context(), sdk.LoadSessionRequest{SessionId: id, Cwd: e.dir, McpServers: []sdk.McpServer{}})
	NoError(t, err)
	Contains(t, e.take(id), diff)
}

func TestAWriteShowsNothingOfADeniedFile(t *testing.T) {
	script := StartScript(t, Use("write", `{"path": "f", "content": "new"}`), Say("fine"))
	e := connect(t, script, `{"permissions": {"deny": ["Read(f)"]}}`)
	NoError(t, os.WriteFile(filepath.Join(e.dir, "f"), []byte("confidential\n"), 0o600))
	id := e.newSession()
	e.prompt(id, "go")
	updates := e.take(id)
	Contains(t, updates, "denies it")
	Lacks(t, updates, "confidential")
}
