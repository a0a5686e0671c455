package localmodel

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel/draft"
	"github.com/pith/pith/internal/models/localmodel/tune"
)

// speedArgs returns the arguments for speed: the tuned ones, or else those for drafting with the model's head or draft file.
func (r *Runner) speedArgs(ctx context.Context, m config.LocalModel, program Program, flags Flags) []string {
	var stored record
	// Without a record, it is not worth the time to ask the program about itself.
	if len(r.records(m)) > 0 {
		stored = r.recordFor(ctx, m, program)
	}
	args := r.argsFrom(m, flags, stored)
	if len(args) == 0 || stored.rulesOut(args, m) {
		return nil
	}
	// Some builds load a head that they cannot run, and crash at the first reply.
	if r.crashes() >= 2 {
		r.dropSpeed(ctx, m, command{program: program, speed: args}, "keeps dying", "")
		return nil
	}
	return args
}

// argsFrom returns the arguments for a record's settings, or for the defaults, less those that the user has set.
func (r *Runner) argsFrom(m config.LocalModel, flags Flags, stored record) []string {
	space := r.spaceOf(m, flags)
	if stored.Result == nil {
		return space.Defaults().Args()
	}
	settings := stored.Result.After.Settings
	if r.userDrafts(m, flags) {
		settings = settings.WithoutDrafting()
	} else if stored.UserDrafted {
		// The search did not try drafting, so the default applies.
		settings.Draft = space.Defaults().Draft
	}
	if !space.ReadThreads {
		settings.ReadThreads = 0
	}
	if !space.Batch {
		settings.Batch = 0
	}
	return flags.filterArgs(settings.Args(), m.Args, r.Environ)
}

// crashes returns how many servers have crashed since a reply was last completed.
func (r *Runner) crashes() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lease == nil {
		return 0
	}
	return r.lease.crashes
}

// speedFailed is told that m did not load with the arguments of [Runner.speedArgs], and then loaded without them.
func (r *Runner) speedFailed(m config.LocalModel, failed command, failure string) {
	cause, _, _ := strings.Cut(strings.TrimSpace(failure), "\n")
	r.dropSpeed(context.Background(), m, failed, "did not start", cause)
}

// dropSpeed tells the user that some arguments for speed do not work, and remembers that, so that the model is not loaded twice at each start.
func (r *Runner) dropSpeed(ctx context.Context, m config.LocalModel, failed command, symptom, cause string) {
	stored := r.recordFor(ctx, m, failed.program)
	stored.Failed = digest(failed.speed, m.Args)
	// If the record cannot be stored, the next start tries the arguments again.
	_ = r.store(m, stored)

	what := "drafting"
	if stored.Result != nil {
		what = "the tuned settings"
	}
	text := fmt.Sprintf("llama-server %s with %s, so %s runs without. To try again: pith tune --reset %[3]s", symptom, what, m.ID)
	if cause != "" {
		text += "\n  " + cause
	}
	r.Notify(text)
}

// userDrafts reports whether the user's own arguments or variables say how to draft, or not to.
func (r *Runner) userDrafts(m config.LocalModel, flags Flags) bool {
	choices := []string{"--spec-type", "--spec-default", "--spec-draft-model", "--spec-draft-hf"}
	return slices.ContainsFunc(choices, func(name string) bool { return flags.IsSet(name, m.Args, r.Environ) })
}

// spaceOf returns the settings that are pith's to choose for a model on a build.
func (r *Runner) spaceOf(m config.LocalModel, flags Flags) tune.Space {
	free := func(name string) bool { return flags.Has(name) && !flags.IsSet(name, m.Args, r.Environ) }
	space := tune.Space{
		Cores:        usableCores(),
		WriteThreads: free("--threads"),
		ReadThreads:  free("--threads-batch") && free("--threads"), // The second is the default of the first.
		Batch:        free("--ubatch-size") && free("--batch-size"),
		DraftTokens:  free("--spec-draft-n-max"),
	}
	if r.userDrafts(m, flags) {
		return space
	}
	for _, d := range r.draftsOf(m) {
		if flags.Offers("--spec-type", d.Type) && (d.File == "" || flags.Has("--spec-draft-model")) {
			space.Drafts = append(space.Drafts, d)
		}
	}
	for _, ngram := range []string{"ngram-simple", "ngram-mod"} {
		if flags.Offers("--spec-type", ngram) {
			space.Ngrams = append(space.Ngrams, ngram)
		}
	}
	return space
}

// ModelsDir is where downloaded models go.
func (r *Runner) ModelsDir() string { return filepath.Join(r.Dir, "models") }

// draftsOf also looks into the folder to which a repository's draft file is downloaded. The model may be in Hugging Face's cache.
func (r *Runner) draftsOf(m config.LocalModel) []draft.Draft {
	ref, err := huggingface.ParseRef(m.Source)
	if err != nil {
		return draft.Find(m.File)
	}
	return draft.Find(m.File, huggingface.Folder(r.ModelsDir(), ref.Repo))
}
