package tune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith/internal/models/localmodel/draft"
)

// Bench runs the model. Each call starts a server of its own, and stops it before it returns.
type Bench interface {
	// Probe takes a quick first measurement with the server's defaults.
	Probe(ctx context.Context) (Profile, error)
	// Measure does some work with some settings. Unless limit is zero, it gives up if the work takes longer.
	Measure(ctx context.Context, settings Settings, work Work, limit time.Duration) (Speed, error)
}

// Profile is what the first measurement tells.
type Profile struct {
	Speed
	// Load is the time that a server takes to start.
	Load time.Duration
	// Threads is the server's default number of them, and Window its context in tokens.
	Threads, Window int
}

// Space says which settings the search may change. It leaves out those that the user has set, and those that the build lacks.
type Space struct {
	WriteThreads, ReadThreads, Batch, DraftTokens bool
	// Cores is the number of processors that pith may use.
	Cores int
	// Drafts are the model's head and files, of which the first is the default.
	Drafts []draft.Draft
	// Ngrams are the kinds of n-gram drafting to try.
	Ngrams []string
}

// Defaults returns the settings of a model that is not tuned.
func (s Space) Defaults() Settings {
	if len(s.Drafts) == 0 {
		return Settings{}
	}
	return Settings{Draft: s.Drafts[0]}
}

// Trial announces a measurement.
type Trial struct {
	Name string
	// From and To are the shares of the search that are done before and after it.
	From, To float64
	Expected time.Duration
}

// Search tries one setting at a time, and keeps those that beat the best so far by more than the noise.
type Search struct {
	Bench Bench
	Space Space
	// Budget is about the most time to take. The work is sized by it, and settings that do not fit are left out.
	Budget time.Duration
	// Begin is called before each measurement, and End after it with a line that gives its outcome.
	Begin func(Trial)
	End   func(outcome string)

	started  time.Time
	profile  Profile
	measured map[experiment]runs
	// done is the share of the search that is over, and goal is what it will be after the current comparison.
	done, goal float64
	notes      []string
}

// Run returns the best settings. It fails if the model cannot be run with the defaults, or if ctx ends.
func (s *Search) Run(ctx context.Context) (Result, error) {
	s.started = time.Now()
	s.measured = map[experiment]runs{}
	s.done = 0.05
	s.Begin(Trial{Name: "a first measurement", To: s.done, Expected: s.Budget / 20})
	var err error
	s.profile, err = s.Bench.Probe(ctx)
	if err != nil {
		return Result{}, err
	}
	s.End("a first measurement: " + s.profile.String())

	// Threads and batch are measured without drafting, whose luck would add to the noise.
	var best Settings
	for _, stage := range []func(context.Context, Settings) (Settings, error){s.tuneThreads, s.tuneBatch, s.tuneDrafting} {
		best, err = stage(ctx, best)
		if err != nil {
			return Result{}, err
		}
	}
	return s.conclude(ctx, best)
}

// tuneThreads sets both counts alike in each trial, so that one trial measures reading and writing.
func (s *Search) tuneThreads(ctx context.Context, best Settings) (Settings, error) {
	usual := s.profile.Threads
	c := comparison{subject: "threads", work: s.plainWork(), baseline: best, deadline: 0.4}
	for _, count := range threadCounts(usual, s.Space.Cores) {
		c.candidates = append(c.candidates, Settings{WriteThreads: count, ReadThreads: count})
	}
	if s.Space.ReadThreads {
		c.cost = reading
		winner, err := s.pickFastest(ctx, c, 0.25)
		if err != nil {
			return best, err
		}
		best.ReadThreads = winner.ReadThreads
		s.profile.Read = s.speedOf(winner, c.work).Read
	}
	if s.Space.WriteThreads {
		c.cost = writing
		winner, err := s.pickFastest(ctx, c, 0.3)
		if err != nil {
			return best, err
		}
		best.WriteThreads = winner.WriteThreads
		s.profile.Write = s.speedOf(winner, c.work).Write
	}
	if best.WriteThreads > 0 && best.ReadThreads == 0 {
		// Without this, the server would read with as many threads as it writes with.
		best.ReadThreads = usual
	}
	return best, nil
}

// threadCounts returns the numbers of threads to try, the most promising first. The server's default is the number of physical
// cores. Reading can gain from more, and writing, which waits for memory, from fewer. In a container there may be far fewer.
func threadCounts(usual, cores int) []int {
	usable := min(usual, cores)
	var counts []int
	for _, count := range []int{cores, usable / 2, usable * 3 / 4} {
		if count > 0 && count != usual && !slices.Contains(counts, count) {
			counts = append(counts, count)
		}
	}
	return counts
}

