package theme

import (
	"testing"
)

func FuzzAColourIsOpaque(f *testing.F) {
	for _, text := range []string{"#0af", "#00aaff", "oklch(62% 0.1 200)", "okhsl(250deg 60% 55%)", "oklch(1 1e308 0)"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c, ok := parseColour(text); ok && text != "" {
			if r, g, b, a := c.RGBA(); a != 0xffff || max(r, g, b) > a {
				t.Errorf("%q gives %v", text, c)
			}
		}
	})
}
