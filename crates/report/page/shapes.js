// Types as formulas, and at the chosen sizes.

import { html } from "#dom";
import { bytes } from "#format";
import { namesIn, substitute, textOf, UNKNOWN } from "#formula";
import { data } from "#model";
import { point } from "#state";

const unknownNames = new Set(data.unknowns.map(({ name }) => name));

/** @param {Formula} size */
function kindOf(size) {
  const names = namesIn(size);
  if (size === UNKNOWN || names.some((name) => unknownNames.has(name))) return "dependent";
  return names.length > 0 ? "symbolic" : "static";
}

/**
 * What depends on an unknown keeps its name. At refused sizes there are no numbers.
 * @param {Formula} size
 */
export function asNumber(size) {
  if (!point.value.isAccepted) return kindOf(size) === "static" ? textOf(size) : "–";
  return String(point.value.value(size) ?? substitute(size, point.value.lookup));
}

/**
 * @param {Pieces} pieces
 * @param {(size: Formula) => string} spell
 */
export function plain(pieces, spell = textOf) {
  return pieces.map((piece) => (typeof piece === "string" ? piece : spell(piece))).join("");
}

/**
 * With each size in the colour of its kind.
 * @param {Pieces} pieces
 * @param {(size: Formula) => string} spell
 */
export function coloured(pieces, spell = textOf) {
  /** @param {Formula} size */
  const span = (size) => html("span", { class: kindOf(size) }, spell(size));
  const children = pieces.map((piece) => (typeof piece === "string" ? piece : span(piece)));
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
