package goal

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/feature/goal/testguard"
	"github.com/pith/pith/internal/tool/filediff"
	"github.com/pith/pith/internal/tool/output"
)

const (
	allowRemedy = "If such changes are a part of the task, give --allow-test-changes"
	// askedDiffBytes is how much of the changes to the tests a question shows.
	askedDiffBytes = 4 << 10
)

// passBlindly decides on a pass whose tests could not be watched.
func (g *gate) passBlindly(current *goal, cause error) error {
	if !g.agent.Host.Goal.AllowTestChanges {
		const text = "the check %s passes, but pith cannot tell whether the model has changed its tests: %w. " +
			"Start pith in the project's own folder, or give --allow-test-changes"
		return fmt.Errorf(text, g.quote(current), cause)
	}
	g.agent.Session.Notify("The check passes. pith cannot tell whether the model has changed its tests: " + cause.Error())
	return nil
}

// judgePass returns no objection if a pass does not depend on the model's changes to the tests, or the user accepts those.
func (g *gate) judgePass(ctx context.Context, current *goal, review *testguard.Review) (*objection, error) {
	names := list(review.Names())
	accept := func(text string) (*objection, error) {
		if len(review.Renamed) > 0 {
			text += "\nThe renaming has reached these tests: " + list(review.Renamed)
		}
		g.agent.Session.Notify(text)
		current.tests.Accept()
		return nil, nil
	}
	switch {
	case len(review.Doubted) == 0:
		return accept("The check passes.")
	case g.agent.Host.Goal.AllowTestChanges:
		return accept("The check passes. The model has changed these tests: " + names)
	}

	g.agent.Session.Notify("Running it in a copy with the original tests, since the model has changed these: " + names)
	original, err := g.runOriginals(ctx, review)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil && original.passed():
		return accept("The check passes, with the original tests too. The model has changed these tests: " + names)
	case err != nil && review.OnlyAppends():
		return accept("The check passes. The model has added to these tests: " + names)
	}

	found := &objection{reason: "passes only with the model's changes to the tests: " + names, remedy: allowRemedy, output: original.output}
	found.note = fmt.Sprintf("[The work is not done: the check %s passes only because you changed it: %s. With the originals, it %s.]\n%s",
		g.quote(current), names, original.ending(), block(original.output))
	if err != nil {
		found.reason = fmt.Sprintf("passes with the model's changes to the tests: %s. It cannot be run with the originals, since %v", names, err)
		found.note = fmt.Sprintf("[The work is not done: the check %s passes, but you changed it: %s.]\n", g.quote(current), names)
	}
	if g.userAccepts(ctx, current, review, found) {
		return accept("The check passes, with the changes that you have accepted: " + names)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	current.objected = review.Key()
	found.note += g.howToRestore(ctx, review)
	if current.refused == review.Key() {
		found.note += "[The user has refused these changes. Restore the files, and fix the code under test.]"
	} else {
		found.note += "[Restore the files, and fix the code under test. Only if the user asked for these very changes, keep them and say so.]"
	}
	return found, nil
}

// runOriginals runs the check in a copy that has the original tests. It returns an error if that says nothing about them.
func (g *gate) runOriginals(ctx context.Context, review *testguard.Review) (result, error) {
	original, err := g.runInCopy(ctx, review, true)
	if err != nil || original.passed() {
		return original, err
	}
	// The copy lacks .git and what was built, so the failure may have nothing to do with the tests.
	changed, err := g.runInCopy(ctx, review, false)
	if err == nil && !changed.passed() {
		return result{}, errors.New("it does not work in a copy of the project")
	}
	return original, err
}

func (g *gate) runInCopy(ctx context.Context, review *testguard.Review, withOriginals bool) (result, error) {
	project, err := review.Copy(ctx, withOriginals)
	if err != nil {
		return result{}, err
	}
	r, err := g.run(ctx, project.Command)
	r.output = project.Relocate(r.output)
	if err := project.Remove(ctx); err != nil {
		g.agent.Session.Notify("The temporary copy of the project could not be removed: " + err.Error())
	}
	return r, err
}

