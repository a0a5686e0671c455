package callhelp

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// maxRounds bounds the times that a job goes on to further files, since a common name may be in hundreds.
const maxRounds = 4

// beginRound turns to the files that have had to wait, once those before have been rewritten. It returns the note that says so, or "".
func (g *guide) beginRound() string {
	isDone := g.changed && g.hasRewritten && g.complaint == ""
	if !isDone || len(g.later) == 0 || g.rounds == maxRounds {
		return ""
	}
	count := min(len(g.later), maxRead)
	g.toRead = g.later[:count]
	g.later = g.later[count:]
	g.toCreate = nil
	g.read = nil
	g.looks = 0
	g.tries = 0
	g.changed = false
	g.rounds++
	return "\nThe request is also about " + strings.Join(g.toRead, ", ") + ". Read those now."
}

// describeRest tells the user what a guided job has left undone, or returns "". The model's own answer mostly claims that all is done.
func (h *helper) describeRest(ctx context.Context) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	g := h.job.guide
	switch {
	case g == nil:
		return ""
	case len(g.taken) > 0:
		return g.describeTaken()
	case !h.job.acted:
		return ""
	case len(g.redo) > 0:
		return "The model has given no usable change for " + listFiles(g.redo) + "."
	}
	p := &project{box: g.box, until: time.Now().Add(surveyTime)}
	if old := p.naming(ctx, g.users, g.request.renamed); len(old) > 0 {
		return "The name " + g.request.renamed + " is still in " + listFiles(old) + "."
	}
	if len(g.later) > 0 {
		return "The model was not led through " + listFiles(g.later) + ", where the change may be needed too."
	}
	return ""
}

func (g *guide) describeTaken() string {
	return "Nothing was moved or copied to " + listFiles(g.taken) + ", since that exists already."
}

func listFiles(names []string) string {
	const most = 10
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
