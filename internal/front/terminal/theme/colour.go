package theme

import (
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// parseIndex reads an index into the terminal's palette.
func parseIndex(text string) (color.Color, bool) {
	n, err := strconv.ParseUint(text, 10, 8)
	switch {
	case err != nil:
		return nil, false
	case n < 16:
		return ansi.BasicColor(n), true
	default:
		return ansi.IndexedColor(n), true
	}
}

// parseColour reads #rgb, #rrggbb, oklch(L C H), okhsl(H S L), or "" for the
// terminal's default.
func parseColour(text string) (color.Color, bool) {
	if text == "" {
		return nil, true
	}
	if hex, ok := strings.CutPrefix(text, "#"); ok {
		if len(hex) == 3 {
			hex = string([]byte{hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]})
		}
		n, err := strconv.ParseUint(hex, 16, 32)
		return rgb(uint32(n)), err == nil && len(hex) == 6
	}
	space, rest, _ := strings.Cut(strings.ToLower(text), "(")
	rest, closed := strings.CutSuffix(rest, ")")
	args := strings.Fields(rest)
	if !closed || len(args) != 3 {
		return nil, false
	}
	switch space {
	case "oklch":
		l := fraction(args[0])
		c := number(args[1])
		h := angle(args[2])
		if isFraction(l) && c >= 0 && !math.IsNaN(h) {
			return oklch(l, c, h), true
		}
	case "okhsl":
		h := angle(args[0])
		s := fraction(args[1])
		l := fraction(args[2])
		if isFraction(l) && isFraction(s) && !math.IsNaN(h) {
			return okhsl(h, s, l), true
		}
	}
	return nil, false
}

// number returns NaN for anything but a finite number.
func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(n, 0) {
		return math.NaN()
	}
	return n
}

func fraction(text string) float64 {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		return number(percent) / 100
	}
	return number(text)
}

// angle reads degrees and returns radians.
func angle(text string) float64 {
	return math.Mod(number(strings.TrimSuffix(text, "deg")), 360) * math.Pi / 180
}

func isFraction(n float64) bool { return n >= 0 && n <= 1 }
