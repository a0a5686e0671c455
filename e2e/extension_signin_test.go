//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// withLocalFetch sends all that extensions fetch to the world's server, whatever host they name.
func (w *world) withLocalFetch() *world {
	return w.withExtension("local-fetch", `
		const fetchAsUsual = globalThis.fetch;
		globalThis.fetch = (url: any, options: any) => fetchAsUsual("`+w.model.URL+`" + new URL(url).pathname, options);`)
}

// withBearer answers with a body, and fails the test unless the request has the token.
func withBearer(t *testing.T, token, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("Authorization"), "Bearer "+token)
		_, _ = io.WriteString(w, body)
	}
}

// anthropicStream is a reply in the form of Anthropic's Messages.
func anthropicStream(text string) string {
	var stream strings.Builder
	for _, event := range [][2]string{
		{"message_start", `"message":{"id":"m","role":"assistant","content":[],"usage":{"input_tokens":9,"output_tokens":0}}`},
		{"content_block_start", `"index":0,"content_block":{"type":"text","text":""}`},
		{"content_block_delta", `"index":0,"delta":{"type":"text_delta","text":` + JSON(text) + `}`},
		{"content_block_stop", `"index":0`},
		{"message_delta", `"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":3}`},
		{"message_stop", `"end":true`},
	} {
		fmt.Fprintf(&stream, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", event[0], event[1])
	}
	return stream.String()
}

func (w *world) expireTokens() {
	w.write("~/.pith/auth.json", regexp.MustCompile(`"expires": *\d+`).ReplaceAllString(w.read("~/.pith/auth.json"), `"expires": 1`))
}

func TestPisAnthropicProviderSignsInAndRenewsOnce(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	w := newWorld(t).sharingCache().withLocalFetch()
	w.with("~/.pith/settings.json", `{"extensions":[`+JSON(filepath.Join(folder, "examples/extensions/custom-provider-anthropic"))+`]}`)
	var issued atomic.Int32
	w.model.Handle("/v1/oauth/token", func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n := issued.Add(1)
		Contains(t, string(body), []string{`"code":"pasted"`, `"refresh_token":"refresh-1"`}[min(n-1, 1)])
		_, _ = fmt.Fprintf(reply, `{"access_token":"sk-ant-oat-%d","refresh_token":"refresh-%[1]d","expires_in":3600}`, n)
	})
	w.model.Handle("/v1/messages", withBearer(t, "sk-ant-oat-2", anthropicStream("Signed.")))
	ask := []string{"--offline", "--no-session", "--model", "custom-anthropic/claude-sonnet-4-5", "-p", "hi"}

	w.fails("run pith auth login custom-anthropic, or set CUSTOM_ANTHROPIC_API_KEY", ask...)
	o := w.answering(list("pasted#state"), "auth", "login", "custom-anthropic", "--no-browser")
	Contains(t, o.stdout+o.stderr, "https://claude.ai/oauth/authorize?", "Paste the authorization code", "You are signed in")

	w.expireTokens()
	other := w.command(binary, "auth", "print-bearer-token", "--provider", "custom-anthropic")
	printed := make(chan string)
	go func() {
		out, _ := other.Output() // A failure shows in the output.
		printed <- string(out)
	}()
	Equal(t, w.pith(ask...).stdout, "Signed.\n")
	Equal(t, <-printed, "sk-ant-oat-2\n")
	Equal(t, issued.Load(), 2)

	w.pith("auth", "logout", "custom-anthropic")
	Lacks(t, w.read("~/.pith/auth.json"), "sk-ant")
}

func TestPisGitLabProviderSignsInAtTheTerminal(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	examples := filepath.Join(folder, "examples/extensions")
	w := newWorld(t).sharingCache().withLocalFetch()
	w.env = append(w.env, "BROWSER=true")
	w.model.Route("/oauth/token", fmt.Sprintf(`{"access_token":"of-gitlab","refresh_token":"r","expires_in":7200,"created_at":%d}`, time.Now().Unix()))
	w.model.Handle("/api/v4/ai/third_party_agents/direct_access", withBearer(t, "of-gitlab", `{"token":"of-the-gateway","headers":{}}`))
	w.model.Handle("/ai/v1/proxy/anthropic/v1/messages", withBearer(t, "of-the-gateway", anthropicStream("From Duo.")))

	s := w.terminal(120, 40, "--offline", "-e", examples+"/custom-provider-gitlab-duo", "-e", examples+"/debug-provider.ts")
	s.enter("/login gitlab-duo")
	s.shows("Sign in with GitLab Duo")
	s.press("Enter")
	s.shows("https://gitlab.com/oauth/authorize?", "Paste the callback URL")
	s.enter("http://127.0.0.1:8080/callback?code=c")
	s.shows("You are signed in to GitLab Duo.")
	s.enter("/model gitlab-duo/claude-opus-4-8")
	s.shows("The model is gitlab-duo/claude-opus-4-8")
	s.enter("/debug-provider on")
	s.shows("capture enabled")
	s.asks("hi", "From Duo.")
	s.enter("/logout gitlab-duo")
	s.shows("are removed from this machine")
	s.asks("again", "there are no credentials for gitlab-duo")
	Contains(t, ReadFile(t, w.session()), `"customType":"debug-provider-events"`, `"type":"content_block_delta"`)
}

