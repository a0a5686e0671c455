package terminal

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestLinksAreForTerminalsThatHaveThem(t *testing.T) {
	for name, c := range map[string]struct {
		env  map[string]string
		want bool
	}{
		"an unknown terminal":  {map[string]string{"TERM": "xterm-256color"}, false},
		"kitty":                {map[string]string{"TERM": "xterm-kitty"}, true},
		"an old VTE":           {map[string]string{"VTE_VERSION": "4600"}, false},
		"a new VTE":            {map[string]string{"VTE_VERSION": "7600"}, true},
		"screen in a new VTE":  {map[string]string{"VTE_VERSION": "7600", "STY": "1.pts"}, false},
		"turned on":            {map[string]string{"PI_HYPERLINKS": "1"}, true},
		"turned off":           {map[string]string{"TMUX": "s", "PITH_HYPERLINKS": "0", "PI_HYPERLINKS": "1"}, false},
		"the setting first":    {map[string]string{"setting": "false", "PI_HYPERLINKS": "1"}, false},
		"left to the terminal": {map[string]string{"TMUX": "s", "PI_HYPERLINKS": "auto"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, showsLinks(c.env["setting"], func(name string) string { return c.env[name] }), c.want)
		})
	}
}
