package html_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(RunIsolated(m)) }

type object = map[string]any

// browser is a tab of headless Chromium, driven over the DevTools pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
	// complaints are the page's exceptions and what its policy refused.
	complaints []string
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	Need(t, "chromium", err)
	NeedIsolation(t)

	// Chromium's helpers may still write here just after it exits, which would fail t.TempDir.
	home, err := os.MkdirTemp("", "chromium")
	NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+home,
		"--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	theirCommands, commands, err := os.Pipe()
	NoError(t, err)
	defer theirCommands.Close()
	replies, theirReplies, err := os.Pipe()
	NoError(t, err)
	defer theirReplies.Close()
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	NoError(t, cmd.Start())
	t.Cleanup(func() {
		defer replies.Close()
		_ = commands.Close() // which ends Chromium
		_ = cmd.Wait()
	})
	return &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
}

func newTab(t *testing.T) *browser {
	t.Helper()
	b := startBrowser(t)
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", object{})
	}
	b.resize(1280, 900)
	t.Cleanup(func() { Equal(t, JSON(b.complaints), JSON([]string(nil))) })
	return b
}

type devtoolsMessage struct {
	ID     int             `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result object          `json:"result"`
	Error  object          `json:"error"`
}

func (b *browser) receive() (m devtoolsMessage) {
	b.t.Helper()
	data, err := b.replies.ReadBytes(0)
	NoError(b.t, err)
	NoError(b.t, jsonio.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.complaints = append(b.complaints, string(m.Params))
	}
	return m
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	_, err := b.commands.WriteString(JSON(command) + "\x00")
	NoError(b.t, err)
	for {
		if m := b.receive(); m.ID == b.lastID {
			if m.Error != nil {
				b.t.Fatalf("%s: %v", method, m.Error)
			}
			return m.Result
		}
	}
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// open loads a page from a new file.
func (b *browser) open(page, fragment string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "page.html")
	NoError(b.t, os.WriteFile(path, []byte(page), 0o600))
	b.loaded = false
	b.call("Page.navigate", object{"url": "file://" + path + fragment})
	for !b.loaded {
		b.receive()
	}
}

// eval returns the value of an expression, or of its promise, as a string.
// In it, all(selector) is an array of elements.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	const prelude = `const all = (selector) => [...document.querySelectorAll(selector)];`
	reply := b.call("Runtime.evaluate", object{
		"expression": "{" + prelude + "Promise.resolve(" + expression + ").then(String)}", "awaitPromise": true,
	})
	if failure := reply["exceptionDetails"]; failure != nil {
		b.t.Fatalf("%s: %v", expression, failure)
	}
	return reply["result"].(object)["value"].(string)
}

// follow clicks a link within the page, and waits for the page to have seen it.
func (b *browser) follow(selector string) {
	b.t.Helper()
	b.eval(`new Promise((done) => { addEventListener("hashchange", done); all(` + JSON(selector) + `)[0].click() })`)
}

// copy returns what selecting an element gives.
func (b *browser) copy(selector string) string {
	b.t.Helper()
	return b.eval(`(getSelection().selectAllChildren(all(` + JSON(selector) + `)[0]), getSelection())`)
}
