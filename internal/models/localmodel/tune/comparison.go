package tune

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
)

// comparison compares the values of one setting.
type comparison struct {
	subject    string
	work       Work
	baseline   Settings
	candidates []Settings
	// cost is what the comparison minimizes.
	cost cost
	// deadline is the share of the budget after which no further candidate is tried. Zero means no deadline.
	deadline float64
}

// experiment is the key of measurements. One that has failed has an entry without runs.
type experiment struct {
	settings Settings
	work     Work
}

func (s *Search) runsOf(settings Settings, work Work) runs {
	return s.measured[experiment{settings, work}]
}

// speedOf falls back on the profile if there was no time to measure.
func (s *Search) speedOf(settings Settings, work Work) Speed {
	if runs := s.runsOf(settings, work); len(runs) > 0 {
		return runs.mean()
	}
	return s.profile.Speed
}

// pickFastest returns the fastest settings of a comparison. Goal is the share of the search that is done afterwards. Each candidate is
// measured once. If the best one is ahead, it and the baseline are measured again, which shows the noise. Only a failure of the
// baseline is an error.
func (s *Search) pickFastest(ctx context.Context, c comparison, goal float64) (Settings, error) {
	s.goal = goal
	leader := c.baseline
	for i, candidate := range c.candidates {
		if !s.hasTime(c, candidate) {
			s.note(fmt.Sprintf("There was no time for all trials of %s; --minutes gives more.", c.subject))
			break
		}
		left := len(c.candidates) - i
		ok, err := s.compare(ctx, c, candidate, 1, left)
		if err != nil {
			return c.baseline, err
		}
		if ok && c.cost(s.speedOf(candidate, c.work)) < c.cost(s.speedOf(leader, c.work)) {
			leader = candidate
		}
	}
	if lead := c.cost(s.speedOf(c.baseline, c.work)) / c.cost(s.speedOf(leader, c.work)); lead <= minNoise {
		return c.baseline, nil
	}
	ok, err := s.compare(ctx, c, leader, 2, 0)
	if ok && s.runsOf(leader, c.work).beats(s.runsOf(c.baseline, c.work), c.cost) {
		return leader, nil
	}
	return c.baseline, err
}

// hasTime reports whether a candidate can be measured before the deadline, with time to spare for a second run.
func (s *Search) hasTime(c comparison, candidate Settings) bool {
	if _, known := s.measured[experiment{candidate, c.work}]; known || c.deadline == 0 {
		return true
	}
	trials := time.Duration(2)
	if len(s.runsOf(c.baseline, c.work)) == 0 {
		trials++
	}
	end := time.Since(s.started) + trials*(s.profile.Load+c.work.timeAt(s.profile.Speed))
	return end.Seconds() <= c.deadline*s.Budget.Seconds()
}

// compare measures the baseline and a candidate until each has count runs, and reports whether the candidate works. Left is the
// number of candidates that are still to be measured.
func (s *Search) compare(ctx context.Context, c comparison, candidate Settings, count, left int) (ok bool, err error) {
	if len(s.runsOf(c.baseline, c.work)) < count {
		if err := s.measure(ctx, experiment{c.baseline, c.work}, 0, left+2); err != nil {
			return false, err
		}
	}
	runs, known := s.measured[experiment{candidate, c.work}]
	if known && len(runs) == 0 {
		return false, nil
	}
	if len(runs) < count {
		// Too many threads can be a hundred times slower.
		limit := 3*c.work.timeAt(s.speedOf(c.baseline, c.work)) + 10*time.Second
		if err := s.measure(ctx, experiment{candidate, c.work}, limit, left+1); err != nil {
			return false, ctx.Err()
		}
	}
	return true, nil
}

// measure adds a run to an experiment. It advances the progress by one of parts equal steps to the goal.
func (s *Search) measure(ctx context.Context, e experiment, limit time.Duration, parts int) error {
	trial := Trial{Name: e.settings.String(), From: s.done, Expected: s.profile.Load + e.work.timeAt(s.profile.Speed)}
	s.done += (s.goal - s.done) / float64(parts)
	trial.To = s.done
	s.Begin(trial)
	speed, err := s.Bench.Measure(ctx, e.settings, e.work, limit)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		s.measured[e] = nil
		s.End(trial.Name + ": " + firstLine(err))
		return err
	}
	s.measured[e] = append(s.measured[e], speed)
	s.End(trial.Name + ": " + speed.String())
	return nil
}

// firstLine returns an error's message, and the first line of the log that may follow it.
func firstLine(err error) string {
	message, log, _ := strings.Cut(plain.Text(err.Error()), "\n")
	cause, _, _ := strings.Cut(log, "\n")
	return strings.TrimSpace(message + " " + strings.TrimSpace(cause))
}
