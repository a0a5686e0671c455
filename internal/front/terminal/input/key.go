package input

import (
	"unicode"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/pith/pith/internal/front/terminal/keys"
)

// runeEvent returns the key that types r.
func runeEvent(r rune) Event {
	text := string(r)
	lower := unicode.ToLower(r)
	switch {
	case r == ' ':
		return Event{Key: "space", Text: text}
	case lower != r:
		return Event{Key: "shift+" + string(lower), Text: text}
	}
	return Event{Key: text, Text: text}
}

// keyEvent names a key in the same way whichever protocol brought it. It
// reports false for keys that have no name, such as media keys.
func keyEvent(key uv.Key) (Event, bool) {
	if text := []rune(key.Text); len(text) > 0 && !unicode.IsControl(text[0]) {
		event := runeEvent(text[0])
		event.Text = key.Text
		return event, true
	}

	code := key.Code
	mod := key.Mod
	switch {
	case code > unicode.MaxASCII && key.BaseCode != 0:
		code = key.BaseCode // This keeps ctrl+c working on a Cyrillic layout too.
	case mod.Contains(uv.ModShift) && key.BaseCode == 0 && isSymbol(key.ShiftedCode):
		code = key.ShiftedCode
		mod &^= uv.ModShift
	case mod.Contains(uv.ModShift) && key.ShiftedCode == 0 && isSymbol(code):
		mod &^= uv.ModShift // Xterm reports the symbol, and also the shift that made it.
	}

	name := uv.Key{Code: code}.Keystroke()
	if name == "begin" {
		name = "clear"
	}
	name = keys.Normalize(modifierPrefix(mod) + name)
	name = asInPlainTerminal(name)
	return Event{Key: name}, name != ""
}

func modifierPrefix(mod uv.KeyMod) string {
	prefix := ""
	if mod.Contains(uv.ModCtrl) {
		prefix += "ctrl+"
	}
	if mod&(uv.ModAlt|uv.ModMeta) != 0 {
		prefix += "alt+"
	}
	if mod.Contains(uv.ModShift) {
		prefix += "shift+"
	}
	if mod.Contains(uv.ModSuper) {
		prefix += "super+"
	}
	return prefix
}

// asInPlainTerminal merges the keys that send the same byte in a plain terminal, since users' habits rely on that.
func asInPlainTerminal(name string) string {
	switch name {
	case "ctrl+h":
		return "backspace"
	case "ctrl+alt+h":
		return "alt+backspace"
	case "ctrl+i":
		return "tab"
	case "ctrl+m":
		return "enter"
	case "ctrl+[":
		return "escape"
	}
	return name
}

func isSymbol(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }

// consoleKey decodes the keys that only the Linux console sends. It returns a
// length of zero for any other.
func consoleKey(data []byte) (int, Event) {
	switch {
	case len(data) >= 2 && string(data[:2]) == "\x1b\t":
		return 2, Event{Key: "shift+tab"}
	case len(data) >= 4 && string(data[:3]) == "\x1b[[" && data[3] >= 'A' && data[3] <= 'E':
		return 4, Event{Key: "f" + string(rune('1'+data[3]-'A'))}
	}
	return 0, Event{}
}
