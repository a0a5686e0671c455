package input

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestAKeyIsReadBackFromItsSequence(t *testing.T) {
	for key, want := range map[string]string{
		"enter": "\r", "escape": "\x1b", "tab": "\t", "backspace": "\x7f", "ctrl+c": "\x03", "ctrl+j": "\n",
		"up": "\x1b[A", "ctrl+left": "\x1b[1;5D", "delete": "\x1b[3~", "alt+pageup": "\x1b[5;3~", "f1": "\x1bOP", "f12": "\x1b[24~",
		"shift+tab": "\x1b[Z", "shift+enter": "\x1b[13;2u", "alt+b": "\x1b[98;3u", "ctrl+shift+p": "\x1b[112;6u", "ctrl+-": "\x1b[45;5u",
	} {
		t.Run(key, func(t *testing.T) {
			Equal(t, Event{Key: key}.Sequence(), want)
			Equal(t, JSON(Decode(want)), JSON([]Event{{Key: key}}))
		})
	}
}

func TestTextAndPastesAreReadBackFromTheirSequences(t *testing.T) {
	paste := Event{Kind: Paste, Text: "a\n\tb"}
	Equal(t, JSON(Decode(paste.Sequence())), JSON([]Event{paste}))
	Equal(t, JSON(Decode("é\rb")), JSON([]Event{runeEvent('é'), {Key: "enter"}, runeEvent('b')}))
	Equal(t, Event{Kind: Paste, Text: "\x1b[201~\r"}.Sequence(), "\x1b[200~[201~\r\x1b[201~")
}
