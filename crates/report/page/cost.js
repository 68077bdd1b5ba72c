// A cost at chosen sizes.

import { few } from "#format";
import { textOf } from "#formula";

/** @import { Point } from "#point" */

/** The kinds of FLOPs, each with its label and the class of its colour. */
export const KINDS = /** @type {const} */ ([
  ["matrix_flops", "matrix products", "first"],
  ["convolution_flops", "convolutions", "second"],
  ["elementwise_flops", "others, estimated", "third"],
]);

/**
 * The sum of some amounts. It has no value at refused sizes, or if one of them has none.
 * @param {Point} at
 * @param {Formula[]} amounts
 */
export function total(at, amounts) {
  let sum = 0n;
  for (const amount of amounts) {
    const value = at.isAccepted ? at.value(amount) : undefined;
    if (value === undefined) return undefined;
    sum += value;
  }
  return sum;
}

/**
 * Why some amounts have no value.
 * @param {Point} at
 * @param {Formula[]} amounts
 */
export function excuse(at, amounts) {
  if (!at.isComplete) return `${few([...at.mistyped.keys()])} holds no size`;
  if (!at.isAccepted) return `these sizes break ${textOf(at.broken[0].condition)}`;
  const missing = at.missing(amounts);
  return missing.length > 0 ? `needs a value for ${few(missing)}` : "has no value here";
}

/**
 * The bytes that are alive at each node of the main graph, their peak, and the first node that has it.
 * @param {Point} at
 * @param {Cost} cost
 */
export function memory(at, cost) {
  const amounts = cost.amounts.map((amount) => total(at, [amount])).filter((amount) => amount !== undefined);
  if (amounts.length < cost.amounts.length) return undefined;
  let [held, peak, place] = [amounts[0], amounts[0], 0];
  const alive = cost.steps.map(([needs, change], step) => {
    const now = held + amounts[needs];
    if (now > peak) [peak, place] = [now, step];
    held += amounts[change];
    return now;
  });
  return { alive, peak, place };
}
