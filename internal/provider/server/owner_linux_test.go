package server

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// A listener is found by its own port only, whatever rows follow it.
func FuzzListeners(f *testing.F) {
	f.Add(uint16(8080), uint16(1000), "1: 0100007F:1F90 0100007F:9C40 01 0:0 0:0 0 7")
	f.Fuzz(func(t *testing.T, port, uid uint16, rest string) {
		const row = "0: 0100007F:%04X 00000000:0000 0A 00000000:00000000 00:00000000 00000000 %d 0 1\n"
		table := "sl local_address\n" + fmt.Sprintf(row, port+1, int(uid)+1) + fmt.Sprintf(row, port, uid) + rest
		Equal(t, listeners(strings.NewReader(table), int(port))[0], int(uid))
	})
}
