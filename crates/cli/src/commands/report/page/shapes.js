// Types as formulas, and at the chosen sizes.

import { html } from "#dom";
import { bytes } from "#format";
import { namesIn, substitute } from "#formula";
import { data } from "#model";
import { point } from "#state";

const unknownNames = new Set(data.unknowns.map(({ name }) => name));

/** @param {string} size */
function kindOf(size) {
  const names = namesIn(size);
  if (size === "?" || names.some((name) => unknownNames.has(name))) return "dependent";
  return names.length > 0 ? "symbolic" : "static";
}

/** @param {string} size */
const asFormula = (size) => size;

/**
 * What depends on an unknown keeps its name. At refused sizes there are no numbers.
 * @param {string} size
 */
export function asNumber(size) {
  if (!point.value.isAccepted) return kindOf(size) === "static" ? size : "–";
  return String(point.value.value(size) ?? substitute(size, point.value.lookup));
}

/**
 * @param {Pieces} pieces
 * @param {(size: string) => string} spell
 */
export function plain(pieces, spell = asFormula) {
  return pieces.map((piece) => (typeof piece === "string" ? piece : spell(data.texts[piece]))).join("");
}

/**
 * With each size in the colour of its kind.
 * @param {Pieces} pieces
 * @param {(size: string) => string} spell
 */
export function coloured(pieces, spell = asFormula) {
  /** @param {string} size */
  const span = (size) => html("span", { class: kindOf(size) }, spell(size));
  const children = pieces.map((piece) => (typeof piece === "string" ? piece : span(data.texts[piece])));
  return html("code", { class: "type", title: plain(pieces, spell) }, children);
}

/** @param {Value} value */
export const byteCount = (value) => (point.value.isAccepted ? point.value.value(value.bytes) : undefined);

/** @param {Value} value */
export function weight(value) {
  const amount = byteCount(value);
  if (amount !== undefined) return bytes(amount);
  return point.value.isAccepted ? "?" : "–";
}
