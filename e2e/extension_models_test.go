//go:build linux

package e2e

import (
	"regexp"
	"strconv"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// checks registers a command that runs its body, and writes what the body has passed to say into the file "said".
func checks(name, body string) string {
	return `pi.registerCommand("` + name + `", {handler: async (_: string, ctx: any) => {
		const lines: string[] = [];
		const say = (...parts: unknown[]) => lines.push(parts.map((part) => typeof part === "string" ? part : JSON.stringify(part)).join(" "));
		const registry = ctx.modelRegistry;
		const ask = (content: unknown) => ({messages: [{role: "user", content, timestamp: 1}]});
		` + body + `
		(await import("node:fs")).writeFileSync("said", lines.join("\n"));
	}});`
}

func TestTheModelRegistryHasPithsModelsAndCredentials(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	w := newWorld(t).sharingCache().withExtension("a", `
		pi.registerProvider("locked", {name: "Locked", baseUrl: "http://unused.invalid", apiKey: "$NOT_SET", models: [{id: "l"}]});`+
		checks("look", `
		const {ModelRegistry} = await import(`+JSON(folder+"/dist/core/model-registry.js")+`);
		say("missing", Object.getOwnPropertyNames(ModelRegistry.prototype).filter((name) => !registry[name]));
		const providers = (models: any[]) => [...new Set(models.map((model) => model.provider))];
		say("available", providers(registry.getAvailable()));
		say("all", ["locked", "anthropic"].map((id) => providers(registry.getAll()).includes(id)));
		const locked = registry.find("locked", "l");
		say("shape", locked.name, locked.input, locked.cost.input, locked.contextWindow, locked.maxTokens, registry.find("locked", "other"));
		say("locked", registry.hasConfiguredAuth(locked), registry.getProviderDisplayName("locked"), await registry.getApiKeyAndHeaders(locked));
		say("deepseek", registry.getProviderAuthStatus("deepseek"), (await registry.getProviderAuth("deepseek")).auth.apiKey);
		pi.registerProvider("late", {baseUrl: "http://unused.invalid", apiKey: "k", models: [{id: "l"}]});
		say("late", registry.find("late", "l").id);
		say("key", (await registry.getApiKeyAndHeaders(ctx.model)).apiKey);
		pi.registerProvider("media", {apiKey: "key-of-media", models: [{type: "image", id: "i", api: "paint", baseUrl: "http://unused.invalid"}],
			images: {paint: {generateImages: async (model: any, _: any, {apiKey}: any) => ({output: [model.id, apiKey]})}}});
		say("images", await registry.generateImages((await registry.getAvailableOfType("image", "media"))[0], {}));
		say("classifier", registry.findOfType("classifier", "typesafe", "jev-latest").api);`))
	w.env = append(w.env, "DEEPSEEK_API_KEY=key-of-deepseek")
	w.pith("--offline", "--model", "local/m1", "--api-key", "of-the-flag", "-p", "/look")
	Contains(t, w.read("said"),
		"missing []",
		`available ["local","deepseek"]`,
		"all [true,true]",
		`shape l ["text"] 0 128000 16384 `+"\n",
		`locked false Locked {"error":"there are no credentials for locked: run pith auth login locked, or set NOT_SET","ok":false}`,
		`deepseek {"configured":true,"source":"environment","label":"DEEPSEEK_API_KEY"} key-of-deepseek`,
		"late l",
		"key of-the-flag",
		`images {"output":["i","key-of-media"]}`,
		"classifier typesafe-system-one")
}

func TestExtensionsStreamThroughPithsProviders(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		Stream(Thought("Hm."), Text("Look"), Text("ing."), Call(0, "dig", `{"z":1,"a":2}`)),
		Hang(Text("Never")), Fail(400, "bad request"), Say("Direct."), Say("Own key."))
	w.with("~/.pith/models.json", `{"providers":{"local":{"baseUrl":"`+w.model.URL+`/v1","models":[{"id":"m","reasoning":true,"input":["text","image"]}]}}}`)
	w.sharingCache().withExtension("a", checks("ask", `
		const context = {...ask([{type: "text", text: "See"}, {type: "image", mimeType: "image/png", data: "AAAA"}]),
			systemPrompt: "Be brief.", tools: [{name: "dig", description: "Digs", parameters: {type: "object"}}]};
		const options = {reasoning: "high", temperature: 0.5, maxTokens: 77, headers: {"x-mine": "yes"}, onPayload: (body: any) => ({...body, seed: 4})};
		const stream = registry.streamSimple(ctx.model, context, options);
		const events = [];
		for await (const event of stream) events.push(event.type + (event.delta ? ":" + event.delta : ""));
		const reply = await stream.result();
		say(...events);
		say(reply.stopReason, reply.content[2].arguments);

		const aborter = new AbortController();
		for await (const event of registry.stream(ctx.model, ask("hang"), {signal: aborter.signal})) {
			if (event.type === "text_delta") aborter.abort();
			if (event.type === "error") say(event.reason, event.error.content[0].text);
		}
		say((await registry.complete(ctx.model, ask("fail"))).errorMessage);
		say((await registry.complete({provider: "no", id: "such"}, ask("x"))).errorMessage);

		const {complete} = await import("@earendil-works/pi-ai");
		const {apiKey, headers} = await registry.getApiKeyAndHeaders(ctx.model);
		say((await complete(ctx.model, ask(process.env.MY_TOKEN), {apiKey, headers})).content[0].text);
		say((await complete(ctx.model, ask("mine"), {apiKey: "own"})).content[0].text);`))
	w.env = append(w.env, "MY_TOKEN=s3cret-value-12345")
	w.pith("--offline", "-p", "/ask")
	Contains(t, w.read("said"),
		`start thinking_start thinking_delta:Hm. text_start text_delta:Look text_delta:ing. `+
			`toolcall_start toolcall_delta:{"z":1,"a":2} thinking_end text_end toolcall_end done`,
		`toolUse {"z":1,"a":2}`, "aborted Never", "bad request", "the model no/such is not available", "Direct.\nOwn key.")
	requests := w.model.Requests()
	Contains(t, string(requests[0].Body), `"Be brief."`, `"dig"`, "base64,AAAA", `"reasoning_effort":"high"`, `"temperature":0.5`, `:77`, `"seed":4`)
	Equal(t, requests[0].HTTP.Header.Get("X-Mine"), "yes")
	Contains(t, string(requests[3].Body), "withheld")
	Equal(t, requests[4].HTTP.Header.Get("Authorization"), "Bearer own")
}