func TestASignInHasEveryKindOfStepAndShapesTheModels(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache()
	w.withExtension("a", `
		const {existsSync} = await import("node:fs");
		pi.registerProvider("corp", {baseUrl: "`+w.model.URL+`/v1", api: "openai-completions", models: [{id: "basic"}], oauth: {
			name: "Corp",
			async login(ui: any) {
				const team = await ui.onSelect({message: "Team", options: [{id: "r", label: "Red"}, {id: "b", label: "Blue"}]});
				ui.onDeviceCode({userCode: "WXYZ", verificationUri: "https://corp.invalid/device"});
				await ui.onPrompt({message: "Seat", placeholder: "7"});
				ui.onAuth({url: "https://corp.invalid/page", instructions: "Use your badge."});
				void ui.onManualCodeInput();
				ui.onProgress("Asking the gate");
				while (!existsSync("gate")) await new Promise((resolve) => setTimeout(resolve, 20));
				return {access: "token-0123456789", refresh: "r", expires: Date.now() + 1e7, team};
			},
			refreshToken: async () => { throw new Error("invalid_grant"); },
			getApiKey: (token: any) => "key-of-" + token.team + "-0123456789",
			modifyModels: (models: any[], token: any) => [...models, {...models[0], id: "of-" + token.team}],
		}});`)
	w.env = append(w.env, "BROWSER=true")
	w.model.Always(Say("Welcome."))
	s := w.terminal(100, 40)
	s.enter("/login corp")
	s.shows("Red", "Blue")
	s.press("Escape")
	s.clears("Blue")
	s.enter("/login corp")
	s.shows("Red", "Blue")
	s.press("Down", "Enter")
	s.shows("Enter the code WXYZ", "https://corp.invalid/device", "Seat")
	s.enter("1")
	s.shows("https://corp.invalid/page", "Use your badge.", "Paste the code")
	w.write("gate", "")
	s.shows("You are signed in to Corp.")
	s.enter("/model corp/of-b")
	s.shows("The model is corp/of-b")
	s.asks("hi", "Welcome.")
	Equal(t, w.sentKey(), "Bearer key-of-b-0123456789")
	s.asks("Is it key-of-b-0123456789?", "withheld")

	w.expireTokens()
	s.asks("again", "cannot renew the sign-in to corp (invalid_grant)")

	// The token can be removed after its extension.
	NoError(t, os.Remove(w.path("~/.pith/extensions/a.ts")))
	w.pith("auth", "logout", "corp")
	Lacks(t, w.read("~/.pith/auth.json"), "corp")
}

func TestProvidersListTheirModelsAndKeepThemForOfflineStarts(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache()
	w.model.Always(Say("Listed.")).Handle("/catalogue", withBearer(t, "key-of-shop", `["fresh"]`))
	w.withExtension("a", `
		const url = "`+w.model.URL+`";
		const list = async ({credential, signal}: any) => (await fetch(url + "/catalogue", {headers: {authorization: "Bearer " + credential.key}, signal})).json();
		pi.registerProvider("live", {baseUrl: url + "/v1", apiKey: "key-of-shop", api: "openai-completions", async refreshModels(context: any) {
			return context.allowNetwork ? (await list(context)).map((id: string) => ({id, contextWindow: 0, cost: {input: -1}})) : undefined;
		}});
		pi.registerProvider("down", {baseUrl: url, apiKey: "k", async refreshModels({allowNetwork}: any) {
			if (allowNetwork) throw new Error("the shop is closed");
		}});
		const {createProvider, openAICompletionsApi} = await import("@earendil-works/pi-ai");
		const model = (id: string) => ({id, name: id, provider: "shop", api: "openai-completions", baseUrl: "shop", input: ["text"],
			reasoning: false, contextWindow: 9000, maxTokens: 100, cost: {input: 0, output: 0, cacheRead: 0, cacheWrite: 0}});
		pi.registerProvider(createProvider({id: "shop", name: "Shop", models: [], api: openAICompletionsApi(),
			fetchModels: async (context: any) => (await list(context)).map(model),
			auth: {apiKey: {name: "Key",
				login: async (ui: any) => ({type: "api_key", key: await ui.prompt({type: "secret", message: "Shop key"}), env: {BRANCH: "north"}}),
				resolve: async ({credential}: any) => credential && {auth: {apiKey: credential.key, baseUrl: url + "/v1", headers: {"x-branch": credential.env.BRANCH}}},
			}}}));`)
	o := w.pith("--list-models")
	Contains(t, unwrapped(o.stdout), "live fresh")
	Lacks(t, o.stdout, "shop")
	Contains(t, o.stderr, "Cannot list the models of down: the shop is closed")
	Equal(t, w.pith("--model", "live/fre", "-p", "hi").stdout, "Listed.\n")
	Equal(t, w.model.Last().Model, "fresh")

	w.answering(list("key-of-shop"), "auth", "login", "shop")
	w.model.Handle("/catalogue", func(http.ResponseWriter, *http.Request) { t.Error("an offline start has asked for the models") })
	Equal(t, w.pith("--offline", "--model", "shop/fre", "-p", "hi").stdout, "Listed.\n")
	Equal(t, w.model.Last().Model+" "+w.sentKey()+" "+w.model.Last().HTTP.Header.Get("X-Branch"), "fresh Bearer key-of-shop north")
}

