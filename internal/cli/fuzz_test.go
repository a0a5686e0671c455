package cli

import (
	"os"
	"strings"
	"testing"
)

// Whatever flags come first, what follows "--" ends the messages, unchanged.
func FuzzArguments(f *testing.F) {
	f.Add("-p|hi|--model|-x|--mine|value|-nt|--other=1|--offline", "--print")
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		f.Fatal(err)
	}
	defer null.Close()
	f.Fuzz(func(t *testing.T, args, message string) {
		var given flags
		c := cli{stdout: null, stderr: null}
		message = strings.ToValidUTF8(message, "?")
		if err := c.parse(&given, "pith", "", append(strings.Split(args, "|"), "-p", "--", message)); err != nil {
			return
		}
		if len(given.Messages) == 0 || given.Messages[len(given.Messages)-1] != message {
			t.Errorf("the messages are %q", given.Messages)
		}
	})
}
