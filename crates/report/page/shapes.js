// Types as formulas, and at the chosen sizes.

import { faint, html } from "#dom";
import { typeNow } from "#failure";
import { bytes } from "#format";
import { namesIn, substitute, textOf, UNKNOWN } from "#formula";
import { unknownNames } from "#point";
import { point } from "#state";

/** @param {Formula} size */
function kindOf(size) {
  const names = namesIn(size);
  if (size === UNKNOWN || names.some((name) => unknownNames.has(name))) return "dependent";
  return names.length > 0 ? "symbolic" : "static";
}

/**
 * What depends on an unknown keeps its name. A formula that does not hold at the chosen sizes has no number.
 * @param {Formula} size
 */
export function asNumber(size, holds = point.value.isAccepted) {
  if (!holds) return kindOf(size) === "static" ? textOf(size) : "–";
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

/**
 * A value's type as formulas, and in numbers.
 * @param {Value} value
 */
export function typeCells(value) {
  const { pieces, holds } = typeNow(value);
  return [coloured(pieces), coloured(pieces, (size) => asNumber(size, holds))];
}

/**
 * Formulas, and after them their numbers where those say more.
 * @param {{pieces: Pieces, holds: boolean}} list
 */
export function withNumbers({ pieces, holds }) {
  /** @param {Formula} size */
  const spell = (size) => asNumber(size, holds);
  const saysMore = holds && plain(pieces) !== plain(pieces, spell);
  return html(
    "p",
    { class: "facts" },
    coloured(pieces),
    saysMore && html("span", {}, faint("→ "), coloured(pieces, spell)),
  );
}

/** @param {Value} value */
export const byteCount = (value) => (point.value.isAccepted ? point.value.value(value.bytes) : undefined);

/** @param {Value} value */
export function weight(value) {
  const amount = byteCount(value);
  if (amount !== undefined) return bytes(amount);
  return point.value.isAccepted ? "?" : "–";
}
