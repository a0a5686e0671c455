package piext

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
)

// hostRequest has the parameters of all of [bridge.hostMethods].
type hostRequest struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`

	Path         string `json:"path"`
	EntryID      string `json:"entryId"`
	Position     string `json:"position"`
	Summarize    bool   `json:"summarize"`
	Instructions string `json:"customInstructions"`
	Label        string `json:"label"`

	Skills  []string `json:"skills"`
	Prompts []string `json:"prompts"`
	Themes  []string `json:"themes"`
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
			"baseDir":                filepath.Dir(s.Source.Path),
			"sourceInfo":             s.Source,
			"disableModelInvocation": s.Hidden,
		})
	}
	options := object{"appendSystemPrompt": project.AppendSystemPrompt, "contextFiles": files, "skills": skills}
	if project.SystemPrompt != "" {
		options["customPrompt"] = project.SystemPrompt
	}
	return options
}

// hostMethods returns the methods that need more than the session.
func (b *bridge) hostMethods(project *config.Project) map[string]method {
	sessions := b.host.Sessions
	setModel := slow(newMethod(b.setModel))
	setModel.onDriver = true
	methods := map[string]method{
		"setModel":      setModel,
		"resources":     driverMethod(b.addResources),
		"navigate":      driverMethod(b.navigate),
		"fork":          driverMethod(b.fork),
		"newSession":    driverMethod(func(ctx context.Context, r hostRequest) error { return sessions.New(ctx, r.Path) }),
		"switchSession": driverMethod(func(ctx context.Context, r hostRequest) error { return sessions.Switch(ctx, r.Path) }),
		"reload":        driverMethod(func(ctx context.Context, _ hostRequest) error { return sessions.Reload(ctx) }),
		"trusted":       early(getter(func() bool { return project.Trusted })),
		"settings":      early(getter(project.RawSettings)),
		"promptOptions": getter(func() object { return promptOptions(cmp.Or(b.host.Project(), project)) }),
		"commands":      getter(b.listCommands),
		"type":          newMethod(b.typeText),
		"shutdown":      getter(b.shutDown),
	}
	maps.Copy(methods, b.modelMethods())
	return methods
}

// driverMethod returns a method that the driver runs. Its answer says whether another extension has cancelled it.
func driverMethod(do func(context.Context, hostRequest) error) method {
	call := newMethod(func(ctx context.Context, r hostRequest) (object, error) {
		err := do(ctx, r)
		if errors.Is(err, feature.ErrCancelled) {
			return object{"cancelled": true}, nil
		}
		return object{"cancelled": false}, err
	})
	call.onDriver = true
	return call
}

func (b *bridge) setModel(ctx context.Context, r hostRequest) (bool, error) {
	return b.host.Models.SetModel(ctx, r.Provider, r.ID) == nil, nil
}

func (b *bridge) addResources(_ context.Context, r hostRequest) error {
	project := b.host.User.WithResources(b.host.Project(), r.Skills, r.Prompts, r.Themes)
	b.host.SetProject(project)
	b.host.NotifyOnce(project.Notices...)
	return setOf(b.host.Agent()).updateLoadout(func(base *baseLoadout) { base.Skills = feature.SkillsOf(project) })
}

func (b *bridge) navigate(ctx context.Context, r hostRequest) error {
	_, err := b.host.Sessions.MoveTo(ctx, r.EntryID, pith.MoveOptions{Summarize: r.Summarize, Focus: r.Instructions, Label: r.Label})
	return err
}

// scopedModels returns the models that the user has chosen to cycle through. It is for the driver.
func scopedModels(host *feature.Host) (scoped []object) {
	for _, choice := range host.Models.ScopeChoices() {
		entry := object{"model": choice.Model()}
		if choice.Thinking != "" {
			entry["thinkingLevel"] = choice.Thinking
		}
		scoped = append(scoped, entry)
	}
	return scoped
}

func (b *bridge) fork(ctx context.Context, r hostRequest) error {
	if r.Position == "at" && r.EntryID == b.host.Log().Leaf() {
		return b.host.Sessions.Clone(ctx)
	}
	draft, err := b.host.Sessions.Fork(ctx, r.EntryID)
	if err != nil || draft == "" {
		return err
	}
	if r.Position == "at" {
		return b.host.Session().Edit(pith.Entry{Message: history.UserText(draft)})
	}
	if b.host.Screen.Draft != nil {
		b.host.Screen.Draft(draft)
	}
	return nil
}

func (b *bridge) typeText(_ context.Context, input textParams) (any, error) {
	b.typeLater(input.Text)
	return nil, nil
}

// shutDown has pith quit once it is idle.
func (b *bridge) shutDown() any {
	go func() {
		_ = setOf(b.host.Agent()).AwaitIdle(context.Background()) // That context never ends.
		b.typeLater("")
	}()
	return nil
}

func (b *bridge) listCommands() []object {
	var list []object
	for _, c := range b.host.Agent().Commands() {
		if details := feature.DetailsOf(c); details.Origin != feature.BuiltIn {
			list = append(list, object{"name": c.Name, "description": c.Description, "source": details.Origin, "sourceInfo": details.Source})
		}
	}
	return list
}
