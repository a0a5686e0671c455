package keys

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Normalize returns the one spelling of a key, or "" if it names none. That
// spelling is in lower case, with modifiers in the order ctrl, alt, shift, super.
func Normalize(key string) string {
	modifiers := [...]string{"ctrl+", "alt+", "shift+", "super+"}
	var held [len(modifiers)]bool
	key = strings.ToLower(strings.TrimSpace(key))
	for more := true; more; {
		more = false
		for i, modifier := range modifiers {
			if rest, ok := strings.CutPrefix(key, modifier); ok {
				key = rest
				held[i] = true
				more = true
			}
		}
	}
	key = baseName(key)
	if key == "" {
		return ""
	}
	hasCtrl := held[0]
	if key == "_" && hasCtrl {
		key = "-" // Most terminals send one byte for ctrl+- and ctrl+_.
	}
	var name strings.Builder
	for i, modifier := range modifiers {
		if held[i] {
			name.WriteString(modifier)
		}
	}
	return name.String() + key
}

func baseName(name string) string {
	switch name {
	case "esc":
		return "escape"
	case "return":
		return "enter"
	case "pgup":
		return "pageup"
	case "pgdown":
		return "pagedown"
	case "escape", "enter", "tab", "space", "backspace", "delete", "insert", "clear",
		"home", "end", "pageup", "pagedown", "up", "down", "left", "right":
		return name
	}
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && !unicode.IsControl(r) {
		return name
	}
	n, _ := strconv.Atoi(strings.TrimPrefix(name, "f"))
	isFunctionKey := n >= 1 && n <= 24 && name == "f"+strconv.Itoa(n)
	if isFunctionKey {
		return name
	}
	return ""
}
