package goal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/feature/turnlimit"
	"github.com/pith/pith/llm"
)

// NoteKind is the kind of the note that hands the model a failed check.
const NoteKind = "check"

// errUnmet ends a run that has used up its tries.
var errUnmet = errors.New("the goal is not met")

// objection is why the model may not stop.
type objection struct {
	// reason follows the name of the check in a sentence for the user. Remedy, if set, follows that.
	reason, remedy string
	// note is for the model.
	note string
	// output is what the check has printed.
	output string
}

// SkipCheck lets the present stop go by without a check, which would use up a try. It
// is for the BeforeStop hook of an earlier feature that keeps the run going itself.
func SkipCheck(agent *feature.Agent) { gateOf(agent).skipping.Store(true) }

// beforeStop runs the check, and keeps the run going while that fails and tries are left.
func (g *gate) beforeStop(ctx context.Context, _ *llm.Message) error {
	current := g.goal.Load()
	if g.skipping.Swap(false) || current == nil || !g.isDue() {
		return nil
	}
	found, err := g.check(ctx, current)
	switch {
	case g.goal.Load() != current: // The user has changed the goal meanwhile.
		return g.beforeStop(ctx, nil)
	case err != nil:
		return err
	case found != nil:
		return g.object(current, found)
	}
	g.setStatus(current, "passed")
	g.resetTries()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unchecked = false
	return nil
}

// check judges the work in the user's view.
func (g *gate) check(ctx context.Context, current *goal) (*objection, error) {
	g.setStatus(current, "checking")
	g.agent.Session.Notify("Running the check " + g.quote(current))
	found, err := g.judge(ctx, current)
	g.saveRecord()
	if err != nil {
		g.setStatus(current, "")
	}
	return found, err
}

// isDue reports whether the model has stopped for good. In plan mode it could not
// fix a failure, and a subagent in the background will wake it.
func (g *gate) isDue() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.planning && !g.inPlanMode() && tasks.Of(g.agent.Host).Awaited() == nil
}

// judge runs the check, and returns no objection if the goal is met.
func (g *gate) judge(ctx context.Context, current *goal) (*objection, error) {
	current.tests.Look(ctx)
	r, err := g.run(ctx, current.command)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the check %s cannot run: %w", g.quote(current), err)
	}
	if err != nil {
		return nil, err
	}
	current.tests.Look(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	review, blind := current.tests.Review(g.request())
	switch {
	case r.passed() && blind != nil:
		return nil, g.passBlindly(current, blind)
	case r.passed():
		return g.judgePass(ctx, current, review)
	case g.cannotRun(ctx, current.command, r, review):
		complaint := plain.Text(strings.Join(lastLines(r.output, 3), "\n"))
		return nil, fmt.Errorf("the check %s cannot run; fix the command, or install what it needs. It %s:\n%s", g.quote(current), r.ending(), complaint)
	}
	found := &objection{reason: r.ending(), output: r.output}
	found.note = fmt.Sprintf("[The work is not done: the check %s %s.]\n%s", g.quote(current), r.ending(), block(r.output))
	if len(review.Doubted) > 0 {
		found.remedy = "The model has changed these tests: " + list(review.Names())
		found.note += "[You have changed these parts of the check: " + list(review.Names()) + "]\n"
	}
	if r.wasRefused() && review.TouchesControls() {
		found.note += g.howToRestore(ctx, review)
	}
	found.note += "[Find the cause and fix it. Do not weaken the tests. The check runs again when you stop.]"
	return found, nil
}

// block returns an output as whole lines.
func block(output string) string {
	if output == "" {
		return ""
	}
	return output + "\n"
}

// request returns all that the user has asked for on the active branch.
func (g *gate) request() string {
	var texts []string
	for _, prompt := range g.agent.Log.Prompts() {
		texts = append(texts, prompt.Content.Text())
	}
	return strings.Join(texts, "\n")
}

// object hands a failure back to the model, or ends the run if the model has no try or no turn left.
func (g *gate) object(current *goal, found *objection) error {
	session := g.agent.Session
	limit := maxTries.In(g.agent.Host.Settings())
	g.mu.Lock()
	g.tries++
	tries := g.tries
	g.failure = found.output
	g.mu.Unlock()
	g.setStatus(current, fmt.Sprintf("failed %d of %d tries", tries, limit))

	err := turnlimit.Check(g.agent)
	if err == nil && tries < limit {
		session.Notify(fmt.Sprintf("The check %s. That was try %d of %d.", found.reason, tries, limit))
		session.Tell(pith.Note{Kind: NoteKind, Text: found.note, Shown: true, Wake: true})
		return nil
	}
	if found.output != "" {
		session.Notify("The check has printed:\n" + plain.Text(excerpt(found.output)))
	}
	if err == nil {
		err = fmt.Errorf("%w after try %d of %d", errUnmet, tries, limit)
	}
	text := "The check " + g.quote(current) + " " + found.reason
	if found.remedy != "" {
		text += ". " + found.remedy
	}
	return fmt.Errorf("%w. %s", err, text)
}

// isLastTry reports whether a failure of the check in progress ends the run.
func (g *gate) isLastTry() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.tries+1 >= maxTries.In(g.agent.Host.Settings()) || turnlimit.Check(g.agent) != nil
}
