package arguments

import (
	"math"

	"github.com/pith/pith/internal/base/jsonio"
)

// Count is a whole-number argument. Unlike an int, it can be read from 10.0 or 1e30, which a schema takes for integers.
type Count int

// UnmarshalJSON limits the number, so that adding one to it cannot overflow.
func (c *Count) UnmarshalJSON(data []byte) error {
	const largest = math.MaxInt32 - 1
	var number float64
	if err := jsonio.Unmarshal(data, &number); err != nil {
		return err
	}
	*c = Count(max(-largest, min(number, largest)))
	return nil
}

// Or returns the count, or fallback if the count is missing or below 1.
func (c Count) Or(fallback int) int {
	if c < 1 {
		return fallback
	}
	return int(c)
}
