package input

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Sequence returns the bytes that a terminal sends for a key or a paste, or "" if there are none. They are
// the traditional ones wherever those are unambiguous, since programs compare with them, and otherwise kitty's.
func (e Event) Sequence() string {
	switch {
	case e.Kind == Paste:
		return ansi.BracketedPasteStart + strings.ReplaceAll(e.Text, "\x1b", "") + ansi.BracketedPasteEnd
	case e.Kind != Key:
		return ""
	case e.Text != "":
		return e.Text
	case e.Key == "shift+tab":
		return "\x1b[Z"
	}
	name, modifiers := splitModifiers(e.Key)
	if number, final := functionKey(name); final != 0 {
		return functionSequence(number, final, modifiers)
	}
	code := keyCode(name)
	isLetter := code >= 'a' && code <= 'z'
	switch {
	case code == 0:
		return ""
	case modifiers == 0:
		return string(code)
	case modifiers == ctrlBit && isLetter:
		return string(code - 'a' + 1)
	}
	return fmt.Sprintf("\x1b[%d;%du", code, modifiers+1)
}

// Decode returns the events for input that is complete. Text is taken as typed.
func Decode(data string) []Event {
	var d decoder
	d.burst.typed = true
	d.pending = []byte(data)
	return d.expire()
}

// These are the bits of the modifiers in a key's sequence.
const (
	shiftBit = 1 << iota
	altBit
	ctrlBit
	superBit
)

// splitModifiers takes a key in the spelling of keys.Normalize.
func splitModifiers(key string) (name string, modifiers int) {
	for _, modifier := range []struct {
		prefix string
		bit    int
	}{{"ctrl+", ctrlBit}, {"alt+", altBit}, {"shift+", shiftBit}, {"super+", superBit}} {
		if rest, ok := strings.CutPrefix(key, modifier.prefix); ok {
			key = rest
			modifiers |= modifier.bit
		}
	}
	return key, modifiers
}

// keyCode returns the character that stands for a key, or zero.
func keyCode(name string) rune {
	switch name {
	case "escape":
		return ansi.ESC
	case "enter":
		return '\r'
	case "tab":
		return '\t'
	case "space":
		return ' '
	case "backspace":
		return ansi.DEL
	}
	if r, size := utf8.DecodeRuneInString(name); size > 0 && size == len(name) {
		return r
	}
	return 0
}

// functionKey returns the number and the last byte of the sequence of a key that has no character. For any other, both are zero.
func functionKey(name string) (number int, final byte) {
	letters := map[string]byte{
		"up": 'A', "down": 'B', "right": 'C', "left": 'D', "clear": 'E', "end": 'F', "home": 'H',
		"f1": 'P', "f2": 'Q', "f3": 'R', "f4": 'S',
	}
	if final, ok := letters[name]; ok {
		return 1, final
	}
	numbers := map[string]int{
		"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6,
		"f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24,
	}
	if number, ok := numbers[name]; ok {
		return number, '~'
	}
	return 0, 0
}

func functionSequence(number int, final byte, modifiers int) string {
	switch {
	case modifiers != 0:
		return fmt.Sprintf("\x1b[%d;%d%c", number, modifiers+1, final)
	case final == '~':
		return fmt.Sprintf("\x1b[%d~", number)
	case final >= 'P':
		return "\x1bO" + string(final)
	}
	return "\x1b[" + string(final)
}
