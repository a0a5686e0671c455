package wire_test

import (
	"fmt"
	"testing"

	"github.com/pith/pith/internal/provider/wire"
	. "github.com/pith/pith/internal/testkit"
)

func FuzzNothingAfterAVersionChangesIt(f *testing.F) {
	f.Add(uint8(3), uint8(6), "20260101-v1:0")
	f.Fuzz(func(t *testing.T, major, minor uint8, rest string) {
		major, minor = 1+major%9, minor%10
		tenths, _ := wire.Version(fmt.Sprintf("claude-opus-%d.%d-%s", major, minor, rest), "claude")
		Equal(t, tenths, int(10*major+minor))
	})
}
