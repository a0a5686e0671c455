package piext

import (
	"context"

	"github.com/pith/pith/internal/feature"
)

// reasonOf says why one session follows another, in Pi's words.
func reasonOf(kind feature.ChangeKind) string {
	switch kind {
	case feature.Reload:
		return "reload"
	case feature.New:
		return "new"
	case feature.Resume:
		return "resume"
	case feature.Fork, feature.Clone:
		return "fork"
	}
	return "startup"
}

func announceStart(agent *feature.Agent) {
	bridgeOf(agent.Host).clearPanels()
	offerRenderers(agent)
	tellOfDisplacedCommands(agent)
	set := setOf(agent)
	started := object{"reason": reasonOf(agent.Reason)}
	discovery := object{"cwd": agent.Project.Dir, "reason": "startup"}
	if agent.Reason == feature.Reload {
		discovery["reason"] = "reload"
	} else if agent.Previous != nil && agent.Previous.Log.Path() != "" {
		started["previousSessionFile"] = agent.Previous.Log.Path()
	}
	set.begin(started)
	set.Tell("resources_discover", discovery)
}

func announceEnd(agent, next *feature.Agent) {
	bridgeOf(agent.Host).node.Children.Leave(agent)
	if next == nil {
		setOf(agent).Close("quit", "")
		return
	}
	setOf(agent).Close(reasonOf(next.Reason), next.Log.Path())
}

// permit lets the extensions call a change off.
func permit(ctx context.Context, agent *feature.Agent, change feature.Change) error {
	set := setOf(agent)
	switch change.Kind {
	case feature.New:
		return set.Permit(ctx, "session_before_switch", object{"reason": "new"})
	case feature.Resume:
		return set.Permit(ctx, "session_before_switch", object{"reason": "resume", "targetSessionFile": change.Path})
	case feature.Fork:
		return set.Permit(ctx, "session_before_fork", object{"entryId": change.EntryID, "position": "before"})
	case feature.Clone:
		return set.Permit(ctx, "session_before_fork", object{"entryId": change.EntryID, "position": "at"})
	case feature.Move:
		return set.permitMove(ctx, change)
	}
	return nil
}

func announceChange(agent *feature.Agent, change feature.Change) {
	set := setOf(agent)
	switch change.Kind {
	case feature.Move:
		set.announceMove(change)
	case feature.ModelChange:
		set.Tell("model_select", object{"model": agent.Session.Model(), "previousModel": change.PreviousModel, "source": "set"})
	}
}

// showPanel takes a place under Pi's name for it. Any other name means the footer.
func (b *bridge) showPanel(key, place string, lines []string) {
	panel := feature.Panel{Key: key, Place: feature.Status, Lines: lines, Foreign: true}
	switch place {
	case "aboveEditor":
		panel.Place = feature.Above
	case "belowEditor":
		panel.Place = feature.Below
	}
	b.panels.Store(panel.ID(), panel)
	b.host.Show(panel)
}

// clearPanels removes what the extensions of the session before have shown.
func (b *bridge) clearPanels() {
	for _, shown := range b.panels.Range {
		panel := shown.(feature.Panel)
		panel.Lines = nil
		b.host.Show(panel)
	}
	b.panels.Clear()
}
