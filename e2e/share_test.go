//go:build linux

package e2e

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const sharedToken = "ghp_" + "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"

// gistHub stands in for GitHub's API. The real gh sends it every request, whatever the host.
type gistHub struct {
	mu       sync.Mutex
	requests []string
	// files has the content of the latest gist, by name.
	files map[string]string
}

func (w *world) withGistHub(token string) *gistHub {
	NeedIsolation(w.t)
	needProgram(w.t, "gh")
	dir, err := os.MkdirTemp("", "gh") // The test's own folder may be too long for a socket.
	NoError(w.t, err)
	w.t.Cleanup(func() { NoError(w.t, os.RemoveAll(dir)) })
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	NoError(w.t, err)
	hub := &gistHub{}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: hub}}
	server.Start()
	w.t.Cleanup(server.Close)
	w.write("~/.config/gh/config.yml", "version: \"1\"\nhttp_unix_socket: "+listener.Addr().String()+"\n")
	w.env = append(w.env, "GH_TOKEN="+token, "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(dir, "no-keyring"))
	return hub
}

func (h *gistHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests = append(h.requests, r.Method+" "+r.Host+r.URL.Path)
	w.Header().Set("Content-Type", "application/json")
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "token ")
	switch {
	case token == "revoked":
		http.Error(w, `{"message":"Bad credentials"}`, http.StatusUnauthorized)
	case r.URL.Path == "/user":
		_, _ = io.WriteString(w, `{"login":"octocat","html_url":"https://github.com/octocat"}`)
	case token == "no-gists":
		w.Header().Set("X-Oauth-Scopes", "repo")
		http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
	default:
		var gist struct {
			Public bool
			Files  map[string]struct{ Content string }
		}
		if err := json.NewDecoder(r.Body).Decode(&gist); err != nil || gist.Public {
			http.Error(w, `{"message":"only secret gists"}`, http.StatusUnprocessableEntity)
			return
		}
		h.files = map[string]string{}
		for name, file := range gist.Files {
			h.files[name] = file.Content
		}
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, `{"html_url":"https://gist.github.com/octocat/5e55107"}`)
	}
}

func (h *gistHub) seen() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Join(h.requests, ", ")
}

func (h *gistHub) file(name string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.files[name]
}

var reviewFile = regexp.MustCompile(`/\S+/pith-share-\d+/session\.\w+`)

func TestShareShowsWhatItWouldSendAndAsks(t *testing.T) {
	t.Parallel()
	const asksWho, uploads = "GET api.github.com/user", "POST api.github.com/gists"
	w := newWorld(t, Say("Forget this."), Use("bash", `{"command":"cat notes"}`), Say("The client is Acme."))
	w.write("notes", "deploy with "+sharedToken[:8]+"\x1b[1m"+sharedToken[8:]+"\x1b[m, ask ann@example.org in "+w.home+"/work\n")
	hub := w.withGistHub("works")
	s := w.terminal(160, 40)
	s.enter("/share")
	s.shows("there is nothing to share yet")
	s.asks("A slip", "Forget this.")
	s.enter("/delete 2")
	s.shows("Deleted the reply")
	s.asks("Read the notes", "The client is Acme.")

	s.enter("/share")
	s.shows("A secret gist of octocat on github.com", "Anyone who has its link", "1 secret, 1 email, 0 images", "deploy with [redacted 1]")
	s.press("Escape")
	s.shows("Nothing was shared.")
	Equal(t, hub.seen(), asksWho)

	s.enter("/share")
	file := reviewFile.FindString(s.shows("Upload it"))
	s.press("Enter")
	s.shows("session.md, as it would be sent", "deploy with [redacted 1], ask [email] in ~/work")
	s.press("q")
	s.shows("Upload it")
	edited := strings.ReplaceAll(ReadFile(t, file), "Acme", "a firm")
	NoError(t, os.WriteFile(file, []byte(edited), 0o600))
	s.press("Down", "Enter")
	s.shows("with your edits")
	Equal(t, hub.seen(), asksWho+", "+asksWho)
	s.press("Down", "Enter")
	s.shows("Shared: https://gist.github.com/octocat/5e55107", "gh gist delete 5e55107")
	Equal(t, hub.seen(), asksWho+", "+asksWho+", "+uploads)
	Equal(t, hub.file("session.md"), edited)
	Lacks(t, edited, sharedToken[8:], w.home, "Forget this.", "coding agent")
	s.await("the copy to be removed", func() bool {
		_, err := os.Stat(filepath.Dir(file))
		return os.IsNotExist(err)
	})
}

// share runs the command through RPC, and gives the answer. It returns the question, and the response.
func (p *process) share(command, answer string) (question, response record) {
	id := p.send("prompt", `"message":`+JSON(command))
	question = p.until("method", "select")
	_, err := io.WriteString(p.stdin, `{"type":"extension_ui_response","id":`+JSON(question.get("id"))+`,"value":`+JSON(answer)+"}\n")
	NoError(p.t, err)
	return question, p.response(id)
}

func TestShareThroughRPCAsAPageOrUnredacted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Hello."))
	hub := w.withGistHub("works")
	p := w.start("--mode", "rpc")
	p.prompt("Use " + sharedToken)
	p.share("/share", "yes")
	Lacks(t, hub.seen(), "POST")
	p.share("/share --html", "Upload it")
	Contains(t, hub.file("session.html"), "<!doctype html>", "Use [redacted 1]")
	question, _ := p.share("/share --no-redact", "Upload it")
	Contains(t, question.get("title"), "Redacted: NOTHING")
	Contains(t, hub.file("session.md"), "Use "+sharedToken)
}

func TestShareRefusesAndNamesTheRemedy(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("empty/.keep", "")
	w.model.Always(Say("Hello."))
	hub := w.withGistHub("works")
	w.fails("nobody can be asked", "-p", "Hi", "/share")
	w.fails("without --offline", "--offline", "-p", "Hi", "/share")
	w.fails("usage: /share", "-p", "/share --public")
	Equal(t, hub.seen(), "")

	start := func(variable string) *process {
		other := *w
		other.env = append(other.env[:len(w.env):len(w.env)], variable)
		p := other.start("--mode", "rpc")
		p.prompt("Hi")
		return p
	}
	const share = `"message":"/share"`
	start("PATH="+w.path("empty")).refuses("prompt", share, "get it from https://cli.github.com")
	start("GH_TOKEN=").refuses("prompt", share, "gh is not signed in; run in a shell: gh auth login")
	start("GH_TOKEN=revoked").refuses("prompt", share, "GitHub refuses the sign-in")
	_, response := start("GH_TOKEN=no-gists").share("/share", "Upload it")
	Contains(t, response.get("error"), "gh auth refresh --scopes gist")
	w.write("~/.pi/agent/settings.json", `{"sessionShareDestination":"radius"}`)
	start("GH_TOKEN=works").refuses("prompt", share, `set it to "gist"`)
}

func TestColoursHideNoSecretFromARedactedExport(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Use "+sharedToken[:2]+"\x1b[1m"+sharedToken[2:]+"\x1b[m here."))
	w.pith("-p", "hi")
	w.pith("--export", w.session(), "--redact", "page.html")
	Contains(t, w.read("page.html"), "Use [redacted 1] here.")
	Lacks(t, w.read("page.html"), sharedToken[8:])
}
