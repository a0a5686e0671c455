// The process in which Pi's extensions run.
import { flushCompileCache } from "node:module";
import { methods as canvasMethods } from "./canvas/canvas.js";
import { Instance } from "./instance.js";
import { hookImports } from "./imports.js";
import { methods as nestedMethods } from "./nested.js";
import { methods as providerMethods } from "./providers.js";
import { methods as rendererMethods } from "./renderers.js";
import { enterProject, prepareHost } from "./sdk/process.js";
import { methods as themeMethods } from "./theme.js";
import { methods as toolMethods } from "./tools.js";
import { describe, listen } from "./wire.js";

/** @type {Map<number, Instance>} */
const instances = new Map();

/** What pith may call, besides the methods of an instance.
 * @type {Record<string, (instance: Instance, params: any, call: import("./wire.js").Call) => unknown>} */
const methods = {
	...canvasMethods,
	...nestedMethods,
	...toolMethods,
	...providerMethods,
	...rendererMethods,
	...themeMethods,
};

/** @type {import("./wire.js").Server} */
function serve(of, method, params, call) {
	if (method === "load") enterProject(params.cwd);
	if (method === "load") instances.set(of, new Instance(of, params));
	const instance = instances.get(of);
	if (!instance) throw new Error("the extensions are not loaded");
	if (method === "close" || method === "abandon") {
		instances.delete(of);
		canvasMethods.canvasClose(instance); // A handler may be waiting for a dialog.
	}
	if (method === "load") return instance.load().finally(flushCompileCache); // at the exit, there is no time for that
	if (Object.hasOwn(methods, method)) return methods[method](instance, params, call);
	return /** @type {any} */ (instance)[method](params, call);
}

/** An extension that notifies the desktop writes an escape sequence; all else that it prints becomes a notice. */
function watchOutput() {
	const write = process.stdout.write.bind(process.stdout);
	process.stdout.write = (/** @type {any} */ data, /** @type {any[]} */ ...rest) => {
		const alert = /^\x1b\](?:777;notify|9|99;[^;]*p=body);([^\x07\x1b]*)/.exec(String(data));
		if (!alert) return write(data, ...rest);
		Instance.latest?.now("ui.alert", { text: alert[1].replaceAll(";", ": ") });
		return write(String(data).slice(alert[0].length).replace(/^(?:\x07|\x1b\\)/, ""), ...rest);
	};
}

const [runtimes] = process.argv.splice(2);
hookImports(JSON.parse(runtimes), (name) => Instance.latest?.now("install", { name }));
prepareHost();
watchOutput();
process.env.PI_IMAGE_PROTOCOL = "none"; // pith shows no images, so Pi's Image describes one in words.
process.on("uncaughtException", (error) => Instance.latest?.report("an extension", "the background", describe(error)));
process.on("SIGTERM", () => process.exit(0)); // so that the handlers of "exit" run
listen(serve);
