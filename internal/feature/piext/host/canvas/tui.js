// The tui that components get: Pi's own class, on a terminal that only has a size.
import { requirePi } from "../pi.js";
import { lendTerminal } from "./programs.js";

/** @typedef {import("./canvas.js").Canvas} Canvas */
/** @typedef {{ row: number, column: number, width: number, line: string }} Strip */

const TUI = "@earendil-works/pi-tui";

const SCROLLBACK = 1000;
const IGNORED = "start stop moveBy hideCursor showCursor clearLine clearFromCursor clearScreen setProgress setProgramStatus";

/** Returns a Terminal of Pi's. What is written to it counts as printed, and so cannot act on the real one.
 * @param {Canvas} canvas */
export function virtualTerminal(canvas) {
	return {
		...Object.fromEntries(IGNORED.split(" ").map((name) => [name, () => {}])),
		get columns() {
			return canvas.state.width;
		},
		get rows() {
			return canvas.state.height;
		},
		kittyProtocolActive: false,
		drainInput: async () => {},
		write: (/** @type {string} */ data) => void process.stdout.write(data),
		setTitle: (/** @type {string} */ text) => canvas.instance.now("ui.title", { text }),
	};
}

/** Returns a tui that loads Pi's code only for more than a new frame and the size, which is all that most widgets use.
 * @param {Canvas} canvas @returns {any} */
export function lightTUI(canvas) {
	const members = { requestRender: () => canvas.requestFrame(), terminal: canvas.terminal };
	return new Proxy(members, {
		get(_, name) {
			if (typeof name === "symbol" || name === "then" || name in members) return Reflect.get(members, name);
			const member = canvas.tui[name];
			return typeof member === "function" ? member.bind(canvas.tui) : member;
		},
	});
}

/** @param {Canvas} canvas @returns {any} */
export function createTUI(canvas) {
	const { TuiMainScreen, getCapabilities, setCapabilities } = requirePi(TUI);
	// Without this, an Image would leave empty rows in place of the words that describe it.
	setCapabilities({ ...getCapabilities(), images: null });

	class CanvasTUI extends TuiMainScreen {
		/** The handles of the overlays, by their components. */
		handles = new WeakMap();
		/** @type {Strip[]} */
		strips = [];
		/** @type {(() => void) | undefined} */
		takeTerminalBack;

		constructor() {
			const showHardwareCursor = true;
			super(canvas.terminal, showHardwareCursor);
		}

		requestRender() {
			canvas.requestFrame();
		}

		requestImmediateRender() {
			canvas.requestFrame();
		}

		doRender() {
			canvas.requestFrame();
		}

		invalidate() {
			canvas.invalidate();
		}

		stop() {
			this.takeTerminalBack ??= lendTerminal(canvas.instance);
		}

		start() {
			this.takeTerminalBack?.();
			this.takeTerminalBack = undefined;
		}

		/** @param {(data: string) => any} listener */
		addInputListener(listener) {
			return canvas.keyboard.listen("an extension", listener);
		}

		/** @param {(data: string) => any} listener */
		removeInputListener(listener) {
			canvas.keyboard.listeners.delete(listener);
		}

		getMountedRoots() {
			const parts = [...canvas.parts.values()].map((part) => part.component);
			return [...parts, canvas.dialogs.inEditorsPlace()];
		}

		/** @param {any} component */
		setFocus(component) {
			super.setFocus(component);
			canvas.requestFrame();
		}

		/** @param {any} component @param {object} [options] */
		showOverlay(component, options) {
			const handle = super.showOverlay(component, options);
			this.handles.set(component, handle);
			return handle;
		}

		/** Returns the rows of all overlays, which pith lays over its own screen.
		 * @returns {Strip[]} */
		layOutOverlays() {
			const { width, height } = canvas.state;
			this.strips = [];
			// Each line of the screen that Pi draws on is its own number, by which compositeLineAt knows the row.
			const numbers = Array.from({ length: height }, (_, row) => String(row));
			// Without lines above the screen, Pi would scroll for an overlay that is too tall.
			const scrollback = Array(SCROLLBACK).fill("");
			this.compositeOverlays([...scrollback, ...numbers], width, height);
			return this.strips;
		}

		/** @param {string} number @param {string} line @param {number} column @param {number} width */
		compositeLineAt(number, line, column, width) {
			if (number) this.strips.push({ row: Number(number), column: Math.floor(column), width: Math.floor(width), line });
			return number;
		}
	}
	return new CanvasTUI();
}
