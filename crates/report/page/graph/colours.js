// What the figures are coloured by.

import { word } from "#choices";
import { bytes, count } from "#format";
import { namesIn } from "#formula";
import { diagram } from "#graph/figures";
import { data, isExact, nodeAt } from "#model";
import { unknownNames } from "#point";
import { point, showsArithmetic } from "#state";

/** @import { Point } from "#point" */

/** Where FLOPs depend on an unknown, their colours would point at the few nodes that have a number. */
function colourings() {
  if (!data.cost) return ["none", "memory", "unknown"];
  const areKnown = namesIn(data.cost.flops).every((name) => !unknownNames.has(name));
  return [...(areKnown ? ["flops", "unknown"] : ["unknown", "flops"]), "memory", "none"];
}

export const colouring = word("colour", colourings());

/**
 * A node, and if it is size arithmetic, also the first node that it affects and that always shows.
 * @param {GraphNode} node
 */
function withStandIn(node) {
  const reached = new Set([node]);
  for (const next of reached) {
    if (diagram(false).homes.has(next)) return [node, next];
    for (const reader of next.results.flatMap(({ readers }) => readers)) reached.add(reader);
  }
  return [node];
}

const roots = data.gaps.flatMap(({ node }) => nodeAt(node) ?? []);
const causes = [new Set(roots.flatMap(withStandIn)), new Set(roots)];
const uncounted = new Set(data.cost?.uncounted.map(nodeAt));

/**
 * What a node adds to each measure. A term that has no number is undefined.
 * @type {Record<string, (node: GraphNode, at: Point) => (bigint | boolean | undefined)[]>}
 */
const MEASURES = {
  flops: (node, at) => [node.flops === undefined ? 0n : at.value(node.flops), uncounted.has(node) ? undefined : 0n],
  memory: ({ results }, at) => results.map((result) => at.value(result.bytes)),
  causes: (node) => [causes[Number(showsArithmetic.value)].has(node)],
  unknown: ({ results }) => [!results.every(isExact)],
};

/** @typedef {{amount: number, isWhole: boolean}} Sum What has no number is left out, and the sum is then not whole. */

/** @type {WeakMap<Point, Record<string, Map<Figure, Sum>>>} */
const known = new WeakMap();

/**
 * @param {Figure} figure
 * @param {string} measure
 * @returns {Sum}
 */
function sum(figure, measure) {
  const byMeasure = known.get(point.value) ?? {};
  known.set(point.value, byMeasure);
  byMeasure[measure] ??= new Map();
  let found = byMeasure[measure].get(figure);
  if (!found) {
    const own = figure.node ? MEASURES[measure](figure.node, point.value) : [];
    const inner = figure.items.map((item) => sum(item, measure));
    // A node's FLOPs and results stand for all that it holds.
    const counted = figure.node && (measure === "flops" || measure === "memory") ? [] : inner;
    const terms = [...own.map((term) => Number(term ?? 0)), ...counted.map(({ amount }) => amount)];
    const isWhole = !own.includes(undefined) && (measure === "flops" ? inner : counted).every(({ isWhole }) => isWhole);
    found = { amount: terms.reduce((a, b) => a + b, 0), isWhole };
    byMeasure[measure].set(figure, found);
  }
  return found;
}

/**
 * The FLOPs of the nodes in a figure, or the bytes that they write. It is empty where there is nothing to say.
 * @param {Figure} figure
 * @param {string} measure
 */
export function amountOf(figure, measure) {
  if (!point.value.isAccepted || !(measure === "memory" || (measure === "flops" && data.cost))) return "";
  const { amount, isWhole } = sum(figure, measure);
  if (amount === 0) return isWhole ? "" : "?";
  return (isWhole ? "" : "≥") + (measure === "flops" ? count : bytes)(amount);
}

/** @param {Figure} figure */
export const caption = (figure) => amountOf(figure, colouring.value);

const showsAmounts = () => colouring.value === "flops" || colouring.value === "memory";

/**
 * Whether a figure needs room for a number.
 * @param {Figure} figure
 */
export const hasAmount = ({ size, kind, node }) =>
  showsAmounts() &&
  size > 0 &&
  (colouring.value === "memory" || kind !== "node" || node?.flops !== undefined || uncounted.has(node));

/**
 * Gives each of these figures a strength of colour from 0 to 1.
 * @param {Figure[]} figures
 * @returns {(figure: Figure) => number}
 */
export function shading(figures) {
  if (colouring.value === "unknown") {
    return (figure) => (sum(figure, "causes").amount ? 1 : sum(figure, "unknown").amount ? 0.3 : 0);
  }
  if (!showsAmounts() || !point.value.isAccepted) return () => 0;
  /** @param {Figure} figure */
  const amount = (figure) => sum(figure, colouring.value).amount;
  const largest = figures.reduce((most, figure) => Math.max(most, amount(figure)), 1);
  // The root keeps small shares visible beside the largest.
  return (figure) => Math.sqrt(amount(figure) / largest);
}
