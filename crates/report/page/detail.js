// The chosen value: its type, its neighbourhood, and where its sizes come from.

import { badge, button, byId, code, faint, fill, html } from "#dom";
import { plural, site } from "#format";
import { textOf } from "#formula";
import { data, values } from "#model";
import { neighbourhood } from "#neighbourhood";
import { asNumber, byteCount, coloured, plain, weight } from "#shapes";
import { chosen, point, visit } from "#state";

/** The steps for an axis that are shown until all are asked for. */
const MAX_STEPS = 6;

/** @type {Record<string, string>} */
const PRECISIONS = {
  symbolic: "a formula of the input sizes",
  dependent: "depends on an unknown",
  partial: "partly unknown",
  unreachable: "never computed",
};

/**
 * The value whose steps and neighbours are all shown.
 * @type {Value | undefined}
 */
let expanded;

function expand() {
  expanded = chosen.value;
  visit(expanded);
}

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
  const link = button(value.node?.name ?? value.path, () => visit(value));
  if (!value.node) return [`${part} of the ${value.role === "constant" ? "initializer" : "input"} `, link];
  if (value.role === "constant") return [`${part} of the constant `, link];
  const ingredients = from.map((earlier) => textOf(data.origins[earlier][0])).join(", ");
  // A node without a name goes by its operator.
  const { name, operator } = value.node;
  const opening = name.startsWith(`${operator}(`) ? "made by " : `made by ${operator} `;
  return [opening, link, ...(ingredients ? [" from ", code(ingredients)] : [])];
}

/** @param {Value} value */
function explanation(value) {
  const limit = expanded === value ? Number.POSITIVE_INFINITY : MAX_STEPS;
  const axes = value.origins.map((origin, axis) => {
    const rows = derivation(origin, limit + 1).map((step, position) => {
      const size = data.origins[step][0];
      const cells =
        position < limit
          ? [[coloured([size])], [asNumber(size) !== textOf(size) && code(asNumber(size))], story(step)]
          : [["…"], [], [button("Show all steps", expand)]];
      const label = html("th", { scope: "row" }, position === 0 && `axis ${axis}`);
      return html(
        "tr",
        {},
        label,
        cells.map((cell) => html("td", {}, cell)),
      );
    });
    return html("tbody", {}, rows);
  });
  return axes.length > 0 && html("table", { class: "steps", "aria-label": "Where the sizes come from" }, axes);
}

/** @param {Gap} gap */
const gapLine = (gap) =>
  html(
    "p",
    { class: "notice doubtful" },
    html("strong", {}, gap.reason),
    `, at ${site(gap)}, which affects ${plural(gap.affected, "value")}. `,
    faint(`Advice: ${gap.advice}.`),
  );

/** @param {Pieces} pieces */
const both = (pieces) => [
  coloured(pieces),
  ...(plain(pieces) === plain(pieces, asNumber) ? [] : [faint("→"), coloured(pieces, asNumber)]),
];

function update() {
  const { value } = chosen;
  byId("detail").hidden = !value;
  if (!value) return;
  const isExact = value.precision !== "dependent" && value.precision !== "partial";
  fill(
    byId("detail"),
    html(
      "div",
      { class: "heading" },
      html("h3", {}, value.path),
      badge(PRECISIONS[value.precision] ?? value.precision, isExact ? "plain" : "doubtful"),
      faint(value.node?.module),
    ),
    html("p", { class: "facts" }, both(value.type), byteCount(value) !== undefined && badge(weight(value), "plain")),
    value.content && html("p", { class: "facts" }, faint("elements"), both(value.content)),
    html("div", { class: "scrolls" }, neighbourhood(value, expanded === value ? undefined : expand)),
    explanation(value),
    value.gaps.map(gapLine),
  );
}

export function showDetail() {
  point.watch(update);
  chosen.watch(update);
}
