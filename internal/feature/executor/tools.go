package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/tool"
)

// The arguments are declared here, so that the prompt depends on no server. A test compares them with a real server's.
type (
	executeArguments struct {
		tool.Compact `jsonschema:"keywords=properties,required"`
		Code         string `json:"code" jsonschema:"minLength=1"`
	}
	skillsArguments struct {
		tool.Compact
		Name string `json:"name,omitzero"`
	}
	resumeArguments struct {
		tool.Compact `jsonschema:"keywords=properties,required"`
		ID           string `json:"executionId"`
		Action       string `json:"action" jsonschema:"enum=accept,decline,cancel"`
		Content      string `json:"content,omitzero"`
	}
)

const (
	executeDescription = "Run TypeScript in Executor, where it can call the user's connected services, and get what it returns. " +
		`Before the first use, read the guide: executor_skills with the name "execute".`
	skillsDescription = "Read Executor's own documentation, and no other skill. Without a name, list its pages."
	resumeDescription = "Go on with an execution that Executor has paused. Accepting is put to the user. " +
		"If the pause asks for values, content is a string of JSON with them."
)

// tools returns the three tools. They are neither ReadOnly nor in a Group, so they run one by one. That way no other
// execution can take over an id while the user is asked about it.
func (g *gateway) tools() []tool.Tool {
	execute := tool.Func("executor_execute", executeDescription, g.execute)
	skills := tool.Func("executor_skills", skillsDescription, g.skills)
	skills.Harmless = true
	resume := tool.Func("executor_resume", resumeDescription, g.resume)
	resume.Repair = contentAsText
	return []tool.Tool{execute, skills, resume}
}

// contentAsText repairs a call that gives an object as its content, where Executor takes only a string of JSON.
func contentAsText(arguments json.RawMessage) json.RawMessage {
	var object jsonio.Object
	if jsonio.Unmarshal(arguments, &object) != nil || !bytes.HasPrefix(object.Get("content"), []byte("{")) {
		return arguments
	}
	object.Set("content", jsonio.MustMarshal(string(object.Get("content"))))
	return jsonio.MustMarshal(object)
}

func (g *gateway) execute(ctx context.Context, call tool.Call, _ executeArguments) (tool.Result, error) {
	return g.forward(ctx, "execute", call)
}

// skills answers for a server that is too old to have them: its guide is the description of execute.
func (g *gateway) skills(ctx context.Context, call tool.Call, _ skillsArguments) (tool.Result, error) {
	if g.configErr != nil {
		return tool.Result{}, g.configErr
	}
	offer, err := g.client.Relist(ctx)
	if err != nil {
		return tool.Result{}, g.explain(err)
	}
	find := func(name string) int {
		return slices.IndexFunc(offer.Tools, func(t *sdk.Tool) bool { return t.Name == name })
	}
	if at := find("execute"); at >= 0 && find("skills") < 0 {
		return tool.Text(offer.Tools[at].Description), nil
	}
	return g.forward(ctx, "skills", call)
}

func (g *gateway) resume(ctx context.Context, call tool.Call, args resumeArguments) (tool.Result, error) {
	if g.configErr != nil {
		return tool.Result{}, g.configErr
	}
	ctx, err := g.client.Pin(ctx) // After a restart, the id may stand for another execution.
	if err != nil {
		return tool.Result{}, g.explain(err)
	}
	if args.Action == "accept" {
		if err := g.askToAccept(ctx, args.ID, args.Content); err != nil {
			return tool.Result{}, err
		}
	}
	g.paused.Delete(args.ID)
	return g.forward(ctx, "resume", call)
}

// askToAccept asks the user whether a paused execution may go on, so that the model cannot approve its own call.
func (g *gateway) askToAccept(ctx context.Context, id, content string) error {
	const accept = "Accept"
	body := "pith has not seen execution " + id + " pause, and cannot show what it would do."
	if message, ok := g.paused.Load(id); ok {
		body = message.(string)
	}
	if content != "" && content != "{}" {
		body += "\n\nThe model answers: " + content
	}
	q := pith.Question{Title: "Let Executor go on?", Body: body}
	q.Offer(pith.ChoiceAllow, accept)
	q.Offer(pith.ChoiceRefuse, "Refuse")
	answer, err := g.session.Ask(ctx, q)
	switch {
	case answer == accept, errors.Is(err, pith.ErrUnattended) && g.AcceptUnattended:
		return nil
	case errors.Is(err, pith.ErrUnattended):
		return errors.New("only the user can accept, and nobody can be asked; their setting executor.acceptUnattended would allow it. " +
			"The execution is still paused")
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return errors.New("the user did not accept. The execution is still paused: decline it")
}

// forward passes a call to Executor's tool of this name, and remembers an execution that pauses.
func (g *gateway) forward(ctx context.Context, name string, call tool.Call) (tool.Result, error) {
	if g.configErr != nil {
		return tool.Result{}, g.configErr
	}
	answer, err := g.client.Call(ctx, name, call.Arguments, hub.Reporter(call))
	if err != nil {
		return tool.Result{}, g.explain(err)
	}
	var state struct {
		Status      string          `json:"status"`
		ID          string          `json:"executionId"`
		Result      json.RawMessage `json:"result"`
		Interaction struct {
			Message string `json:"message"`
		} `json:"interaction"`
	}
	if jsonio.Unmarshal(client.StructuredContent(answer), &state) == nil && state.Status == "waiting_for_interaction" {
		g.paused.Store(state.ID, state.Interaction.Message)
	}
	texts, images := hub.Split(ctx, call, answer.Content)
	// Executor's text is its own rendering of the state, but it shortens a long result.
	switch {
	case state.Status == "" || len(texts) == 0:
		if structured := hub.Structured(answer, texts); structured != "" {
			texts = append(texts, structured)
		}
	case !containsResult(texts, state.Result):
		texts = append(texts, string(state.Result))
	}
	result := hub.Result(ctx, call, texts, images)
	result.IsError = answer.IsError
	return result, nil
}

// containsResult reports whether texts hold an execution's result, which its logs may follow.
func containsResult(texts []string, result json.RawMessage) bool {
	plain := string(result)
	if bytes.HasPrefix(result, []byte(`"`)) {
		_ = jsonio.Unmarshal(result, &plain) // The result is part of valid JSON.
	}
	if plain == "null" || strings.Contains(strings.Join(texts, "\n"), plain) {
		return true
	}
	beforeLogs, _, _ := strings.Cut(texts[0], "\n\nLogs:")
	return hub.Says(texts, result) || hub.Says([]string{beforeLogs}, result)
}
