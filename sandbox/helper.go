package sandbox

import (
	"errors"
	"os"
	"sync/atomic"
)

// helperFlag is the first argument of the helper. The second is its role.
const helperFlag = "--pith-sandbox-helper"

// hasHelper says that a copy of this program would become the helper, and not run the rest of main.
var hasHelper atomic.Bool

var errNoHelper = errors.New("it needs a helper process; call sandbox.RunHelper() first thing in this program's main")

// RunHelper lets sandboxes start a copy of this program as their helper. Call it first thing in main,
// or in TestMain. In such a copy it does the helper's work and exits. In any other process it returns at once.
//
// Without it, no copy is ever started. Containers and the local sandbox with bubblewrap still work, the
// latter through a shell, which is slower. [Policy.AllowedHosts], Landlock and macOS give an error.
func RunHelper() {
	if len(os.Args) >= 3 && os.Args[1] == helperFlag {
		becomeHelper(os.Args[2], os.Args[3:])
	}
	hasHelper.Store(true)
}
