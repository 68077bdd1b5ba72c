// The node at which refused sizes fail, and the types on the way there.

import { isNumber, UNKNOWN } from "#formula";
import { data, mainNodes, nodeAt, values } from "#model";
import { point } from "#state";

/** @import { Point } from "#point" */

/** @type {WeakMap<Point, Checkpoint | undefined>} */
const found = new WeakMap();

const firstTypes = new Map(data.first_types.map(([value, type]) => [values[value], data.types[type]]));

/** The first claim that the chosen sizes break. Each rests only on those before it, so this one is right. */
export function failure() {
  const at = point.value;
  if (at.isAccepted || !at.isComplete) return undefined;
  if (!found.has(at)) {
    found.set(
      at,
      data.checkpoints.find((checkpoint) => at.breaks(checkpoint)),
    );
  }
  return found.get(at);
}

export const failingNode = () => nodeAt(failure()?.node ?? null);

/** The node of the main graph that runs the failing one, in a subgraph or a call. */
export function failingHolder() {
  const [stop, node] = [failure(), failingNode()];
  return stop && node && node.step === undefined ? mainNodes.at(stop.step) : undefined;
}

/** The two sizes that clash there, as in "225 against 224". */
export function clash() {
  const sides = failure()?.sides?.map((size) => point.value.value(size));
  return sides && !sides.includes(undefined) ? sides.join(" against ") : undefined;
}

/** @type {Map<Pieces, Pieces>} */
const blanked = new Map();

/** @param {Pieces} pieces */
function withoutFormulas(pieces) {
  const blank =
    blanked.get(pieces) ?? pieces.map((piece) => (typeof piece === "string" || isNumber(piece) ? piece : UNKNOWN));
  blanked.set(pieces, blank);
  return blank;
}

/**
 * The type to show for a value, and whether it holds at the chosen sizes.
 *
 * A final type was made simpler under all requirements, so it says nothing where one is broken. A value that is made
 * before the failing node has the type that it was found with. In a subgraph or a function that type is not kept, and
 * the final one could pass for it, so only the node's operands have formulas there.
 * @param {Value} value
 */
export function typeNow(value) {
  const [stop, node] = [failure(), failingNode()];
  if (!stop || !node) return { pieces: value.type, holds: point.value.isAccepted };
  if (value.isInMainGraph && (value.node?.step ?? -1) < stop.step) {
    return { pieces: firstTypes.get(value) ?? value.type, holds: true };
  }
  /** @type {TypePlace | undefined} */
  const operand = stop.operands[node.operands.indexOf(value)];
  if (operand !== undefined) return { pieces: data.types[operand], holds: true };
  return { pieces: value.isInMainGraph ? value.type : withoutFormulas(value.type), holds: false };
}
