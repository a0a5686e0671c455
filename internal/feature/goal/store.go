package goal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/goal/testguard"
)

const dataKey = "pith.goal"

// pointer is what the history holds of a goal. Anybody can write a session file, so nothing in it is ever run.
type pointer struct {
	// Command is only for showing, and has its secrets masked.
	Command string `json:"command,omitzero"`
	// Session is the id of the session whose record has the goal. A fork finds its parent's by it.
	Session string `json:"session,omitzero"`
}

// record is a session's goal as the user's own folder holds it. It has no command once the goal is cleared.
type record struct {
	// Dir is the working directory for which the user has set the command.
	Dir     string            `json:"dir"`
	Command string            `json:"command,omitzero"`
	Changes testguard.Changes `json:"changes,omitzero"`
}

func recordPath(host *feature.Host, sessionID string) string {
	sum := sha256.Sum256([]byte(sessionID)) // The id comes from a file, and could be a path.
	return filepath.Join(host.User.Dir, "goals", hex.EncodeToString(sum[:16])+".json")
}

func forgetSession(_ context.Context, host *feature.Host, session history.Summary) error {
	err := os.Remove(recordPath(host, session.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// load gives a new agent its goal: that of the conversation which it carries on, that of the flag, or the stored one.
func (g *gate) load() {
	agent := g.agent
	defer g.showStatus()
	if agent.Reason == feature.Reload || agent.Reason == feature.Fork || agent.Reason == feature.Clone {
		if before := gateOf(agent.Previous).goal.Load(); before != nil {
			g.goal.Store(g.newGoal(before.command, before.tests.Changes()))
		}
		return
	}
	var stored pointer
	agent.Session.LoadData(dataKey, &stored)
	known, found := g.readRecord(agent.Session.ID())
	if !found && stored.Session != "" {
		known, found = g.readRecord(stored.Session)
	}
	switch flag := agent.Host.Goal.Until; {
	case flag != "":
		g.goal.Store(g.newGoal(flag, known.Changes))
	case known.Command != "":
		current := g.newGoal(known.Command, known.Changes)
		g.goal.Store(current)
		agent.Host.Notify("The goal of this session is that " + g.quote(current) + " passes. /goal off clears it.")
	case !found && stored.Command != "":
		agent.Host.Notify("This session names a check that you have not set in this folder, so pith does not run it. To use it: /goal " +
			plain.Visible(stored.Command))
	}
}

// readRecord returns the goal that the user has set for a session in this directory.
func (g *gate) readRecord(sessionID string) (record, bool) {
	var r record
	data, err := os.ReadFile(recordPath(g.agent.Host, sessionID))
	if err != nil || jsonio.Unmarshal(data, &r) != nil || r.Dir != g.agent.Project.Dir {
		return record{}, false
	}
	return r, true
}

// save stores the goal, and has the active branch point to it.
func (g *gate) save() {
	if g.agent.Log.Path() == "" {
		return
	}
	g.saveRecord()
	session := g.agent.Session
	var stored, wanted pointer
	if current := g.goal.Load(); current != nil {
		wanted = pointer{Command: g.agent.Host.Mask(current.command), Session: session.ID()}
	}
	session.LoadData(dataKey, &stored)
	if stored != wanted {
		g.reportUnsaved(session.StoreData(dataKey, wanted))
	}
}

// saveRecord writes the record if it has changed. A session that is not stored has none.
func (g *gate) saveRecord() {
	if g.agent.Log.Path() == "" {
		return
	}
	g.saving.Lock()
	defer g.saving.Unlock()
	r := record{Dir: g.agent.Project.Dir}
	if current := g.goal.Load(); current != nil {
		r.Command = current.command
		r.Changes = current.tests.Changes()
	}
	path := recordPath(g.agent.Host, g.agent.Session.ID())
	old, err := os.ReadFile(path)
	neverHadOne := r.Command == "" && err != nil
	if data := jsonio.MustMarshal(r); !neverHadOne && !bytes.Equal(data, old) {
		g.reportUnsaved(replaceFile(path, data))
	}
}

// reportUnsaved tells the user of a failure, which costs only the goal of a later resume.
func (g *gate) reportUnsaved(err error) {
	if err != nil {
		g.agent.Host.NotifyOnce("The goal holds now, but cannot be stored for a resume: " + err.Error())
	}
}

// replaceFile writes a private file in one step, so that a crash leaves the old one.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