func (s *Search) tuneBatch(ctx context.Context, best Settings) (Settings, error) {
	if !s.Space.Batch {
		return best, nil
	}
	c := comparison{subject: "batch sizes", work: s.batchWork(), baseline: best, cost: reading, deadline: 0.6}
	for _, size := range []int{2048, 1024, 4096, 256} {
		// A shorter prompt would not fill the batch.
		if size <= c.work.Read {
			candidate := best
			candidate.Batch = size
			c.candidates = append(c.candidates, candidate)
		}
	}
	if len(c.candidates) == 0 {
		s.note("Batch sizes were not tried, since a prompt that fills one is too long for the time or the window.")
		return best, nil
	}
	winner, err := s.pickFastest(ctx, c, 0.5)
	if err != nil || winner == best {
		return best, err
	}
	// A large batch can take the GPU's memory from the model's layers, which slows writing.
	if s.runsOf(best, c.work).beats(s.runsOf(winner, c.work), wholeStep) {
		return best, nil
	}
	s.profile.Read = s.speedOf(winner, c.work).Read
	return winner, nil
}

func (s *Search) tuneDrafting(ctx context.Context, best Settings) (Settings, error) {
	work := s.draftWork()
	best, err := s.chooseDraft(ctx, best, work)
	if err != nil {
		return best, err
	}

	// The rest has no effect on reading.
	c := comparison{subject: "n-gram drafting", work: work, baseline: best, cost: writing, deadline: 1}
	for _, ngram := range s.Space.Ngrams {
		if work.Edit >= minEditFor(ngram) {
			candidate := best
			candidate.Ngram = ngram
			c.candidates = append(c.candidates, candidate)
		}
	}
	best, err = s.pickFastest(ctx, c, 0.82)
	if err != nil || best.Draft.Type == "" || !s.Space.DraftTokens {
		return best, err
	}

	c = comparison{subject: "lengths of drafts", work: work, baseline: best, cost: writing, deadline: 1}
	// The server's default length is 3.
	for _, length := range []int{2, 6} {
		candidate := best
		candidate.DraftTokens = length
		c.candidates = append(c.candidates, candidate)
	}
	return s.pickFastest(ctx, c, 0.94)
}

// chooseDraft compares the default head or file with none and with the others. Drafts slow reading, so the whole step counts.
func (s *Search) chooseDraft(ctx context.Context, plain Settings, work Work) (Settings, error) {
	for len(s.Space.Drafts) > 0 {
		c := comparison{
			subject:    "drafting",
			work:       work,
			baseline:   plain,
			candidates: []Settings{plain},
			cost:       wholeStep,
			deadline:   1,
		}
		c.baseline.Draft = s.Space.Drafts[0]
		for _, other := range s.Space.Drafts[1:] {
			candidate := plain
			candidate.Draft = other
			c.candidates = append(c.candidates, candidate)
		}
		winner, err := s.pickFastest(ctx, c, 0.66)
		if err == nil || ctx.Err() != nil {
			return winner, err
		}
		s.note(fmt.Sprintf("llama-server cannot draft with %v: %s", c.baseline.Draft, firstLine(err)))
		s.Space.Drafts = s.Space.Drafts[1:]
	}
	return plain, nil
}

// conclude measures the defaults and the best settings on the same work, since settings that won one by one can lose together.
func (s *Search) conclude(ctx context.Context, best Settings) (Result, error) {
	defaults := s.Space.Defaults()
	work := s.finalWork(best)
	if best != defaults {
		c := comparison{
			subject:    "the result",
			work:       work,
			baseline:   best,
			candidates: []Settings{defaults},
			cost:       wholeStep,
		}
		var err error
		best, err = s.pickFastest(ctx, c, 1)
		if err != nil {
			s.note("The best settings do not work together: " + firstLine(err))
			best = defaults
		}
	}
	result := Result{Date: time.Now(), Notes: s.notes}
	result.Before = Outcome{defaults, s.speedOf(defaults, work)}
	result.After = Outcome{best, s.speedOf(best, work)}
	if best != defaults && len(s.runsOf(defaults, work)) == 0 {
		result.Before.Speed = Speed{}
	}
	return result, ctx.Err()
}

func (s *Search) note(text string) {
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}
