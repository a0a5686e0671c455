package cells_test

import (
	"testing"

	"github.com/pith/pith/internal/front/terminal/cells"
	. "github.com/pith/pith/internal/testkit"
)

func TestARowIsCovered(t *testing.T) {
	for name, c := range map[string]struct{ row, top, want string }{
		"in its middle":           {"abcdefg", "XYZ", "abXYZfg"},
		"beyond its end":          {"a", "X", "a X  "},
		"by too much":             {"abcdefg", "WX日", "abWX fg"},
		"across wide characters":  {"a日b本c", "XYZ", "a XYZ c"},
		"with the styles of both": {"«31mabcdefg«39m", "«1mXYZ«22m", "«31mab«39m«1mXYZ«22m«31mfg«39m"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, cells.Cover(styled(c.row), styled(c.top), 2, 3), styled(c.want)) })
	}
}
