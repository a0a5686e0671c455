//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestAnExtensionFindsTheSkillsInPisForm(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t, Say("One."), Say("Two."))
	w.write("~/.pith/skills/open/SKILL.md", "---\nname: open\ndescription: Costs $& <little>\n---\nOpen.")
	w.write("~/.pith/skills/secret/SKILL.md", "---\nname: secret\ndescription: Not for all\n---\nSecret.")
	w.write("~/.pith/extensions/filter.js", `export default (pi) => pi.on("before_agent_start", ({ prompt, systemPrompt }) => {
	if (prompt === "add") return { systemPrompt: systemPrompt + "\nHas the list: " + systemPrompt.includes("<available_skills>") };
	pi.setActiveTools(["read", "bash"]);
	return { systemPrompt: systemPrompt.replace(/<skill>\s*<name>secret<.*?<\/skill>/s, "") };
});`)

	w.pith("--offline", "-p", "add")
	added := w.model.Last().System()
	Contains(t, added, "Has the list: true", "SKILL.md): Costs $& <little>\n- secret (")

	w.pith("--offline", "-p", "filter")
	filtered := w.model.Last().System()
	Contains(t, filtered, "<description>Costs $&amp; &lt;little&gt;</description>", "skills/open/SKILL.md</location>", "- bash:")
	Lacks(t, filtered, "secret", "- write:")
}
