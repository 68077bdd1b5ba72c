// Where the sizes of a value come from.

import { button, code, faint, fill, html } from "#dom";
import { textOf } from "#formula";
import { link } from "#links";
import { data, values } from "#model";
import { asNumber, coloured } from "#shapes";

/** The steps for an axis that are shown until all are asked for. */
const MAX_STEPS = 4;

/**
 * The steps from a size back to the inputs and initializers, each once, and depth first.
 * @param {number} origin
 * @param {number} limit
 */
function derivation(origin, limit) {
  const [steps, pending] = [new Set(/** @type {number[]} */ ([])), [origin]];
  for (let next = pending.pop(); next !== undefined && steps.size < limit; next = pending.pop()) {
    if (!steps.has(next)) for (const earlier of data.origins[next][3].toReversed()) pending.push(earlier);
    steps.add(next);
  }
  return [...steps];
}

/** @param {number} origin */
function story(origin) {
  const [, place, axis, from] = data.origins[origin];
  const [value, part] = [values[place], axis === null ? "an element" : `axis ${axis}`];
  if (!value.node) return [`${part} of the ${value.role === "constant" ? "initializer" : "input"} `, link(value)];
  if (value.role === "constant") return [`${part} of the constant `, link(value, value.node.name)];
  const ingredients = from.map((earlier) => textOf(data.origins[earlier][0])).join(", ");
  // A node without a name goes by its operator.
  const { name, operator } = value.node;
  const opening = name.startsWith(`${operator}(`) ? "made by " : `made by ${operator} `;
  return [opening, link(value.node, name), ...(ingredients ? [" from ", code(ingredients)] : [])];
}

/** @param {number} origin */
function step(origin) {
  const size = data.origins[origin][0];
  const number = asNumber(size);
  return html(
    "p",
    {},
    coloured([size]),
    number !== textOf(size) && number !== "–" && code(` = ${number}`),
    faint(": ", story(origin)),
  );
}

/**
 * @param {HTMLElement} list
 * @param {number} origin
 * @param {number} limit
 * @returns {HTMLElement}
 */
function showSteps(list, origin, limit) {
  const steps = derivation(origin, limit + 1);
  const more =
    steps.length > limit && button("Show all steps", () => showSteps(list, origin, Number.POSITIVE_INFINITY));
  return fill(list, steps.slice(0, limit).map(step), more);
}

/** @param {Value} value */
export function explanation(value) {
  const axes = value.origins.flatMap((origin, axis) => [
    html("dt", {}, `axis ${axis}`),
    showSteps(html("dd"), origin, MAX_STEPS),
  ]);
  return axes.length > 0 && html("dl", { class: "steps" }, axes);
}
