//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/pith/pith/internal/sandbox/ports"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
)

// pageAt returns the project's page as a published port gives it, or else the error.
func pageAt(port int) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d/page.txt", port))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestTheUserIsToldOfAServerAndPublishesIt(t *testing.T) {
	t.Parallel()
	needProgram(t, "python3")
	const serve = "python3 -m http.server --bind 127.0.0.1 5173"
	w := sandboxWorld(t, Use("bash", `{"command":"`+serve+`","run_in_background":true}`), Say("It runs."), Say("Still."))
	w.write("page.txt", "from the sandbox")
	port := sandboxtest.FreePort(t)
	s := w.terminal(160, 50, "--sandbox", "local")
	s.asks("serve it", "It runs.")
	s.shows("A server in the sandbox listens on port 5173. To let your browser reach it: /ports 5173")
	before := w.model.Last()

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	defer taken.Close()
	s.enter(fmt.Sprintf("/ports %d:5173", taken.Addr().(*net.TCPAddr).Port))
	s.shows("another program on this machine has it")

	s.enter(fmt.Sprintf("/ports %d:5173", port))
	s.shows(fmt.Sprintf("http://localhost:%d leads to port 5173 in the sandbox.", port))
	Equal(t, pageAt(port), "from the sandbox")
	s.shows(fmt.Sprint(" · localhost:", port))
	s.asks("and now?", "Still.")
	Equal(t, w.model.Last().Chat(), before.Chat()+"assistant: It runs.\nuser: and now?\n")

	// The port outlasts the session, and leads to the server that the next one starts.
	s.enter("/new")
	s.await("a connection that finds no server", func() bool {
		// One that meets the server as it stops fails too, and causes no notice.
		return pageAt(port) != "from the sandbox" && strings.Contains(s.all(), "found no server on port 5173 in the sandbox")
	})
	s.enter("!" + serve + " >/dev/null 2>&1 &")
	s.await("the new server", func() bool { return pageAt(port) == "from the sandbox" })

	s.enter("/ports stop")
	s.shows(fmt.Sprintf("Withdrew localhost:%d.", port))
	Equal(t, ports.IsFree(port), true)
	s.enter("/ports")
	s.shows("not published  port 5173 in the sandbox: /ports 5173")
}

func TestWhoMayPublishAPort(t *testing.T) {
	const (
		local    = `{"sandbox":"local"}`
		withPort = `{"sandbox":{"use":"local","ports":["PORT:80"]}}`
	)
	for name, c := range map[string]struct {
		user, project, flags string
		published            bool
	}{
		"the flag":                        {local, `{}`, "--publish PORT:80", true},
		"the user's setting":              {withPort, `{}`, "", true},
		"a trusted project's own sandbox": {`{}`, withPort, "--approve", true},
		"a project in the user's sandbox": {local, withPort, "--approve", false},
		"an untrusted project":            {local, withPort, "--no-approve", false},
		"an untrusted project's sandbox":  {`{}`, withPort, "--no-approve", false},
		"nobody without a sandbox":        {withPort, `{}`, "--sandbox off --publish PORT", false},
	} {
		t.Run(name, func(t *testing.T) {
			port := sandboxtest.FreePort(t)
			fill := strings.NewReplacer("PORT", fmt.Sprint(port)).Replace
			w := sandboxWorld(t).with("~/.pith/settings.json", fill(c.user)).with(".pi/settings.json", fill(c.project))
			p := w.start(append(strings.Fields(fill(c.flags)), "--mode", "rpc")...)
			Equal(t, strings.Contains(p.does("/ports"), fmt.Sprintf("http://localhost:%d  port 80 in the sandbox, no server", port)), c.published)
			Equal(t, ports.IsFree(port), !c.published)
			NoError(t, p.cmd.Process.Signal(syscall.SIGKILL))
			p.wait()
			Equal(t, ports.IsFree(port), true)
		})
	}
}

func TestPortsFollowTheSettings(t *testing.T) {
	port := sandboxtest.FreePort(t)
	withPort := fmt.Sprintf(`{"sandbox":{"use":"local","ports":[%d]}}`, port)
	w := sandboxWorld(t).with("~/.pith/settings.json", withPort)
	p := w.start("--mode", "rpc")
	reload := func(settings string) {
		w.write("~/.pith/settings.json", settings)
		p.does("/reload")
	}
	p.does("/ports")
	w.fails("--publish: cannot publish at localhost:", "--publish", fmt.Sprint(port), "-p", "go")
	Contains(t, w.pith("-p", "/ports").stderr, "sandbox.ports: cannot publish at localhost:", "another program on this machine has it")

	reload(`{"sandbox":"local"}`)
	Equal(t, ports.IsFree(port), true)
	reload(withPort)
	p.cannot(fmt.Sprintf("/ports %d:1", port), "already")
	p.does(fmt.Sprint("/ports stop ", port))
	reload(withPort)
	Equal(t, ports.IsFree(port), true)

	p.cannot(fmt.Sprint("/ports stop ", port), "is not published")
	p.cannot("/ports 0.0.0.0:80", "is no port")
	model, err := url.Parse(w.model.URL)
	NoError(t, err)
	w.model.StopListening()
	p.cannot("/ports "+model.Port(), "the model's server has that address")

	p.does(fmt.Sprint("/ports ", port))
	reload(`{}`)
	p.says("pith has withdrawn localhost:")
	Equal(t, ports.IsFree(port), true)
	Contains(t, p.does("/ports 3000"), "No sandbox is in use, so no port needs publishing")

	w.fails(`--publish: "web" is no port`, "--publish", "web", "-p", "go")
	w.with("~/.pith/settings.json", `{"sandbox":{"ports":[70000]}}`).fails("must be a port", "-p", "go")
}

func TestAColdBuildCacheIsExplainedWhileTheBuildRuns(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t)
	s := w.terminal(200, 40, "--sandbox", "local")
	s.enter("!go build unicode unicode/utf8 math/bits; sleep 600")
	s.shows("This first build is slow because Go has an empty cache in the sandbox", "the cache is kept for this project")
	s.press("Escape")
}
