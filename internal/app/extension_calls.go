package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/refused"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// extensionRequest has the parameters of all of [App.extensionCalls].
type extensionRequest struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`

	Path         string `json:"path"`
	EntryID      string `json:"entryId"`
	Position     string `json:"position"`
	Summarize    bool   `json:"summarize"`
	Instructions string `json:"customInstructions"`
	Label        string `json:"label"`

	System    string            `json:"systemPrompt"`
	Messages  []*llm.Message    `json:"messages"`
	Tools     []llm.ToolSpec    `json:"tools"`
	Reasoning llm.ThinkingLevel `json:"reasoning"`
	MaxTokens int               `json:"maxTokens"`

	Skills  []string `json:"skills"`
	Prompts []string `json:"prompts"`
	Themes  []string `json:"themes"`
}

type object = map[string]any

// extensionCalls are those that need more than the session. Only the driven ones may use the app's own state.
func (a *App) extensionCalls(project *config.Project) map[string]piext.Call {
	driven := func(do func(context.Context, extensionRequest) error) piext.Call {
		call := piext.Serve(func(ctx context.Context, r extensionRequest) (object, error) {
			if err := do(ctx, r); !errors.Is(err, piext.ErrCancelled) {
				return object{"cancelled": false}, err
			}
			return object{"cancelled": true}, nil
		})
		call.Driven = true
		return call
	}
	setModel := piext.Slow(piext.Serve(func(ctx context.Context, r extensionRequest) (bool, error) {
		return a.SetModel(ctx, r.Provider, r.ID) == nil, nil
	}))
	setModel.Driven = true
	features := func() *Features { return a.shared.Load() }
	return map[string]piext.Call{
		"setModel": setModel, "resources": driven(a.addResources), "navigate": driven(a.navigate), "fork": driven(a.forkForExtension),
		"newSession":    driven(func(ctx context.Context, r extensionRequest) error { return a.NewSession(ctx, r.Path) }),
		"switchSession": driven(func(ctx context.Context, r extensionRequest) error { return a.SwitchSession(ctx, r.Path) }),
		"reload":        driven(func(ctx context.Context, _ extensionRequest) error { return a.Reload(ctx) }),

		"trusted": piext.Early(piext.Get(func() bool { return project.Trusted })), "settings": piext.Early(piext.Get(project.RawSettings)),
		"promptOptions": piext.Get(func() object { return promptOptions(project) }),
		"commands":      piext.Get(func() []object { return features().listCommands() }),
		"models":        piext.Serve(func(ctx context.Context, _ struct{}) ([]llm.Model, error) { return features().listModels(ctx), nil }),
		"credentials": piext.Slow(piext.Serve(func(ctx context.Context, r extensionRequest) (object, error) {
			return features().credentials(ctx, r), nil
		})),
		"complete": piext.Slow(piext.Serve(func(ctx context.Context, r extensionRequest) (*llm.Message, error) {
			return features().complete(ctx, r), nil
		})),
		"type": piext.Serve(func(_ context.Context, input piext.Text) (any, error) {
			a.later(input.Text)
			return nil, nil
		}),
		"shutdown": piext.Get(func() any {
			go func() {
				_ = features().extensions.AwaitIdle(context.Background()) // that never ends
				a.later("")
			}()
			return nil
		}),
	}
}

func (a *App) addResources(_ context.Context, r extensionRequest) error {
	a.project = a.User.WithResources(a.project, r.Skills, r.Prompts, r.Themes)
	a.tellOnce(a.project.Notices...)
	return a.extensions.Equip(func(stock *piext.Stock) { stock.Skills = skillsOf(a.project) })
}

func (a *App) navigate(ctx context.Context, r extensionRequest) error {
	_, err := a.MoveTo(ctx, r.EntryID, pith.MoveOptions{Summarize: r.Summarize, Focus: r.Instructions})
	if err != nil || r.Label == "" {
		return err
	}
	return a.log.Append(history.Entry{Kind: history.KindLabel, TargetID: r.EntryID, Label: r.Label})
}

func (a *App) forkForExtension(ctx context.Context, r extensionRequest) error {
	if r.Position == "at" && r.EntryID == a.log.Leaf() {
		return a.Clone(ctx)
	}
	draft, err := a.Fork(ctx, r.EntryID)
	switch {
	case err != nil || draft == "":
	case r.Position == "at":
		err = a.log.Append(history.MessageEntry(history.UserText(draft)))
	case a.UI.Draft != nil:
		a.UI.Draft(draft)
	}
	return err
}

func promptOptions(project *config.Project) object {
	var files, skills []object
	for _, file := range project.ContextFiles {
		files = append(files, object{"path": file.Path, "content": file.Content})
	}
	for _, s := range project.Skills {
		skills = append(skills, object{
			"name":                   s.Name,
			"description":            s.Description,
			"filePath":               s.Source.Path,
			"sourceInfo":             s.Source,
			"disableModelInvocation": s.Hidden,
		})
	}
	return object{"appendSystemPrompt": project.AppendSystemPrompt, "contextFiles": files, "skills": skills}
}

// CommandSource returns where an extension's command comes from.
func (f *Features) CommandSource(name string) config.Source {
	for _, command := range f.extensions.Registered().Commands {
		at := slices.IndexFunc(f.project.Extensions, func(s config.Source) bool { return s.Path == command.Path })
		if command.Name == name && at >= 0 {
			return f.project.Extensions[at]
		}
	}
	return config.Source{Path: "builtin:" + name, Source: "builtin", Scope: "temporary", Origin: "top-level"}
}

func (f *Features) listCommands() (list []object) {
	add := func(name, description, kind string, source config.Source) {
		list = append(list, object{"name": name, "description": description, "source": kind, "sourceInfo": source})
	}
	for _, c := range f.session.Commands() {
		add(c.Name, c.Description, "extension", f.CommandSource(c.Name))
	}
	for _, t := range f.project.Templates {
		add(t.Name, t.Description, "prompt", t.Source)
	}
	for _, s := range f.project.Skills {
		add("skill:"+s.Name, s.Description, "skill", s.Source)
	}
	return list
}

func (f *Features) listModels(ctx context.Context) (models []llm.Model) {
	for _, entry := range f.catalog.Load().All(ctx) {
		models = append(models, entry.Model())
	}
	return models
}

// entryFor takes any model of the provider if the request names none.
func (f *Features) entryFor(ctx context.Context, r extensionRequest) (*catalog.Entry, error) {
	for _, entry := range f.catalog.Load().All(ctx) {
		if m := entry.Model(); m.Provider == r.Provider && m.ID == cmp.Or(r.ID, m.ID) {
			return entry, nil
		}
	}
	return nil, fmt.Errorf("the model %s/%s is not available", r.Provider, r.ID)
}

func (f *Features) credentials(ctx context.Context, r extensionRequest) object {
	entry, err := f.entryFor(ctx, r)
	if err != nil {
		return object{"ok": false, "error": err.Error()}
	}
	key, header, err := entry.Credentials(ctx)
	if err != nil {
		return object{"ok": false, "error": err.Error()}
	}
	headers := map[string]string{}
	for name := range header {
		headers[name] = header.Get(name)
	}
	return object{
		"ok":      true,
		"apiKey":  cmp.Or(key, "none"),
		"headers": headers,
	} // Pi's clients refuse to go without a key
}

// complete reports a failure in the reply, as Pi does.
func (f *Features) complete(ctx context.Context, r extensionRequest) *llm.Message {
	var reply *llm.Message
	entry, err := f.entryFor(ctx, r)
	if err == nil {
		req := &llm.Request{Messages: history.Transcribe(r.Messages, "")}
		var provider llm.Provider
		req.Model, provider = f.catalog.Load().Open(ctx, entry)
		req.Model = withImageSetting(req.Model, f.project.Settings)
		req.System, req.Tools = history.SystemOf(r.Messages)
		req.System = cmp.Or(r.System, req.System)
		req.Tools = append(req.Tools, r.Tools...)
		f.app.maskRequest(req)
		req.Thinking = req.Model.ClampThinking(cmp.Or(r.Reasoning, llm.ThinkingOff))
		req.Model.MaxTokens = cmp.Or(r.MaxTokens, req.Model.MaxTokens)
		reply, err = new(refused.Filter).Stream(ctx, nil, provider, req, func(d llm.Delta) {
			if d.Type == llm.Warning {
				f.session.Notify(d.Text)
			}
		})
		if reply != nil {
			reply.Usage.Cost = req.Model.Cost.Price(reply.Usage)
			_ = f.spend("extension", req.Model, reply.Usage) // the reply is worth more than its count
		}
	}
	reply = cmp.Or(reply, new(llm.Message))
	reply.Role = llm.RoleAssistant
	reply.Provider = r.Provider
	reply.Model = r.ID
	reply.Timestamp = time.Now().UnixMilli()
	reply.StopReason = cmp.Or(reply.StopReason, llm.StopDone)
	if err != nil {
		reply.StopReason = map[bool]llm.StopReason{true: llm.StopAborted, false: llm.StopError}[ctx.Err() != nil]
		reply.ErrorMessage = err.Error()
	}
	return reply
}