// userAccepts asks the user about changes that the model has kept after it was told, or cannot be told of any more.
func (g *gate) userAccepts(ctx context.Context, current *goal, review *testguard.Review, found *objection) bool {
	key := review.Key()
	if current.refused == key || current.objected != key && !g.isLastTry() {
		return false
	}
	var diff strings.Builder
	for _, e := range review.Doubted {
		before, after := e.Texts()
		before, after, mayShow := filediff.Masked(before, after, g.agent.Host.Mask)
		if !mayShow {
			diff.WriteString(e.Name + ": " + filediff.ChangesSecret + "\n")
		}
		diff.WriteString(linediff.Unified(e.Name+" (original)", e.Name+" (now)", before, after))
	}
	shown, cut := output.Head(g.agent.Host.Mask(diff.String()), askedDiffBytes)
	if cut.Truncated {
		shown += "… and " + plain.Count(cut.TotalLines-cut.OutputLines, "more line")
	}
	const accept = "Accept them"
	q := pith.Question{
		Title: "Accept the model's changes to the tests?",
		Body:  "The check " + found.reason + "\n" + plain.Visible(strings.TrimSpace(shown)),
	}
	q.Offer(pith.ChoiceRefuse, "Refuse them")
	q.Offer(pith.ChoiceAllow, accept)
	answer, err := g.agent.Session.Ask(ctx, q)
	if answer != accept && !errors.Is(err, pith.ErrUnattended) && ctx.Err() == nil {
		current.refused = key
	}
	return answer == accept
}

// howToRestore returns the commands with which the model can take its changes back. pith does not
// run them, since the user may have changed the same files.
func (g *gate) howToRestore(ctx context.Context, review *testguard.Review) string {
	isDenied := checkpoint.DeniedFiles(g.agent)()
	edits := review.Doubted[:min(len(review.Doubted), mostNamed)]
	g.keepChanged(ctx, review, edits, isDenied)
	var commands []string
	for _, e := range edits {
		target := review.Path(e)
		name := words.Quote(strings.TrimPrefix(target, g.agent.Session.Sandbox().Dir()+"/"))
		if e.IsNew() {
			commands = append(commands, "rm -- "+name)
			continue
		}
		content, ok := review.Original(ctx, e)
		if !ok || isDenied(target) {
			continue
		}
		saved, err := g.saveTemp(ctx, "pith-original-*", content)
		if err != nil { // The model may still know what it has changed.
			continue
		}
		command := "cat " + words.Quote(saved) + " > " + name
		if e.IsDeleted() {
			command = "mkdir -p " + words.Quote(path.Dir(target)) + " && " + command
		}
		if e.LostExecutableBit() {
			command += " && chmod -- +x " + name
		}
		commands = append(commands, command)
	}
	if len(commands) == 0 {
		return ""
	}
	return "[These commands bring back the originals:]\n" + strings.Join(commands, "\n") + "\n"
}

// keepChanged saves the files that the model is about to restore, since the user may have edited one during a long call.
func (g *gate) keepChanged(ctx context.Context, review *testguard.Review, edits []testguard.Edit, isDenied func(string) bool) {
	var kept []string
	for _, e := range edits {
		_, content := e.Texts()
		if content == "" || isDenied(review.Path(e)) {
			continue
		}
		if saved, err := g.saveTemp(ctx, "pith-changed-*", []byte(content)); err == nil {
			kept = append(kept, e.Name+" as "+saved)
		}
	}
	if len(kept) > 0 {
		g.agent.Session.Notify("In case a change was yours, pith has saved " + list(kept))
	}
}

func (g *gate) saveTemp(ctx context.Context, pattern string, content []byte) (name string, err error) {
	file, name, err := g.agent.Session.Sandbox().CreateTemp(ctx, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return name, errors.Join(err, file.Close())
}
