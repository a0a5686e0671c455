package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/rewarm"
	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/llm"
)

// MayWarm reports whether the server may be sent the conversation ahead of time. An extension
// may make the real request another, and a wrong guess would push that out of the cache.
func (f *Features) MayWarm() bool {
	return !f.noWarming.Load() && !f.extensions.Listens("before_agent_start", "context", "context_with_system", "before_provider_request")
}

// Shape returns how the chat template of the session's model treats a request.
func (f *Features) Shape(ctx context.Context, req *llm.Request) template.Shape {
	return shapeOf(ctx, f.model.Load().provider, req)
}

func shapeOf(ctx context.Context, provider llm.Provider, req *llm.Request) template.Shape {
	client, ok := provider.(*chat.Client)
	if !ok {
		return template.Shape{}
	}
	return client.Shape(ctx, req)
}

func (f *Features) rewarmExtension() pith.Extension {
	return rewarm.Extension(rewarm.Options{
		Allowed: f.MayWarm,
		Shape:   f.Shape,
		Progress: func(p llm.Progress) {
			if f.app.Warming != nil {
				f.app.Warming(p)
			}
		},
	})
}

// CheckCache says what the chat template of the model that [App.CheckModel] has checked
// does to the cache, and why this directory's latest session last missed it.
func (a *App) CheckCache(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var findings []string
	settings := a.Settings()
	choice, err := a.chooseModel(ctx, history.Selection{}, settings)
	if err != nil {
		return "", err
	}
	if _, own := choice.Own(); !own { // Asking would load it.
		model, provider := a.catalog.Open(ctx, choice.Entry)
		req := &llm.Request{
			Model:            model,
			Thinking:         model.ClampThinking(choice.Thinking),
			TemplateThinking: settings.TemplateThinking,
		}
		shape := shapeOf(ctx, provider, req)
		if shape.Fault != "" {
			return "", template.Complaint(model, shape.Fault)
		}
		findings = shape.Describe()
		if shape.Turns == template.Rewritten && settings.TemplateThinking {
			findings = append(findings, `the setting "oldThinking": "template" allows that`)
		}
	}
	if miss := a.lastMiss(); miss != "" {
		findings = append(findings, miss)
	}
	return strings.Join(findings, "\n"), nil
}

// lastMiss describes the last miss of this directory's latest session, if there was one.
func (a *App) lastMiss() string {
	path, err := a.latest("")
	if err != nil || path == "" {
		return ""
	}
	log, err := history.Read(path)
	if err != nil {
		return ""
	}
	defer log.Close()
	miss := ""
	for _, e := range log.Exchanges(100) {
		if e.Reported && e.Lost() > 0 {
			miss = fmt.Sprintf("in the latest session here, %d tokens were read again for %s: %s", e.Lost(), e.For, strings.Join(e.Causes(), "; "))
		}
	}
	return miss
}
