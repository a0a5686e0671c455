// A server on the official TypeScript SDK whose answers are as loose as those of servers in the wild.
// Its arguments are the transport and the path of any program beside which the SDK is installed.
const http = require("node:http");
const [transport, neighbour] = process.argv.slice(2);
const sdk = (name) => require("node:module").createRequire(neighbour)(`@modelcontextprotocol/sdk/${name}.js`);
const { Server } = sdk("server/index");

const id = JSON.rawJSON("1834567890123456789");
const text = (text) => ({ type: "text", text });
const results = {
	rows: { content: [text("2 rows")], structuredContent: { rows: [{ id }, { id: 2 }] } },
	mixed: { content: [text("first"), { type: "image", mimeType: "image/png", data: "%%%" }, null, { type: "table", cells: [id] }, text("last")] },
};
const answers = {
	"tools/list": () => ({
		tools: [
			{ name: "rows", inputSchema: { type: "object", properties: { after: { type: "integer", default: id } } } },
			{ name: 7 },
			{ name: "ask", inputSchema: { type: "object" } },
			{ name: "mixed", description: ["no text"], annotations: { readOnlyHint: "yes" }, inputSchema: { type: "object" } },
		],
	}),
	"tools/call": async ({ name }, { sendRequest }) => {
		if (name !== "ask") return results[name];
		const requestedSchema = { type: "object", properties: { id: { type: "integer", default: id } } };
		await sendRequest({ method: "elicitation/create", params: { message: "Which?", requestedSchema } }, sdk("types").ElicitResultSchema);
		return { content: [] };
	},
	"resources/list": () => ({ resources: ["x:0", { uri: "x:1", name: "one", size: 1.5 }, { uri: "x:2", name: "two" }] }),
	"resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: 1 }, { uriTemplate: "x:{n}", name: "any" }] }),
	"resources/read": () => ({ contents: [{ uri: "x:1", blob: "%%%" }, { uri: "x:1", mimeType: 5, text: "readable" }] }),
	"prompts/list": () => ({ prompts: [false, { name: "greet", arguments: ["bad", { name: "who", required: "maybe" }] }] }),
	"prompts/get": () => ({ messages: [{ role: "user", content: "Hello" }, { role: "user", content: [text("there"), { type: "video" }] }] }),
};

function serve(connection) {
	const server = new Server({ name: "loose", version: "1" }, { capabilities: { tools: {}, resources: {}, prompts: {} } });
	server.fallbackRequestHandler = async ({ method, params }, extra) => answers[method](params, extra);
	return server.connect(connection);
}

if (transport === "stdio") {
	serve(new (sdk("server/stdio").StdioServerTransport)());
} else {
	let legacy;
	const listener = http.createServer(async (request, response) => {
		if (transport === "sse" && request.method === "GET") {
			legacy = new (sdk("server/sse").SSEServerTransport)("/messages", response);
			await serve(legacy);
			response.write("event: ping\ndata: alive\n\n");
		} else if (transport === "sse") {
			await legacy.handlePostMessage(request, response);
		} else {
			const connection = new (sdk("server/streamableHttp").StreamableHTTPServerTransport)({ enableJsonResponse: transport === "json" });
			await serve(connection);
			await connection.handleRequest(request, response);
		}
	});
	listener.listen(0, "127.0.0.1", () => console.log(listener.address().port));
}
