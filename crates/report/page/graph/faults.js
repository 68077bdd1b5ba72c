// The figures that are marked as failing.

import { clash, failingHolder, failingNode } from "#failure";
import { homeOf, isBody, lineage } from "#graph/figures";
import { current } from "#graph/open";
import { data, nodeAt } from "#model";

const errors = data.diagnostics.flatMap(({ severity, node }) => (severity === "error" && nodeAt(node)) || []);

/**
 * A figure and the boxes around it, as far as a function's body. That lies in the first call, which may be a sound one.
 * @param {Figure | undefined} figure
 */
function blamed(figure) {
  const around = lineage(figure);
  return around.slice(0, around.findIndex(isBody) + 1 || undefined);
}

export function faults() {
  const [node, holder] = [failingNode(), failingHolder()];
  /** @param {GraphNode | undefined} faulty */
  const home = (faulty) => (faulty && homeOf(current(), faulty)) ?? [];
  const failing = [...errors, node].flatMap(home);
  return {
    failing: new Set(failing),
    marked: new Set([...failing, ...[holder].flatMap(home)].flatMap(blamed)),
    complaint: (/** @type {Figure} */ figure) => (figure.node && figure.node === node ? clash() : undefined),
  };
}