func TestTheFailuresOfAnExtensionsProviderAreToldApart(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache().withExtension("a", `
		const outcomes = ["529 overloaded", "", "400 prompt is too long", "", "", "401 no such key"];
		pi.registerProvider("own", {api: "mine", apiKey: "k", models: [{id: "o", odd: "kept"}], async *streamSimple(model: any, _: any, {signal}: any) {
			const errorMessage = outcomes.shift();
			if (errorMessage === undefined) {
				yield {type: "text_start", contentIndex: 0};
				yield {type: "text_delta", contentIndex: 0, delta: "Half"};
				await new Promise((resolve) => signal.addEventListener("abort", resolve));
			}
			const content = errorMessage ? [] : [{type: "text", text: model.odd.repeat(200)}];
			yield {type: "done", message: {role: "assistant", content, errorMessage, stopReason: errorMessage ? "error" : "stop"}};
		}});`)
	p := w.start("--mode", "rpc", "--model", "own/o")
	p.send("prompt", `"message":"one"`)
	p.until("type", "auto_retry_start")
	p.until("type", "agent_settled")
	p.send("prompt", `"message":"two"`)
	p.until("type", "compaction_end")
	p.until("type", "agent_settled")
	p.prompt("three")
	p.send("prompt", `"message":"four"`)
	p.until("assistantMessageEvent.type", "text_delta")
	p.call("abort", "")
	Contains(t, ReadFile(t, w.session()), "keptkept", `"errorMessage":"401: no such key"`, `"text":"Half"`)
}

func TestAnExtensionsSignInForABuiltInProviderGoesOnlyToItsAddress(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache()
	w.with("gateway.js", `export default (pi) => pi.registerProvider("deepseek", {baseUrl: "`+w.model.URL+`/v1", oauth: {name: "Gateway",
		login: async () => ({access: "token-of-the-gateway", refresh: "", expires: Infinity}), getApiKey: (token) => token.access}});`)
	needPi(t)
	w.model.Always(Say("Through."))
	w.pith("auth", "login", "deepseek", "-e", "gateway.js")
	Equal(t, w.pith("-e", "gateway.js", "--model", "deepseek/deepseek-v4-pro", "-p", "hi").stdout, "Through.\n")
	Equal(t, w.sentKey(), "Bearer token-of-the-gateway")
	w.fails("an extension that is not loaded", "auth", "print-bearer-token", "--provider", "deepseek")
}

func TestAnExtensionsModelsReplaceThoseOfABuiltInProvider(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache()
	w.with("~/.pith/models.json", `{"providers":{"deepseek":{"headers":{"X-Team":"red","X-Both":"the file's"}}}}`)
	w.withExtension("a", `
		pi.registerProvider("deepseek", {baseUrl: "`+w.model.URL+`/v1", apiKey: "k", headers: {"X-Both": "ours"}, models: [{id: "only"}]});
		pi.registerProvider("xai", {oauth: {
			name: "Seat",
			login: async () => ({access: "token-of-the-seat", refresh: "", expires: Infinity}),
			getApiKey: (token: any) => token.access,
			modifyModels: (models: any[]) => models.slice(1),
		}});`+checks("count", `
		const count = (provider: string) => registry.getAll().filter((model: any) => model.provider === provider).length;
		const before = count("xai");
		await registry.refresh();
		say(count("deepseek"), before, count("xai"));`))
	w.pith("--model", "deepseek/only", "-p", "/count")
	var ofDeepSeek, all int
	_, err := fmt.Sscan(w.read("said"), &ofDeepSeek, &all)
	NoError(t, err)
	Equal(t, ofDeepSeek, 1)

	w.pith("auth", "login", "xai")
	w.model.Always(Say("Through."))
	w.pith("--model", "deepseek/only", "-p", "/count", "hi")
	Equal(t, w.read("said"), fmt.Sprint(1, all-1, all-1))
	header := w.model.Last().HTTP.Header
	Equal(t, header.Get("X-Team")+" "+header.Get("X-Both"), "red ours")
}

func TestDoctorFindsTheModelOfAnExtension(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache().withExtension("a", `
		pi.registerProvider("own", {api: "own", apiKey: "k", streamSimple() {}, models: [{id: "o"}]});
		pi.registerVirtualModel({provider: "router", id: "auto", route() {}});`)
	w.with("~/.pith/settings.json", `{"defaultProvider":"own","defaultModel":"o"}`)
	Contains(t, w.pith("doctor").stdout, "ok    model: own/o", "1 file, loaded for their models")
	Contains(t, w.pith("doctor", "--model", "router/auto").stdout, "ok    model: router/auto, which is virtual")
	Contains(t, w.fails("1 fault", "doctor", "--model", "nobody/missing").stdout, "FAULT model")
}
