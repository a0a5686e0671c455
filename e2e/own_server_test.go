//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestOwnServerClosesAThoughtAtItsBudget(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.write("tiny.gguf", string(EndlessModel()))
		w.configure(`,"thinkingBudgets":{"low":10}`)
		Contains(t, w.pith("--mode", "json", "--thinking", "low", "hi").stdout, "I have thought about this enough", TinyText)
	})
}

func TestOwnServerIsStartedWithBoundsOnItsMemory(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.installServer("echo $LLAMA_ARG_CTX_CHECKPOINTS > ~/checkpoints")
		w.once("hi")
		Contains(t, " 4 8 16 ", " "+strings.TrimSpace(w.read("~/checkpoints"))+" ")
		w.env = append(w.env, "LLAMA_ARG_CTX_CHECKPOINTS=32")
		w.once("hi")
		Equal(t, w.read("~/checkpoints"), "32\n")
	})
}

func TestOwnServerStartsAfterItsScriptTurnsToABuildWithFewerFlags(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.installServer(fmt.Sprintf(`[ -e ~/older ] && case "$*" in --help) %s --help | grep -v slot-save; exit;; *slot-save*) exit 1;; esac`, w.program))
		w.once("hi")
		w.write("~/older", "")
		Equal(t, w.once("-c", "hi").reused, 0)
	})
}
