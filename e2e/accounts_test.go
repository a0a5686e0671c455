//go:build linux

package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/models/oauth/oauthtest"
	. "github.com/pith/pith/internal/testkit"
)

// cloudWorld has stand-ins for the sign-in and the API of one built-in provider.
// The API has TLS, as a cloud's does, and answers with the script.
func cloudWorld(t *testing.T, provider string, replies ...Reply) (*world, *oauthtest.Server) {
	NeedIsolation(t)
	w, signIn := emptyWorld(t), oauthtest.Start(t)
	w.model = StartScript(t, replies...)
	w.write("~/.pith/models.json", fmt.Sprintf(`{"providers":{%q:{"baseUrl":"%s/v1"}}}`, provider, w.serveTLS(w.model).URL))
	clientID := map[string]string{"xai": "my-app", "github-copilot": "my-app"}[provider]
	w.write("~/.pith/settings.json", fmt.Sprintf(`{"retry":{"baseDelayMs":1},"signIn":{%q:{"server":%q,"clientId":%q}}}`, provider, signIn.URL, clientID))
	w.env = append(w.env, "BROWSER=true")
	return w, signIn
}

// serveTLS starts a server whose certificate pith trusts. That also covers example.com.
func (w *world) serveTLS(handler http.Handler) *httptest.Server {
	server := httptest.NewTLSServer(handler)
	w.t.Cleanup(server.Close)
	w.write("~/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	w.env = append(w.env, "SSL_CERT_FILE="+w.path("~/ca.pem"))
	return server
}

func (w *world) sentKey() string { return w.model.Last().HTTP.Header.Get("Authorization") }

// keepsSecret checks that auth.json is private, and that no other file has the secret.
func (w *world) keepsSecret(secret string) {
	w.t.Helper()
	info, err := os.Stat(w.path("~/.pith/auth.json"))
	NoError(w.t, err)
	Equal(w.t, info.Mode(), 0o600)
	NoError(w.t, filepath.WalkDir(filepath.Dir(w.home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "auth.json" {
			Lacks(w.t, path+"\n"+ReadFile(w.t, path), secret)
		}
		return err
	}))
}

func (w *world) storeKey(key string, args ...string) outcome {
	cmd := w.command(binary, append([]string{"auth", "login"}, args...)...)
	cmd.Stdin = strings.NewReader(key + "\n")
	return w.finish(cmd)
}

// signInPage reads the address that a sign-in sends the user to.
func (p *process) signInPage() string {
	p.says("on this page:")
	page, err := p.stderr.ReadString('\n')
	NoError(p.t, err)
	return strings.TrimSpace(page)
}

func browse(t *testing.T, address string) {
	resp, err := http.Get(address)
	NoError(t, err)
	defer resp.Body.Close()
	Equal(t, resp.StatusCode, http.StatusOK)
}

func TestKeyIsStoredUsedAndRemoved(t *testing.T) {
	const key = "sk-the-stored-key"
	w, _ := cloudWorld(t, "deepseek", Say("Hello"), Say("Again"))
	w.write("~/.pith/auth.json", "{}")
	NoError(t, os.Chmod(w.path("~/.pith/auth.json"), 0o644))
	w.env = append(w.env, "DEEPSEEK_API_KEY=sk-of-the-environment")

	for _, misplaced := range [][]string{{key}, {"deepseek", key}, {"deepseek", "--api-key=" + key}, {"deepseek", "--api-key", key}} {
		o := w.storeKey("", misplaced...)
		Equal(t, o.code, 1)
		Lacks(t, o.stdout+o.stderr, key)
	}
	Contains(t, w.storeKey("$UNSET", "deepseek").stderr, "nothing is stored", "UNSET")
	Contains(t, w.storeKey(key, "deepseek").stderr, "The key for DeepSeek is stored")
	Equal(t, w.pith("-p", "hi").stdout, "Hello\n")
	Equal(t, w.sentKey(), "Bearer "+key)
	Equal(t, w.pith("auth", "print-api-key", "--provider", "deepseek").stdout, key+"\n")
	Equal(t, w.pith("auth", "check", "--provider", "deepseek", "--json").stdout, `{"status":"ready","provider":"deepseek","authType":"api_key"}`+"\n")
	w.keepsSecret(key)

	Contains(t, w.pith("auth", "logout", "deepseek").stderr, "removed", "DEEPSEEK_API_KEY still apply")
	Lacks(t, w.read("~/.pith/auth.json"), key)
	w.pith("-p", "hi")
	Equal(t, w.sentKey(), "Bearer sk-of-the-environment")
	Equal(t, w.fails("set XAI_API_KEY", "auth", "check", "--provider", "xai").stdout, "not_ready\n")
}

func TestSignInByBrowserOrByPasting(t *testing.T) {
	w, signIn := cloudWorld(t, "openai")
	p := w.startPrint("auth", "login", "openai")
	browse(t, signIn.Approve(p.signInPage()))
	p.says("You are signed in to OpenAI")
	Equal(t, p.wait(), 0)
	Equal(t, w.pith("auth", "print-bearer-token", "--provider", "openai").stdout, "access-token-1\n")

	p = w.start("auth", "login", "openai", "--no-browser")
	page := p.signInPage()
	Contains(t, page, "client_id="+oauthtest.IssuedClient)
	_, err := fmt.Fprintln(p.stdin, signIn.Approve(page))
	NoError(t, err)
	Equal(t, p.wait(), 0)
	Equal(t, w.pith("auth", "print-bearer-token", "--provider", "openai").stdout, "access-token-2\n")
	w.keepsSecret("-token-")
}

func TestSignInNeedsAClientIDThatPithDoesNotHave(t *testing.T) {
	w, _ := cloudWorld(t, "xai")
	w.fails(`{"signIn": {"kimi-coding": {"clientId"`, "auth", "login", "kimi-coding", "--no-browser")
}

func TestProcessesRenewATokenOnce(t *testing.T) {
	w, signIn := cloudWorld(t, "xai")
	signIn.Lifetimes = []int{1}
	signIn.Polls = []string{"authorization_pending"}
	Contains(t, w.pith("auth", "login", "xai").stderr, oauthtest.UserCode, "You are signed in")
	Equal(t, signIn.Issued(), 1)

	// The renewal is held until each process has its run under way.
	renewing, release := signIn.Hold()
	w.model.Always(Say("Hello"))
	var processes []*process
	for range 3 {
		p := w.startPrint("--mode", "json", "hi")
		p.until("message.role", "assistant")
		processes = append(processes, p)
	}
	<-renewing
	release()
	for _, p := range processes {
		Equal(t, p.wait(), 0)
	}
	Equal(t, signIn.Issued(), 2)
	for _, request := range w.model.Requests() {
		Equal(t, request.HTTP.Header.Get("Authorization"), "Bearer access-token-2")
	}
	w.keepsSecret("-token-")
}

func TestRefusedRenewalSaysToSignInAgain(t *testing.T) {
	w, _ := cloudWorld(t, "xai")
	w.write("~/.pith/auth.json", `{"xai":{"type":"oauth","owner":"pith","access":"access-token-9","refresh":"refresh-token-9","expires":1}}`)
	Lacks(t, w.fails("pith auth login xai", "-p", "hi").stderr, "-token-")
	w.keepsSecret("-token-")
}

func TestSecretsThatAServerQuotesAreShownNowhere(t *testing.T) {
	const secret = "s3cret-"
	quote := func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprintf(w, `{"error":{"message":%s}}`, JSON(fmt.Sprint("Refused: ", r.URL, r.Header)))
	}
	for _, id := range []string{"anthropic", "openai", "google", "groq", "box"} {
		t.Run(id, func(t *testing.T) {
			NeedIsolation(t)
			w := emptyWorld(t)
			w.write("~/.pith/models.json", fmt.Sprintf(`{"providers":{%q:{"baseUrl":"%s/v1?code=hush-of-the-query","headers":{"X-Team-Pass":"$GATEWAY"}}}}`,
				id, w.serveTLS(http.HandlerFunc(quote)).URL))
			w.write("~/.pith/auth.json", fmt.Sprintf(`{%q:{"type":"api_key","key":"%sof-the-key"}}`, id, secret))
			w.env = append(w.env, "GATEWAY="+secret+"of-the-gateway")
			o := w.fails("Refused", "--mode", "json", "--model", id+"/m", "hi")
			Contains(t, o.stderr, "[API key]", "sign in again")
			Lacks(t, o.stdout+o.stderr, secret, "hush-")
			p := w.start("--mode", "rpc", "-c", "--model", id+"/m")
			for _, command := range []string{"get_state", "get_available_models", "get_entries", "export_html"} {
				Lacks(t, JSON(p.call(command, "")), secret, "hush-")
			}
			w.keepsSecret(secret)
		})
	}
}

