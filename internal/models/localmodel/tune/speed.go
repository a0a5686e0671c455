package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Speed is in tokens a second.
type Speed struct {
	// Read is the speed of reading a prompt.
	Read float64 `json:"read"`
	// Edit is that of writing text which mostly repeats the prompt. It is zero if it was not measured.
	Edit float64 `json:"edit,omitzero"`
	// Write is that of writing new text.
	Write float64 `json:"write"`
}

func (s Speed) String() string {
	text := fmt.Sprintf("reads %s, writes %s", figure(s.Read), figure(s.Write))
	if s.Edit > 0 {
		text += ", edits " + figure(s.Edit)
	}
	return text + " tokens a second"
}

// figure writes a measured number with no more digits than it deserves.
func figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.1f", value)
}

// A typical step of an agent reads a tool's result, thinks, and writes an edit. These are its tokens.
const (
	stepRead  = 1000
	stepWrite = 200
	stepEdit  = 100
)

// cost gives the seconds that a part of a typical step takes at some speed.
type cost func(Speed) float64

func reading(s Speed) float64   { return stepRead / s.Read }
func writing(s Speed) float64   { return stepWrite/s.Write + stepEdit/cmp.Or(s.Edit, s.Write) }
func wholeStep(s Speed) float64 { return reading(s) + writing(s) }

// runs are the measurements of one setting on one kind of work.
type runs []Speed

func (r runs) mean() Speed {
	var mean Speed
	count := float64(len(r))
	for _, speed := range r {
		mean.Read += speed.Read / count
		mean.Edit += speed.Edit / count
		mean.Write += speed.Write / count
	}
	return mean
}

// extremes returns the seconds of the fastest and of the slowest run.
func (r runs) extremes(of cost) (fastest, slowest float64) {
	var seconds []float64
	for _, speed := range r {
		seconds = append(seconds, of(speed))
	}
	return slices.Min(seconds), slices.Max(seconds)
}

// Noise is a ratio of times. The least is assumed even where the runs agree, since two runs can agree by chance.
// A lead of more than the most counts however the runs vary, since settings that are far too slow also vary wildly.
const (
	minNoise = 1.03
	maxNoise = 1.5
)

// beats reports whether even the slowest run of r is ahead of the other's fastest by more than the runs of each vary.
func (r runs) beats(other runs, of cost) bool {
	fastest, slowest := r.extremes(of)
	otherFastest, otherSlowest := other.extremes(of)
	noise := math.Sqrt(slowest / fastest * otherSlowest / otherFastest)
	return otherFastest/slowest > min(max(noise, minNoise), maxNoise)
}
