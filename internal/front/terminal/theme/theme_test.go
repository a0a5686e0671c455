package theme

import (
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func trueColour(paths ...string) Options {
	return Options{Paths: paths, Environ: []string{"TERM=xterm-256color", "COLORTERM=truecolor"}}
}

func folder(t *testing.T, namesAndTexts ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(namesAndTexts); i += 2 {
		testkit.NoError(t, os.WriteFile(filepath.Join(dir, namesAndTexts[i]), []byte(namesAndTexts[i+1]), 0o600))
	}
	return dir
}

func TestStylesNest(t *testing.T) {
	th, _ := Load("", trueColour())
	testkit.Equal(t, th.Paint(Error, ""), "")
	testkit.Equal(t, th.Paint(Text, "a"), "a")
	testkit.Equal(t, th.Paint(Error, "a"+th.Paint(Success, "b")+"c"), "\x1b[31ma\x1b[32mb\x1b[39m\x1b[31mc\x1b[39m")
	testkit.Equal(t, th.Bold(th.Paint(Dim, "a")+"b"), "\x1b[1m\x1b[2ma\x1b[22m\x1b[1mb\x1b[22m")
	testkit.Equal(t, th.FillRow(UserMessageBg, ""), "\x1b[100m\x1b[K\x1b[49m")
}

func TestTerminals(t *testing.T) {
	for _, c := range []struct{ name, environ, wantName, want string }{
		{"", "TERM=xterm-kitty", "system", "\x1b[31m"},
		{"dark", "TERM=xterm-kitty", "dark", "\x1b[38;2;238;139;139m"},
		{"dark", "TERM=tmux-256color", "dark", "\x1b[38;5;210m"},
		{"dark", "TERM=linux", "dark", "\x1b[31m"},
		{"dark", "TERM=xterm-kitty NO_COLOR=yes", "dark", ""},
		{"light/dark", "COLORFGBG=0;default;15", "light", ""},
		{"light/dark", "COLORFGBG=15;0", "dark", ""},
	} {
		th, notices := Load(c.name, Options{Environ: strings.Fields(c.environ)})
		before, _, _ := strings.Cut(th.Paint(Error, "x"), "x")
		testkit.Equal(t, len(notices), 0)
		testkit.Equal(t, th.Name(), c.wantName)
		testkit.Equal(t, before, c.want)
		testkit.Equal(t, th.Bold("x"), "\x1b[1mx\x1b[22m")
	}
}

func TestRoundingKeepsTheHue(t *testing.T) {
	dir := folder(t, "mine.json", `{"colors": {"error": "#c8253d", "muted": "#96a0a4"}}`)
	th, _ := Load("mine", Options{Paths: []string{dir}, Environ: []string{"TERM=xterm-256color"}})
	testkit.Equal(t, th.styles[Error].on+th.styles[Muted].on, "\x1b[38;5;161m\x1b[38;5;247m")
}

func TestFiles(t *testing.T) {
	first := folder(t, "file.json", `{"name": "mine", "vars": {"a": "b", "b": "#0af"}, // comment
		"colors": {"accent": "a", "error": 9, "muted": 244, "dim": "", "thinkingXhigh": "#010203", "future": 1}}`)
	second := folder(t, "mine.json", `{"colors": {"accent": 1}}`, "broken.json", "{", "dark.json", "{}", "notes.txt", "")
	opts := trueColour(filepath.Join(first, "missing"), filepath.Join(first, "file.json"), second)
	testkit.Equal(t, strings.Join(Names(opts), " "), "system dark light broken mine")

	th, notices := Load("mine", opts)
	testkit.Equal(t, len(notices), 0)
	for role, want := range map[Role]string{
		Accent: "\x1b[38;2;0;170;255m", Error: "\x1b[91m", Muted: "\x1b[38;5;244m", Dim: "", Success: "\x1b[32m", ThinkingMax: "\x1b[38;2;1;2;3m",
	} {
		testkit.Equal(t, th.styles[role].on, want)
	}
}

func TestFaultyFiles(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                                   "ends too early",
		`{}`:                                  `has no "colors"`,
		`{"name": "other"}`:                   `no theme is named "bad"; choose one of system, dark, light, other`,
		`{"name": "a/b", "colors": {}}`:       "slash",
		`{"colors": {"dim": 256}}`:            "colors.dim must be",
		`{"colors": {"dim": "#12"}}`:          `not "#12"`,
		`{"colors": {"dim": "oklch(2 0 0)"}}`: "colors.dim must be",
		`{"vars": {"a": "a"}, "colors": {"dim": "a"}}`: "leads back",
	} {
		th, notices := Load("bad", trueColour(folder(t, "bad.json", text)))
		testkit.Equal(t, th.Name(), "system")
		testkit.Contains(t, strings.Join(notices, "\n"), want)
	}
}

// The expected values are what Pi makes of the same texts.
func TestPerceptualColours(t *testing.T) {
	for text, want := range map[string]string{
		"okhsl(234 3% 89%)": "{222 224 225 255}", "okhsl(295 50% 67%)": "{167 152 215 255}",
		"okhsl(83 88% 67%)": "{205 154 34 255}", "okhsl(233 41% 24%)": "{33 59 73 255}",
		"okhsl(20deg 1 0.5)": "{222 0 57 255}", "OKLCH(62% 0.1 200)": "{28 152 158 255}",
		"oklch(0.7 0.4 150deg)": "{0 190 88 255}", "oklch(100% 0.2 10)": "{255 255 255 255}",
	} {
		c, _ := parseColour(text)
		testkit.Equal(t, fmt.Sprint(c), want)
	}
}

func TestTextHasContrast(t *testing.T) {
	luminance := func(c color.Color) float64 {
		r, g, b, _ := c.RGBA()
		linear := func(v uint32) float64 { return math.Pow((float64(v)/0xffff+0.055)/1.055, 2.4) }
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	for background, p := range map[color.Color]palette{rgb(0x1e1e1e): darkPalette(), rgb(0xffffff): lightPalette()} {
		for role, c := range p.colours() {
			if c == nil || c == p.line || role.isBackground() {
				continue
			}
			if ratio := luminance(c) / luminance(background); max(ratio, 1/ratio) < 4.5 {
				t.Errorf("%s on %v has a contrast of %.1f", role, background, max(ratio, 1/ratio))
			}
		}
	}
}
