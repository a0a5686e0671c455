package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

func (s *session) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(permission.Of(s.app.Agent()).Mode())}
	names := []string{"Run everything", "Accept edits", "Ask", "Refuse what would be asked", "Plan"}
	for i, mode := range access.Modes() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: names[i]})
	}
	return state
}

// SetSessionMode works during a prompt too.
func (a *agent) SetSessionMode(_ context.Context, r sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	s, err := a.session(r.SessionId)
	if err != nil {
		return sdk.SetSessionModeResponse{}, err
	}
	mode, err := access.ParseMode(string(r.ModeId))
	if err == nil {
		err = permission.SetMode(s.app.Agent(), mode)
	}
	return sdk.SetSessionModeResponse{}, fault(err)
}

func choice(id, name string, category sdk.SessionConfigOptionCategory, current string, values []string) sdk.SessionConfigOption {
	var options sdk.SessionConfigSelectOptionsUngrouped
	for _, value := range values {
		options = append(options, sdk.SessionConfigSelectOption{Name: value, Value: sdk.SessionConfigValueId(value)})
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Type:         "select",
		Id:           sdk.SessionConfigId(id),
		Name:         name,
		Category:     &category,
		CurrentValue: sdk.SessionConfigValueId(current),
		Options:      sdk.SessionConfigSelectOptions{Ungrouped: &options},
	}}
}

func (s *session) options(ctx context.Context) []sdk.SessionConfigOption {
	current := s.app.Session().Model()
	names := []string{current.String()}
	levels := []string{}
	models, _ := s.app.Models.List(ctx, "") // If the list fails, the session's own model is still offered.
	for _, model := range models {
		if model.String() != current.String() {
			names = append(names, model.String())
		}
	}
	for _, level := range current.ThinkingLevels() {
		levels = append(levels, string(level))
	}
	s.offered.Store(&[]sdk.SessionConfigOption{
		choice("model", "Model", sdk.SessionConfigOptionCategoryModel, current.String(), names),
		choice("thinking", "Thinking", sdk.SessionConfigOptionCategoryThoughtLevel, string(s.app.Session().Thinking()), levels),
	})
	return s.latestOptions()
}

// optionsAreStale reports whether the model or the thinking level has changed since the editor was told of them.
func (s *session) optionsAreStale() bool {
	offered := *s.offered.Load()
	if len(offered) == 0 {
		return false
	}
	model := string(offered[0].Select.CurrentValue)
	level := llm.ThinkingLevel(offered[1].Select.CurrentValue)
	return model != s.app.Session().Model().String() || level != s.app.Session().Thinking()
}

// latestOptions does not wait for the driver.
func (s *session) latestOptions() []sdk.SessionConfigOption {
	var modes []string
	for _, mode := range access.Modes() {
		modes = append(modes, string(mode))
	}
	current := permission.Of(s.app.Agent()).Mode()
	mode := choice("mode", "Mode", sdk.SessionConfigOptionCategoryMode, string(current), modes)
	for i, known := range access.Modes() {
		(*mode.Select.Options.Ungrouped)[i].Name = known.Label()
	}
	return append(slices.Clip(*s.offered.Load()), mode)
}

func (a *agent) SetSessionConfigOption(ctx context.Context, r sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	var response sdk.SetSessionConfigOptionResponse
	set := cmp.Or(r.ValueId, new(sdk.SetSessionConfigOptionValueId))
	s, err := a.session(set.SessionId)
	if err != nil {
		return response, err
	}
	if set.ConfigId == "mode" {
		_, err = a.SetSessionMode(ctx, sdk.SetSessionModeRequest{SessionId: s.id, ModeId: sdk.SessionModeId(set.Value)})
		return sdk.SetSessionConfigOptionResponse{ConfigOptions: s.latestOptions()}, err
	}
	err = s.do(ctx, func() (err error) {
		switch set.ConfigId {
		case "model":
			provider, id, _ := strings.Cut(string(set.Value), "/")
			err = s.app.Models.SetModel(ctx, provider, id)
		case "thinking":
			err = s.app.Session().SetThinking(llm.ThinkingLevel(set.Value))
		default:
			err = invalid("the options are model, thinking and mode")
		}
		response.ConfigOptions = s.options(ctx)
		return err
	})
	return response, fault(err)
}
