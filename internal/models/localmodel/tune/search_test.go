package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith/internal/models/localmodel/draft"
	. "github.com/pith/pith/internal/testkit"
)

// givenMachine answers with given speeds, and lets the time pass that they imply on the test's fake clock.
type givenMachine struct {
	Profile
	// effect changes the profile's speed for some settings, on their nth run. It may fail them.
	effect func(s Settings, nth int, speed *Speed) error
	runs   map[Settings]int
}

func (m *givenMachine) Probe(context.Context) (Profile, error) {
	time.Sleep(m.Load + 5*time.Second)
	return m.Profile, nil
}

func (m *givenMachine) Measure(_ context.Context, s Settings, work Work, _ time.Duration) (Speed, error) {
	time.Sleep(m.Load)
	m.runs[s]++
	speed := m.Speed
	speed.Edit = speed.Write
	if err := m.effect(s, m.runs[s], &speed); err != nil {
		return Speed{}, err
	}
	seconds := float64(work.Read)/speed.Read + float64(work.Write)/speed.Write
	if work.Edit > 0 {
		seconds += float64(work.Edit+170)/speed.Read + float64(work.Edit)/speed.Edit
	} else {
		speed.Edit = 0
	}
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	return speed, nil
}

var (
	head     = draft.Draft{Type: draft.MTP}
	eagle    = draft.Draft{Type: draft.Eagle3, File: "/models/eagle3-m.gguf"}
	gpu      = Profile{Speed: Speed{Read: 2000, Write: 60}, Load: 4 * time.Second, Threads: 8, Window: 32768}
	twoCores = Profile{Speed: Speed{Read: 12, Write: 4}, Load: 5 * time.Second, Threads: 2, Window: 32768}
)

func wholeSpace(cores int, drafts ...draft.Draft) Space {
	return Space{
		WriteThreads: true, ReadThreads: true, Batch: true, DraftTokens: true,
		Cores: cores, Drafts: drafts, Ngrams: []string{"ngram-simple", "ngram-mod"},
	}
}

// when scales the speeds of reading, of writing new text and of edits.
func when(condition bool, speed *Speed, read, write, edit float64) {
	if condition {
		speed.Read *= read
		speed.Write *= write
		speed.Edit *= edit
	}
}

