package terminal

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/input"
	. "github.com/pith/pith/internal/testkit"
)

// withPage returns a screen of 80 by 24 cells on which a page is open.
func withPage(t *testing.T, shown feature.Page, answer chan<- feature.Pick) *ui {
	t.Helper()
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	NoError(t, err)
	t.Cleanup(func() { NoError(t, nowhere.Close()) })
	u := newUI(t, io.Discard)
	u.tty = &tty{out: nowhere}
	u.openPage(&pager{page: &page{Page: shown, answer: answer}})
	return u
}

func (u *ui) pressInPager(keys string) {
	for key := range strings.FieldsSeq(keys) {
		u.handleInPager(input.Event{Kind: input.Key, Key: key})
	}
}

func TestAnActionIsForTheFileAtTheTop(t *testing.T) {
	long := "@@ -0,0 +1,50 @@\n" + strings.Repeat("+x\n", 50)
	diffs := []pith.FileDiff{{Path: "a", Patch: long}, {Path: "b", Note: "binary"}, {Path: "c", Patch: "@@ -1 +0,0 @@\n-y\n"}}
	for name, c := range map[string]struct {
		start int
		keys  string
		want  int
	}{
		"at first":                {0, "", 0},
		"within a long file":      {0, "space", 0},
		"the next file":           {0, "right", 1},
		"beyond the last":         {0, "right right right", 2},
		"at the end":              {0, "end space", 2},
		"back from the end":       {0, "end space left", 1},
		"the file to start at":    {1, "", 1},
		"a start that is too far": {9, "", 2},
	} {
		t.Run(name, func(t *testing.T) {
			answer := make(chan feature.Pick, 1)
			u := withPage(t, feature.Page{Diffs: diffs, Start: c.start, Actions: []feature.Action{{Binding: "app.diff.takeBack"}}}, answer)
			u.pressInPager(c.keys)
			Contains(t, plain.Text(u.pager.view(&u.look, 80, 24, false)), "/3 "+diffs[c.want].Path)
			u.pressInPager("u")
			Equal(t, (<-answer).Index, c.want)
			Equal(t, u.pager, nil)
		})
	}
}

func TestAPageFollowsItsEndUnlessTheUserHasScrolledUp(t *testing.T) {
	u := withPage(t, feature.Page{}, nil)
	u.pager.follow(make([]string, 100))
	Equal(t, u.pager.top.line, 78)
	u.pressInPager("up")
	u.pager.follow(make([]string, 200))
	Equal(t, u.pager.top.line, 77)
	u.pager.follow(nil)
	Equal(t, u.pager.top.line, 0)
}