func TestPiAIReachesTheModelThatPithRuns(t *testing.T) {
	w := localWorld(t).sharingCache().withExtension("a", `
		pi.registerVirtualModel({provider: "router", id: "auto", route: (_: any, ctx: any) => ({model: ctx.modelRegistry.find("gguf", "tiny")})});`+
		checks("ask", `
		const {complete} = await import("@earendil-works/pi-ai");
		const {apiKey, headers} = await registry.getApiKeyAndHeaders(ctx.model);
		const reply = await complete(ctx.model, ask("hi"), {apiKey, headers, maxTokens: 4});
		say(reply.provider, reply.model, reply.usage.output > 0, reply.errorMessage);`))
	for _, model := range []string{"./tiny.gguf", "router/auto"} {
		w.with("said", "").pith("--offline", "--model", model, "-p", "/ask")
		Equal(t, w.read("said"), "gguf tiny true ")
	}

	// The server reads the conversation only once, while the route stays the same.
	p := w.start("--mode", "rpc", "--offline", "--model", "router/auto")
	p.prompt("one")
	p.prompt("two")
	reused := regexp.MustCompile(`"cache_n":(\d+),"prompt_n":(\d+)`).FindAllStringSubmatch(ReadFile(t, p.call("get_state", "").get("data.sessionFile")), -1)
	cached, _ := strconv.Atoi(reused[1][1])
	readAtFirst, _ := strconv.Atoi(reused[0][2])
	Equal(t, cached >= readAtFirst && readAtFirst > 100, true)
}

func TestAProviderWithoutCredentialsHidesNoLocalServer(t *testing.T) {
	w := emptyWorld(t).sharingCache().withExtension("a", `
		pi.registerProvider("locked", {baseUrl: "http://unused.invalid", apiKey: "$NOT_SET", models: [{id: "l"}]});`+
		checks("ask", `
		const {complete} = await import("@earendil-works/pi-ai");
		const {apiKey, headers} = await registry.getApiKeyAndHeaders(ctx.model);
		say(ctx.model.id, (await complete(ctx.model, ask("hi"), {apiKey, headers})).content[0].text);`))
	StartScriptAt(t, "127.0.0.1:8000", Say("Found.")).Route("/v1/models", `{"data":[{"id":"served"}]}`)
	w.pith("--offline", "-p", "/ask")
	Equal(t, w.read("said"), "served Found.")
}
