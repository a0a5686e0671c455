package cli

import (
	"io"
	"strings"
	"testing"
)

// Whatever flags come first, what follows "--" ends the messages, unchanged.
func FuzzArguments(f *testing.F) {
	f.Add("-p|hi|--model|-x|--mine|value|-nt|--other=1|--offline", "--print")
	f.Fuzz(func(t *testing.T, args, message string) {
		p, err := newParser(io.Discard, true)
		if err != nil {
			t.Fatal(err)
		}
		message = strings.ToValidUTF8(message, "?")
		parsed, err := p.parse(append(strings.Split(args, "|"), "-p", "--", message))
		if err != nil || !isChat(parsed.Selected()) {
			return
		}
		messages := p.grammar.Chat.Flags.Messages
		if len(messages) == 0 || messages[len(messages)-1] != message {
			t.Errorf("the messages are %q", messages)
		}
	})
}