func TestKeysThatACommandPrintsAreMasked(t *testing.T) {
	const secret, show = "s3cret-", `"command":"env | grep _API_KEY; cat ~/.pith/auth.json"`
	w := newWorld(t, Use("bash", "{"+show+"}"), Say("ok"))
	w.write("~/.pith/auth.json", `{"xai":{"type":"api_key","key":"`+secret+`of-the-file"}}`)
	w.env = append(w.env, "GROQ_API_KEY="+secret+"of-the-variable", "OPENAI_API_KEY=sk-no-key-required")
	w.pith("-p", "go")
	shown := w.model.Last().Latest()
	Contains(t, shown, "GROQ_API_KEY=[secret ", `"key":"[secret `, "sk-no-key-required")

	w.model.Then(Use("write", `{"path":"keys","content":`+JSON(shown)+`}`), Say("ok"))
	w.pith("-c", "-p", "copy them")
	Contains(t, w.model.Last().Latest(), "mask of a secret")

	p := w.start("--mode", "rpc", "-c")
	Contains(t, JSON(p.call("bash", show)), "GROQ_API_KEY=[secret ")
	Lacks(t, w.model.Last().Prompt()+JSON(p.call("get_entries", "")), secret)
	w.keepsSecret(secret)
}

func TestKeysThatAreNewOrComeFromACommandAreMasked(t *testing.T) {
	const secret = "s3cret-"
	bash := func(command string) Reply { return Use("bash", JSON(record{"command": command})) }
	w := newWorld(t, bash("cat vault"), bash("cp next ~/.pith/auth.json; cat next"), Say("ok"))
	w.write("vault", secret+"of-the-command")
	w.write("~/.pith/auth.json", `{"local":{"type":"api_key","key":"!cat vault"}}`)
	w.write("next", `{"xai":{"type":"api_key","key":"`+secret+`of-the-new-file"}}`)
	w.pith("-p", "go")
	Equal(t, strings.Count(w.model.Last().Prompt(), " withheld]"), 2)
	Lacks(t, w.model.Last().Prompt(), secret)
}

