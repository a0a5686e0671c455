//go:build linux

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// jevWorld has Pi's router, the three models that it routes to, and a classifier that finds all work complex.
func jevWorld(t *testing.T, replies ...Reply) (w *world, router string) {
	_, folder := needPi(t)
	w = newWorld(t, replies...).sharingCache().withLocalFetch()
	models := `{"providers":{"openai-codex":{"baseUrl":"` + w.model.URL + `/v1","api":"openai-completions","apiKey":"k","models":[
		{"id":"m1"}, {"id":"gpt-5.6-terra"},
		{"id":"gpt-5.6-sol","reasoning":true,"contextWindow":90000,"cost":{"input":0,"output":2000,"cacheRead":0,"cacheWrite":0}},
		{"id":"gpt-5.6-luna","reasoning":true,"contextWindow":50000,"cost":{"input":0,"output":1000,"cacheRead":0,"cacheWrite":0}}]}}}`
	w.write("~/.pith/models.json", models)
	w.write("~/.pi/agent/models.json", models)
	w.write("~/.pith/auth.json", `{"typesafe":{"type":"api_key","key":"key-of-typesafe"}}`)
	w.model.Handle("/v1/systemone", withBearer(t, "key-of-typesafe",
		`{"answers":{"complexity":{"type":"choice","choice":"complex","confidence":1,"probabilities":{"complex":0.9,"standard":0.1}}}}`))
	return w, filepath.Join(folder, "examples/extensions/jev-router.ts")
}

func (w *world) modelsAsked() string {
	var names []string
	for _, request := range w.model.Requests() {
		names = append(names, strings.TrimPrefix(request.Model, "gpt-5.6-"))
	}
	return strings.Join(names, " ")
}

func TestPisRouterPlansOnOneModelAndBuildsOnAnother(t *testing.T) {
	t.Parallel()
	pi, _ := needPi(t)
	w, router := jevWorld(t, Use("bash", `{"command":"true"}`), Use("write", `{"path":"a","content":"A"}`), Say("Built."))
	w.model.Always(Say("Again."))
	s := w.terminal(120, 30, "--offline", "-e", router)
	s.enter("/model jev")
	s.shows("The model is jev/auto", "?/266k")
	s.asks("Build it", "Built.")
	s.shows("auto", "→ gpt-5.6-luna", "/49k", "$0.060")
	s.enter("/session")
	s.shows("→ openai-codex/gpt-5.6-luna", "$0.048 for the replies of openai-codex/gpt-5.6-sol")
	s.enter("/quit")
	s.shows("To go on")
	Equal(t, w.modelsAsked(), "sol sol luna")
	Contains(t, ReadFile(t, w.session()), `"provider":"jev","modelId":"auto"`,
		`"customType":"pi.virtual-model-state","data":{"provider":"jev","modelId":"auto","state":{"phase":"implementation"`)

	// Without the stored phase, either of them would plan again.
	w.succeed(w.command(pi, "--offline", "-e", router, "--session", w.session(), "-p", "In Pi"))
	Equal(t, w.pith("--offline", "-e", router, "-c", "-p", "In pith").stderr, "")
	Contains(t, w.pith("-ne", "-c", "-p", "Alone").stderr, "jev/auto is not available, so openai-codex/gpt-5.6-luna is used")
	Equal(t, w.modelsAsked(), "sol sol luna luna luna luna")
}

func TestAVirtualModelRoutesRetriesSubagentsAndSummaries(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Fail(503, "overloaded"), Use("subagent", `{"description":"Look","prompt":"Look around"}`), Say("Seen."), Say("Done."), Say("Gist."))
	w.with("~/.pith/settings.json", `{"retry":{"baseDelayMs":1},"defaultProvider":"local","defaultModel":"auto","defaultTools":["+subagent"]}`)
	w.sharingCache().withExtension("a", `
		const {appendFileSync} = await import("node:fs");
		const find = (ctx: any, id: string) => ({model: ctx.modelRegistry.find("local", id), thinkingLevel: "low"});
		pi.registerVirtualModel({provider: "local", id: "auto", name: "Auto", thinkingLevels: ["low", "high"], route(request: any, ctx: any) {
			const {reason, thinkingLevel, previous, failed, messages} = request;
			appendFileSync("routes", [reason, thinkingLevel, messages[0].role, previous?.model.id, failed?.message.errorMessage] + "\n");
			return find(ctx, reason === "user" ? "m1" : "m2");
		}});
		pi.registerVirtualModel({provider: "bad", id: "loop", route: (_: any, ctx: any) => find(ctx, "auto")});
		pi.registerVirtualModel({provider: "bad", id: "locked", route: () => ({model: {provider: "deepseek", id: "deepseek-v4-pro"}})});
		pi.registerCommand("clash", {handler: () => pi.registerVirtualModel({provider: "local", id: "m1", route() {}})});`)
	w.pith("--thinking", "high", "-p", "Go", "/compact 0")
	Equal(t, w.modelsAsked(), "m1 m2 m1 m2 m2")
	Equal(t, w.read("routes"), `user,high,system,,
retry,high,system,,503: overloaded
user,high,system,,
continuation,high,system,m2,
direct,high,system,m2,
`)
	w.fails("bad/loop has routed to local/auto, which is virtual too", "--model", "bad/loop", "-p", "Go")
	w.fails("but there are no credentials for deepseek", "--model", "bad/locked", "-p", "Go")
	w.fails("local/m1 has the name of a physical one", "-p", "/clash")
}
