// Numbers and names, for people.

/** @param {bigint | number} number */
export const grouped = (number) => number.toLocaleString("en-US");

/**
 * @param {number} base
 * @param {string[]} units
 * @returns {(amount: bigint | number) => string}
 */
const scaled = (base, units) => (amount) => {
  let [rest, power] = [Number(amount), 0];
  for (; Math.abs(rest) >= base - 0.5 && power < units.length - 1; power++) rest /= base;
  return `${Math.abs(rest) < 1e6 ? Number(rest.toPrecision(rest < 1000 ? 3 : 4)) : rest.toExponential(2)} ${units[power]}`.trim();
};

export const count = scaled(1000, ["", "k", "M", "G", "T", "P", "E"]);
export const bytes = scaled(1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);

/**
 * @param {number} number
 * @param {string} noun
 */
export const plural = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string[]} names */
export const few = (names) =>
  names.length > 3 ? `${names.slice(0, 2).join(", ")} and ${names.length - 2} more` : names.join(", ");

/**
 * The same text for the members of a series, such as `layer.0` and `layer.11`.
 * @param {string} name
 */
export const pattern = (name) => name.replace(/\d+/g, "*");

/**
 * Cuts the start of a text, which in a name is the part that says least.
 * @param {string} text
 * @param {number} length
 */
export const tail = (text, length) => (text.length > length ? `…${text.slice(1 - length)}` : text);

/**
 * @param {string} text
 * @param {number} length
 */
export const head = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
