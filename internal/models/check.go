package models

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/llm"
)

// Check describes the model that a new session would get, or says why that is
// of no use. It loads no model and sends no prompt, which would push a cache out.
func (mgr *Manager) Check(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if mgr.namesLocal(mgr.Flags.Pattern) {
		return "", errors.New("that model would have to be loaded; run it once with pith --model, and then name it as pith --list-models does")
	}
	mgr.Catalog().Retry.Disabled = true
	settings := mgr.Settings()
	choice, err := mgr.Choose(ctx, history.Selection{}, settings)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", errors.New("the server has not answered in 30 seconds; see its log")
	} else if err != nil {
		return "", mgr.Catalog().WithRemedy(err, "")
	}
	model := choice.Model()
	if mgr.Flags.Pattern == "" && len(mgr.scope) == 0 && settings.DefaultModel != "" && model.ID != settings.DefaultModel {
		const problem = "the default model %s is not available, so %s would be used; start its server, or choose with /model"
		return "", fmt.Errorf(problem, settings.DefaultModel, model)
	}
	if own, ok := choice.Own(); ok {
		_, err := mgr.runner.Program(ctx)
		return fmt.Sprintf("%s, run here from %s", model, own.File), errors.Join(err, localmodel.CheckFile(own.File))
	}
	return mgr.Catalog().Check(ctx, choice.Entry)
}

// CheckTemplate says what the chat template of the model that [Manager.Check] has checked does to the cache.
func (mgr *Manager) CheckTemplate(ctx context.Context) (findings []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	settings := mgr.Settings()
	choice, err := mgr.Choose(ctx, history.Selection{}, settings)
	if err != nil {
		return nil, err
	}
	if _, own := choice.Own(); own { // Asking would load it.
		return nil, nil
	}
	open := mgr.Connect(ctx, choice.Entry, settings)
	shape := Shape(ctx, open.Provider, &llm.Request{
		Model:            open.Model,
		Thinking:         open.Model.ClampThinking(choice.Thinking),
		TemplateThinking: settings.TemplateThinking,
	})
	if shape.Fault != "" {
		return nil, template.FaultError(open.Model, shape.Fault, catalog.Remedies().ChooseModel)
	}
	findings = shape.Describe()
	if shape.Turns == template.Rewritten && settings.TemplateThinking {
		findings = append(findings, `the setting "oldThinking": "template" allows that`)
	}
	return findings, nil
}
