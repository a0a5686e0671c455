//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// inOneReply takes names of tools and their arguments by turns.
func inOneReply(calls ...string) Reply {
	var deltas []string
	for i := 0; i < len(calls); i += 2 {
		deltas = append(deltas, Call(i/2, calls[i], calls[i+1]))
	}
	return Stream(deltas...)
}

// slowly makes a command that a later call would overtake, if it could.
func slowly(script string) string { return `{"command":` + JSON("sleep 0.2; "+script) + `}` }

func TestTheCallsOfAReplyTakeEffectInOrder(t *testing.T) {
	t.Parallel()
	t.Run("a backup before a write", func(t *testing.T) {
		w := newWorld(t, readCall("f")).with("f", "old")
		w.outcomeOf("go", inOneReply("bash", slowly("cp f f.bak"), "write", `{"path":"f","content":"new"}`))
		Equal(t, w.read("f.bak"), "old")
		Equal(t, w.read("f"), "new")
	})
	t.Run("a test after three edits", func(t *testing.T) {
		w := newWorld(t).with("f", "a b c"+strings.Repeat("\n", 1<<20))
		edit := func(letter string) string {
			return `{"path":"f","oldText":"` + letter + `","newText":"` + strings.ToUpper(letter) + `"}`
		}
		Equal(t, w.outcomeOf("go", inOneReply("edit", edit("a"), "edit", edit("b"), "edit", edit("c"), "bash", `{"command":"head -1 f"}`)), "A B C\n")
	})
	t.Run("a commit after git add", func(t *testing.T) {
		commit := `{"command":"git -c user.name=n -c user.email=n@example.invalid commit -qm first && git ls-tree --name-only HEAD"}`
		w := newWorld(t, bashCall("git init -q")).with("f", "text")
		Equal(t, w.outcomeOf("go", inOneReply("bash", slowly("git add -A"), "bash", commit)), "f\n")
	})
	t.Run("a read of a new file", func(t *testing.T) {
		Equal(t, newWorld(t).outcomeOf("go", inOneReply("bash", slowly("echo made >f"), "read", `{"path":"f"}`)), "made\n")
	})
	t.Run("a hook sees what the calls before did", func(t *testing.T) {
		w := newWorld(t).withHooks(hookOn("PreToolUse", "if [ -e staged ]; then echo a key is staged >&2; exit 2; fi"))
		Contains(t, w.outcomeOf("go", inOneReply("bash", slowly("touch staged"), "bash", `{"command":"touch committed"}`)), "a key is staged")
		Equal(t, w.has("committed"), false)
	})
	t.Run("a rule sees a link that a call before made", func(t *testing.T) {
		w := newWorld(t).with("vendor/lib", "theirs").with("~/.pith/settings.json", `{"permissions":{"deny":["Edit(vendor/**)"]}}`)
		Contains(t, w.outcomeOf("go", inOneReply("bash", slowly("sh -c 'ln -s $0dor alias' ven"), "bash", `{"command":"echo mine >alias/lib"}`)), "denies it")
		Equal(t, w.read("vendor/lib"), "theirs")
	})
}

func TestExtensionsToolsKeepTheirOwnExecutionMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("modes", echoTool+`
		let release: Function, met = new Promise(resolve => release = resolve), steps: string[] = [];
		echo("waits", () => met);
		echo("signals", () => release("met"));
		echo("slow", () => new Promise(resolve => setTimeout(() => resolve(steps.push("slow")), 200)));
		pi.registerTool({name: "alone", description: "x", parameters: {type: "object"}, executionMode: "sequential",
			execute: async () => ({content: [{type: "text", text: "after " + steps}]})});`)
	w.outcomeOf("go", inOneReply("waits", "{}", "signals", "{}"))
	Contains(t, w.model.Last().Chat(), "met")
	Equal(t, w.outcomeOf("go", inOneReply("slow", "{}", "alone", "{}")), "after slow")
}