func TestChoice(t *testing.T) {
	for _, row := range []struct {
		name    string
		profile Profile
		space   Space
		effect  func(s Settings, nth int, speed *Speed) error
		want    string
		note    string
	}{
		{name: "nothing matters", space: wholeSpace(16), effect: func(Settings, int, *Speed) error { return nil }},
		{name: "a gain within the least noise", space: wholeSpace(16), effect: func(s Settings, _ int, v *Speed) error {
			when(s != Settings{}, v, 1.02, 1.02, 1.02)
			return nil
		}},
		{name: "one lucky run", space: wholeSpace(16), effect: func(s Settings, nth int, v *Speed) error {
			when(s != Settings{} && nth == 1, v, 1.3, 1.3, 1.3)
			return nil
		}},
		{name: "a gain within the noise of the defaults", space: wholeSpace(16), effect: func(s Settings, nth int, v *Speed) error {
			when(s == Settings{} && nth%2 == 1, v, 0.8, 0.8, 0.8)
			when(s != Settings{}, v, 1.05, 1.05, 1.05)
			return nil
		}},
		{name: "a vast gain over defaults that vary wildly", space: wholeSpace(2), want: "--threads 2 --threads-batch 2",
			effect: func(s Settings, nth int, v *Speed) error {
				when(s == Settings{} && nth == 1, v, 0.1, 0.1, 0.1)
				when(s.ReadThreads == 2, v, 2, 2, 2)
				return nil
			}},
		{name: "more threads to read and fewer to write", space: wholeSpace(16), want: "--threads 4 --threads-batch 16",
			effect: func(s Settings, _ int, v *Speed) error {
				when(s.ReadThreads == 16, v, 1.2, 1, 1)
				when(s.WriteThreads == 4, v, 1, 1.2, 1.2)
				return nil
			}},
		{name: "fewer threads to write leave reading as it was", space: wholeSpace(16), want: "--threads 4 --threads-batch 8",
			effect: func(s Settings, _ int, v *Speed) error {
				when(s.ReadThreads == 4, v, 0.5, 1, 1)
				when(s.WriteThreads == 4, v, 1, 1.2, 1.2)
				return nil
			}},
		{name: "a container has fewer cores than the server sees", space: wholeSpace(2), want: "--threads 2 --threads-batch 2",
			effect: func(s Settings, _ int, v *Speed) error {
				when(s.ReadThreads == 2, v, 3, 3, 3)
				return nil
			}},
		{name: "the best batch that loads", space: wholeSpace(8), want: "--ubatch-size 2048", effect: func(s Settings, _ int, v *Speed) error {
			when(s.Batch > 0, v, float64(s.Batch)/512, 1, 1)
			if s.Batch > 2048 {
				return errors.New("out of memory")
			}
			return nil
		}},
		{name: "a batch above the logical one", space: wholeSpace(8), want: "--ubatch-size 4096 --batch-size 4096",
			effect: func(s Settings, _ int, v *Speed) error {
				when(s.Batch == 4096, v, 2, 1, 1)
				return nil
			}},
		{name: "a batch that costs more in writing", space: wholeSpace(8), effect: func(s Settings, _ int, v *Speed) error {
			when(s.Batch > 512, v, 1.5, 0.6, 0.6)
			return nil
		}},
		{name: "a head stays unless it is plainly worse", space: wholeSpace(8, head), want: "--spec-type draft-mtp",
			effect: func(s Settings, _ int, v *Speed) error {
				when(s.Draft == head, v, 0.99, 0.99, 0.99)
				return nil
			}},
		{name: "a draft file that slows the model", space: wholeSpace(8, eagle), effect: func(s Settings, _ int, v *Speed) error {
			when(s.Draft == eagle, v, 0.9, 0.7, 1.1)
			return nil
		}},
		{name: "a head, n-grams and longer drafts", space: wholeSpace(8, head), want: "--spec-type draft-mtp,ngram-mod --spec-draft-n-max 6",
			effect: func(s Settings, _ int, v *Speed) error {
				when(s.Draft == head, v, 0.9, 1.5, 1.8)
				when(s.Ngram == "ngram-mod", v, 1, 1, 2)
				when(s.DraftTokens == 6, v, 1, 1.2, 1.2)
				return nil
			}},
		{name: "a head that does not load", space: wholeSpace(8, head, eagle), note: "cannot draft with the model's MTP head: no context",
			want: "--spec-type draft-eagle3 --spec-draft-model /models/eagle3-m.gguf", effect: func(s Settings, _ int, _ *Speed) error {
				if s.Draft == head {
					return errors.New("no context")
				}
				return nil
			}},
		{name: "a candidate that fails on its second run", space: wholeSpace(8), effect: func(s Settings, nth int, v *Speed) error {
			when(s.Ngram == "ngram-simple", v, 1, 2, 2)
			if s.Ngram == "ngram-simple" && nth == 2 {
				return errors.New("crashed")
			}
			return nil
		}},
		{name: "settings that lose together", space: wholeSpace(16, head), want: "--spec-type draft-mtp", effect: func(s Settings, _ int, v *Speed) error {
			when(s.ReadThreads == 16, v, 1.2, 1, 1)
			when(s.Draft == head && s.ReadThreads == 0, v, 1, 2, 2)
			return nil
		}},
		{name: "what the user has set is not tried", space: Space{Cores: 16}, effect: func(s Settings, _ int, v *Speed) error {
			when(s != Settings{}, v, 2, 2, 2)
			return nil
		}},
		{name: "a slow machine", profile: twoCores, space: wholeSpace(2), want: "--spec-type ngram-simple", note: "Batch sizes were not tried",
			effect: func(s Settings, _ int, v *Speed) error {
				when(s.WriteThreads == 1, v, 0.5, 0.55, 0.55)
				when(s.Ngram != "", v, 1, 1, 2)
				return nil
			}},
		{name: "a machine that is too slow for drafting", space: wholeSpace(2), note: "no time for all trials of n-gram drafting",
			profile: Profile{Speed: Speed{Read: 12, Write: 0.6}, Load: 5 * time.Second, Threads: 2, Window: 32768},
			effect:  func(Settings, int, *Speed) error { return nil }},
		{name: "a model that loads slowly", space: wholeSpace(16, head), want: "--spec-type draft-mtp", note: "no time for all trials of threads",
			profile: Profile{Speed: Speed{Read: 200, Write: 15}, Load: 40 * time.Second, Threads: 8, Window: 32768},
			effect:  func(Settings, int, *Speed) error { return nil }},
	} {
		t.Run(row.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var lines []string
				progress := 0.0
				search := Search{
					Bench:  &givenMachine{Profile: cmp.Or(row.profile, gpu), effect: row.effect, runs: map[Settings]int{}},
					Space:  row.space,
					Budget: 5 * time.Minute,
					End:    func(outcome string) { lines = append(lines, outcome) },
					Begin: func(trial Trial) {
						if trial.From != progress || trial.To < trial.From || trial.To > 1 {
							t.Errorf("after %v the progress is %+v", progress, trial)
						}
						progress = trial.To
					},
				}
				began := time.Now()
				result, err := search.Run(t.Context())
				NoError(t, err)
				t.Log(strings.Join(lines, "\n"), "\n", result, "\n", time.Since(began))
				Equal(t, strings.Join(result.After.Settings.Args(), " "), row.want)
				Contains(t, fmt.Sprint(result.Notes), row.note)
				if took := time.Since(began); took > search.Budget*11/10 {
					t.Errorf("the given speeds imply a search of %v", took)
				}
			})
		})
	}
}

func TestInterruptedSearchHasNoResult(t *testing.T) {
	for last := 1; ; last++ {
		finished := false
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			trials := 0
			effect := func(s Settings, _ int, v *Speed) error {
				when(s.Batch == 1024, v, 2, 1, 1)
				trials++
				if trials == last {
					cancel()
				}
				return ctx.Err()
			}
			machine := &givenMachine{Profile: gpu, effect: effect, runs: map[Settings]int{}}
			search := Search{Bench: machine, Space: wholeSpace(16, head), Budget: time.Hour, Begin: func(Trial) {}, End: func(string) {}}
			_, err := search.Run(ctx)
			finished = trials < last
			if !finished && (!errors.Is(err, context.Canceled) || trials != last) {
				t.Errorf("stopped in trial %d, the search ended after %d with %v", last, trials, err)
			}
		})
		if finished {
			return
		}
	}
}

func TestTable(t *testing.T) {
	result := Result{
		Before: Outcome{Settings{Draft: eagle}, Speed{Read: 500, Write: 20, Edit: 25}},
		After:  Outcome{Settings{ReadThreads: 16, Batch: 2048, Ngram: "ngram-mod"}, Speed{Read: 1000, Write: 25, Edit: 100}},
		Notes:  []string{"A note."},
	}
	Equal(t, result.String(), `                             before          after
Threads to read              default         16
Threads to write             default         default
Batch                        default         2048
Drafting                     eagle3-m.gguf   ngram-mod
Reading, tokens/s            500             1000
Writing new text, tokens/s   20.0            25.0
Writing an edit, tokens/s    25.0            100
A typical step, seconds      16.0            10.0

A note.`)
}
