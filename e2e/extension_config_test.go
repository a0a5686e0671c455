//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestAConfigurationInPisFolderCountsAfterTheExtensionHasRun(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t)
	w.write("~/.pith/extensions/guard/logs/old.log", "")
	w.write("~/.pith/extensions/guard/both.json", "pith's")
	w.write("~/.pi/agent/extensions/guard/both.json", "Pi's")
	w.write("~/.pi/agent/extensions/guard/config.json", "deny")
	w.write("~/.pith/extensions/show.js", `import { readFileSync } from "node:fs";
const read = (name) => readFileSync(process.env.PI_CODING_AGENT_DIR + "/extensions/guard/" + name, "utf8");
export default (pi) => pi.registerCommand("show", { handler: (_, ctx) => ctx.ui.notify(read("config.json") + " " + read("both.json")) });`)

	Equal(t, w.start("--offline", "--mode", "rpc").does("/show"), "deny pith's")
}
