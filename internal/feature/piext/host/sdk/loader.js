// Patches Pi's modules from the thread of the loaders, in a program that has one of its own.
import { withPatch } from "./patches.js";

/** @type {import("node:module").LoadHook} */
export async function load(url, context, next) {
	return withPatch(url, await next(url, context));
}
