package input

import (
	"bytes"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// MaxPaste is the limit on a paste, in bytes.
const MaxPaste = 16 << 20

// pastedText returns what a key stands for in pasted text, or "" if text cannot
// hold it.
func pastedText(key Event) string {
	switch key.Key {
	case "enter":
		return "\r"
	case "ctrl+j":
		return "\n"
	case "tab":
		return "\t"
	}
	return key.Text
}

// unescape resolves the control sequences in a bracketed paste. A multiplexer
// may have encoded its line ends as keys; the rest, such as colours, is no text.
func unescape(data []byte) []byte {
	var decoder uv.EventDecoder
	text := make([]byte, 0, len(data))
	for {
		i := bytes.Index(data, []byte("\x1b["))
		if i < 0 {
			return append(text, data...)
		}
		n, event := decoder.Decode(data[i:])
		text = append(text, data[:i]...)
		data = data[i+n:]
		if press, ok := event.(uv.KeyPressEvent); ok {
			key, _ := keyEvent(uv.Key(press))
			if key.Key == "shift+enter" {
				key.Key = "enter"
			}
			text = append(text, pastedText(key)...)
		}
	}
}

func pasteEvent(data []byte) Event {
	if len(data) > MaxPaste {
		return Event{Kind: Flood}
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	return Event{Kind: Paste, Text: strings.ToValidUTF8(text, "\uFFFD")}
}
