package feature

import (
	"errors"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/llm"
)

// SaveSetting stores one of the user's settings. What needs no new session, such as
// the queue modes and the display, takes effect at once. It is for the driver.
func (h *Host) SaveSetting(value any, keyPath ...string) error {
	if err := h.User.SaveSetting(value, keyPath...); err != nil {
		return err
	}
	project := *h.Project()
	load := h.Load
	load.Settled = h.Project()
	fresh, err := h.User.LoadProject(project.Dir, load)
	if err != nil {
		return err
	}
	if fresh.Trusted != project.Trusted {
		h.Notify("The project's files have changed, so the setting takes effect with /reload.")
		return nil
	}
	project.Settings = fresh.Settings
	h.SetProject(&project)
	h.Session().SetBehavior(BehaviorOf(project.Settings))
	h.Agent().Refresh()
	return nil
}

// BehaviorOf returns what the settings say about the behavior of a session.
func BehaviorOf(s config.Settings) pith.Behavior {
	retry := pith.Retry{
		Disabled:   !s.Retry.Enabled,
		BaseDelay:  time.Duration(max(s.Retry.BaseDelayMs, 1)) * time.Millisecond,
		MaxBackoff: time.Duration(max(s.Retry.MaxBackoffMs, 1)) * time.Millisecond,
	}
	if limit := s.Retry.MaxRetries; limit != nil {
		retry.MaxRetries = *limit
		retry.Disabled = retry.Disabled || *limit == 0
	}
	return pith.Behavior{
		Retry: retry,
		Compaction: pith.Compaction{
			Manual:           !s.Compaction.Enabled,
			ReserveTokens:    s.Compaction.ReserveTokens,
			KeepRecentTokens: s.Compaction.KeepRecentTokens,
		},
		SteerAll:         s.SteeringMode == "all",
		FollowUpAll:      s.FollowUpMode == "all",
		AllowLoops:       !s.LoopBreaker.Enabled,
		TemplateThinking: s.TemplateThinking,
	}
}

// SaveDefaultModel makes a model the one that new sessions start with. It needs no session.
func (h *Host) SaveDefaultModel(m llm.Model) error {
	return errors.Join(h.User.SaveSetting(m.Provider, "defaultProvider"), h.User.SaveSetting(m.ID, "defaultModel"))
}
