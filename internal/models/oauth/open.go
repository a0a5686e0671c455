package oauth

import (
	"os/exec"
	"runtime"
)

// OpenPage starts a browser on a web page: the program given, else the system's.
// The browser outlives pith, and gets no terminal.
func OpenPage(browser, address string, environ []string) error {
	argv := []string{"xdg-open"}
	switch {
	case browser != "":
		argv = []string{browser}
	case runtime.GOOS == "darwin":
		argv = []string{"open"}
	case runtime.GOOS == "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	cmd := exec.Command(argv[0], append(argv[1:], address)...)
	cmd.Env = environ
	if err := cmd.Start(); err != nil {
		return err
	}
	// The user sees whether a page came up.
	go func() { _ = cmd.Wait() }()
	return nil
}
