// Searches for sizes that meet the contract.

import { modulo, operandsOf, operationOf, partsOf, sizesOf, textOf } from "#formula";
import { inputs } from "#model";
import { checks, freeSizes, MAX_SIZE, Point } from "#point";

/** The most jumps in one search. */
const MAX_JUMPS = 1024;

/** The sizes that a page may open with, from the most wanted. */
const STARTS = [128n, 512n, 32n, 16n, 8n, 2n, 16384n];

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in"];

/**
 * Gives a function that describes the stretch of sizes that a point lies in. Along one stretch a condition keeps its
 * truth: every comparison has the same outcome and, where a remainder matters, every division the same quotient.
 * @param {Formula[]} formulas
 */
function stretchOf(formulas) {
  const parts = formulas.flatMap(partsOf);
  const comparisons = parts.filter((part) => COMPARISONS.includes(operationOf(part)));
  const isPeriodic = parts.some((part) => ["%", "==", "in"].includes(operationOf(part)));
  const divisions = parts.filter((part) => isPeriodic && ["%", "//"].includes(operationOf(part)));
  return (/** @type {Point} */ at) => {
    const sides = (/** @type {Formula} */ part) => operandsOf(part).map((operand) => at.value(operand) ?? 0n);
    const signs = comparisons.map(sides).map(([a, ...others]) => others.map((b) => Math.sign(Number(a - b))));
    const quotients = divisions.map(sides).map(([a, b]) => b && (a - modulo(a, b)) / b);
    return [signs, quotients].join();
  };
}

/**
 * The first size past `from` that lies in another stretch, found by steps that double and then halve.
 * @param {(size: bigint) => string} stretch
 * @param {bigint} from
 * @param {bigint} end The last size to look at.
 */
function leave(stretch, from, end) {
  const [here, direction] = [stretch(from), end < from ? -1n : 1n];
  let [inside, outside] = [from, from];
  for (let step = direction; stretch(outside) === here; step *= 2n) {
    if (outside === end) return undefined;
    [inside, outside] = [outside, (end - from - step) * direction < 0n ? end : from + step];
  }
  while (outside - inside !== direction) {
    const middle = (inside + outside) / 2n;
    if (stretch(middle) === here) inside = middle;
    else outside = middle;
  }
  return outside;
}

/**
 * The first value of a size, from `from` to `end`, that meets every condition on it if the other sizes stay. The search
 * jumps over the stretches in which a condition stays broken, so it gets from 5000 to 6144 for `n % 2048 == 0` in one step.
 * @param {Point} point
 * @param {string} name
 * @param {bigint} from
 * @param {bigint} end
 */
function firstAccepted(point, name, from, end) {
  const relevant = checks.filter(({ names }) => names.has(name));
  /** @type {bigint | undefined} */
  let size = from;
  for (let jumps = 0; size !== undefined && jumps < MAX_JUMPS; jumps++) {
    const trial = point.trying(name, size);
    const broken = relevant.find(({ clause }) => trial.breaks(clause));
    if (!broken) return size;
    const stretch = stretchOf(broken.formulas);
    size = leave((other) => stretch(point.trying(name, other)), size, end);
  }
  return undefined;
}

/**
 * The accepted values of a size that are nearest to a wanted one: one below and one above, where they are found.
 * @param {Point} point
 * @param {string} name
 * @param {bigint} wanted
 */
export function around(point, name, wanted, distance = MAX_SIZE) {
  if (wanted < 0n || wanted > MAX_SIZE) return [];
  const ends = [
    wanted > distance ? wanted - distance : 0n,
    wanted + distance < MAX_SIZE ? wanted + distance : MAX_SIZE,
  ];
  return [...new Set(ends.map((end) => firstAccepted(point, name, wanted, end)))].filter((size) => size !== undefined);
}

/**
 * The nearer of those, within a distance.
 * @param {Point} point
 * @param {string} name
 * @param {bigint} wanted
 * @param {bigint} distance
 * @returns {bigint | undefined}
 */
export function snap(point, name, wanted, distance) {
  const [first, second] = around(point, name, wanted, distance);
  return second !== undefined && second - wanted < wanted - first ? second : first;
}

/**
 * A batch starts at 1. One without a telling name is known by its place at the front of an image.
 * @param {string} name
 */
export const isBatch = (name) =>
  /batch/i.test(name) ||
  name === "B" ||
  inputs.some(({ type }) => sizesOf(type).length >= 4 && textOf(sizesOf(type)[0]) === name);

/** Everyday sizes that the model accepts, if some are found. */
export function startingPoint() {
  const uniform = STARTS.map((size) => new Point(new Map(freeSizes.map((name) => [name, isBatch(name) ? 1n : size]))));
  let risky;
  for (let point of uniform) {
    for (const name of point.suspects) {
      const size = point.suspects.includes(name) ? around(point, name, point.lookup(name) ?? 0n).at(-1) : undefined;
      if (size) point = point.with(name, size);
    }
    if (point.isAccepted && point.risks.length === 0) return point;
    if (point.isAccepted) risky ??= point;
  }
  return risky ?? uniform[0];
}
