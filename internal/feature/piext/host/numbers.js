// JSON whose whole numbers stay exact, though JavaScript rounds those over 2^53.

/** A whole number that a plain one would change. It is exact in text and in JSON, and rounds only for arithmetic. */
class LongNumber extends Number {
	#digits;

	/** @param {string} digits */
	constructor(digits) {
		super(digits);
		this.#digits = digits;
	}

	/** @param {number} [radix] */
	toString(radix) {
		return BigInt(this.#digits).toString(radix);
	}

	toJSON() {
		return /** @type {any} */ (JSON).rawJSON(this.#digits);
	}

	/** With `+` it is a BigInt, which joins a text exactly and fails rather than add wrongly.
	 * @param {string} hint */
	[Symbol.toPrimitive](hint) {
		return hint === "number" ? this.valueOf() : BigInt(this.#digits);
	}
}

/** @param {string} _ @param {unknown} value @param {{ source?: string }} [context] */
function revive(_, value, context) {
	const digits = context?.source ?? "";
	const isLong = typeof value === "number" && /^-?\d+$/.test(digits) && !Number.isSafeInteger(value);
	return isLong && String(value) !== digits ? new LongNumber(digits) : value;
}

/** @param {string} text @returns {any} */
export function parseExactly(text) {
	// A reviver is slow, and most texts have no use for one.
	return /\d{16}/.test(text) ? JSON.parse(text, revive) : JSON.parse(text);
}
