package checkpoint

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/feature"
)

// diffRequest holds the arguments of /diff.
type diffRequest struct {
	wholeSession, revert bool
	path                 string
}

// parseDiff takes "session" and "revert" in either order. The rest is the path, which may have spaces.
func parseDiff(args string) (r diffRequest) {
	args, r.revert = CutWord(args, "revert")
	args, r.wholeSession = CutWord(args, "session")
	if !r.revert {
		args, r.revert = CutWord(args, "revert")
	}
	r.path = args
	return r
}

func completeDiff(_ context.Context, args string) (all []string) {
	for _, words := range []string{"session", "revert", "session revert"} {
		if strings.HasPrefix(words, args) && words != args && strings.Count(words, " ") == strings.Count(args, " ") {
			all = append(all, words)
		}
	}
	return all
}

func diff(c *feature.Call) error {
	r := parseDiff(c.Args)
	if r.revert && r.path == "" {
		return errors.New("name a file or a folder, as in /diff revert src/a.go; /rewind takes back all of them")
	}
	work, err := WorkOf(c, r.wholeSession)
	if err != nil {
		return err
	}
	files := work.Under(r.path)
	terminal, inTerminal := c.UI.(feature.Terminal)
	switch {
	case len(files) == 0 && r.path != "":
		return errors.New(work.Nothing(r.path, hintAtSession(r)))
	case len(files) == 0:
		showNothing(c, work.Nothing("", hintAtSession(r)+"."))
		return nil
	case r.revert:
		return takeBack(c, work, files)
	case inTerminal:
		return browse(c, terminal, r, work)
	}
	showPatch(c, work, files)
	return nil
}

func hintAtSession(r diffRequest) string {
	if r.wholeSession {
		return ""
	}
	return "; /diff session also has the earlier runs"
}

// showNothing keeps its text off the standard output of a one-shot run, which is for the patch.
func showNothing(c *feature.Call, text string) {
	if c.OneShot {
		c.Session().Notify(text)
		return
	}
	if rest, ok := strings.CutPrefix(text, "there"); ok { // The name pith has no capital.
		text = "There" + rest
	}
	c.UI.Show(text)
}

// showPatch is for a front end without a pager.
func showPatch(c *feature.Call, work Work, files []engine.File) {
	patch := engine.Patch(files)
	shown := c.Mask(patch)
	if shown != patch || slices.ContainsFunc(files, func(f engine.File) bool { return f.Masked }) {
		shown = "# Secrets are masked in this patch.\n" + shown
	}
	for _, remark := range slices.Backward(work.Remarks()) {
		shown = "# " + c.Mask(remark) + "\n" + shown
	}
	c.UI.Show(shown)
}

// browse shows the changes in the pager, and opens it again after each file that the user takes back.
func browse(c *feature.Call, terminal feature.Terminal, r diffRequest, work Work) error {
	work.ShowRemarks(c)
	title := "Last run"
	if r.wholeSession {
		title = "Session"
	}
	start := 0
	news := ""
	for files := work.Under(r.path); len(files) > 0; files = work.Under(r.path) {
		page := feature.Page{
			Title: news + title + lineCounts(files) + moreMark(work),
			Start: min(start, len(files)-1),
		}
		for _, file := range files {
			page.Diffs = append(page.Diffs, file.Diff())
		}
		page.Diffs = masked(c, page.Diffs)
		page.Actions = []feature.Action{{Binding: "app.diff.takeBack", Verb: "take back"}}
		pick, err := terminal.Page(c.Context(), page)
		if err != nil || pick.Index < 0 {
			return err
		}
		start = pick.Index
		if needFilesAtRest(c) != nil {
			news = "Cannot take back while the model works · "
			continue
		}
		// The user may have saved the file while the page was open.
		work, err = WorkOf(c, r.wholeSession)
		if err != nil {
			return err
		}
		if err := takeBack(c, work, work.same(files[start])); err != nil {
			return err
		}
		work, err = WorkOf(c, r.wholeSession)
		if err != nil {
			return err
		}
		news = ""
		if len(work.same(files[start])) == 0 {
			news = "Took back " + c.Mask(files[start].Name()) + " · "
		}
	}
	return nil
}

// moreMark points from the pager's title to the remarks, which the pager covers.
func moreMark(work Work) string {
	if len(work.Remarks()) == 0 {
		return ""
	}
	return ", maybe more"
}

// takeBack is a rewind of some files alone. The conversation stays, and gets a note.
func takeBack(c *feature.Call, work Work, files []engine.File) error {
	if err := needFilesAtRest(c); err != nil {
		return err
	}
	plan := work.TakeBack(files)
	if err := askAboutDoubts(c, plan); err != nil {
		return err
	}
	var err error
	if plan.Settle() > 0 { // A record of nothing would stand in the way of the next undo.
		err = keeperOf(c.Agent()).Apply(c.Context(), plan, engine.Undo, "")
	}
	report := plan.Report()
	text := "Nothing was taken back.\n"
	if report.Changed() > 0 {
		text = changedFiles(report) + "/rewind undo brings the change back.\n"
		err = errors.Join(err, c.Session().Record(plan.Note()))
	}
	c.UI.Show(strings.TrimSpace(text + leftFiles(report)))
	return err
}

// masked takes the secrets out of diffs.
func masked(c *feature.Call, diffs []pith.FileDiff) []pith.FileDiff {
	for i, d := range diffs {
		diffs[i] = pith.FileDiff{Path: c.Mask(d.Path), Note: c.Mask(d.Note), Patch: c.Mask(d.Patch)}
	}
	return diffs
}
