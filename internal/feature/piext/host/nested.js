// ctx.executeTool and ctx.tools, with which a running tool calls others through pith's pipeline.
import { describe } from "./wire.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {{ signal?: AbortSignal, onUpdate?: (partial: unknown) => void }} Options */

/** Who gets the partial results of each call that is going on, by the call's number.
 * @type {Map<number, Options["onUpdate"]>} */
const listeners = new Map();
let lastNumber = 0;

/** Like Pi's, it never rejects: a failure is an outcome with isError.
 * @param {Instance} instance @param {number} caller @param {string} name @param {unknown} args @param {Options} options */
async function execute(instance, caller, name, args, { signal, onUpdate }) {
	const number = ++lastNumber;
	const toolCall = { type: "toolCall", id: "", name, arguments: args };
	listeners.set(number, onUpdate);
	try {
		signal?.throwIfAborted();
		instance.now("startCall", { caller, number, name, args });
		const { id, name: routed, ...outcome } = await instance.ask("awaitCall", { number }, signal);
		return { toolCall: { ...toolCall, id, name: routed }, ...outcome };
	} catch (error) {
		return { toolCall, result: { content: [{ type: "text", text: describe(error) }], details: {} }, isError: true };
	} finally {
		listeners.delete(number);
	}
}

/** Adds to a context what only a tool has.
 * @param {object} context @param {Instance} instance @param {number} caller pith's number for the running tool */
export function withCalls(context, instance, caller) {
	/** @param {string} name @param {unknown} args @param {Options} [options] */
	const executeTool = (name, args, options = {}) => execute(instance, caller, name, args, options);
	/** @param {any} info */
	const asTool = ({ name, description, parameters, outputSchema }) => ({
		name,
		label: instance.registered.tools.get(name)?.label ?? name,
		description,
		parameters,
		outputSchema,
		/** @param {string} _id @param {unknown} args @param {AbortSignal} [signal] @param {Options["onUpdate"]} [onUpdate] */
		async execute(_id, args, signal, onUpdate) {
			const { result, isError } = await executeTool(name, args, { signal, onUpdate });
			return { ...result, isError };
		},
	});
	const getTools = () => (instance.now("callableTools", { caller }) ?? []).map(asTool);
	Object.defineProperty(context, "tools", { enumerable: true, get: getTools });
	return Object.assign(context, { executeTool });
}

/** What pith may call. */
export const methods = {
	/** @param {Instance} _ @param {{ number: number, partial: unknown }} params */
	callProgress(_, { number, partial }) {
		listeners.get(number)?.(partial);
	},
};
