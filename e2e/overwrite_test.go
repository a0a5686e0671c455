//go:build linux

package e2e

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const rewritten = `{"path":"a.py","content":"print('the model has written all of this anew')\n"}`

func TestWhatTheModelHasSeenOutlastsARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a.py", "x = 1\n")
	w.outcomeOf("look", readCall("a.py"))
	w.write("a.py", "x = 2\n")
	refusal := w.outcomeOf("rewrite it", Use("write", rewritten), "-c")
	Contains(t, refusal, "a.py was not written", "-x = 1\n+x = 2\n")
	Equal(t, w.read("a.py"), "x = 2\n")

	// A hook gets the text, and not its name.
	w.withHooks(hookOn("PreToolUse", "cat >hook.json"))
	draft := regexp.MustCompile(`pith://draft/\w+`).FindString(refusal)
	Contains(t, w.outcomeOf("go on", Use("write", `{"path":"a.py","content":"`+draft+`"}`), "-c"), "Wrote ")
	Contains(t, w.read("a.py"), "anew")
	Contains(t, w.read("hook.json"), "anew")
}

func TestAnAttachedFileCountsAsSeen(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a.py", "x = 1\ny = 2\n")
	Contains(t, w.outcomeOf("rewrite it", Use("write", rewritten), "@a.py"), "Wrote ")
}

func TestARefusedWriteShowsTheFileAsFarAsRulesAllow(t *testing.T) {
	t.Parallel()
	for rules, shown := range map[string]bool{
		`{}`:                      true,
		`{"deny":["Read(.env)"]}`: false,
		`{"deny":["Read"]}`:       false,
		`{"ask":["Read(.env)"]}`:  false,
	} {
		t.Run(rules, func(t *testing.T) {
			w := newWorld(t).with(".gitignore", ".env\n").with(".env", "REGION=north\n").with("~/.pith/settings.json", `{"permissions":`+rules+`}`)
			w.outcomeOf("go", writeCall(".env"))
			Equal(t, w.read(".env"), "REGION=north\n")
			if shown {
				Contains(t, w.allSent(), "REGION=north")
			} else {
				Lacks(t, w.allSent(), "REGION=north")
			}
		})
	}
}

func TestARefusedEditShowsTheFileAsFarAsRulesAllow(t *testing.T) {
	t.Parallel()
	for rules, shown := range map[string]bool{
		`{}`:                       true,
		`{"deny":["Read(notes)"]}`: false,
		`{"deny":["Read"]}`:        false,
		`{"ask":["Read(notes)"]}`:  false,
	} {
		t.Run(rules, func(t *testing.T) {
			w := newWorld(t).with("notes", "The region is north.\n").with("~/.pith/settings.json", `{"permissions":`+rules+`}`)
			w.outcomeOf("go", Use("edit", `{"path":"notes","oldText":"invented","newText":"x"}`))
			Equal(t, strings.Contains(w.allSent(), "region is north"), shown)
		})
	}
}
