package skilllist_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/pith/pith/internal/core/skilllist"
	. "github.com/pith/pith/internal/testkit"
)

// renderer lists count skills at paths of this pattern, and then one of the project's.
func renderer(count int, pattern string) func(budget int) string {
	var skills []skilllist.Skill
	for i := range count {
		skills = append(skills, skilllist.Skill{Name: fmt.Sprint("skill-", i), Path: fmt.Sprintf(pattern, i), Description: strings.Repeat("word ", 60) + "end"})
	}
	skills = append(skills, skilllist.Skill{Name: "own", Path: "/work/.pi/skills/own/SKILL.md", Description: "Ours"})
	return func(budget int) string { return skilllist.Render(skills, "/work", budget) }
}

const usual = "/home/skills/skill-%d/SKILL.md"

func TestTheListFollowsTheWindow(t *testing.T) {
	for name, test := range map[string]struct {
		count, window, most int
		pattern, want       string
	}{
		"a few":             {5, 32768, 8000, usual, "word end"},
		"shortened":         {40, 32768, 8000, usual, "- skill-39 (/home/skills/skill-39/SKILL.md): word"},
		"named":             {300, 32768, 8000, usual, ", skill-299"},
		"an unknown window": {300, 0, 8000, usual, ", skill-299"},
		"a large window":    {300, 262144, 64000, usual, "- skill-299 ("},
		"counted":           {3000, 4096, 2000, usual, "- /home/skills: skill-"},
		"lone files":        {300, 32768, 8000, "/home/skills/skill-%d.md", ", skill-299.md"},
		"many folders":      {300, 32768, 8000, "/home/packages/p%d/skills/a/SKILL.md", ", p299/skills/a"},
	} {
		t.Run(name, func(t *testing.T) {
			list := skilllist.Fit(test.window, "", renderer(test.count, test.pattern))
			Contains(t, list, test.want, "- own (/work/.pi/skills/own/SKILL.md): Ours")
			if len(list) > test.most {
				t.Errorf("it has %d bytes", len(list))
			}
		})
	}
}

func TestAListThatWasSentStays(t *testing.T) {
	render := renderer(300, usual)
	for name, list := range map[string]string{
		"a short one": skilllist.Fit(8192, "", render),
		"a long one":  skilllist.Fit(262144, "", render),
		"a whole one": render(math.MaxInt),
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, skilllist.Fit(32768, "Before\n\n"+list+"\n\nAfter", render), list)
		})
	}
}
