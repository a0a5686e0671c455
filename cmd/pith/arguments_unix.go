//go:build unix

package main

import (
	"os"
	"strings"
	"unsafe"
)

// hidePrompts blanks the arguments that have several words, where the list of processes shows them. Otherwise a command's
// "pgrep -f server.py" would find pith by its prompt, and "pkill -f" would end it. os.Args keeps a copy of each.
func hidePrompts() {
	for i := 1; i < len(os.Args); i++ {
		original := os.Args[i]
		if !strings.ContainsAny(original, " \t\n") {
			continue
		}
		os.Args[i] = strings.Clone(original)
		// The runtime has not copied the arguments, so these bytes are the ones that the system shows.
		clear(unsafe.Slice(unsafe.StringData(original), len(original)))
	}
}
