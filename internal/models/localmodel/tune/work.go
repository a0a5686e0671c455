package tune

import "time"

// Work is what a server does for one measurement, in tokens.
type Work struct {
	// Read is the length of a prompt of code. If it is zero, the speed of reading is taken from the edit's prompt.
	Read int
	// Edit is the length of an answer that repeats code with a change, or zero for none.
	Edit int
	// Write is the length of new text.
	Write int
}

// tokensIn returns how many tokens fit into a share of the budget at some speed, within bounds.
func (s *Search) tokensIn(share, speed float64, least, most int) int {
	tokens := int(share * s.Budget.Seconds() * speed)
	return max(min(tokens, most, s.profile.Window/2), least)
}

// plainWork is for threads: a few seconds each of reading and writing.
func (s *Search) plainWork() Work {
	return Work{
		Read:  s.tokensIn(0.014, s.profile.Read, 16, 1024),
		Write: s.tokensIn(0.012, s.profile.Write, 4, 96),
	}
}

// batchWork has the longest prompt that there is time for, in whole batches. Below the default batch of 512 it has none.
func (s *Search) batchWork() Work {
	work := s.plainWork()
	affordable := s.tokensIn(0.05, s.profile.Read, 0, 4096)
	work.Read = 0
	for length := 512; length <= affordable; length *= 2 {
		work.Read = length
	}
	return work
}

// draftWork is an edit and some new text, since drafts are right far more often in the first.
func (s *Search) draftWork() Work {
	return Work{
		Edit:  s.tokensIn(0.045, s.profile.Write, 32, 256),
		Write: s.tokensIn(0.025, s.profile.Write, 12, 128),
	}
}

// minEditFor returns the length of an edit that can show what a kind of n-gram drafting does.
func minEditFor(ngram string) int {
	// This kind needs 24 known tokens, and then drafts at least 48.
	if ngram == "ngram-mod" {
		return 128
	}
	return 0
}

// finalWork shows the effect of all settings. Where it can, it is work that the best ones have done already.
func (s *Search) finalWork(best Settings) Work {
	work := s.plainWork()
	for e, runs := range s.measured {
		if e.settings != best || len(runs) == 0 {
			continue
		}
		readsMore := work.Edit == 0 && e.work.Read >= work.Read
		if e.work.Edit > 0 || readsMore {
			work = e.work
		}
	}
	if best.Batch > 0 {
		work.Read = max(work.Read, best.Batch, 512)
	}
	return work
}

// timeAt estimates how long a loaded server takes over the work.
func (work Work) timeAt(speed Speed) time.Duration {
	read := work.Read
	if work.Edit > 0 {
		const instructions = 100
		read += editedTokens(work.Edit) + instructions
	}
	seconds := float64(read)/speed.Read + float64(work.Edit+work.Write)/speed.Write
	return time.Duration(seconds * float64(time.Second))
}
