package tune

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
)

// contest compares the values of one setting.
type contest struct {
	subject     string
	work        Work
	holder      Settings
	challengers []Settings
	cost        cost
	// deadline is the share of the budget after which no further challenger is tried. Zero is none.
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

// hold returns the winner of a contest, after which the share goal of the search is done. Each challenger is measured once.
// If the best one is ahead, it and the holder are measured again, which shows the noise. Only the holder's failure is an error.
func (s *Search) hold(ctx context.Context, c contest, goal float64) (Settings, error) {
	s.goal = goal
	leader := c.holder
	for i, challenger := range c.challengers {
		if !s.hasTime(c, challenger) {
			s.note(fmt.Sprintf("There was no time for all trials of %s; --minutes gives more.", c.subject))
			break
		}
		left := len(c.challengers) - i
		ok, err := s.compare(ctx, c, challenger, 1, left)
		if err != nil {
			return c.holder, err
		}
		if ok && c.cost(s.speedOf(challenger, c.work)) < c.cost(s.speedOf(leader, c.work)) {
			leader = challenger
		}
	}
	if lead := c.cost(s.speedOf(c.holder, c.work)) / c.cost(s.speedOf(leader, c.work)); lead <= leastNoise {
		return c.holder, nil
	}
	ok, err := s.compare(ctx, c, leader, 2, 0)
	if ok && s.runsOf(leader, c.work).beats(s.runsOf(c.holder, c.work), c.cost) {
		return leader, nil
	}
	return c.holder, err
}

// hasTime reports whether a challenger can be measured before the deadline, with a trial to spare for a second look.
func (s *Search) hasTime(c contest, challenger Settings) bool {
	if _, known := s.measured[experiment{challenger, c.work}]; known || c.deadline == 0 {
		return true
	}
	trials := time.Duration(2)
	if len(s.runsOf(c.holder, c.work)) == 0 {
		trials++
	}
	end := time.Since(s.started) + trials*(s.profile.Load+c.work.timeAt(s.profile.Speed))
	return end.Seconds() <= c.deadline*s.Budget.Seconds()
}

// compare sees to it that the holder and a challenger have so many runs each, and reports whether the challenger works.
// Left is the number of challengers that are still to be measured.
func (s *Search) compare(ctx context.Context, c contest, challenger Settings, count, left int) (ok bool, err error) {
	if len(s.runsOf(c.holder, c.work)) < count {
		if err := s.measure(ctx, experiment{c.holder, c.work}, 0, left+2); err != nil {
			return false, err
		}
	}
	runs, known := s.measured[experiment{challenger, c.work}]
	if known && len(runs) == 0 {
		return false, nil
	}
	if len(runs) < count {
		// Too many threads can be a hundred times slower.
		limit := 3*c.work.timeAt(s.speedOf(c.holder, c.work)) + 10*time.Second
		if err := s.measure(ctx, experiment{challenger, c.work}, limit, left+1); err != nil {
			return false, ctx.Err()
		}
	}
	return true, nil
}

// measure adds a run. The progress that it stands for is one of so many parts of the way to the goal.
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
