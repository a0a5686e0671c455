package guard

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// This checks the profile's text. Whether macOS takes it is not tested.
func TestSeatbeltProfile(t *testing.T) {
	const project = `/u/a") (allow default`
	args := Plan{Mounts: []Mount{
		{Target: "/u/.ssh", Access: Hidden}, {Target: project, Access: Writable}, {Target: project + "/.pi", Access: ReadOnly},
	}}.Seatbelt(4000)
	profile := args[len(args)-1]
	Equal(t, strings.Join(args[:len(args)-1], "|"), "-D|P0=/u/.ssh|-D|P1=/u/.ssh|-D|P2=/u|-D|P3="+project+"|-D|P4="+project+
		"|-D|P5="+project+"/.pi|-D|P6="+project+"/.pi|-p")
	Equal(t, strings.TrimPrefix(profile, seatbeltBase), `(allow network-outbound (remote ip "localhost:4000"))
(deny file-read* file-write* (subpath (param "P0")))
(allow file-read-metadata (subpath (param "P0")))
(allow file-read* file-write* (subpath (param "P3")))
(allow file-read* (subpath (param "P5")))
(deny file-write* (subpath (param "P5")))
(deny file-write-unlink (literal (param "P1")) (literal (param "P2")) (literal (param "P4")) (literal (param "P6")))
`)
	Equal(t, strings.Count(profile, "("), strings.Count(profile, ")"))
}
