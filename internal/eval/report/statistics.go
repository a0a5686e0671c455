package report

import (
	"math"
	"slices"
)

// z is the normal quantile of a 95% interval.
const z = 1.959964

// Estimate is a value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (e Estimate) includes(value float64) bool { return e.Low <= value && value <= e.High }

func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// squares returns the sum of the squared distances from the mean.
func squares(values []float64) float64 {
	middle := mean(values)
	sum := 0.0
	for _, value := range values {
		sum += (value - middle) * (value - middle)
	}
	return sum
}

// share returns the mean of the tasks' rates of success, with Wilson's interval. A task counts once however often it was repeated,
// since its repeats are not independent.
func share(rates []float64) Estimate {
	n := float64(len(rates))
	p := mean(rates)
	centre := (p + z*z/(2*n)) / (1 + z*z/n)
	reach := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / (1 + z*z/n)
	return Estimate{Value: p, Low: max(min(centre-reach, p), 0), High: min(max(centre+reach, p), 1)}
}

// difference returns the mean of the tasks' differences in success. As in Bonett and Price's interval for paired shares, each arm
// is given one more task that only it solves. Without them, a few tasks that all agree would give an interval of no width.
func difference(differences []float64) Estimate {
	value := mean(differences)
	if len(differences) < 2 {
		return Estimate{Value: value, Low: -1, High: 1}
	}
	padded := append(slices.Clone(differences), -1, 1)
	centre := mean(padded)
	reach := student(len(differences)-1) * math.Sqrt(squares(padded)) / float64(len(padded))
	return Estimate{Value: value, Low: max(min(centre-reach, value), -1), High: min(max(centre+reach, value), 1)}
}

// ratio returns the geometric mean of the tasks' ratios, or nil if there are too few for an interval.
func ratio(ratios []float64) *Estimate {
	const fewest = 3
	if len(ratios) < fewest {
		return nil
	}
	var logs []float64
	for _, r := range ratios {
		logs = append(logs, math.Log(r))
	}
	n := float64(len(logs))
	centre := mean(logs)
	reach := student(len(logs)-1) * math.Sqrt(squares(logs)/(n-1)/n)
	return &Estimate{Value: math.Exp(centre), Low: math.Exp(centre - reach), High: math.Exp(centre + reach)}
}

// student returns the quantile of Student's t for a 95% interval. Beyond the table it uses Fisher's expansion.
func student(degrees int) float64 {
	table := []float64{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228}
	if degrees <= len(table) {
		return table[degrees-1]
	}
	n := float64(degrees)
	first := (z*z*z + z) / 4
	second := (5*math.Pow(z, 5) + 16*z*z*z + 3*z) / 96
	return z + first/n + second/(n*n)
}
