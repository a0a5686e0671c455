//go:build linux

package e2e

import "testing"

func TestAnExtensionsCommandWithANameOfPiths(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t).with("~/.pith/extensions/names.js", `export default (pi) => {
	for (const name of ["btw", "side", "context"]) {
		pi.registerCommand(name, { handler: (args, ctx) => ctx.ui.notify("the extension's " + name + " got " + args) });
	}
};`)

	s := w.terminal(120, 40, "--offline")
	s.shows("/context is pith's own, so the extension's command of that name is /ext:context.")
	s.enter("/btw a")
	s.shows("the extension's btw got a")
	s.enter("/side b")
	s.shows("the extension's side got b")
	s.enter("/ext:context c")
	s.shows("the extension's context got c")
	s.enter("/context d")
	s.shows("/context takes nothing")
}