func TestOnlyHeadersThatAreNamedLikeKeysAreMasked(t *testing.T) {
	w := newWorld(t, Use("bash", `{"command":"cat notes"}`), Say("ok"))
	w.write("notes", "gpu-box-01.lan.internal s3cret-that-is-written s3cret-that-is-printed")
	const headers = `"headers":{"X-Host":"!echo gpu-box-01.lan.internal","X-Client-Secret":"s3cret-that-is-written","X-Token":"!echo Bearer s3cret-that-is-printed"},`
	w.write("~/.pith/models.json", strings.Replace(w.modelsJSON(), `"baseUrl"`, headers+`"baseUrl"`, 1))
	w.pith("-p", "go")
	Contains(t, w.model.Last().Prompt(), "gpu-box-01.lan.internal [secret ")
	Lacks(t, w.model.Last().Prompt(), "s3cret")
}

func TestKeysAreMaskedOnceTheyAreUsed(t *testing.T) {
	// The second server connects in the background, so the model waits until its key has been used.
	printNotes, _, keyWasUsed := Gate(Use("bash", `{"command":"cat notes"}`))
	server := StartMCP(t, MCPTool{Name: "phase"})
	server.Guard(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("X-Token") != "" {
			keyWasUsed()
		}
		return true
	})
	w := newWorld(t, printNotes, Say("ok"))
	w.write("notes", "my-project-2026-build s3cret-of-a-variable s3cret-of-the-helper s3cret-of-auth-json s3cret-of-mcp-json")
	w.env = append(w.env, "HUB=s3cret-of-a-variable")
	w.withServers("~/.pith/mcp.json", `"a":{"url":%q,"exposure":"direct","headers":{"Authorization":"Bearer ${HUB}","X-Auth":"s3cret-of-mcp-json"}}`, server.URL)
	w.write("~/.claude.json", JSON(record{"mcpServers": record{"b": record{"type": "http", "url": server.URL, "headersHelper": `echo '{"X-Token":"s3cret-of-the-helper"}'`}}}))
	w.write("~/.pith/auth.json", `{"local":{"type":"api_key","key":"none","env":{"LAB":"s3cret-of-auth-json"}}}`)
	w.write("~/.pith/models.json", strings.NewReplacer(`"baseUrl"`, `"headers":{"X-Token":"$LAB"},"baseUrl"`,
		`"id":"m1"`, `"id":"m1","samplingParams":{"prompt_cache_key":"my-project-2026-build"}`).Replace(w.modelsJSON()))
	w.pith("-p", "go")
	Contains(t, string(w.model.Last().Body), "prompt_cache_key")
	Contains(t, w.model.Last().Latest(), "my-project-2026-build [secret ")
	Lacks(t, w.model.Last().Latest(), "s3cret")
}

func TestKeyOfAListedServerFollowsNoRedirect(t *testing.T) {
	w := newWorld(t)
	other := StartScriptAt(t, "127.0.0.2:0").Handle("/v1/models", func(http.ResponseWriter, *http.Request) { t.Error("the other host was asked") })
	w.model.Handle("/v1/models", http.RedirectHandler(other.URL+"/v1/models", http.StatusTemporaryRedirect).ServeHTTP)
	w.write("~/.pith/models.json", `{"providers":{"box":{"baseUrl":"`+w.model.URL+`/v1","headers":{"X-Api-Key":"the-secret-key"}}}}`)
	w.fails("redirects to "+other.URL, "--list-models")
}

func TestCloudIsReachedThroughAProxy(t *testing.T) {
	NeedIsolation(t)
	w := emptyWorld(t)
	w.model = StartScript(t).Always(Say("Hello"))
	api := w.serveTLS(w.model)
	proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		Equal(t, r.Method+" "+r.Host, "CONNECT example.com:443")
		far, err := net.Dial("tcp", api.Listener.Addr().String())
		NoError(t, err)
		near, _, err := http.NewResponseController(rw).Hijack()
		NoError(t, err)
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		var tunnel sync.WaitGroup
		tunnel.Go(func() { _, _ = io.Copy(far, near); _ = far.Close() })
		tunnel.Go(func() { _, _ = io.Copy(near, far); _ = near.Close() })
		tunnel.Wait()
	}))
	defer proxy.Close()
	w.write("~/.pith/models.json", `{"providers":{"xai":{"baseUrl":"https://example.com/v1","headers":{"X-Team":"!echo blue"}}}}`)
	w.write("~/.pith/settings.json", `{"retry":{"enabled":false},"httpProxy":"`+proxy.URL+`"}`)
	Equal(t, w.pith("--model", "xai/grok", "--api-key", "for-this-run", "hi").stdout, "Hello\n")
	Equal(t, w.sentKey()+" "+w.model.Last().HTTP.Header.Get("X-Team"), "Bearer for-this-run blue")

	w.write("~/.pith/settings.json", `{"retry":{"enabled":false}}`)
	w.env = append(w.env, "HTTPS_PROXY="+proxy.URL)
	Equal(t, w.pith("--model", "xai/grok", "hi").stdout, "Hello\n")
}

func TestFirstRunSignsIn(t *testing.T) {
	w, signIn := cloudWorld(t, "openrouter", Say("Hello"), Say("Again"))
	address := w.read("~/.pith/models.json")
	w.write("~/.pith/models.json", "") // a provider with an address of its own counts as set up
	s := w.shell(250, 40)
	s.enter("pith")
	s.shows("pith needs a model")
	s.enter("Sign")
	s.shows("Sign in to", "Anthropic")
	s.enter("openrouter")
	s.shows("Sign in with OpenRouter", "Use an API key")
	s.press("Enter")
	page := regexp.MustCompile(`http://\S+/auth\?\S+`).FindString(s.shows("Waiting for the browser"))
	w.write("~/.pith/models.json", address)
	browse(t, signIn.Approve(page))
	s.shows("You are signed in to OpenRouter")
	s.asks("hi", "Hello")
	Equal(t, w.sentKey(), "Bearer issued-api-key")
	Contains(t, w.read("~/.pith/settings.json"), `"defaultProvider": "openrouter"`)

	s.enter("/login openrouter")
	s.shows("Use an API key")
	s.press("Down", "Enter")
	s.shows("API key for OpenRouter")
	s.enter("sk-typed-key")
	s.shows("The key for OpenRouter is stored")
	Lacks(t, s.asks("hi", "Again"), "typed-key", "issued-api-key")
	Equal(t, w.sentKey(), "Bearer sk-typed-key")
	w.keepsSecret("typed-key")

	s.enter("/logout")
	s.shows("Sign out of")
	s.press("Enter")
	s.shows("removed from this machine")
	Lacks(t, w.read("~/.pith/auth.json"), "openrouter")
}
